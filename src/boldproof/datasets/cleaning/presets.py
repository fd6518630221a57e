"""Which columns a preset or a list of confounds means in a given run."""

import fnmatch
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from boldproof.config.preprocess import Preprocess, Scrub
from boldproof.datasets.cleaning.confounds import FD, base_of
from boldproof.datasets.reading.files import sidecar_of
from boldproof.datasets.reading.sidecars import read_json
from boldproof.datasets.reading.tables import plain
from boldproof.errors import InputError, suggest
from boldproof.injection.fmri.quality import MOTION

TISSUES = ("white_matter", "csf")
NILEARN_SCRUB = Scrub(fd=0.5, std_dvars=1.5, min_segment=5)


def _expanded(names: Iterable[str]) -> tuple[str, ...]:
    endings = ("", "_derivative1", "_power2", "_derivative1_power2")
    return tuple(name + ending for name in names for ending in endings)


PRESETS = {
    "none": (),
    "motion": MOTION,
    "basic": MOTION + TISSUES,
    "simple": _expanded(MOTION) + TISSUES,
    "scrubbing": _expanded(MOTION + TISSUES),
    "compcor": _expanded(MOTION),
    "ica_aroma": TISSUES,
}


def resolve_confounds(preprocess: Preprocess, tables: Sequence[Sequence[str]]) -> Preprocess:
    """`auto` takes the richest preset that any run allows, so that a run that lacks a column is
    reported rather than weakening the cleaning of all the others."""
    confounds: str | tuple[str, ...] = preprocess.confounds
    scrub = preprocess.scrub
    if confounds == "auto":
        allowed = (
            preset
            for preset in ("basic", "motion")
            if any(set(PRESETS[preset]) <= set(names) for names in tables)
        )
        confounds = next(allowed, "none")
    if confounds == "scrubbing" and scrub is None:
        scrub = NILEARN_SCRUB
    return preprocess.model_copy(update={"confounds": confounds, "scrub": scrub})


def regressor_names(
    confounds: str | Sequence[str], names: Sequence[str], table: Path, image: Path
) -> tuple[str, ...]:
    """The columns to remove from a run whose `table` has these plain `names`."""
    wanted = list(PRESETS[confounds] if isinstance(confounds, str) else map(_pattern, confounds))
    if confounds == "compcor":
        # The components were found after this filter, so they need it beside them.
        wanted += _combined_compcor(names, table) + fnmatch.filter(names, "cosine*")
    if confounds == "ica_aroma" and "AROMA" not in image.name:
        wanted.append("aroma_motion_*")
    return tuple(dict.fromkeys(name for item in wanted for name in matching(item, names, table)))


def _pattern(name: str) -> str:
    """The hyphen in a range such as [0-5] must stay."""
    return name.casefold() if "[" in name else plain(name)


def matching(wanted: str, names: Sequence[str], table: Path) -> list[str]:
    if is_available(wanted, names):
        return [wanted]
    matches = fnmatch.filter(names, wanted)
    # fMRIPrep writes these only for runs that need them.
    if matches or ("*" in wanted and wanted.startswith(("motion_outlier", "non_steady", "cosine"))):
        return matches
    raise InputError(
        f"{table} has no column '{wanted}'. {suggest(wanted, names[:40])} "
        "Add the column, or change preprocess.confounds or preprocess.scrub."
    )


def is_available(name: str, names: Collection[str]) -> bool:
    return name in names or base_of(name) in names or (name == FD and set(MOTION) <= set(names))


def _combined_compcor(names: Sequence[str], table: Path) -> list[str]:
    """The anatomical components of white matter and CSF together, the only kind before 1.4."""
    components = matching("a_comp_cor_*", names, table)
    if not sidecar_of(table).exists():
        return components
    described = read_json(sidecar_of(table))
    return [n for n in components if described.get(n, {}).get("Mask", "combined") == "combined"]
