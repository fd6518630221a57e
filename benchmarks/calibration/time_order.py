"""How often `decode` calls noise significant when its rows are fMRI volumes in time.

python -m benchmarks.calibration.time_order [--studies 100] [--seed 0]
"""

import argparse
from collections import Counter

import numpy as np
from scipy.signal import lfilter

import boldproof
from boldproof.errors import InputError
from boldproof.seeds import derive_seed

RUNS, VOLUMES, VOXELS, AUTOCORRELATION = 6, 48, 60, 0.6


def autocorrelated(rng, *shape):
    return lfilter([1], [1, -AUTOCORRELATION], rng.standard_normal(shape), axis=0)


def blocks(rng, length=6):
    """Each run has its own random order of two classes."""
    orders = (rng.permutation(np.arange(VOLUMES // length) % 2) for _ in range(RUNS))
    y = np.concatenate([np.repeat(order, length) for order in orders])
    X = np.concatenate([autocorrelated(rng, VOLUMES, VOXELS) for _ in range(RUNS)])
    return X, y, np.arange(len(y)) // VOLUMES


def smooth_target(rng):
    X, y, runs = blocks(rng)
    return X, autocorrelated(rng, len(y)), runs


def one_run(rng):
    _, y, runs = blocks(rng)
    return autocorrelated(rng, len(y), VOXELS), y, 0 * runs


def shuffled(rng):
    order = rng.permutation(RUNS * VOLUMES)
    return tuple(values[order] for values in blocks(rng))


def made_up_runs(rng):
    X, y, runs = blocks(rng)
    return X, y, rng.permutation(runs)


DESIGNS = {
    "Blocks of 6 volumes": blocks,
    "Trials of 2 volumes": lambda rng: blocks(rng, 2),
    "A smooth continuous target": smooth_target,
    "One long run of blocks": one_run,
    "Blocks, with the rows shuffled": shuffled,
    "Blocks, with made-up runs": made_up_runs,
}


def outcome(design: str, number: int, seed: int) -> str:
    data = DESIGNS[design](np.random.default_rng(derive_seed(seed, design, number)))
    quick = {"models": [{"adapt": False}], "inference": {"permutations": 99}, "progress": False}
    try:
        p = boldproof.decode(*data, seed=number, **quick).summary.p_value[0]
    except InputError:
        return "refused"
    return "no p-value" if np.isnan(p) else "p ≤ 0.05" if p <= 0.05 else "p > 0.05"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for name in given.designs:
        outcomes = Counter(outcome(name, number, given.seed) for number in range(given.studies))
        print(name, dict(sorted(outcomes.items())), flush=True)
