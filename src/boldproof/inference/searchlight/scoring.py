"""The cross-validated scores of many spheres at once, by the rules that score one decoder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from boldproof.compiling import cached_njit
from boldproof.decoding.fold import FoldSamples, n_outputs
from boldproof.decoding.searchlight.ridge import SphereFits, fit_spheres
from boldproof.decoding.searchlight.spheres import Block
from boldproof.inference.folds import FoldPlan
from boldproof.inference.scoring import transfer
from boldproof.inference.scoring.averaging import mean_over_folds
from boldproof.inference.scoring.chance import chance_score
from boldproof.inference.scoring.evaluation import find_metric
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.inference.searchlight.maps import ScoreMaps
from boldproof.types import AnyArray, Floats, Ints

# Wider blocks share more voxels, but multiply many that no sphere has together.
WIDEST_BLOCK = 5
MOST_DECISIONS = 2**24


class SphereScorer:
    """Scores blocks of spheres on folds whose test targets it knows.

    A **pairing** of a sphere is one labelling's model, held against one labelling's test targets.
    They are the same labelling, except in the further nulls of a cross-decoding.
    """

    def __init__(
        self,
        metric: str,
        plans: Sequence[FoldPlan],
        targets: Sequence[AnyArray],
        n_classes: int,
        n_nulls: int = 1,
    ) -> None:
        """`targets` holds each fold's labellings × test samples, from `n_nulls` nulls in turn."""
        self._metric, self._n_classes = find_metric(metric, n_classes), n_classes
        folds = [_placeholder(*fold) for fold in zip(plans, targets, strict=True)]
        guesses = [_guess(fold, n_classes) for fold in folds]
        self.chance = chance_score(self._metric, guesses, n_classes)
        self._is_pooled = any(np.isnan(self._metric.score(one, n_classes)) for one in guesses)
        self._n_nulls, self._n_renamed = n_nulls, 0
        self._models: Ints | slice = slice(None)
        if folds[0].is_transfer and len(targets[0]) > 1:
            folds = self._with_each_side_alone(folds)
        self._folds = folds
        self._weights = None
        if metric in ("accuracy", "balanced_accuracy"):
            self._weights = _hit_weights(folds, n_classes if metric != "accuracy" else 0)
            self._truths = [np.ascontiguousarray(fold.targets.T, np.int16) for fold in folds]

    @property
    def block_side(self) -> int:
        """The widest cube of spheres whose decisions take little memory."""
        each = sum(fold.targets.size for fold in self._folds) * n_outputs(self._n_classes)
        return int(np.clip(np.cbrt(MOST_DECISIONS / each), 1, WIDEST_BLOCK))

    def score_ridge(self, block: Block, folds: Iterable[FoldSamples], penalty: float) -> ScoreMaps:
        """`folds` hold the block's features."""
        fits = (fit_spheres(fold, block.members, self._n_classes, penalty) for fold in folds)
        scores = self._by_metric(fits) if self._weights is None else self._by_hits(fits)
        values, is_gain = scores.T.astype(np.float32), self._metric.greater_is_better
        return ScoreMaps(
            values, self._n_nulls, self._n_renamed, self.chance, is_gain, self._is_pooled
        )

    def _by_hits(self, fits: Iterable[SphereFits]) -> Floats:
        """Accuracies are weighted counts. Taken by `_by_metric`, they cost more than the fits."""
        assert self._weights
        scores = [
            _count_hits(fit.predictions[..., self._models], truth, weights)
            for fit, truth, weights in zip(fits, self._truths, self._weights, strict=True)
        ]
        return np.sum(scores, axis=0)

    def _by_metric(self, fits: Iterable[SphereFits]) -> Floats:
        """Each sphere's pairings are passed to the metric as so many more labellings."""
        folds = []
        for fit, fold in zip(fits, self._folds, strict=True):
            n_spheres, n_samples, n_outputs, _ = fit.decisions.shape
            predictions = np.moveaxis(fit.predictions[..., self._models], -1, 1)
            decisions = np.moveaxis(fit.decisions[..., self._models], -1, 1)
            folds.append(
                replace(
                    fold,
                    targets=np.tile(fold.targets, (n_spheres, 1)),
                    predictions=predictions.reshape(-1, n_samples),
                    decisions=decisions.reshape(-1, n_samples, n_outputs),
                )
            )
        per_fold = np.array([self._metric.score(fold, self._n_classes) for fold in folds])
        return mean_over_folds(self._metric, folds, per_fold, self._n_classes).reshape(
            n_spheres, -1
        )

    def _with_each_side_alone(self, folds: list[HeldOut]) -> list[HeldOut]:
        """The pairings of a cross-decoding, in the order in which `evaluate` gives its nulls."""
        alone = (transfer.relabel_training_only, transfer.relabel_test_only)
        kinds = np.split(np.arange(1, len(folds[0].targets)), self._n_nulls)
        renamings, widened = transfer.rename_test_classes(folds, self._n_classes), []
        for fold, renamed in zip(folds, renamings, strict=True):
            ways = [fold, *(side(fold) for side in alone)]
            nulls = [way.select(kind) for kind in kinds for way in ways]
            pairings = [fold.real(), *nulls, renamed.select(slice(1, None))]
            widened.append(replace(fold, targets=np.vstack([one.targets for one in pairings])))
        self._models = np.hstack([one.predictions[:, 0] for one in pairings])
        self._n_nulls, self._n_renamed = len(nulls), len(renamed.targets) - 1
        return widened


