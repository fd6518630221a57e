"""The resolved study, kept for as long as nothing that it rests on has changed.

Snakemake reads the Snakefile at every start, and again in each cluster job. Indexing a dataset and
importing its models each time would take longer than many of the jobs.
"""

import sysconfig
from pathlib import Path

from pydantic import BaseModel, ValidationError

from boldproof.config.dataset import BidsDataset, ListedDataset
from boldproof.config.study import Study
from boldproof.config.tabular import ArraysDataset, ImagesDataset
from boldproof.datasets.paths import watched_folders
from boldproof.files import atomic
from boldproof.planning.code import PACKAGE
from boldproof.planning.resolved import Resolved
from boldproof.planning.stamps import stamp_listing
from boldproof.planning.step import digest


class _Cached(BaseModel):
    before: str
    """Taken before the study was resolved, so that a change made meanwhile is not missed."""
    after: str
    """Of the files that only resolving could find."""
    resolved: Resolved


def resolve_once(study: Study) -> Resolved:
    path = study.output / "work" / "resolved.json"
    before = _stamp_inputs(study)
    try:
        cached = _Cached.model_validate_json(path.read_bytes())
        if (cached.before, cached.after) == (before, _stamp_findings(cached.resolved)):
            return cached.resolved
    except (OSError, ValidationError):
        pass
    from boldproof.planning.resolve import resolve_study

    resolved = resolve_study(study)
    text = _Cached(
        before=before, after=_stamp_findings(resolved), resolved=resolved
    ).model_dump_json()
    with atomic(path) as partial:
        partial.write_text(text, "utf-8")
    # Read back, so that the first start builds its steps from the very same values as later ones.
    return _Cached.model_validate_json(text).resolved


def _stamp_inputs(study: Study) -> str:
    dataset = study.dataset
    watched = [folder for folder in sorted(PACKAGE.glob("**/")) if folder.name != "__pycache__"]
    if isinstance(dataset, BidsDataset | ListedDataset):
        watched += watched_folders(dataset, study.preprocess)
    elif isinstance(dataset, ArraysDataset):
        watched.append(dataset.path)
    elif isinstance(dataset, ImagesDataset) and dataset.images:
        watched += sorted(dataset.path.glob(dataset.images))
    libraries = Path(sysconfig.get_path("purelib")).stat().st_mtime_ns
    return digest(f"{study.model_dump_json()} {Path.cwd()} {libraries} {stamp_listing(watched)}")


def _stamp_findings(resolved: Resolved) -> str:
    runs = [path for run in resolved.runs for path in (run.image, run.region) if path]
    return stamp_listing([*resolved.user_files, *resolved.files, *runs])
