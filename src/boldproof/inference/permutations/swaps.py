"""Conditional permutation (Berrett et al. 2020): pairs swap labels as their covariates allow.

Two units with labels a and b keep them, as against swapping them, with log odds of
(a − b) · (the difference of their `leanings`). Here a label is a standardised value, or a row of
class indicators. The leanings are linear in the regressors, and are fitted to such pairs too (Liang
and Qin 2000), so that no stratum needs an intercept and the target no distribution.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boldproof.inference.covariates import means_by
from boldproof.seeds import derive_seed
from boldproof.types import Floats, Ints

ROUNDS = 50
# It only keeps the fit finite where the regressors separate the labels.
_PENALTY = 0.01
_ROUNDING = 1e-6
_SCALES, _TRIAL_DRAWS = (0.0, 0.4, 0.7, 1.0), 40
# Covariates that put this share of the pairs in the right order leave next to nothing to swap.
_DETERMINING = 0.99


@dataclass(frozen=True)
class Swaps:
    """Units, such as subjects or trials, that swap labels within their strata."""

    labels: Floats
    strata: Ints
    leanings: Floats
    """Units × classes, or units × 1 for a continuous target."""
    is_determined: bool
    """Whether the regressors tell which of two units has which label."""

    @classmethod
    def fit(cls, labels: Floats, strata: Ints, regressors: Floats, is_classes: bool) -> Self:
        strata = np.unique(strata, return_inverse=True)[1]
        scores = _scores(labels, int(labels.max()) + 1 if is_classes else 1)
        centred = regressors - means_by(strata, regressors)[strata]
        basis, spread, _ = np.linalg.svd(centred, full_matrices=False)
        basis = basis[:, spread > _ROUNDING] * len(labels) ** 0.5
        first, second = np.hstack(_pairings(strata, np.random.default_rng(0)))
        differ = labels[first] != labels[second]
        if not (basis.size and differ.any()):
            return cls(labels, strata, np.zeros_like(scores), is_determined=False)
        first, second = first[differ], second[differ]
        slopes, log_odds = _fit_pairs(basis[first] - basis[second], scores[first] - scores[second])
        fitted = cls(labels, strata, basis @ slopes, bool(np.mean(log_odds > 0) >= _DETERMINING))
        return fitted._shrunk(basis)

    def _shrunk(self, basis: Floats) -> Self:
        """So that the regressors explain as much of the relabellings as of the real labels.

        The fit has taken up the real labels' noise, and each draw adds its own. Tied more closely
        to the covariates than the real labels are, the draws would make too narrow a null.
        """

        def explained(labels: Floats) -> float:
            return float(np.square(basis.T @ _scores(labels, self.leanings.shape[1])).sum())

        tried = (replace(self, leanings=scale * self.leanings) for scale in _SCALES)
        means = [np.mean(list(map(explained, one.draw(_TRIAL_DRAWS, 0)))) for one in tried]
        scale = np.interp(explained(self.labels), np.maximum.accumulate(means), _SCALES)
        return replace(self, leanings=scale * self.leanings)

    def draw(self, n: int, seed: int) -> Floats:
        """Relabellings × units. The k-th does not depend on `n`.

        All walk from one hub, which lies as many rounds back from the real labels. So they and the
        real ones are exchangeable, however well the rounds mix (Besag and Clifford 1989).
        """
        pairings = _pairings(self.strata, np.random.default_rng(seed))
        names, real = np.unique(self.labels, return_inverse=True)
        hub = self._walk(names, real[None], pairings[::-1], derive_seed(seed, "back"))
        return names[self._walk(names, hub.repeat(n, axis=0), pairings, derive_seed(seed, "on"))]

    def _walk(self, names: Floats, starts: Ints, pairings: list[Ints], seed: int) -> Ints:
        """Labels are given by their place in `names`."""
        held, is_classes = starts.T.copy(), self.leanings.shape[1] > 1
        values = names.astype(int) if is_classes else names / self.labels.std()
        for step, (first, second) in enumerate(pairings):
            a, b, lead = held[first], held[second], self.leanings[first] - self.leanings[second]
            if is_classes:
                pair = np.arange(len(lead))[:, None]
                gain = lead[pair, values[b]] - lead[pair, values[a]]
            else:
                gain = lead * (values[b] - values[a])
            swapped = gain > np.random.default_rng([seed, step]).logistic(size=a.T.shape).T
            held[first], held[second] = np.where(swapped, b, a), np.where(swapped, a, b)
        return held.T


def _scores(labels: Floats, width: int) -> Floats:
    if width > 1:
        return np.eye(width)[labels.astype(int)]
    return labels[:, None] / (labels.std() or 1)


def _pairings(strata: Ints, rng: np.random.Generator) -> list[Ints]:
    """For each round, 2 × pairs: the units of every stratum, paired at random."""
    ranked = np.sort(strata)
    is_even = (np.arange(len(ranked)) - np.searchsorted(ranked, ranked)) % 2 == 0
    firsts = np.flatnonzero(is_even[:-1] & (ranked[:-1] == ranked[1:]))
    orders = (np.lexsort((rng.random(len(strata)), strata)) for _ in range(ROUNDS))
    return [order[[firsts, firsts + 1]] for order in orders]


def _fit_pairs(regressors: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Logistic regression on the pairs' differences: its slopes, and each pair's log odds."""
    # Slow, and every job that reads a plan imports this module.
    from scipy.optimize import minimize
    from scipy.special import expit

    shape = regressors.shape[1], scores.shape[1]

    def log_odds(slopes: Floats) -> Floats:
        return np.vecdot(regressors @ slopes.reshape(shape), scores)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        own = log_odds(slopes)
        pull = regressors.T @ (scores * expit(-own)[:, None]) / ROUNDS
        value = np.logaddexp(0, -own).sum() / ROUNDS + _PENALTY * slopes @ slopes / 2
        return value, _PENALTY * slopes - pull.ravel()

    slopes = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x
    return slopes.reshape(shape), log_odds(slopes)
