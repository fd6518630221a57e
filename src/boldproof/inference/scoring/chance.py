"""The score of a model that ignores the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boldproof.inference.scoring.averaging import mean_over_folds
from boldproof.inference.scoring.held_out import HeldOut, pool_repeats
from boldproof.inference.scoring.metrics import Metric
from boldproof.types import AnyArray

RANDOM_GUESSES = 20


def chance_score(metric: Metric, folds: Sequence[HeldOut], n_classes: int) -> float:
    """`folds` hold the real labelling only."""
    if metric.chance:
        return metric.chance(n_classes)
    targets = {repeat.repeat: repeat.targets[0] for repeat in pool_repeats(folds)}
    guesses = [_guess(fold, targets[fold.repeat], n_classes) for fold in folds]
    if n_classes and metric.for_classes is None:
        rng = np.random.default_rng(0)
        guesses = [_at_random(*pair, rng) for pair in zip(guesses, folds, strict=True)]
    per_fold = np.array([metric.score(guess, n_classes) for guess in guesses])
    return float(mean_over_folds(metric, guesses, per_fold, n_classes).mean())


def _at_random(guess: HeldOut, fold: HeldOut, rng: np.random.Generator) -> HeldOut:
    """`guess`, naming each class as often as the model did. Naming one has an F1 of 0."""
    copies = guess.select(labellings=np.zeros(RANDOM_GUESSES, int))
    return replace(
        copies, predictions=rng.permuted(fold.predictions.repeat(RANDOM_GUESSES, 0), axis=1)
    )


def _guess(fold: HeldOut, targets: AnyArray, n_classes: int) -> HeldOut:
    """Always name the commonest class among all `targets`, or the other folds' mean value."""
    own, probabilities = fold.targets[0], None
    if n_classes:
        shares = np.bincount(targets.astype(int), minlength=n_classes) / len(targets)
        guess, probabilities = float(shares.argmax()), np.tile(shares, (1, len(own), 1))
    elif len(targets) > len(own):
        guess = (targets.sum(dtype=float) - own.sum(dtype=float)) / (len(targets) - len(own))
    else:
        guess = own.mean()
    return replace(
        fold,
        predictions=np.full(fold.targets.shape, guess),
        decisions=np.zeros_like(fold.decisions),
        probabilities=probabilities,
    )
