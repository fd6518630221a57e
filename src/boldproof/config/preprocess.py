"""How runs are masked and cleaned."""

from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from boldproof.config.base import Settings, UserPath, as_list
from boldproof.errors import suggest
from boldproof.names import for_subject

BrainSource = Literal["auto", "supplied", "computed", "all"]
ConfoundPreset = Literal[
    "auto", "none", "motion", "basic", "simple", "scrubbing", "compcor", "ica_aroma"
]


class Mask(Settings):
    """The voxels to decode. `mask: FILE` is short for `mask: {region: FILE}`."""

    brain: BrainSource = "auto"
    """`supplied` intersects the runs' brain masks, `computed` keeps the bright voxels and `all`
    every voxel that varies. `auto` is `supplied` if there are masks, else `computed`."""
    min_coverage: float = Field(default=0.8, ge=0, le=1)
    """The least share of the brain, and of the region, that each run must cover. What one run
    lacks is lost to all that are decoded with it."""
    region: UserPath | None = None
    """A mask, atlas or probability map in the images' space, on any grid. Only the brain inside it
    is decoded. `{subject}` in the path stands for each subject's label."""
    labels: tuple[int, ...] = ()
    """The values to keep where `region` is an atlas; all but zero by default."""
    threshold: float | None = None
    """The least value to keep where `region` is a probability or statistic map."""

    _one_label = field_validator("labels", mode="before")(as_list)

    @model_validator(mode="after")
    def _one_way_to_read_the_region(self) -> Self:
        if self.labels and self.threshold is not None:
            raise ValueError("give labels (for an atlas) or threshold (for a map), not both")
        if self.region is None and (self.labels or self.threshold is not None):
            raise ValueError("labels and threshold need the image that they apply to, as region")
        return self

    def region_of(self, subject: str) -> Path | None:
        return self.region and for_subject(self.region, subject)


class Scrub(Settings):
    """Which volumes to leave out for motion. The other volumes keep their times and labels."""

    fd: PositiveFloat | None = 0.5
    """The greatest framewise displacement to keep, in mm."""
    std_dvars: PositiveFloat | None = None
    """The greatest standardised DVARS to keep."""
    min_segment: NonNegativeInt = 0
    """Stretches of fewer volumes than this between scrubbed ones are left out too."""


class Preprocess(Settings):
    """Trend, slow drift and confounds are removed from each run by one regression."""

    mask: Mask = Mask()
    """The voxels to decode."""
    smoothing: NonNegativeFloat | None = Field(default=None, le=50)
    """The full width at half maximum of a Gaussian kernel, in mm. Of these settings, it alone
    applies to an `images` dataset too, whose maps are smoothed within their mask."""
    voxel_size: PositiveFloat | None = None
    """Average onto a coarser grid with voxels of this size, in mm."""
    detrend: bool = True
    """Remove each voxel's linear trend."""
    high_pass: NonNegativeFloat | None = 1 / 128
    """Remove drift slower than this, in Hz, with a cosine basis; `null` for no filter."""
    confounds: ConfoundPreset | tuple[str, ...] = "auto"
    """A list of columns, with wildcards such as `rot_*`, or a preset: `motion` (six parameters),
    `basic` (those, white matter and CSF), `none`, or nilearn's `simple`, `scrubbing`, `compcor` and
    `ica_aroma`. `auto` is `basic`, or `motion` if the tables allow no more, or `none` for images
    that have no tables and are not fMRIPrep's."""
    scrub: Scrub | None = None
    """Leave out volumes with much motion. Off by default, except with the `scrubbing` preset."""
    dummy_volumes: NonNegativeInt = 0
    """Leave out this many first volumes, besides those that fMRIPrep marks as not steady.
    Onsets still count from the first volume in the file."""
    standardize: bool = True
    """Z-score each voxel within each run."""

    @field_validator("mask", mode="before")
    @classmethod
    def _expand_short_mask(cls, given: Any) -> Any:
        if isinstance(given, str | Path):
            return {"brain" if given in get_args(BrainSource) else "region": given}
        return {} if given is None else given

    @field_validator("confounds", mode="before")
    @classmethod
    def _name_the_nearest_preset(cls, given: Any) -> Any:
        presets = get_args(ConfoundPreset)
        if isinstance(given, str) and given not in presets:
            raise ValueError(
                f"'{given}' is not a preset. {suggest(given, presets)} "
                f"Columns go in a list: [{given}]."
            )
        return given or "none"

    @field_validator("high_pass")
    @classmethod
    def _is_in_hertz(cls, cutoff: float | None) -> float | None:
        if cutoff and cutoff >= 1:
            raise ValueError(f"this is in Hz: for a period of {cutoff:g} s, write {1 / cutoff:.4g}")
        return cutoff
