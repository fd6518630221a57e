"""Compiled coordinate descent on a working set of features, for every loss.

`columns` is features × samples, and its first row is the intercept's ones. `coefs` is
outputs × features. The logistic loss is binary with one output and multinomial with several.
"""

import numpy as np

from boldproof.compiling import cached_njit
from boldproof.types import Floats, Ints

# Reordered sums vectorise; infinities keep their meaning.
_compiled = cached_njit(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")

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
    epochs = 0 * max_epochs  # A literal 0 would have the callees compiled twice.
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
        moving = _moving(coefs, slopes, l1)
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
            if _evaluate(outputs, y, weights, logistic)[0] + _penalty(proposal, l1, l2) <= ceiling:
                break
            _blend(proposal, coefs, 0.5)
        _blend(coefs, proposal, 1.0)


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
    coupled, n = len(coefs) > 1, columns.shape[1]
    diagonal, last = np.zeros(len(moving)), np.zeros(len(moving))
    for m in range(len(moving)):
        k, j = moving[m, 0], moving[m, 1]
        last[m] = coefs[k, j]
        diagonal[m] = _diagonal(columns[j], hessian[k], coupling[k], coupled)
    # The outputs' common change, which the multinomial loss ignores.
    common = np.zeros((1, n), columns.dtype)
    last_residuals, last_common = residuals.copy(), common.copy()
    order, random = np.arange(len(moving)), np.uint64(seed + 1)
    first_gain, streak = 0.0, 0
    for epoch in range(1, max_epochs + 1):
        random = _shuffle(order, random)
        gain, agreement = _sweep(
            columns, moving, order, coefs, last, residuals, common, hessian, coupling, diagonal,
            l1, l2,
        )  # fmt: skip
        first_gain = max(first_gain, gain)
        if gain <= reduction * first_gain or epoch == max_epochs:
            break
        streak = streak + 1 if agreement > 0 else 0
        momentum = max(0.0, (streak - 2) / (streak + 3))
        for m in range(len(moving)):
            k, j = moving[m, 0], moving[m, 1]
            coefs[k, j], last[m] = coefs[k, j] + momentum * (coefs[k, j] - last[m]), coefs[k, j]
        _extrapolate(residuals, last_residuals, momentum)
        _extrapolate(common, last_common, momentum)
    return epoch


@_compiled
def _sweep(
    columns: Floats,
    moving: Ints,
    order: Ints,
    coefs: Floats,
    last: Floats,
    residuals: Floats,
    common: Floats,
    hessian: Floats,
    coupling: Floats,
    diagonal: Floats,
    l1: float,
    l2: float,
) -> tuple[float, float]:
    """Move each weight to its optimum. Returns the gain, and its agreement with the momentum."""
    coupled, samples = len(coefs) > 1, range(columns.shape[1])
    gain, agreement = 0.0, 0.0
    for m in order:
        k, j = moving[m, 0], moving[m, 1]
        slope = columns.dtype.type(0)
        for i in samples:
            slope += columns[j, i] * residuals[k, i]
        if coupled:
            for i in samples:
                slope += columns[j, i] * hessian[k, i] * common[0, i]
        old = coefs[k, j]
        pull, stiffness = slope + diagonal[m] * old, diagonal[m]
        if j > 0:
            pull, stiffness = pull - min(max(pull, -l1), l1), stiffness + l2
        coefs[k, j] = pull / stiffness if stiffness > 0 else old
        change = coefs[k, j] - old
        if change == 0:
            continue
        for i in samples:
            residuals[k, i] -= change * hessian[k, i] * columns[j, i]
        if coupled:
            for i in samples:
                common[0, i] += change * coupling[k, i] * columns[j, i]
        gain += stiffness * change * change
        agreement += change * (coefs[k, j] - last[m])
    return gain, agreement


@_compiled
def _evaluate(
    outputs: Floats, y: Floats, weights: Floats, logistic: bool
) -> tuple[float, float, Floats, Floats]:
    """The loss; the gap's cost, over (1 − s)², of scaling the residuals by s; these; and E[y]."""
    residuals, mean = outputs.copy(), outputs.copy()
    loss, slack = 0.0, 0.0
    for i in range(len(weights) if logistic else 0):
        binary = len(y) == 1
        top = 0.0 if binary else -np.inf
        for k in range(len(y)):
            top = max(top, outputs[k, i])
        total, own = (np.exp(-top) if binary else 0.0), 0.0
        for k in range(len(y)):
            total += np.exp(outputs[k, i] - top)
            own += y[k, i] * outputs[k, i]
        for k in range(len(y)):
            mean[k, i] = np.exp(outputs[k, i] - top) / total
        surprise = np.log(total) + top - own
        loss += weights[i] * surprise
        slack += weights[i] * np.expm1(min(surprise, 50.0))
    squares = 0.0
    for k in range(len(y)):
        for i in range(len(weights)):
            residuals[k, i] = (y[k, i] - mean[k, i]) * weights[i]
            squares += (y[k, i] - mean[k, i]) * residuals[k, i] / 2
    return (loss, slack, residuals, mean) if logistic else (squares, squares, residuals, mean)


@_compiled
def _curvature(mean: Floats, weights: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """h and c, where a sample's Hessian is diag(h), less h cᵀ if there are several outputs."""
    hessian, coupling = mean.copy(), mean.copy()
    for k in range(len(mean)):
        for i in range(len(weights)):
            spread = mean[k, i] if len(mean) > 1 else mean[k, i] * (1 - mean[k, i])
            # The two margins keep the Hessian definite in float32.
            hessian[k, i] = weights[i] * (max(spread, 1e-7) if logistic else 1)
            coupling[k, i] *= 1 - 1e-6
    return hessian, coupling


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
    for k in range(len(coefs)):
        for j in range(1, coefs.shape[1]):
            total += l1 * abs(coefs[k, j]) + l2 * coefs[k, j] * coefs[k, j] / 2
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
    slopes = np.zeros((len(residuals), len(columns)), columns.dtype)
    for j in range(len(columns)):
        for k in range(len(residuals)):
            slope = columns.dtype.type(0)
            for i in range(columns.shape[1]):
                slope += columns[j, i] * residuals[k, i]
            slopes[k, j] = slope
    return slopes


@_compiled
def _moving(coefs: Floats, slopes: Floats, l1: float) -> Ints:
    """The output and feature of each weight that is not content at zero."""
    moving, count = np.zeros((coefs.size, 2), np.int64), 0
    for k in range(len(coefs)):
        for j in range(coefs.shape[1]):
            if j == 0 or coefs[k, j] != 0 or abs(slopes[k, j]) > l1:
                moving[count, 0], moving[count, 1] = k, j
                count += 1
    return moving[:count]


@_compiled
def _diagonal(x: Floats, hessian: Floats, coupling: Floats, coupled: bool) -> float:
    total = x.dtype.type(0)
    for i in range(len(x)):
        total += x[i] * x[i] * (hessian[i] - hessian[i] * coupling[i] if coupled else hessian[i])
    return float(total)


@_compiled
def _blend(values: Floats, others: Floats, part: float) -> None:
    for k in range(len(values)):
        for j in range(values.shape[1]):
            values[k, j] = (1 - part) * values[k, j] + part * others[k, j]


@_compiled
def _extrapolate(values: Floats, last: Floats, momentum: float) -> None:
    for k in range(len(values)):
        for i in range(values.shape[1]):
            value = values[k, i]
            values[k, i], last[k, i] = value + momentum * (value - last[k, i]), value


@_compiled
def _shuffle(order: Ints, state: np.uint64) -> np.uint64:
    """Fisher–Yates with Knuth's linear congruential generator, whose state is passed along."""
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i], order[other] = order[other], order[i]
    return state
