"""The elastic net at given penalties, with no scaling and no tuning."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boldproof.decoding.linear.design import Design
from boldproof.decoding.linear.options import SLIGHT_L1, ElasticNetOptions
from boldproof.decoding.linear.solvers import equal_weights, solve_path, unconverged
from boldproof.decoding.linear.targets import Targets
from boldproof.decoding.linear.tuning import penalty_grid, reference_penalty
from boldproof.decoding.patterns import centre
from boldproof.errors import InputError
from boldproof.threads import numpy_threads_only
from boldproof.types import AnyArray, Bools, Floats, Ints


@dataclass(frozen=True)
class ElasticNetPath:
    """A fit for each penalty, in the order given."""

    lambdas: Floats
    coefs: Floats
    """Features × penalties; classes × features × penalties for the multinomial loss."""
    intercepts: Floats
    """Penalties; classes × penalties for the multinomial loss."""
    gaps: Floats
    """Duality gaps: how far each objective can be above its optimum, as a share of it."""
    n_iter: Ints
    converged: Bools


def elastic_net_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    l1_ratio: float = SLIGHT_L1,
    lambdas: ArrayLike | None = None,
    loss: str = ElasticNetOptions.loss,
    tol: float = ElasticNetOptions.tol,
    max_iter: int = ElasticNetOptions.max_iter,
) -> ElasticNetPath:
    """Minimise mean loss + λ (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2), with a free intercept.

    Args:
        X: Samples × features. float32 data is solved in float32, which is quicker.
        y: Each sample's value, or its class for the logistic loss. Classes are taken in sorted
            order, and with two of them positive means the second.
        l1_ratio: The penalty's L1 share.
        lambdas: Penalties above 0, in any order. By default, a grid that suits `X`.
        loss: `squared`, which is half the squared error, or `logistic`.
        tol: The largest duality gap, as a share of the objective.
        max_iter: The most solver iterations for one penalty.
    """
    given = ElasticNetOptions(
        l1_ratio=l1_ratio, loss=loss, n_lambdas=100, tol=tol, max_iter=max_iter
    )
    options = given.resolve(classes=True)
    design, mean = _design(np.asarray(X), np.asarray(y))
    response, offset = _response(np.asarray(y), loss, design.X.dtype)
    if lambdas is None:
        lambdas = penalty_grid(reference_penalty(design, options), options)
    lambdas = np.array(lambdas, float, ndmin=1)
    if lambdas.ndim > 1 or not len(lambdas) or not (np.isfinite(lambdas) & (lambdas > 0)).all():
        raise InputError("`lambdas` must be a list of numbers, each above 0.")

    order = np.argsort(-lambdas, kind="stable")
    with numpy_threads_only():
        fits = solve_path(design, response, equal_weights(design.X), lambdas[order], options)
    fits = fits.take(np.argsort(order))
    for sentence in unconverged(fits.gaps, options):
        warnings.warn(sentence, stacklevel=2)
    coefs = fits.coefs.transpose(1, 2, 0)
    intercepts = (fits.intercepts + offset - np.einsum("lkj,j->lk", fits.coefs, mean)).T
    if len(response) == 1:
        coefs, intercepts = coefs[0], intercepts[0]
    return ElasticNetPath(lambdas, coefs, intercepts, fits.gaps, fits.n_iter, fits.gaps <= tol)


def _design(X: AnyArray, y: AnyArray) -> tuple[Design, Floats]:
    if X.ndim != 2 or not X.size or y.shape != X.shape[:1]:
        raise InputError(
            f"`X` has shape {X.shape} and `y` has shape {y.shape}. Give samples × features, and "
            "one value for each sample."
        )
    centred: Floats = np.array(X, np.float32 if X.dtype == np.float32 else np.float64, order="C")
    with np.errstate(invalid="ignore"):
        mean, sd = centre(centred)
    if not np.isfinite(sd).all() or (y.dtype.kind == "f" and not np.isfinite(y).all()):
        raise InputError("`X` or `y` has missing or infinite values. Fill them in or drop them.")
    return Design(centred), mean


def _response(y: AnyArray, loss: str, dtype: np.dtype) -> tuple[Floats, float]:
    """Outputs × samples, and what was taken off them."""
    if loss == "squared":
        if y.dtype.kind not in "biuf":
            raise InputError("`y` is not numeric. For classes, pass loss='logistic'.")
        mean = float(y.mean(dtype=np.float64))
        return (y - mean).astype(dtype)[None], mean
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2 or (y.dtype.kind == "f" and (classes % 1).any()):
        raise InputError("The logistic loss needs `y` to hold two or more classes.")
    return Targets(codes[None], len(classes), dtype).raw[0], 0.0
