"""What goes into the fit of one fold, and what comes out."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from boldproof.decoding.adjustment import Adjustment
from boldproof.types import AnyArray, Floats, Ints

# The decision for a class that training never saw.
NEVER = -1e6


def n_outputs(n_classes: int) -> int:
    """One per class, but only one for two classes or for a continuous target's 0."""
    return n_classes if n_classes > 2 else 1


def towards_first(n_classes: int) -> int:
    """Of two classes, estimators point towards the second, and all that is published towards the
    first. This sign turns either into the other."""
    return -1 if n_classes == 2 else 1


@dataclass(frozen=True)
class Fold:
    """One fold's training rows, with the real targets and any permuted ones."""

    train: Ints
    """Rows of the matrix that all folds share."""
    targets: AnyArray
    """Labellings × training samples, the real one first. Classes are 0, 1, ..."""
    groups: Ints
    """Each training sample's run or subject. Tuning keeps a group together."""
    times: Floats
    """Each training sample's seconds into its run, or NaN. They cut up a single group."""
    X_test: Floats
    seed: int
    class_limits: Ints | None = None
    """Labellings × classes: the most samples to train on, for a model that heeds class counts."""
    test: Ints | None = None
    """If `X_test` is some rows of the matrix that all folds share, which. It only saves work."""
    is_transfer: bool = False
    """Whether `X_test` is of another kind than the training rows, as in cross-decoding."""
    adjustment: Adjustment | None = None
    """The covariates. They are gone from the features by the time a decoder sees those."""


class FoldSamples(NamedTuple):
    """One fold's two sides, as arrays of their own. Targets are labellings × samples."""

    X: Floats
    targets: AnyArray
    X_test: Floats
    test_targets: AnyArray


@dataclass(frozen=True)
class FoldFit:
    """One fold's results.

    There is one output for a continuous target and for two classes, where positive means class 1,
    and one output per class otherwise.
    """

    predictions: AnyArray
    """Labellings × test samples."""
    decisions: Floats
    """Labellings × test samples × outputs. For a continuous target, they rise in line with the
    predictions, and are 0 at the model's mean prediction in training."""
    pattern: Floats
    """Outputs × features: correlations with the real labels' training decisions."""
    probabilities: Floats | None = None
    """Labellings × test samples × classes, for models that have them."""
    maps: dict[str, Floats] = field(default_factory=dict)
    """Outputs × features for the real labels: `weights`, `shap`, `integrated_gradients`."""
    diagnostics: dict[str, AnyArray] = field(default_factory=dict)
    """Small arrays for the report, such as the penalty curve or the learning curve."""
    warnings: tuple[str, ...] = ()
    """Sentences on whatever undermines this fit."""
    model: Any = None
    """The estimator fitted to the real labels."""
