"""Which columns a preset or a list of confounds means in a given run."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from boldproof.config.preprocess import Preprocess, Scrub
from boldproof.core.scan import MOTION
from boldproof.errors import InputError, suggest
from boldproof.prepare.cleaning.confounds import FD, base_of
from boldproof.reading.files import natural_order, read_json, sidecar_of
from boldproof.reading.tables import plain

TISSUES = ("white_matter", "csf")
COMPCOR_MASKS = {"combined": "a", "CSF": "c", "WM": "w"}
SINGLE_TISSUE = ("c_comp_cor_00", "w_comp_cor_00")
"""A table that has these keeps `a_comp_cor` for the combined mask."""
LEADING_COMPONENTS = re.compile(r"[acw]_comp_cor(_00$|.*[*?\[])")
"""A pattern, or a list from the first on, means a mask's components whatever their numbers."""
EARLY_COMPONENTS = 6
"""All that fMRIPrep wrote before 1.4, from the combined mask."""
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
        wanted += ["a_comp_cor_*", "cosine*"]
    if confounds == "ica_aroma" and "AROMA" not in image.name:
        wanted.append("aroma_motion_*")
    counts_components = any(map(LEADING_COMPONENTS.match, wanted))
    columns = _compcor_names(names, table) if counts_components else {n: n for n in names}
    found = (name for item in wanted for name in matching(item, list(columns), table))
    return tuple(dict.fromkeys(columns.get(name, name) for name in found))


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


def _compcor_names(names: Sequence[str], table: Path) -> dict[str, str]:
    """Each column by the name that it would have since fMRIPrep 21.

    From 1.4 to 20.2, `a_comp_cor` numbers the components of three masks in one series, in an order
    that changed, and only the sidecar tells them apart.
    """
    components = fnmatch.filter(names, "a_comp_cor_*")
    sidecar = sidecar_of(table)
    described = read_json(sidecar) if os.path.lexists(sidecar) else {}
    masks = {
        name: about["Mask"]
        for name, about in described.items()
        if name.startswith("a_comp_cor_") and isinstance(about, dict) and "Mask" in about
    }
    if not masks and len(components) > EARLY_COMPONENTS and not set(SINGLE_TISSUE) & set(names):
        raise InputError(
            f"{sidecar} is missing or names no masks. Without it, the components of white matter "
            "and CSF together cannot be told from those of each alone. Copy it from fMRIPrep's "
            "output, or write `preprocess: {confounds: basic}`."
        )
    renamed = {name: name for name in names if name not in masks}
    for mask, letter in COMPCOR_MASKS.items():
        own = sorted((name for name in masks if masks[name] == mask), key=natural_order)
        renamed |= {f"{letter}_comp_cor_{k:02}": n for k, n in enumerate(own) if n in names}
    return renamed
