"""How much each feature moved each decision: gradients summed along straight paths."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from boldproof.types import Floats

if TYPE_CHECKING:
    from boldproof.decoding.networks.graph.engine import Engine


def integrated_gradients(
    engine: "Engine", samples: Floats, readout: Floats, n_steps: int
) -> Iterator[Floats]:
    """Sundararajan et al. (2017), from the training mean, by Gauss-Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(n_steps)
    for sample in samples:
        yield _along_paths(
            engine, sample, np.zeros_like(sample), (nodes + 1) / 2, weights / 2, readout
        )


def expected_gradients(
    engine: "Engine", samples: Floats, readout: Floats, background: Floats, n_steps: int
) -> Iterator[Floats]:
    """Erion et al. (2021): one point on the path from each background sample, spread evenly."""
    n_points = math.ceil(n_steps / len(background)) * len(background)
    starts = np.resize(background, (n_points, background.shape[1]))
    weights = np.full(n_points, 1 / n_points)
    rng = np.random.default_rng(0)
    for sample in samples:
        positions = (rng.permutation(n_points) + 0.5) / n_points
        yield _along_paths(engine, sample, starts, positions, weights, readout)


def summarise(attributions: Iterator[Floats], offsets: Floats) -> Floats:
    """Outputs × features: the mean absolute attribution, signed by the feature's direction.

    `offsets` are the samples less the baseline. They lie on both sides of it, so a plain mean
    would cancel. The sign is positive where values above it raise the output, as a weight's is.
    """
    size: Floats = np.zeros(1, np.float32)
    direction = size.copy()
    for attribution, offset in zip(attributions, offsets, strict=True):
        size = size + abs(attribution)
        direction = direction + attribution * offset
    return np.copysign(size / len(offsets), direction)


def _along_paths(
    engine: "Engine",
    sample: Floats,
    starts: Floats,
    positions: Floats,
    weights: Floats,
    readout: Floats,
) -> Floats:
    paths = sample - starts
    points = starts + positions.astype(np.float32)[:, None] * paths
    factors = weights.astype(np.float32)[:, None] * paths
    return np.stack(
        [
            engine.weighted_gradients(points, factors, np.tile(output, (len(points), 1)))
            for output in readout.astype(np.float32)
        ]
    )
