"""The ridge fit that an elastic net with a small L1 share resembles.

The weights are S(u), with S the soft threshold at τ = l1_ratio / (1 − l1_ratio) and u a linear
function of the residuals. If u is spread over the features like a Gaussian, S acts on average as
a factor f, the share of features with |u| > τ. The elastic net with L2 penalty λ₂ then predicts
like ridge with penalty λ₂ / f.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import erfc

from boldproof.decoding.linear.design import share
from boldproof.types import Floats

_FEWEST = 1e-4
_BISECTIONS = 10


def active_share(ridge_rms: Callable[[Floats], Floats], like: Floats, l1_ratio: float) -> Floats:
    """The f that is consistent with `ridge_rms(f)`, the size of its ridge fit's weights."""
    if not l1_ratio:
        return np.ones_like(like)
    threshold = l1_ratio / (1 - l1_ratio)
    step = -np.log(_FEWEST).item() / 2
    log_share = np.full_like(like, -step)
    for _ in range(_BISECTIONS):
        active = np.exp(log_share)
        implied = erfc(share(threshold * active, 2**0.5 * ridge_rms(active)))
        step /= 2
        log_share += np.where(implied > active, step, -step).astype(like.dtype)
    return np.exp(log_share)