def _placeholder(plan: FoldPlan, targets: AnyArray) -> HeldOut:
    """A fold in which each labelling's model stands for its predictions, by its number."""
    models: AnyArray = np.broadcast_to(np.arange(len(targets))[:, None], targets.shape)
    units = np.zeros(targets.shape[1], int)
    return HeldOut(
        plan.repeat, plan.index, targets, models, models[..., None], None, units, plan.is_transfer
    )


def _guess(fold: HeldOut, n_classes: int) -> HeldOut:
    """The real labelling, with a model that names all classes equally often."""
    names = np.arange(len(fold.units))[None] % max(n_classes, 1)
    decisions = np.zeros((*names.shape, n_outputs(n_classes)))
    return replace(fold.real(), predictions=names, decisions=decisions)


def _hit_weights(folds: Sequence[HeldOut], n_classes: int) -> list[Floats]:
    """For each fold, samples × pairings: what a right prediction adds to the mean over folds.

    Given `n_classes`, the classes are balanced. As in `mean_over_folds`, a pairing in which a fold
    lacks a class pools the folds of each repeat.
    """
    if not n_classes:
        return [np.full(f.targets.T.shape, 1 / len(folds) / len(f.units)) for f in folds]
    counts = np.array([[(f.targets == k).sum(axis=1) for k in range(n_classes)] for f in folds])
    repeats = np.array([fold.repeat for fold in folds])
    pooled = np.array([counts[repeats == repeat].sum(axis=0) for repeat in repeats])
    totals = np.where(counts.all(axis=(0, 1)), len(folds) * counts, len(set(repeats)) * pooled)
    shares = 1 / (n_classes * np.where(totals.all(axis=(0, 1)), totals, np.nan))
    return [
        np.take_along_axis(own, np.ascontiguousarray(fold.targets.T, int), axis=0)
        for fold, own in zip(folds, shares, strict=True)
    ]


@cached_njit(nogil=True)
def _count_hits(predictions: Ints, truth: Ints, weights: Floats) -> Floats:
    """Spheres × pairings, from spheres × samples × pairings."""
    scores = np.zeros((len(predictions), truth.shape[1]))
    for sphere in range(len(predictions)):
        for sample in range(truth.shape[0]):
            for pairing in range(truth.shape[1]):
                is_hit = predictions[sphere, sample, pairing] == truth[sample, pairing]
                scores[sphere, pairing] += is_hit * weights[sample, pairing]
    return scores
