"""One model's cross-validated score, from arrays alone."""

from collections.abc import Sequence

import numpy as np

from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model
from boldproof.inference.scoring.evaluation import Evaluation, default_metrics, evaluate
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.types import AnyArray, Floats, Ints

Cut = tuple[int, int, Ints, Ints]
"""A fold's repeat and index, and its training and test samples."""


def score_folds(
    model: Model, X: Floats, targets: AnyArray, units: Ints, cuts: Sequence[Cut], seed: int
) -> Evaluation:
    """The main metric. `targets` is labellings × samples, and the samples have no times."""
    times = np.full(len(X), np.nan)
    folds = (
        Fold(train, targets[:, train], units[train], times[train], X[test], seed, test=test)
        for *_, train, test in cuts
    )
    fits = model.fit_folds(X, targets, folds)
    held_out = [
        HeldOut(repeat, k, targets[:, test], fit.predictions, fit.decisions, None, units[test])
        for (repeat, k, _, test), fit in zip(cuts, fits, strict=True)
    ]
    return evaluate(default_metrics(model.n_classes)[0], held_out, model.n_classes)
