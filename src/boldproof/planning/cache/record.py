"""The resolved study, kept for as long as nothing that it rests on has been touched.

Indexing a dataset and importing its models at every start would take longer than many of the jobs.
"""

import sysconfig
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from boldproof.config.study import Study
from boldproof.datasets.inputs import files_read, watched_paths
from boldproof.imports import is_import_path
from boldproof.jobs.bookkeeping import plan_path, signature
from boldproof.jobs.surroundings import passing_caches
from boldproof.planning.cache.code import PACKAGE, CodeIndex
from boldproof.planning.cache.stamps import Seen, Stamper, stamp_listing
from boldproof.planning.resolving.resolved import RULES, Resolved
from boldproof.planning.steps.step import digest


class Record(BaseModel):
    """All that a plan is built from. The last run's is also what its cluster jobs keep to."""

    resolved: Resolved
    root: Path
    """The working directory."""
    origin: Path | None = None
    """The study file."""
    listing: str
    """Taken before the study was resolved, so that a change made meanwhile is not missed."""
    seen: dict[str, Seen]
    """Each file behind the stamps."""

    @classmethod
    def last_in(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json(plan_path(folder).read_bytes())
        except (OSError, ValidationError):
            return None

    def is_current(self, listing: str) -> bool:
        is_untouched = (seen.signature == signature(name) for name, seen in self.seen.items())
        return listing == self.listing and all(is_untouched)


def resolve_once(study: Study, last: Record | None, *, hurry: bool = False) -> Record:
    listing = _list_inputs(study)
    if last and last.is_current(listing):
        return last
    with passing_caches():
        from boldproof.planning.resolving.choices import resolve_study

        resolved = resolve_study(study)
    stamper = Stamper(last.seen if last else {}, hurry=hurry)
    resolved.stamps = _stamps(resolved, stamper)
    record = Record(resolved=resolved, root=Path.cwd(), listing=listing, seen=stamper.seen)
    # Read back, so that the first start builds its steps from the very same values as later ones.
    return Record.model_validate_json(record.model_dump_json())


def _stamps(resolved: Resolved, stamper: Stamper) -> dict[str, str]:
    code, study = CodeIndex(stamper), resolved.study
    named = [path for model in resolved.models for path in model.code]
    named += [path for sweep in resolved.scenarios for path in sweep.code]
    named += [metric for metric in study.metrics or () if is_import_path(metric)]
    return {
        **{rule: code.stamp(f"boldproof.stages.{rule}") for rule in RULES},
        **{path: code.stamp(path) for path in (*named, study.target.function) if path},
        **{str(file): stamper.stamp(file) for file in input_files(resolved)},
    }


def input_files(resolved: Resolved) -> list[Path]:
    return list(dict.fromkeys([*resolved.files, *files_read(resolved.runs)]))


def _list_inputs(study: Study) -> str:
    code = [folder for folder in sorted(PACKAGE.glob("**/")) if folder.name != "__pycache__"]
    listing = stamp_listing([*code, *watched_paths(study.dataset, study.preprocess.mask)])
    libraries = signature(sysconfig.get_path("purelib"))
    return digest(ascii([study.model_dump_json(), Path.cwd(), libraries, listing]))
