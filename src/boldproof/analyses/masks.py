"""Whether an analysis's ROIs or atlas can be laid over its data, judged before any job starts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from boldproof.analyses.analysis import Analysis
from boldproof.config.preprocess import Mask
from boldproof.core.remarks import Note, Remarks
from boldproof.core.space import grid_shape
from boldproof.errors import InputError
from boldproof.names import GROUP, SUBJECT, for_subject
from boldproof.prepare.masking.atlases import (
    image_and_names,
    labels_in,
    name_parcels,
    require_names,
)
from boldproof.prepare.masking.regions import EmptyRegion, read_region, require_position
from boldproof.reading.nifti import SUFFIXES, has_position, open_volume
from boldproof.sources.checking.spaces import check_map, check_regions, require_same_space
from boldproof.sources.source import as_source

MOST_PARCELS = 5000


def check_masks(analysis: Analysis, rois: Mapping[str, Mask]) -> None:
    """A subject may lack an ROI. One that nobody has is a mistake."""
    remarks = Remarks()
    for name, roi in rois.items():
        assert roi.region
        with remarks.collecting(), _speaking_of(f"rois.{name}"):
            reasons = (_why_empty(file, roi) for file in _place(analysis, roi.region))
            if (first := next(reasons)) and all(reasons):
                raise first
    remarks.raise_problems()
    _note_blurring(analysis)


def resolve_atlas(analysis: Analysis) -> None:
    """Sets the analysis's `atlas`, `atlas_labels` and `atlas_names`, if its study has one."""
    if (atlas := analysis.study.atlas) is None:
        return
    if not analysis.has_grid:
        raise InputError("The features lie on no grid, so no atlas fits them. Remove `atlas`.")
    image, names = image_and_names(atlas)
    with _speaking_of("atlas"):
        labels = sorted({label for file in _place(analysis, image) for label in labels_in(file)})
    if len(labels) > MOST_PARCELS:
        raise InputError(f"{image} has {len(labels):,} labels, and the limit is {MOST_PARCELS:,}.")
    require_names(atlas, labels, names)
    analysis.kind_files += filter(None, [atlas.names])
    analysis.atlas, analysis.atlas_labels, analysis.atlas_names = image, labels, names


def atlas_files(analysis: Analysis) -> dict[str, Path]:
    """The atlas of each subject. The group has one only if they all have the same."""
    if (pattern := analysis.atlas) is None:
        return {}
    group = [] if SUBJECT in str(pattern) else [GROUP]
    return {
        name: for_subject(pattern, name) for name in (*group, *(d.name for d in analysis.decoders))
    }


def divide_into_parcels(analysis: Analysis) -> None:
    if analysis.atlas is None:
        raise InputError("`rois: atlas` needs one: write `atlas: {image: FILE, names: TABLE}`.")
    analysis.parcels = name_parcels(analysis.atlas_labels, analysis.atlas_names)
    _note_blurring(analysis)


def _place(analysis: Analysis, pattern: Path) -> list[Path]:
    """Each decoder's file, once. It must be there, and in the space of the data."""
    is_own = SUBJECT in str(pattern)
    if is_own and any(len(decoder.subjects) > 1 for decoder in analysis.decoders):
        raise InputError(
            f"One decoder across subjects needs one mask, and not each one's {pattern}."
        )
    files = list(dict.fromkeys(for_subject(pattern, decoder.name) for decoder in analysis.decoders))
    runs = analysis.runs
    space = runs[0].space if runs else getattr(analysis.study.dataset, "space", None)
    remarks = Remarks()
    for file in files:
        if is_own and not file.exists():
            advice = "If the subject lacks this region, save an image of zeros there."
            remarks.problems.append(f"{file} does not exist. {advice}")
            continue
        remarks.attempt(open_volume, file)
        remarks.attempt(require_same_space, file, space)
    remarks.raise_problems()
    for file in [] if runs else files:
        remarks.attempt(_check_samples, analysis, file, space)
    placed = [run.model_copy(update={"region": for_subject(pattern, run.subject)}) for run in runs]
    for run in {run.subject: run for run in placed}.values():
        remarks.attempt(require_position, run.image, run.region)
    check_regions(placed, remarks)
    remarks.raise_problems()
    analysis.kind_files += files
    return files


def _check_samples(analysis: Analysis, file: Path, space: str | None) -> None:
    """Maps share one grid, so the first speaks for all. Arrays have only their indices."""
    if not as_source(analysis.study.dataset).is_brain:
        if has_position(open_volume(file)):
            raise InputError(
                f"{file} is placed in millimetres, but arrays are not, so it cannot be laid over "
                "them. Save it on the arrays' grid with the identity as its affine."
            )
    elif image := next((one for one in analysis.files if one.suffix.lower() in SUFFIXES), None):
        require_position(image, file)
        check_map(image, file, space, "write `dataset: {space: MNI152}`")


def _why_empty(file: Path, roi: Mask) -> EmptyRegion | None:
    image = open_volume(file)
    try:
        read_region(file, roi, grid_shape(image.shape), image.affine)
    except EmptyRegion as error:
        return error
    return None


@contextmanager
def _speaking_of(key: str) -> Iterator[None]:
    """The advice on regions names `preprocess.mask`, where the other one is given."""
    try:
        yield
    except InputError as error:
        text = str(error).replace("preprocess.mask", key)
        text = text.replace(
            '`preprocess: {mask: "sub-{subject}_region.nii.gz"}`', "{subject} in its path"
        )
        raise InputError(f"{key}: {text}") from error


def _note_blurring(analysis: Analysis) -> None:
    preprocess = analysis.study.preprocess
    for key, width in (("smoothing", preprocess.smoothing), ("voxel_size", preprocess.voxel_size)):
        if width:
            text = (
                f"With `{key}: {width:g}`, voxels are averaged before the ROIs are cut out, so an "
                f"ROI's score may rest on signal from up to about {width:g} mm outside it. To keep "
                f"ROIs apart, write `preprocess: {{{key}: null}}` beside `rois`."
            )
            analysis.notes.append(Note(text, "decoding"))
