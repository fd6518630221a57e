"""Ridge with a free intercept, in every fold and inner split, without a refit.

Wide data is solved among the samples. With K their Gram matrix and G the inverse of K + penalty,
the dual coefficients are Gy. Leaving some samples out takes a Schur complement of G, after which
nothing of theirs remains, and their residuals are G[out, out]⁻¹ (Gy)[out]. So one inverse serves
all folds and their inner splits, and a labelling is one more column of y.

Covariates that were taken out of the training samples are left free as the intercept is, so that
each inner split removes them anew. Otherwise its held-out samples would mirror the others.

Tall data is solved among the features, with one spectrum a split for all penalties.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import get_lapack_funcs, norm

from boldproof.decoding.linear.design import Spectrum
from boldproof.decoding.linear.ridge.views import FoldView, View, columns
from boldproof.decoding.splits import Split
from boldproof.types import Floats, Ints

# The share of a covariate's variance that an inner split must leave, for its slope to be learnt.
_LEAST_LEFT = 0.02


@dataclass(frozen=True)
class Candidate:
    """One fit to a fold. A column is one output of one labelling, and none has an intercept."""

    held_out: Iterable[Floats]
    """For each inner split, held-out samples × columns."""
    test: Floats
    """Test samples × columns."""
    view: View
    coefs: Floats
    """The first labelling's features × outputs, or its samples × outputs if `is_dual`."""
    is_dual: bool = False


@dataclass(frozen=True)
class Problem:
    """One fold of one view."""

    part: FoldView
    splits: list[Split]
    penalties: Floats
    """Each is added to the diagonal of the Gram matrix."""


def solve(
    problems: Sequence[Problem], Y: Floats, n_outputs: int
) -> Iterator[tuple[int, Candidate]]:
    """Each problem's number with its fit at each penalty. The problems share one view."""
    view = problems[0].part.view
    inverse = lru_cache(maxsize=2)(lambda penalty: _inverse(view, Y, penalty))
    fits = [
        _primal(problem, Y, n_outputs)
        if view.is_tall and not len(problem.part.left_out)
        else _dual(problem, Y, n_outputs, inverse)
        for problem in problems
    ]
    # The folds take turns, so that each inverse is used by all of them and then dropped.
    for turn in range(max(len(problem.penalties) for problem in problems)):
        for number, problem in enumerate(problems):
            if turn < len(problem.penalties):
                yield number, fits[number](problem.penalties[turn].item())


def _dual(
    problem: Problem, Y: Floats, n_outputs: int, inverse: Callable[[float], tuple[Floats, Floats]]
) -> Callable[[float], Candidate]:
    part, out = problem.part, problem.part.left_out
    intercepts = sample_shares([train for train, _ in problem.splits], Y) @ Y

    def fit(penalty: float) -> Candidate:
        G, coefs = inverse(penalty)
        # Leaving `out` out takes bridge @ bridge.T off G, and likewise off the coefficients.
        root = _inverse_root(G[out].take(out, axis=1))
        bridge = (root @ G[out]).T
        change = bridge @ (root @ coefs[out])
        coefs = np.subtract(coefs, change, out=change)
        coefs[out] = 0
        if part.view.removed is None:
            held_out = _held_out_dual(problem, G, bridge, coefs, Y, intercepts)
        else:
            held_out = _held_out_adjusted(problem, part.view.removed, G, coefs, Y)
        first = coefs[:, :n_outputs].copy()
        return Candidate(held_out, part.test_kernel @ coefs, part.view, first, is_dual=True)

    return fit


def sample_shares(trains: list[Ints], Y: Floats) -> Floats:
    """Sets × samples, whose product with `Y` gives each training set's means."""
    shares = np.zeros((len(trains), len(Y)), Y.dtype)
    for row, train in zip(shares, trains, strict=True):
        row[train] = 1 / len(train)
    return shares


def _inverse(view: View, Y: Floats, penalty: float) -> tuple[Floats, Floats]:
    """G and GY. Taking the constant's direction out of G frees the intercept."""
    gram, removed = view.gram, view.removed
    # Adding a constant changes nothing then, and keeps that direction from being the faintest.
    shifted = gram + gram.trace() / len(gram) ** 2
    if removed is not None:
        shifted += gram.trace() / len(gram) * (removed @ removed.T)
    # A penalty near the Gram matrix's rounding error would leave the Schur complements no digits.
    least = max(100 * np.finfo(gram.dtype).eps, 1e-10) * norm(gram.ravel(), check_finite=False)
    shifted[np.diag_indices_from(gram)] += max(penalty, least)
    G = _invert(shifted)
    sums = G.sum(axis=0)
    G -= np.outer(sums, sums / sums.sum())
    if removed is not None:
        along = G @ removed
        G -= along @ np.linalg.solve(removed.T @ along, along.T)
    return G, G @ Y


