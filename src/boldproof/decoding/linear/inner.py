"""Cross-validation inside the training samples, on exact paths or on ridge fits like them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boldproof.decoding.linear.components import Components, principal_components
from boldproof.decoding.linear.curves import Curves, InnerFit, summarise
from boldproof.decoding.linear.design import Design, share
from boldproof.decoding.linear.losses import LOSSES
from boldproof.decoding.linear.mean_field import active_share
from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.linear.solvers import solve_path
from boldproof.decoding.linear.targets import Targets
from boldproof.decoding.splits import Split
from boldproof.types import Floats

# Ridge scores change slowly with the log of the penalty, so the grid is read off a few fits.
_KNOTS_PER_DECADE = 2.5
# An elastic net resembles a heavier ridge fit, so the knots reach this far past the grid.
_REACH = 10


@dataclass(frozen=True)
class InnerValidation:
    design: Design
    splits: list[Split]
    options: ResolvedOptions

    def curves(self, targets: Targets, lambdas: Floats) -> Curves:
        """Each labelling's held-out score at each of the falling `lambdas`."""
        if self.options.tunes_on_ridge:
            return self._ridge_curves(targets, lambdas)
        paths = (self._exact_paths(targets, lambdas, split) for split in self.splits)
        return summarise(paths, targets, LOSSES[self.options.loss], self.options.criterion)

    def _exact_paths(self, targets: Targets, lambdas: Floats, split: Split) -> InnerFit:
        train, held = split
        X = self.design.X[train]
        mean = X.mean(axis=0)
        X -= mean
        design, decisions, intercepts = Design(X), [], []
        for y, weights in zip(*LOSSES[self.options.loss].response(targets, train), strict=True):
            path = solve_path(design, y, weights, lambdas, self.options)
            coefs = path.coefs.reshape(-1, X.shape[1])
            # Deciding on every row costs less than the memory for a copy of the held-out ones.
            flat = (coefs @ self.design.X.T)[:, held] - (coefs @ mean)[:, None]
            decisions.append(flat.reshape(len(lambdas), -1, len(held)))
            intercepts.append(path.intercepts)
        return InnerFit(held, np.array(decisions), np.array(intercepts))

    @cached_property
    def _components(self) -> list[Components]:
        return [principal_components(self.design, *split) for split in self.splits]

    def _ridge_curves(self, targets: Targets, lambdas: Floats) -> Curves:
        l1_ratio, loss = self.options.l1_ratio, LOSSES[self.options.loss]
        lightest = (1 - l1_ratio) * lambdas[-1]
        decades = np.log10(_REACH * lambdas[0] / lambdas[-1])
        knots = lightest * np.logspace(0, decades, round(_KNOTS_PER_DECADE * decades) + 1)
        norms = []

        def fits() -> Iterator[InnerFit]:
            for components, (train, held) in zip(self._components, self.splits, strict=True):
                coefs, intercepts = loss.ridge(components, targets, train, knots)
                norms.append(np.vecdot(coefs, coefs).mean(axis=2, dtype=np.float64))
                flat = coefs.reshape(np.prod(coefs.shape[:3]), -1)
                decisions = components.held_out(flat).reshape(*coefs.shape[:3], len(held))
                yield InnerFit(held, decisions, intercepts)

        at_knots = summarise(fits(), targets, loss, self.options.criterion)
        rms = np.sqrt(np.mean(norms, axis=0) / self.design.X.shape[1])
        resembled = knots * active_share(lambda _: rms, rms, l1_ratio) / (1 - l1_ratio)
        return _interpolate(at_knots, np.log(resembled), np.log(lambdas))


def _interpolate(curves: Curves, knots: Floats, points: Floats) -> Curves:
    """Read each labelling's curves, known at its own rising `knots`, at the same `points`."""
    knots = np.maximum.accumulate(knots, axis=1)
    below = (knots[:, None, 1:-1] <= points[:, None]).sum(axis=2)
    labelling = np.arange(len(knots))[:, None]
    left, right = knots[labelling, below], knots[labelling, below + 1]
    weight = np.clip(share(points - left, right - left), 0, 1)

    def read(values: Floats) -> Floats:
        first, second = values[labelling, below], values[labelling, below + 1]
        return first + (second - first) * weight.reshape(weight.shape + (1,) * (values.ndim - 2))

    return Curves(*map(read, curves))
