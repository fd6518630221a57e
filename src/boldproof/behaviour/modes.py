"""Every subject's most probable parameters under one prior, found for all of them at once.

The method is Fisher scoring. It needs only the slopes of the log probabilities, and one call of the
model gives them all: each subject has one row as they are, and one with each parameter nudged.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boldproof.behaviour.model import (
    ChoiceModel,
    Parameter,
    Trials,
    as_values,
    log_probabilities,
    of_chosen,
)
from boldproof.types import Bools, Floats, Ints

NUDGE = 1e-6
LEAST_GAIN = 1e-7
"""A subject is done when a further step promises less log probability than this."""
MOST_STEPS = 200
CELLS_AT_ONCE = 8_000
"""Rows × trials in one call of the model, which then reuses its memory and stays in the cache."""


class Prior(NamedTuple):
    """Independent normal distributions, on the parameters' unbounded scales."""

    mean: Floats
    sd: Floats

    @property
    def precision(self) -> Floats:
        return np.diag(self.sd**-2.0)

    def penalty(self, x: Floats) -> Floats:
        return 0.5 * np.sum(((x - self.mean) / self.sd) ** 2, axis=-1)

    def pull(self, x: Floats) -> Floats:
        """The slope of the penalty."""
        return (x - self.mean) / self.sd**2


class Local(NamedTuple):
    """Each subject's log likelihood at `x`, with its slope and curvature there."""

    x: Floats
    log_likelihood: Floats
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class Likelihood:
    model: ChoiceModel
    parameters: Mapping[str, Parameter]
    trials: Trials

    @property
    def weak_prior(self) -> Prior:
        mean = [one.unbounded(one.typical) for one in self.parameters.values()]
        return Prior(np.array(mean), np.array([one.spread for one in self.parameters.values()]))

    def at(self, x: Floats, subjects: Ints) -> Local:
        cells = x.size * self.trials.choice.shape[1]
        # A model that learns loops over its trials, which is quickest with many rows.
        n_parts = min(1 + cells // (CELLS_AT_ONCE * (40 if self.model.learns else 1)), len(x))
        parts = map(self._at, np.array_split(x, n_parts), np.array_split(subjects, n_parts))
        with np.errstate(all="ignore"):  # A step too far gives NaN, and is taken back.
            return Local(*map(np.concatenate, zip(*parts, strict=True)))

    def _at(self, x: Floats, subjects: Ints) -> Local:
        n, k = x.shape
        nudged = (x + NUDGE * np.eye(k + 1, k, -1)[:, None]).reshape(-1, k)
        rows = self.trials.take(np.tile(subjects, k + 1))
        log_p = log_probabilities(self.model, as_values(self.parameters, nudged), rows)
        chosen = (of_chosen(log_p, rows.choice) * rows.counts).sum(axis=1).reshape(k + 1, n)
        log_p = log_p.reshape(rows.n_options, k + 1, n, -1)
        weights = np.exp(log_p[:, :1] / 2) * rows.counts[:n] / NUDGE
        slopes = (log_p[:, 1:] - log_p[:, :1]) * weights
        information = np.einsum("oist,ojst->sij", slopes, slopes)
        return Local(x, chosen[0], (chosen[1:] - chosen[0]).T / NUDGE, information)


def find_modes(likelihood: Likelihood, prior: Prior, start: Local) -> tuple[Local, Bools]:
    """Also says who reached their mode. A step that gains too little is tried at half its size."""
    best, reach = Local(*map(np.copy, start)), likelihood.weak_prior.sd
    curvature, sizes = best.information + prior.precision, np.ones(len(best.x))
    for _ in range(MOST_STEPS):
        slope = best.gradient - prior.pull(best.x)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        step *= (sizes / np.abs(step / reach).max(axis=1).clip(min=1))[:, None]
        promised = np.sum(step * slope, axis=1)
        if not len(moving := np.flatnonzero(promised > LEAST_GAIN)):
            break
        tried = likelihood.at(best.x[moving] + step[moving], moving)
        before = best.log_likelihood[moving] - prior.penalty(best.x[moving])
        gained = tried.log_likelihood - prior.penalty(tried.x) - before
        is_better = (gained > promised[moving] / 10) & np.isfinite(tried.information).all((1, 2))
        sizes[moving] = np.minimum(sizes[moving] * np.where(is_better, 2, 0.5), 1)
        moved = moving[is_better]
        for kept, new in zip(best, tried, strict=True):
            kept[moved] = new[is_better]
        fall = (slope - best.gradient + prior.pull(best.x))[moved]
        curvature[moved] = _corrected(best.information[moved] + prior.precision, step[moved], fall)
    return best, promised <= LEAST_GAIN


def _corrected(expected: Floats, step: Floats, fall: Floats) -> Floats:
    """One BFGS update: along the last step, the curvature is that by which the slope fell."""

    def along(change: Floats) -> Floats:
        return change[:, :, None] * change[:, None] / np.sum(change * step, axis=1)[:, None, None]

    foreseen = np.einsum("sij,sj->si", expected, step)
    is_curved = np.sum(fall * step, axis=1) > np.sum(foreseen * step, axis=1) / 10
    return expected - along(foreseen) + along(np.where(is_curved[:, None], fall, foreseen))


def log_evidence(modes: Local, prior: Prior) -> Floats:
    """Laplace's approximation to the log probability of each subject's choices under the prior."""
    narrowing = np.linalg.slogdet(modes.information + prior.precision)[1] / 2
    return modes.log_likelihood - prior.penalty(modes.x) - narrowing - np.log(prior.sd).sum()
