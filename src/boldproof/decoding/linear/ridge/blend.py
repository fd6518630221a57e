"""One fold's candidates, scored on its inner splits and averaged as they arrive."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from boldproof.decoding.fold import NEVER
from boldproof.decoding.linear.design import share
from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.linear.ridge.closed_forms import Candidate, sample_shares
from boldproof.decoding.linear.ridge.views import View
from boldproof.decoding.patterns import reciprocal
from boldproof.decoding.splits import Split
from boldproof.types import Floats, Ints

# A candidate weighs e times more for each standard error that its score gains.
_SHARPNESS = 1.0
# So sharp that the best candidate takes all the weight.
_WINNER_TAKES_ALL = 1e12
# A fit that predicts nothing is flattened, but keeps its direction and so its correlations.
_LEAST_SLOPE = 0.01
# Held-out outputs that vary less than this are rounding error, and must not be magnified.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Scored:
    """What is kept of a candidate, for the first labelling."""

    name: str
    score: float
    error: float
    """The score's standard error, by the jackknife over splits."""
    log_weight: float
    view: View
    coefs: Floats
    is_dual: bool
    gain: float


class Blend:
    """Outputs are those of standardised targets, and arrays are labellings × outputs."""

    def __init__(
        self,
        Y: Floats,
        train: Ints,
        splits: list[Split],
        n_test: int,
        n_classes: int,
        options: ResolvedOptions,
    ) -> None:
        """`Y` is samples × labellings × outputs: the target, or class indicators."""
        self._Y, self._n_classes, self._options = Y, n_classes, options
        self._trains, self._held = [rows for rows, _ in splits], [held for _, held in splits]
        own = Y[train]
        self.mean = own.mean(axis=0, dtype=np.float64)
        own -= self.mean.astype(Y.dtype)
        self.sd = np.sqrt(np.einsum("ilo,ilo->lo", own, own) / len(train))
        self._truth = np.array([_sums(Y[held]) for held in self._held])
        self._sharpness = _SHARPNESS * len(train) ** 0.5 if options.adapt else _WINNER_TAKES_ALL
        self._top = np.full(Y.shape[1], -np.inf)
        self._total, self._slope = np.zeros((2, Y.shape[1]))
        self._boundary, self._test = np.zeros(Y.shape[1:]), np.zeros((n_test, *Y.shape[1:]))
        self.scored: list[Scored] = []

    def add(self, name: str, candidate: Candidate, labelling: int | None = None) -> None:
        """A candidate for every labelling, or for just one."""
        these = slice(None) if labelling is None else slice(labelling, labelling + 1)
        score, error, gain, slope, boundary = self._assess(candidate, these)
        is_correlation = self._options.criterion == "correlation"
        evidence = np.arctanh(np.clip(score, -0.9999999, 0.9999999)) if is_correlation else -score
        log_weight = self._sharpness * evidence
        top = np.maximum(self._top[these], log_weight)
        old, new = np.exp(self._top[these] - top), np.exp(log_weight - top)
        self._top[these] = top
        self._total[these] = old * self._total[these] + new
        self._slope[these] = old * self._slope[these] + new * slope
        old, new = old[:, None], (new * gain)[:, None] * reciprocal(self.sd[these])
        self._boundary[these] = old * self._boundary[these] + new * boundary
        self._test[:, these] *= old
        self._test[:, these] += new * candidate.test.reshape(len(self._test), *new.shape)
        if not labelling:
            fit = candidate.view, candidate.coefs, candidate.is_dual
            self.scored.append(Scored(name, score[0], error, log_weight[0], *fit, gain[0]))

    def _assess(
        self, candidate: Candidate, these: slice
    ) -> tuple[Floats, float, Floats, Floats, Floats]:
        """Scores, the first one's error, gains to unit variance, slopes, and class boundaries."""
        mean, precision = self.mean[these], reciprocal(self.sd[these]) ** 2
        ones = np.ones(len(mean))
        if not self._held:
            return 0 * ones, np.nan, ones, ones, 0 * mean
        found = []
        for held, outputs in zip(self._held, candidate.held_out, strict=True):
            outputs = outputs.reshape(len(held), *mean.shape)
            products = np.einsum("ilo,ilo->lo", outputs, self._Y[held, these])
            found.append([*_sums(outputs), products])
        d, dd, dy = np.array(found, np.float64).swapaxes(0, 1)
        y, yy = self._truth[:, :, these].swapaxes(0, 1)
        n = np.array([len(held) for held in self._held])[:, None, None]
        boundary = self._boundaries(n.sum(), d.sum(axis=0), dy.sum(axis=0), y.sum(axis=0))
        options = self._options
        # Sums about the training mean, which add up over splits.
        y, yy, dy = y - n * mean, yy - 2 * mean * y + n * mean**2, dy - mean * d
        if options.criterion == "loss":
            # A correlation is better off without the intercepts, which lean away from the truth.
            shares = sample_shares(self._trains, self._Y)
            shift = np.tensordot(shares, self._Y[:, these], 1) - mean
            dy, dd = dy + shift * y, dd + 2 * shift * d + n * shift**2
        centred = np.array([dy, dd, yy, np.broadcast_to(n, d.shape)])
        centred[:3] *= precision
        moments = centred.sum(axis=3)
        total = moments.sum(axis=1)
        score = self._score(total)
        error = self._score(total[:, :1] - moments[..., 0]).std() * (len(n) - 1) ** 0.5
        if options.criterion == "loss" or (options.n_lambdas == 1 and not options.adapt):
            return score, error, ones, ones, boundary
        spread = np.sqrt(share(total[1], total[3]))
        gain = 1 / np.where(spread > _ROUNDING, spread, 1)
        return score, error, gain, np.maximum(total[0] / total[3] * gain, _LEAST_SLOPE), boundary

    def _score(self, moments: Floats) -> Floats:
        dy, dd, yy, n = moments
        if self._options.criterion == "loss":
            return share(dd - 2 * dy + yy, n)
        return share(dy, np.sqrt(np.maximum(dd * yy, 0)))

    def _boundaries(self, n: int, d: Floats, dy: Floats, y: Floats) -> Floats:
        """Half-way from a class's mean held-out output to the other's, or to the mean of all.

        A wide model separates its training samples whatever their weights, so only held-out
        samples show how far unequal class sizes have moved the boundary.
        """
        if not self._n_classes:
            return 0 * d
        own, rest = share(dy, y), share(d - dy, n - y) if self._n_classes == 2 else d / n
        return (own + rest) / 2 - d / n

    def outputs(self) -> Floats:
        """Labellings × test samples × outputs, before calibration."""
        return (self._test / self._total[:, None]).transpose(1, 0, 2)

    def calibration(self, is_transfer: bool) -> tuple[Floats, Floats]:
        """Decisions, or a continuous target's predictions, are outputs × scale + shift."""
        total = self._total[:, None]
        if not self._n_classes:
            return self.sd * self._slope[:, None] / total, self.mean
        # Each of many outputs becomes a distance along its class's mean, whatever the class's size.
        scale = share(self.sd, self.mean) if self._n_classes > 2 else np.ones_like(self.mean)
        # Among many classes, the boundaries rest on how strong each was in the training samples.
        boundary = 0 if is_transfer and self._n_classes > 2 else self._boundary
        shift = np.where(self.mean > 0, -scale * boundary / total, NEVER)
        return scale, np.where(self.mean < 1, shift, -NEVER)

    def shares(self) -> Floats:
        """The weight of each of `scored` in the average."""
        return np.exp([one.log_weight - self._top[0] for one in self.scored]) / self._total[0]

    def weights(self) -> Floats:
        """The voxels × outputs that give the first labelling's `outputs`."""
        sums: dict[tuple[View, bool], Floats] = defaultdict(lambda: np.zeros(1))
        for one, weight in zip(self.scored, self.shares(), strict=True):
            key = one.view, one.is_dual
            sums[key] = sums[key] + weight * one.gain * one.coefs
        parts = []
        for (view, is_dual), coefs in sums.items():
            coefs = view.Z @ coefs.astype(view.Z.dtype) if is_dual else coefs
            parts.append(coefs if view.filter is None else view.filter.T @ coefs)
        return np.sum(parts, axis=0) * reciprocal(self.sd[0])


def _sums(values: Floats) -> tuple[Floats, Floats]:
    """Of the values and of their squares, over the samples."""
    return np.einsum("ilo->lo", values), np.einsum("ilo,ilo->lo", values, values)
