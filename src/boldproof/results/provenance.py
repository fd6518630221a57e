"""`provenance.json`: what was analysed, and how.

These models are the stored format, so they borrow none from the study file or the planner, whose
defaults change. A field that is added needs a default that is true of older results.
"""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from boldproof.names import GROUP, Selection

FORMAT_VERSION = 2

Topic = Literal["decoding", "regions", "robustness"]
"""One of the report's three answers."""


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, from_attributes=True)


class Section(Record):
    """Part of a study file. All its keys are kept, and those that the report reads are declared."""

    model_config = ConfigDict(extra="allow")


class Behaviour(Section):
    model: str
    variable: str
    options: dict[str, Any]
    columns: dict[str, float | str]
    choices: dict[str, list[str]]
    query: str | None
    reset: str | None


class ChoiceFit(Record):
    is_hierarchical: bool
    choices_digest: str
    """The same for fits to the same choices, whose evidence can be compared."""


class Target(Section):
    column: str | None
    function: str | None
    behaviour: Behaviour | None = None
    classes: list[str] | dict[str, list[str]] | None
    """A mapping gives the conditions that each class merges."""
    kind: str | None
    query: str | None
    samples: str | None
    estimator: str | None
    lag: float | None
    hrf: str | None
    onset_shift: float
    centre: bool

    @property
    def name(self) -> str | None:
        """What the values are called."""
        return self.behaviour.variable if self.behaviour else self.function or self.column


class Mask(Section):
    brain: str | None
    region: str | None
    labels: list[int]
    threshold: float | None


class Scrub(Section):
    fd: float | None
    std_dvars: float | None
    min_segment: int


class Preprocess(Section):
    mask: Mask
    smoothing: float | None
    voxel_size: float | None
    detrend: bool
    high_pass: float | None
    scrub: Scrub | None
    dummy_volumes: int
    standardize: bool


class CrossValidation(Section):
    repeats: int
    train: str | None = None
    test: str | None = None
    hold_out: str | None = None


class Inference(Section):
    fdr: float


class Settings(Section):
    """The study file's keys as they hold for one analysis, with no choice left open."""

    seed: int
    target: Target
    preprocess: Preprocess
    cv: CrossValidation
    metrics: list[str]
    inference: Inference
    rois: dict[str, dict[str, Any]] | str | None = None
    atlas: dict[str, Any] | None = None
    predictions: bool | None = False
    """Whether `predictions.tsv` has the analysis. None means unless it has lags or no folds."""


class Null(Record):
    """How a decoder's samples were relabelled."""

    scheme: str | None = None
    """None if they could not be. `description` then says why."""
    description: str = ""
    distinct: int = 1
    ignores_covariates: bool = False
    """Whether the design left no way to keep the target's relation to them."""


class Fold(Record):
    """What one fold held out."""

    repeat: int
    index: int
    """These two count from 0, and the tables' `repeat` and `fold` from 1."""
    runs: list[str]
    stretch: list[float] = []
    """Of a single run: its start and end, as shares of the run's blocks."""
    values: list[str] = []
    """Those of `cv.hold_out`."""


class Decoder(Record):
    """The data that each model is fitted to: a subject's, or all subjects'."""

    name: str
    subjects: list[str]
    method: str
    folding: str = ""
    """The folds in words, where `method` does not say it all."""
    n_folds: int
    n_samples: int
    null: Null
    in_group: bool = True
    """Whether a group of subjects that were decoded one by one includes it."""
    cohort: str | None = None
    """Subjects of one cohort saw one order of trials, and share their relabellings."""
    drifts: bool = False
    """Whether its target follows time in a run, so that a group's map had a second test."""
    folds: list[Fold] = []
    """Empty in format 1."""


class Model(Record):
    name: str
    kind: str
    options: dict[str, Any]
    """Defaults included."""
    permutations: int
    null_maps: int
    """These two are of the clean data."""
    description: str
    """To follow `The decoder was`."""
    tuning: str
    """Sentences on how its settings were chosen, if any were."""


