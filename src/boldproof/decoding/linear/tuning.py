"""The penalty grid, and each labelling's choice from it."""

from dataclasses import dataclass

import numpy as np

from boldproof.decoding.linear.curves import Curves
from boldproof.decoding.linear.design import Design
from boldproof.decoding.linear.inner import InnerValidation
from boldproof.decoding.linear.losses import LOSSES
from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.linear.targets import Targets
from boldproof.types import AnyArray, Floats, Ints

# The default grid starts this far above the reference penalty, and grows by this at an edge.
_SPAN = 100
_MAX_EXTENSIONS = 2
# A score that gains less than this over a decade of penalties has stopped climbing.
_PLATEAU = 1e-3
# How many of the largest weights have their path drawn.
PATH_FEATURES = 20


@dataclass(frozen=True)
class Tuning:
    lambdas: Floats
    """Falling."""
    curves: Curves
    """Scores are NaN on the extensions that a labelling did not need."""
    chosen: Ints
    """Each labelling's place in `lambdas`."""

    @property
    def penalties(self) -> Floats:
        return self.lambdas[self.chosen]

    @property
    def calibration(self) -> Floats:
        return self.curves.calibration[np.arange(len(self.chosen)), self.chosen]


def reference_penalty(design: Design, options: ResolvedOptions) -> float:
    """A light penalty for data of this scale and shape.

    For ridge it is a tenth of the mean eigenvalue of XᵀX / n; for the lasso, the spread of the
    features' covariances with a standardised target that they know nothing of.
    """
    n, p = design.X.shape
    total = float(design.variances.sum()) or 1.0
    size = LOSSES[options.loss].residual_size
    ridge, lasso = size**2 * 0.1 * total / min(n, p), size * np.sqrt(total / p / n)
    return float(1 / ((1 - options.l1_ratio) / ridge + options.l1_ratio / lasso))


def penalty_grid(reference: float, options: ResolvedOptions) -> Floats:
    heaviest = options.lambda_max or reference * (_SPAN if options.n_lambdas > 1 else 1)
    return options.grid(heaviest)


def tune(inner: InnerValidation, targets: Targets) -> Tuning:
    options = inner.options
    reference = reference_penalty(inner.design, options)
    lambdas = penalty_grid(reference, options)
    if not inner.splits:
        shape = (len(targets), len(lambdas))
        neutral = np.full((*shape, targets.n_outputs), 0.0 if targets.n_classes else 1.0)
        unknown = Curves(np.full(shape, np.nan), np.full(shape, np.nan), neutral)
        nearest = np.abs(np.log(lambdas / reference)).argmin()
        return Tuning(lambdas, unknown, np.full(len(targets), nearest))

    curves = inner.curves(targets, lambdas)
    if options.lambda_max is None and len(lambdas) > 1:
        for heavier in (True, False) * _MAX_EXTENSIONS:
            lambdas, curves = _extend(inner, targets, lambdas, curves, heavier)
    chosen = np.nanargmax(curves.score, axis=1)
    if options.loss == "logistic" and options.criterion == "correlation":
        # A correlation cannot see that a heavy penalty flattens the probabilities.
        bar = (curves.score - curves.error)[np.arange(len(targets)), chosen]
        distance = np.abs(np.log(lambdas / reference))
        chosen = np.where(curves.score >= bar[:, None], distance, np.inf).argmin(axis=1)
    return Tuning(lambdas, curves, chosen)


def tuning_warnings(
    diagnostics: dict[str, AnyArray], has_splits: bool, options: ResolvedOptions
) -> list[str]:
    if options.n_lambdas > 1 and not has_splits:
        return [
            "The training samples are too few or too close in time to hold any out, so the "
            "penalty was not tuned."
        ]
    on_edge = diagnostics["chosen_lambda"] in diagnostics["lambdas"][[0, -1]]
    if options.lambda_max and options.n_lambdas > 1 and on_edge:
        return [
            "The best penalty lies on the edge of the grid. Widen the grid, or leave "
            "`lambda_max` out to have it placed for you."
        ]
    return []


def _extend(
    inner: InnerValidation, targets: Targets, lambdas: Floats, curves: Curves, heavier: bool
) -> tuple[Floats, Curves]:
    """A longer grid at one end, scored for the labellings whose score is still climbing there."""
    edge, neighbour = (0, 1) if heavier else (-1, -2)
    step, score = abs(np.log10(lambdas[edge] / lambdas[neighbour])), curves.score
    climbing = score[:, edge] - score[:, neighbour] > _PLATEAU * step
    wanting = np.flatnonzero(climbing & (score[:, edge] == np.nanmax(score, axis=1)))
    if not len(wanting):
        return lambdas, curves
    n_more = int(np.clip(round(np.log10(_SPAN) / step), 1, inner.options.n_lambdas))
    factors = np.geomspace(1, _SPAN, n_more + 1)[1:]
    more = lambdas[0] * factors[::-1] if heavier else lambdas[-1] / factors

    def joined(old: Floats, found: Floats) -> Floats:
        new = np.full((len(old), *found.shape[1:]), np.nan)
        new[wanting] = found
        return np.concatenate([new, old] if heavier else [old, new], axis=1)

    found = inner.curves(targets.take(wanting), more)
    return -np.sort(-np.append(lambdas, more)), Curves(*map(joined, curves, found))
