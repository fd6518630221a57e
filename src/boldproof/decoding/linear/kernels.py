"""Compiled coordinate descent on a working set of features, for every loss.

`columns` is features × samples, and its first row is the intercept's ones. `coefs` is
outputs × features. The logistic loss is binary with one output and multinomial with several.
"""

import numpy as np
from numba import njit

from boldproof.types import Floats, Ints

# Reordered sums vectorise; infinities keep their meaning.
_compiled = njit(cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")

_MAX_HALVINGS = 30
# Below this a logistic objective counts as zero, as it is with one class in the samples.
_NO_LOSS = 1e-6


@_compiled
def gather(X: Floats, features: Ints, out: Floats) -> None:
    """out = X[:, features].T, in tiles that fit the cache."""
    for start in range(0, len(X), 16):
        for place, feature in enumerate(features):
            for i in range(start, min(start + 16, len(X))):
                out[place, i] = X[i, feature]


@_compiled
def minimise(
    columns: Floats,
    y: Floats,
    weights: Floats,
    logistic: bool,
    coefs: Floats,
    l1: float,
    l2: float,
    tol: float,
    max_epochs: int,
) -> tuple[Floats, float, int]:
    """Proximal Newton steps on `coefs`. Returns the residuals, the relative gap and the epochs."""
    outputs = _outputs(columns, coefs)
    epochs, reduction = 0, 1.0
    while True:
        loss, slack, residuals, mean = _evaluate(outputs, y, weights, logistic)
        objective = loss + _penalty(coefs, l1, l2)
        slopes = _slopes(columns, residuals)
        hessian, coupling = _curvature(mean, weights, logistic)
        gap = _gap(coefs, slopes, slack, hessian, l1, l2)
        gap = gap / max(objective, _NO_LOSS * logistic) if gap > 0 else 0.0
        if gap <= tol or epochs >= max_epochs:
            return residuals, gap, epochs
        # The gap is about linear in the last changes for the lasso, and quadratic otherwise.
        reduction = max((tol / gap) ** (1 if l2 > 0 else 2) / 3, 1e-2 if logistic else 1e-3)
        moving = np.flatnonzero((coefs != 0) | (np.abs(slopes) > l1) | _intercepts(coefs))
        proposal = coefs.copy()
        epochs += _descend(
            columns, moving, proposal, residuals, hessian, coupling, l1, l2, reduction,
            max_epochs - epochs, epochs,
        )  # fmt: skip
        ceiling = objective * (1 + 10 * np.finfo(columns.dtype).eps)
        for _ in range(_MAX_HALVINGS):
            outputs = _outputs(columns, proposal)
            if not logistic:
                break
            if _evaluate(outputs, y, weights, True)[0] + _penalty(proposal, l1, l2) <= ceiling:
                break
            proposal[:] = (proposal + coefs) / 2
        coefs[:] = proposal


@_compiled
def _descend(
    columns: Floats,
    moving: Ints,
    coefs: Floats,
    residuals: Floats,
    hessian: Floats,
    coupling: Floats,
    l1: float,
    l2: float,
    reduction: float,
    max_epochs: int,
    seed: int,
) -> int:
    """Minimise the quadratic model until an epoch gains `reduction` times what the first did.

    Shuffled sweeps are not slowed by correlated neighbours as ordered ones are, and they allow
    momentum from one epoch to the next.
    """
    flat, width = coefs.reshape(-1), coefs.shape[1]
    diagonal = np.empty(len(moving))
    for m, place in enumerate(moving):
        k, j = divmod(place, width)
        diagonal[m] = _diagonal(columns[j], hessian[k], coupling[k], len(coefs) > 1)
    # The last row is the outputs' common change, which the multinomial loss ignores.
    state = np.concatenate((residuals, np.zeros_like(residuals[:1])))
    order, random = np.arange(len(moving)), np.uint64(seed + 1)
    last, last_state = flat[moving], state.copy()
    first_gain, streak = 0.0, 0
    for epoch in range(1, max_epochs + 1):
        random = _shuffle(order, random)
        gain, agreement = 0.0, 0.0
        for m in order:
            k, j = divmod(moving[m], width)
            change = _update(
                columns[j], coefs, k, j, state, hessian, coupling, diagonal[m], l1, l2
            )  # fmt: skip
            gain += (diagonal[m] + l2) * change * change
            agreement += change * (coefs[k, j] - last[m])
        first_gain = max(first_gain, gain)
        if gain <= reduction * first_gain or epoch == max_epochs:
            break
        streak = streak + 1 if agreement > 0 else 0
        momentum = max(0.0, (streak - 2) / (streak + 3))
        for m, place in enumerate(moving):
            flat[place], last[m] = flat[place] + momentum * (flat[place] - last[m]), flat[place]
        _extrapolate(state.reshape(-1), last_state.reshape(-1), momentum)
    return epoch


@_compiled
def _update(
    x: Floats,
    coefs: Floats,
    k: int,
    j: int,
    state: Floats,
    hessian: Floats,
    coupling: Floats,
    diagonal: float,
    l1: float,
    l2: float,
) -> float:
    """Move one weight to its optimum, and return the change."""
    residual, common, curvature, coupled = state[k], state[-1], hessian[k], len(coefs) > 1
    slope = _dot(x, residual) + (_dot3(x, curvature, common) if coupled else 0)
    pull, stiffness = slope + diagonal * coefs[k, j], diagonal
    if j > 0:
        pull, stiffness = np.sign(pull) * max(abs(pull) - l1, 0), diagonal + l2
    if stiffness <= 0:
        return 0.0
    old = coefs[k, j]
    coefs[k, j] = pull / stiffness
    change = coefs[k, j] - old
    if change != 0:
        for i in range(len(x)):
            residual[i] -= change * curvature[i] * x[i]
        if coupled:
            for i in range(len(x)):
                common[i] += change * coupling[k, i] * x[i]
    return change


@_compiled
def _evaluate(
    outputs: Floats, y: Floats, weights: Floats, logistic: bool
) -> tuple[float, float, Floats, Floats]:
    """The loss; the gap's cost, over (1 − s)², of scaling the residuals by s; these; and E[y]."""
    mean = outputs.copy()
    loss, slack = 0.0, 0.0
    for i in range(len(weights)):
        if not logistic:
            loss += weights[i] * (y[0, i] - outputs[0, i]) ** 2 / 2
            continue
        binary = len(y) == 1
        top = max(outputs[0, i], 0.0) if binary else outputs[:, i].max()
        total, own = (np.exp(-top) if binary else 0.0), 0.0
        for k in range(len(y)):
            total += np.exp(np.float64(outputs[k, i]) - top)
            own += y[k, i] * outputs[k, i]
        for k in range(len(y)):
            mean[k, i] = np.exp(np.float64(outputs[k, i]) - top) / total
        surprise = np.log(total) + top - own
        loss += weights[i] * surprise
        slack += weights[i] * np.expm1(min(surprise, 50.0))
    return loss, slack if logistic else loss, (y - mean) * weights, mean


@_compiled
def _curvature(mean: Floats, weights: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """h and c, where a sample's Hessian is diag(h), less h cᵀ if there are several outputs."""
    hessian = np.ones_like(mean)
    if logistic:
        hessian[:] = np.maximum(mean if len(mean) > 1 else mean * (1 - mean), 1e-7)
    coupling = mean.copy()
    coupling *= 1 - 1e-6  # Keeps the Hessian definite in float32.
    return hessian * weights, coupling


@_compiled
def _gap(
    coefs: Floats, slopes: Floats, slack: float, hessian: Floats, l1: float, l2: float
) -> float:
    """The duality gap at the residuals or a shrunken copy, plus what the intercepts could gain."""
    aligned, excess, steepest, intercepts = 0.0, 0.0, l1, 0.0
    for k in range(len(coefs)):
        intercepts += slopes[k, 0] ** 2 / hessian[k].sum()
        for j in range(1, coefs.shape[1]):
            slope = np.float64(slopes[k, j])
            aligned += coefs[k, j] * slope
            excess += max(abs(slope) - l1, 0) ** 2
            steepest = max(steepest, abs(slope))
    shrink = l1 / steepest if steepest > 0 else 1.0
    least = (1 - shrink) ** 2 * slack - shrink * aligned
    if l2 > 0:
        least = min(least, excess / (2 * l2) - aligned)
    return _penalty(coefs, l1, l2) + least + intercepts


@_compiled
def _penalty(coefs: Floats, l1: float, l2: float) -> float:
    total = 0.0
    for row in coefs:
        for value in row[1:]:
            total += l1 * abs(value) + l2 * value * value / 2
    return total


@_compiled
def _outputs(columns: Floats, coefs: Floats) -> Floats:
    outputs = np.zeros((len(coefs), columns.shape[1]), columns.dtype)
    for j in range(len(columns)):
        for k in range(len(coefs)):
            value = coefs[k, j]
            if value != 0:
                for i in range(columns.shape[1]):
                    outputs[k, i] += value * columns[j, i]
    return outputs


@_compiled
def _slopes(columns: Floats, residuals: Floats) -> Floats:
    slopes = np.empty((len(residuals), len(columns)), columns.dtype)
    for j in range(len(columns)):
        for k in range(len(residuals)):
            slopes[k, j] = _dot(columns[j], residuals[k])
    return slopes


@_compiled
def _intercepts(coefs: Floats) -> np.ndarray:
    return np.arange(coefs.shape[1]) == 0


@_compiled
def _diagonal(x: Floats, hessian: Floats, coupling: Floats, coupled: bool) -> float:
    if not coupled:
        return _dot3(x, x, hessian)
    total = 0.0
    for i in range(len(x)):
        total += x[i] * x[i] * hessian[i] * (1 - coupling[i])
    return total


@_compiled
def _extrapolate(values: Floats, last: Floats, momentum: float) -> None:
    for i in range(len(values)):
        values[i], last[i] = values[i] + momentum * (values[i] - last[i]), values[i]


@_compiled
def _shuffle(order: Ints, state: np.uint64) -> np.uint64:
    """Fisher–Yates with Knuth's linear congruential generator, whose state is passed along."""
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i], order[other] = order[other], order[i]
    return state


@_compiled
def _dot(a: Floats, b: Floats) -> float:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_compiled
def _dot3(a: Floats, b: Floats, c: Floats) -> float:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i] * c[i]
    return total
