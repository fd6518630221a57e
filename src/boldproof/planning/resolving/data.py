"""What a study's dataset holds, found without reading any voxel."""

from pathlib import Path

from boldproof.config.study import Study
from boldproof.errors import InputError
from boldproof.files import absolute
from boldproof.inference.folds import parse_method
from boldproof.ledger import claim
from boldproof.names import digest
from boldproof.planning.cache.code import CodeIndex
from boldproof.sources.source import Inventory, Request, as_source


def find_data(study: Study) -> Inventory:
    if (folder := generated_folder(study)) and not folder.exists():
        claim(absolute(study.output))
    across = asks_across(study)
    request = Request(
        study.preprocess,
        study.target,
        across,
        partition=study.partition,
        seed=study.seed,
        folder=folder,
    )
    return as_source(study.dataset).take_inventory(request)


def asks_across(study: Study) -> bool:
    """Whether the study asks for one decoder across its subjects."""
    leaves_subjects_out = bool(study.cv.method) and parse_method(study.cv.method or "")[0] == "lnso"
    if study.cv.subjects == "within" and leaves_subjects_out:
        raise InputError(f"cv: {study.cv.method} decodes across subjects. Remove cv.subjects.")
    return leaves_subjects_out or study.cv.subjects == "across"


def generated_folder(study: Study) -> Path | None:
    """Where a dataset that is not the user's is written."""
    if not (generator := as_source(study.dataset).generator):
        return None
    name = digest(f"{study.dataset.model_dump_json()} {study.seed} {CodeIndex().stamp(generator)}")
    return absolute(study.output) / "work" / "simulated" / name
