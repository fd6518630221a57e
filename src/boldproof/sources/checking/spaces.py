"""What names and headers show of whether runs are aligned with each other and with a region.

Only positive evidence stops a study: many aligned images say nothing of their space.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np

from boldproof.core.remarks import Remarks
from boldproof.core.runs import OwnSpace, Run, RunFiles, if_checked, is_template
from boldproof.core.space import same_grid
from boldproof.errors import InputError
from boldproof.reading.nifti import open_image
from boldproof.sources.bids.pipelines import is_fmripreps
from boldproof.types import Floats

RUN_SPACES = ("func", "bold", "boldref", "sbref", "run")
SCANNER, TALAIRACH, MNI = 1, 3, 4
"""NIfTI's codes for what an affine maps to."""
SPACE_IN_NAME = re.compile(r"(?:^|_)(?:space|tpl)-([a-zA-Z0-9]+)")
TEMPLATE_IN_NAME = re.compile(r"(?<![a-z])(mni|icbm|talairach|tlrc)(?![a-z])", re.IGNORECASE)
WARPED_IN_NAME = re.compile(r"native|from-|(2|to.?|in.?)(func|epi|anat|t1|sub)", re.IGNORECASE)


def own_space(files: RunFiles, image: nib.AnalyzeImage) -> OwnSpace | None:
    """Whose space the image is in, if it is known not to be a template's."""
    space = files.space or named_space(files.image)
    if space and is_template(space):
        return None
    if space in RUN_SPACES or (space in (None, "native") and is_fmripreps(files.image)):
        return "run"
    if space == "session":
        return "session"
    return "subject" if space or _is_scanners(image) else None


def check_pooling(runs: Sequence[Run], remarks: Remarks) -> None:
    """For runs that one decoder sees together."""
    own = [run for run in runs if run.own_space and "alignment" not in run.checked]
    sessions = {tuple(re.findall(r"_ses-([^_]+)", run.name)) for run in runs}
    apart = {"run": len(runs) > 1, "session": len(sessions) > 1}
    if own and len({run.subject for run in runs}) > 1:
        remarks.stop(
            "One decoder across subjects needs them in one template, but by their names or "
            "headers the images are in each subject's own space",
            "Use images in a template, as with `dataset: {space: MNI152NLin2009cAsym}`, or decode "
            "with `cv: {subjects: within, method: leave-one-run-out}`. "
            + if_checked("alignment", "they are in one template"),
            *(run.name for run in own),
        )
    elif unaligned := [run.name for run in own if apart.get(run.own_space or "")]:
        remarks.stop(
            "fMRIPrep leaves these images where the head was in each run or session, so they are "
            "not aligned with each other",
            "Use its images in the subject's or a template's space, as with `dataset: {space: "
            "T1w}`. " + if_checked("alignment", "you have aligned them"),
            *unaligned,
        )


def check_regions(runs: Sequence[Run], remarks: Remarks) -> None:
    """A head in the scanner overlaps the templates, so resampling would hide the mistake."""
    by_region: dict[Path, list[Run]] = {}
    for run in runs:
        if run.region and run.own_space and "alignment" not in run.checked:
            by_region.setdefault(run.region, []).append(run)
    for region, own in by_region.items():
        if evidence := remarks.attempt(_why_foreign, region, own):
            remarks.stop(
                f"{region} {evidence}, but by their names or headers the runs are in the "
                "subject's own space",
                "Use runs in the region's space, or warp it to each subject and write "
                '`preprocess: {mask: "sub-{subject}_region.nii.gz"}`. '
                + if_checked("alignment", "they are in one space"),
                *(run.name for run in own),
            )


def space_of_map(image: nib.AnalyzeImage, space: str | None) -> tuple[str | None, bool]:
    """The name of its space, unless `space` gives it, and whether that is a subject's own."""
    space = space or named_space(Path(image.get_filename() or ""))
    return space, not is_template(space) if space else _is_scanners(image)


def check_map(path: Path, region: Path, space: str | None, how_to_state: str) -> None:
    """As `check_regions`, for a finished map. Its `space`, if given, overrules its name."""
    space, is_own = space_of_map(image := open_image(path), space)
    require_same_space(region, space)
    if is_own and (evidence := _why_in_template(region, image.shape[:3], image.affine)):
        raise InputError(
            f"{region} {evidence}, but by its name or header {path.name} is in the subject's own "
            f"space. Bring both into one space. If the map is in a template after all, "
            f"{how_to_state}."
        )


def require_same_space(region: Path, space: str | None) -> None:
    """A subject's own space overlaps the templates, so resampling would not show the mistake."""
    named = named_space(region)
    if named and space and named.upper().startswith("MNI") != space.upper().startswith("MNI"):
        raise InputError(
            f"By its name {region} is in {named} space, but the images are in {space}. "
            "Use a region in their space, or images in its space."
        )


def _why_foreign(region: Path, runs: Sequence[Run]) -> str | None:
    if evidence := _why_in_template(region, runs[0].shape, np.array(runs[0].affine)):
        return evidence
    return "is one region for several subjects" if len({run.subject for run in runs}) > 1 else None


def _why_in_template(region: Path, shape: Sequence[int], affine: Floats) -> str | None:
    """The evidence, for a region that is to lie over this grid in a subject's own space."""
    image = open_image(region)
    if space := named_space(region):
        if is_template(space):
            return f"is named for the template {space}"
    elif TEMPLATE_IN_NAME.search(region.name) and not WARPED_IN_NAME.search(region.name):
        return "is named for a template"
    if space or same_grid(image.shape[:3], image.affine, shape, affine):
        return None
    if _code(image) in (TALAIRACH, MNI):
        return "is in a template's space by its header"
    if _code(image) != SCANNER and _is_round(image.affine) and not _is_round(affine):
        return "lies on a template's grid"
    return None


def named_space(path: Path) -> str | None:
    named = SPACE_IN_NAME.search(path.name)
    return named[1] if named else None


def _code(image: nib.AnalyzeImage) -> int:
    return int(image.header.get("sform_code") or image.header.get("qform_code") or 0)


def _is_scanners(image: nib.AnalyzeImage) -> bool:
    return _code(image) == SCANNER or _is_oblique(image.affine)


def _is_oblique(affine: Floats) -> bool:
    return bool(np.count_nonzero(np.abs(affine[:3, :3]) > 0.01) > 3)


def _is_round(affine: Floats) -> bool:
    """Templates' voxels lie at whole or half millimetres, as a scanner's hardly ever do."""
    return np.allclose(2 * affine, np.round(2 * affine), rtol=0, atol=1e-3)
