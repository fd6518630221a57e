"""The resolved study, kept for as long as nothing that it rests on has been touched.

Indexing a dataset and importing its models at every start would take longer than many of the jobs.
"""

import pkgutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from boldproof import reads, stages
from boldproof.analyses import kinds
from boldproof.config.study import Study
from boldproof.errors import InputError
from boldproof.files import Signature, signature
from boldproof.imports import is_import_path, top_package
from boldproof.jobs.process import passing_caches
from boldproof.ledger import plan_path
from boldproof.names import digest
from boldproof.planning.cache.code import PACKAGE, CodeIndex
from boldproof.planning.cache.stamps import Seen, Stamper, stamp_listing
from boldproof.planning.resolving.resolved import Resolved
from boldproof.sources.source import as_source


class Record(BaseModel):
    """All that a plan is built from. The last run's is also what its cluster jobs keep to."""

    resolved: Resolved
    root: Path
    """The working directory."""
    origin: Path | None = None
    """The study file."""
    overrides: list[Any] = []
    """What further files and `--config` said of the dataset and the target."""
    command: str = ""
    """`publish` reads it from here. As one of its arguments, it would make results stale."""
    environments: dict[str, str] = {}
    """A digest of each file in `envs/`, when jobs last ran under conda."""
    last_outputs: list[str] = []
    """Those of the steps that publish the results and draw the report, once a run has started."""
    listing: str
    """Taken before the study was resolved, so that a change made meanwhile is not missed."""
    seen: dict[str, Seen]
    """Each file behind the stamps."""
    read: dict[str, Signature | None]
    """What users' code read meanwhile. No job reads the files of a run that it had left out."""

    @classmethod
    def last_in(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json(plan_path(folder).read_bytes())
        except (OSError, ValidationError):
            return None

    def is_current(self, listing: str) -> bool:
        files = {name: seen.signature for name, seen in self.seen.items()} | self.read
        is_untouched = (was == signature(name) for name, was in files.items())
        folder, stamps = self.resolved.study.output, users_code_stamps(self.resolved).values()
        reads_the_same = (reads.current_stamp(folder, stamp) == stamp for stamp in stamps)
        return listing == self.listing and all(is_untouched) and all(reads_the_same)


def resolve_once(study: Study, last: Record | None, *, hurry: bool = False) -> Record:
    reads.forget_if_edited()
    listing = _list_inputs(study)
    if last and last.is_current(listing):
        return last
    stamper, modules = Stamper(last.seen if last else {}, hurry=hurry), list(sys.modules)
    resolved = _resolve(study, stamper)
    if reads.forget_unwatched(modules, stamper.seen):  # A notebook may hold an older version.
        resolved = _resolve(study, stamper)
    return _record(resolved, listing, stamper.seen)


def resolve_for_one_run(study: Study) -> Record:
    """For a folder that is never run in again. No file or code is digested: its name will do."""
    resolved = _resolve_choices(study)
    resolved.stamps = {name: digest(name) for name in (*_stage_modules(), *_code(resolved))}
    return _record(resolved, "", {})


def _record(resolved: Resolved, listing: str, seen: dict[str, Seen]) -> Record:
    record = Record(
        resolved=resolved, root=Path.cwd(), listing=listing, seen=seen, read=reads.so_far()
    )
    # Read back, so that the first start builds its steps from the very same values as later ones.
    return Record.model_validate_json(record.model_dump_json())


def _resolve(study: Study, stamper: Stamper) -> Resolved:
    resolved = _resolve_choices(study)
    resolved.stamps = _stamps(resolved, stamper)
    return resolved


def _resolve_choices(study: Study) -> Resolved:
    with passing_caches(), reads.watching(()):
        from boldproof.planning.resolving.study import resolve_study

        return resolve_study(study)


def _stage_modules() -> list[str]:
    return [
        module.name
        for package in (stages, kinds)  # A kind of analysis may bring a stage of its own.
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]


def _stamps(resolved: Resolved, stamper: Stamper) -> dict[str, str]:
    code, study = CodeIndex(stamper), resolved.study
    for path in _code(resolved):
        if top_package(path) == "__main__":
            raise InputError(
                f"'{path}' is in a notebook or script, where a change to it would go unseen and "
                "old results would pass for new. Move it to a file, such as mine.py."
            )
    named = list(_named_paths([analysis.study for analysis in resolved.analyses]))
    # A file counts by its content and its name, wherever the dataset lies. A map's folders may say
    # whose it is, which a run's own fields do for its files.
    names = {file: file.name for file in (*input_files(resolved), *filter(Path.is_file, named))}
    root = Path(getattr(study.dataset, "path", study.output)).absolute()
    names |= {} if resolved.runs else {file: _name_in(root, file) for file in resolved.files}
    return {
        **{name: code.stamp(name) for name in _stage_modules()},
        **{path: reads.current_stamp(study.output, code.stamp(path)) for path in _code(resolved)},
        **dict.fromkeys(map(str, named), ""),
        **{str(file): f"{name} {stamper.stamp(file)}" for file, name in names.items()},
    }


def _name_in(root: Path, file: Path) -> str:
    file = file.absolute()
    return str(file.relative_to(root)) if root in file.parents else file.name


def _named_paths(settings: Any) -> Iterator[Path]:
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, BaseModel | dict):
        yield from _named_paths(list(dict(settings).values()))
    elif isinstance(settings, list | tuple):
        yield from (path for item in settings for path in _named_paths(item))


def _code(resolved: Resolved) -> Iterator[str]:
    """The import paths of all that the study's steps load by name."""
    for analysis in resolved.analyses:
        yield from (path for model in analysis.models for path in model.code)
        yield from (path for sweep in analysis.scenarios for path in sweep.code)
        yield from [] if analysis.runs else [type(analysis.study.dataset).__module__]
        yield from filter(is_import_path, analysis.study.metrics or ())
        yield from analysis.study.target.code


def users_code_stamps(resolved: Resolved) -> dict[str, str]:
    named = (path for path in _code(resolved) if top_package(path) != PACKAGE.name)
    return {path: resolved.stamps[path] for path in named}


def input_files(resolved: Resolved) -> list[Path]:
    """Each file that a job opens by name, once."""
    runs = (run for analysis in resolved.analyses for run in analysis.runs)
    of_runs = (file for run in runs for file in (*run.files, run.anatomy) if file)
    return list(dict.fromkeys([*resolved.files, *of_runs, *resolved.kind_files]))


def watched_paths(study: Study) -> list[Path]:
    """Its dataset's, and those of each subject's region."""
    paths = as_source(study.dataset).watched_paths()
    regions = (own.preprocess.mask.region_of("*") for own in study.each_analysis().values())
    for pattern in dict.fromkeys(filter(None, regions)):
        paths += sorted(Path(pattern.anchor).glob(str(pattern.relative_to(pattern.anchor))))
    return paths


def _list_inputs(study: Study) -> str:
    code = [folder for folder in sorted(PACKAGE.glob("**/")) if folder.name != "__pycache__"]
    listing = stamp_listing([*code, *watched_paths(study)])
    libraries = signature(sysconfig.get_path("purelib"))
    return digest(ascii([study.model_dump_json(), Path.cwd(), libraries, listing]))
