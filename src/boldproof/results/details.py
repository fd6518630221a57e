"""The files in `details/`: what the report shows that fits in no table.

A field that is added needs a default that is true of older results.
"""

from dataclasses import dataclass, field, fields
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from boldproof.store import Saved
from boldproof.types import AnyArray, Bools, Floats, Ints

T = TypeVar("T")


def stored_as(kind: type[T], result: object) -> T:
    """The part of an engine's result that the dataclass `kind` declares."""
    declared: Any = kind
    return kind(**{part.name: getattr(result, part.name) for part in fields(declared)})


@dataclass
class Score:
    """One metric on clean data. Whatever cannot be known is NaN."""

    per_fold: Floats
    """For a group of subjects that were decoded one by one, per subject."""
    mean: float
    null: Floats
    p_value: float
    chance: float
    ci_low: float
    ci_high: float
    greater_is_better: bool

    @property
    def sign(self) -> int:
        """What makes higher scores the better ones."""
        return 1 if self.greater_is_better else -1

    @property
    def is_pooled(self) -> bool:
        """Whether some fold did not define the metric, so that `mean` is of all samples at once."""
        return bool(np.isnan(self.per_fold).any())


@dataclass
class HeldOutSamples:
    """The first axis of each array but `units` has length 1: it is the real labelling."""

    repeat: int
    index: int
    targets: AnyArray
    predictions: AnyArray
    decisions: Floats
    probabilities: Floats | None
    units: AnyArray


@dataclass
class Fold:
    held_out: HeldOutSamples
    times: Floats
    diagnostics: dict[str, AnyArray]
    """Whatever the kind of model reports, such as the curves below."""

    def reported(self, kind: type[T]) -> T | None:
        """The diagnostics that the dataclass `kind` declares, if the model has them."""
        try:
            return stored_as(kind, SimpleNamespace(**self.diagnostics))
        except AttributeError:
            return None


@dataclass
class PenaltyCurve:
    """The score of each penalty in a fold's inner cross-validation."""

    lambdas: Floats
    inner_mean: Floats
    inner_se: Floats
    criterion: str
    chosen_lambda: float


@dataclass
class CoefficientPath:
    path_lambdas: Floats
    path_coefs: Floats
    """Outputs × the features that weigh most × penalties."""
    chosen_lambda: float


@dataclass
class LearningCurves:
    train_loss: Floats
    validation_loss: Floats
    """By epoch. NaN if no data was set aside."""
    best_epoch: int


def _nothing() -> AnyArray:
    return np.empty(0)


@dataclass
class Predictions:
    """Of the first repeat. Classes fill the first two fields, a continuous target the others."""

    confusion: Ints = field(default_factory=_nothing)
    roc: Floats = field(default_factory=_nothing)
    """Maps × the true positive rate at evenly spaced false positive rates."""
    true: Floats = field(default_factory=_nothing)
    predicted: Floats = field(default_factory=_nothing)


@dataclass
class Regions:
    """How one map was segmented."""

    converged: bool
    history: Floats
    p_value: float
    nulls: int
    nulls_converged: int
    effect: float
    weight: float
    coupling: float
    smoothness: float
    rescaled: float = 0
    threshold: float | None = None


@dataclass
class Slice:
    """The data and the map of one condition, at the clean map's peak."""

    scenario: str
    level: float | None
    draw: int | None
    output: int
    axis: int
    index: int
    pattern: Floats
    labels: Ints | None
    image: Floats | None
    dice: float = np.nan
    """Of this output's whole map with the clean one. Format 1 has none."""


class Details(Saved):
    """One model on one subject, or on the group."""

    scores: dict[str, Score]
    folds: list[Fold]
    predictions: Predictions
    warnings: dict[str, list[str]]
    """Each warning from a fit, with the scenarios in which it arose."""
    regions: list[Regions]
    """One for each map, or none if no test was made."""
    why_no_regions: str
    unconverged_maps: int
    slices: list[Slice]
    """The clean one first, then the first draw of each level."""
    parcels: dict[str, Score] = field(default_factory=dict)
    """An atlas's parcels share one file. It has only each one's first metric, and the warnings."""
    best_sphere: dict[str, Score] = field(default_factory=dict)
    """A searchlight's best score, which is biased, and each relabelling's. By metric."""


@dataclass
class Measures:
    tsnr: float
    fd: float
    dvars: float


@dataclass
class Traces:
    """One run, volume by volume."""

    fd: Floats
    kept: Bools
    carpet: Floats
    trial_counts: Ints
    target_removed: float = np.nan
    target_filtered: float = np.nan
    """As in `runs.tsv`. Format 1 has neither."""

    @property
    def max_fd(self) -> float:
        return float(np.fmax.reduce(self.fd))


@dataclass
class Timing:
    """How well the labels fit the signal when they are moved in time."""

    shifts: Floats
    response: Floats
    best_shift: float
    is_suspect: bool


@dataclass
class Quality:
    runs: dict[str, Traces]
    tsnr: Floats
    alignment: Timing
    anatomy: AnyArray | None


class CleanData(Saved):
    """One subject's data before any error."""

    measures: list[Measures]
    """Of each run."""
    n_features: int
    quality: Quality | None
    """None unless the data is fMRI runs."""
