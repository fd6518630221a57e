"""The labellings against which a cross-decoding score is tested.

Each side may be decodable though nothing transfers, and two real patterns overlap by chance.
Relabelling both sides at once removes both patterns, and so gives a null that is too narrow.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from boldproof.inference.scoring.held_out import HeldOut
from boldproof.types import AnyArray, Ints

MOST_RENAMINGS = 1000


def relabel_training_only(fold: HeldOut) -> HeldOut:
    """Each relabelling's model, scored against the real targets."""
    return replace(fold, targets=np.broadcast_to(fold.targets[0], fold.targets.shape))


def relabel_test_only(fold: HeldOut) -> HeldOut:
    """The real model, scored against each relabelling's targets."""
    return _real_model_against(fold, fold.targets)


def rename_test_classes(folds: Sequence[HeldOut], n_classes: int) -> list[HeldOut]:
    """The real model against the test side's classes under other names, alike in every fold.

    Both sides keep their patterns. A continuous target is turned upside down instead.
    """
    if n_classes:
        names = _renamings(n_classes)
        return [_real_model_against(fold, names[:, fold.targets[0].astype(int)]) for fold in folds]
    mean = np.concatenate([fold.targets[0] for fold in folds]).mean()
    return [
        _real_model_against(fold, np.array([fold.targets[0], 2 * mean - fold.targets[0]]))
        for fold in folds
    ]


def _renamings(n_classes: int) -> Ints:
    """The real names come first."""
    if math.factorial(n_classes) <= MOST_RENAMINGS:
        return np.array(list(permutations(range(n_classes))))
    names = np.tile(np.arange(n_classes), (MOST_RENAMINGS, 1))
    names[1:] = np.random.default_rng(0).permuted(names[1:], axis=1)
    return names


def _real_model_against(fold: HeldOut, targets: AnyArray) -> HeldOut:
    def repeated(array: AnyArray) -> AnyArray:
        return np.broadcast_to(array[0], (len(targets), *array.shape[1:]))

    return replace(
        fold,
        targets=targets,
        predictions=repeated(fold.predictions),
        decisions=repeated(fold.decisions),
        probabilities=None if fold.probabilities is None else repeated(fold.probabilities),
    )