def _held_out_dual(
    problem: Problem, G: Floats, bridge: Floats, coefs: Floats, Y: Floats, intercepts: Floats
) -> Iterator[Floats]:
    part = problem.part
    for (train, held), intercept in zip(problem.splits, intercepts, strict=True):
        absent = np.zeros(len(G), bool)
        absent[part.train], absent[train], absent[held] = True, False, False
        gone = np.concatenate([held, np.flatnonzero(absent)])  # Those in a gap go too.
        rows = bridge[gone]
        block = G[gone].take(gone, axis=1) - rows @ rows.T
        outputs = Y[held] - intercept
        outputs -= _invert(block)[: len(held)] @ coefs[gone]
        yield outputs


def _held_out_adjusted(
    problem: Problem, removed: Floats, G: Floats, coefs: Floats, Y: Floats
) -> Iterator[Floats]:
    """What the features add: the residuals of the covariates alone, less those of the whole fit."""
    free, Y = np.pad(removed, [(0, 0), (1, 0)], constant_values=len(G) ** -0.5), Y - Y.mean(axis=0)
    for train, held in problem.splits:
        gone = np.concatenate([held, np.setdiff1d(problem.part.train, np.r_[train, held])])
        directions, lengths, _ = np.linalg.svd(free[gone], full_matrices=False)
        # A site that lies wholly in the split cannot be learnt from the rest, and is not scored.
        is_learnt = lengths**2 < 1 - _LEAST_LEFT
        learnt, lost = directions[:, is_learnt], directions[:, ~is_learnt]
        gain = 1 / (1 - lengths[is_learnt, None] ** 2) - 1
        block = G[gone].take(gone, axis=1) + G.trace() / len(G) * (lost @ lost.T)
        outputs = Y[gone] + learnt @ (gain * (learnt.T @ Y[gone])) - _invert(block) @ coefs[gone]
        yield (outputs - lost @ (lost.T @ outputs))[: len(held)]


def _invert(matrix: Floats) -> Floats:
    root = _inverse_root(matrix)
    return root.T @ root


def _inverse_root(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix's Cholesky factor. It overwrites the matrix."""
    if not len(matrix):
        return matrix
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), (matrix,))
    factor, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The ridge system is not positive definite.")
    return np.asarray(invert(factor, lower=True, overwrite_c=True)[0])


def _primal(problem: Problem, Y: Floats, n_outputs: int) -> Callable[[float], Candidate]:
    """For a view that holds only training samples. A split's sums are the total less the rest's."""
    part, Z = problem.part, problem.part.view.Z
    scatter, Y = len(Y) * part.view.design.gram, Y - Y.mean(axis=0)
    sums, inner = Z @ Y, []
    for train, held in problem.splits:
        gone = np.setdiff1d(part.train, train, assume_unique=True)
        rest = columns(Z, gone)
        mean = -rest.sum(axis=1) / len(train)
        spectrum = Spectrum.of(
            scatter - rest @ rest.T - len(train) * np.outer(mean, mean)
        ).trimmed()
        pull = spectrum.vectors.T @ (sums - (rest - mean[:, None]) @ Y[gone])
        inner.append((spectrum, pull, mean, held))
    whole = part.view.design.spectrum.trimmed()
    whole_pull = whole.vectors.T @ sums
    test = part.test_features(slice(None)).T @ whole.vectors

    def held_out(penalty: float) -> Iterator[Floats]:
        for spectrum, pull, mean, held in inner:
            shrunk = spectrum.vectors / (spectrum.values + penalty)
            yield np.linalg.multi_dot([columns(Z, held).T - mean, shrunk, pull])

    def fit(penalty: float) -> Candidate:
        shrunk = len(Y) * whole.values + penalty
        coefs = whole.vectors / shrunk @ whole_pull[:, :n_outputs]
        return Candidate(held_out(penalty), test / shrunk @ whole_pull, part.view, coefs)

    return fit
