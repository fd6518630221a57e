"""fMRI runs that have no labels, given stand-ins so that the workflow can check and sample them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from boldproof.config.study import Study
from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.core.runs import RunFiles
from boldproof.errors import InputError
from boldproof.planning.resolving.data import find_data, generated_folder
from boldproof.sources.checking.inventory import check_runs
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.kinds.runs import ListedDataset
from boldproof.sources.source import Inventory, Request

STAND_IN = "stand-in_events.tsv"
# With a value that passes through the HRF, every volume is a sample, wherever the events lie.
EVERY_VOLUME = Target(column="onset", kind="continuous", samples="volume", centre=False)


def has_no_events(study: Study) -> bool:
    with suppress(InputError):
        found = _find_runs(study, stand_in := Path(STAND_IN), Remarks())
        return bool(found) and all(files.events == stand_in for files in found)
    return False


def find_unlabelled(study: Study, scratch: Path) -> Inventory:
    """Each event is a sample where the decoder's were trials or blocks, and else each volume."""
    (stand_in := scratch / STAND_IN).write_text("onset\tduration\n0\t1\n10\t1\n")
    found, target = _find_runs(study, stand_in, remarks := Remarks()), study.target
    lacking = [files.name for files in found if files.events == stand_in]
    if lacking and target.samples == "trial":
        raise InputError(
            f"The decoder was trained on estimates of single trials, but {lacking[0]} has no "
            "events. Give it a table with each trial's onset and duration."
        )
    if lacking or (target.samples, target.kind) == ("volume", "classes"):
        target = EVERY_VOLUME
        found = [replace(f, events=stand_in, checked=(*f.checked, "timing")) for f in found]
    else:
        kept = target.model_dump(
            include={"query", "samples", "estimator", "lag", "hrf", "onset_shift"}
        )
        centre = target.centre and target.kind == "continuous"
        target = Target(column="onset", kind="continuous", centre=centre, **kept)
    data = check_runs(found, Request(study.preprocess, target), remarks)
    # Notes on the decoding are of the events, which stand for nothing here.
    return replace(data, notes=[note for note in data.notes if note.answer != "decoding"])


def _find_runs(study: Study, stand_in: Path, remarks: Remarks) -> list[RunFiles]:
    dataset = study.dataset
    if folder := generated_folder(study):
        find_data(study)
        dataset = BidsDataset(path=folder)
    if not isinstance(dataset, BidsDataset | ListedDataset):
        raise InputError(f"A dataset of kind '{dataset.kind}' needs its labels.")
    return dataset.find_runs(remarks, stand_in)
