"""Which rows of an events table were randomised as one unit."""

import numpy as np

from boldproof.types import AnyArray, Bools, Floats, Ints

# A random order changes label this seldom in under one run in 5,000.
CLUSTERED_Z = -3.5
# Unlike streaks of choices, blocks are hardly ever one row long, or are of about one length.
LONE_SHARE, LENGTH_SPREAD = 0.1, 0.25
# A pause is a wait for the next row this many times the usual one.
PAUSE_RATIO = 1.5
CHANCE_OF_PURE_BURSTS = 1e-3


def find_blocks(onset: Floats, duration: Floats, label: AnyArray) -> Ints:
    """A block number for each of one run's trials, which are sorted by onset.

    Neighbours share a number only where the run is plainly blocked: its label changes far less
    often than in a random order, or only ever at pauses. A block ends where the label changes or
    the stimuli pause. In any other run every trial is its own block.
    """
    code = np.unique(np.asarray(label).astype(str), return_inverse=True)[1]
    if len(code) < 4 or not code.any():
        return np.arange(len(code))
    changes = code[1:] != code[:-1]
    pauses = _pauses(np.asarray(onset, float), np.nan_to_num(duration), changes)
    if (_is_clustered(code) and _is_regular(changes)) or _has_pure_bursts(code, changes, pauses):
        return np.concatenate([[0], np.cumsum(changes | pauses)])
    return np.arange(len(code))


def _pauses(onset: Floats, duration: Floats, changes: Bools) -> Bools:
    """Whether the stimuli stop between each pair of neighbours."""
    if changes.all():
        return changes
    step = np.diff(onset)
    usual = np.median(step[~changes])
    # Jitter inside a block is no pause, nor is the time that a long stimulus takes.
    jitter = np.median(np.abs(step[~changes] - usual))
    extra = np.maximum(duration[:-1] - np.median(duration), 0)
    return step - extra > PAUSE_RATIO * usual + 5 * jitter


def _is_clustered(code: Ints) -> bool:
    """Wald and Wolfowitz's runs test, for any number of labels."""
    n, counts = len(code), np.bincount(code).astype(float)
    squares, cubes = np.sum(counts**2), np.sum(counts**3)
    expected = n - squares / n
    variance = (squares * (squares + n * (n + 1)) - 2 * n * cubes - n**3) / (n**2 * (n - 1))
    changes = np.count_nonzero(np.diff(code))
    return bool(changes - expected < CLUSTERED_Z * np.sqrt(max(variance, 0)) - 0.5)


def _is_regular(changes: Bools) -> bool:
    lengths = np.bincount(np.r_[0, np.cumsum(changes)])
    long = lengths[lengths > 1]
    return bool(np.mean(lengths == 1) <= LONE_SHARE or long.std() <= LENGTH_SPREAD * long.mean())


def _has_pure_bursts(code: Ints, changes: Bools, pauses: Bools) -> bool:
    """Whether no label changes between two pauses, where by chance some would."""
    counts = np.bincount(code)
    same = np.sum(counts * (counts - 1)) / (len(code) * (len(code) - 1))
    return bool(not changes[~pauses].any() and same ** np.sum(~pauses) < CHANCE_OF_PURE_BURSTS)