class Scenario(Record):
    name: str
    error: Any
    """As in the study file: a name, a list of steps, or None for a tree."""
    parameters: dict[str, Any]
    """Those that were held fixed."""
    applies_to: str
    parameter: str
    label: str
    levels: list[float]
    """The mildest first."""
    draws: int
    measure: str | None
    """The measure of the clean data that is the study's own level."""
    neutral: float | None
    """The level that means no error."""
    caveat: str
    description: str = ""
    """What the error does, with `$levels` for the swept parameter. Empty in format 1."""


class Covariate(Record):
    name: str
    is_category: bool
    columns: int
    """Its regressors. A number with more than one was a spline."""
    is_untrained: bool
    """Whether some fold tested a category that it never trained on."""
    groups: list[str]
    """Its categories, or the range of each quarter of its values."""
    counts: list[int]
    targets: list[list[float]]
    """For each group, its trials or rows, and each class's share of them or their mean target."""


class Note(Record):
    text: str
    answer: Topic | None = None
    """The one that it bears on, if any."""


class Dropped(NamedTuple):
    name: str
    why: str


class Searchlight(Record):
    radius: float
    penalty: float
    voxels: int
    """Those of a sphere that the mask does not cut."""


class Analysis(Record):
    name: str
    is_listed: bool = False
    """Whether the study file lists it under `analyses`. Only then do its files bear its name."""
    rois: list[str] = []
    has_parcels: bool = False
    """Whether the ROIs are all the labels of an atlas. Those have no maps of their own."""
    lags: list[float] = []
    searchlight: Searchlight | None = None
    settings: Settings
    confounds: list[str]
    """Those that were removed from any run."""
    decoders: list[Decoder]
    models: list[Model]
    """The control decoder is last, if there is one."""
    scenarios: list[Scenario]
    covariates: list[Covariate] = []
    has_group_maps: bool
    dropped: list[Dropped]
    notes: list[Note]
    behaviour: ChoiceFit | None = None

    @property
    def subject(self) -> str:
        """The only subject, or `group`."""
        return GROUP if len(self.decoders) > 1 else self.decoders[0].name

    def select(self, roi: str | None = None, lag: float | None = None) -> Selection:
        return Selection(self.name if self.is_listed else None, roi, lag)


class Run(Record):
    subject: str
    name: str
    image: str
    events: str | dict[str, str]
    confounds: str | None
    mask: str | None
    region: str | None
    anatomy: str | None
    tr: float
    start_time: float
    n_volumes: int
    shape: list[int]
    affine: list[list[float]]
    space: str | None
    regressors: list[str]
    controls: list[str]
    n_samples: int


class Method(Record):
    """The engines' constants and their words when the study ran. See `descriptions.engines`."""

    gap_seconds: float
    dice_threshold: float
    interval: str
    lone_samples: str = ""
    group_test: str
    group_interval: str
    group_meaning: str
    pattern: str
    regions: str
    null_maps: str
    group_regions: str
    own_orders: str = ""
    shared_orders: str = ""
    shared_regions: str = ""
    """These three are empty where subjects' orders of trials were not compared."""
    drifting_regions: str = ""
    correction: str = ""
    prevalence: str = ""
    group_difference: str = ""
    decoder_difference: str = ""
    shared_values: str = ""
    transfer_group: str = ""
    transfer_group_continuous: str = ""
    transfer_cohorts: str = ""
    transfer_maps: str = ""
    transfer_meaning: str = ""
    best_sphere: str = ""
    sphere_regions: str = ""
    group_spheres: str = ""
    unaligned_spheres: str = ""


class Provenance(Record):
    format_version: int = FORMAT_VERSION
    versions: dict[str, str] = {}
    date: str = ""
    command: str = ""
    """When the results were published, and by which command or Python call. Not in format 1."""
    study: dict[str, Any]
    """The study file, with every default filled in."""
    dataset: str
    """Its kind."""
    space: str | None
    analyses: list[Analysis]
    """The first gives the report's answers."""
    method: Method
    dropped: list[Dropped]
    notes: list[str]
    """These two gather those of every analysis."""
    runs: list[Run]
    files: list[str]
    """The files of a dataset that has no runs."""
    is_brain: bool = True
    """Whether the features are voxels."""
    sha256: dict[str, str] = {}
