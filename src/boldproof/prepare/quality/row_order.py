"""Signs that rows which share noise are not in the order, or the runs, that they claim.

Finished samples have no times. Their order is all that tells the folds and the null which of them
are neighbours, so a time series that was shuffled, or dealt into made-up runs, gives a wrong p.
"""

import numpy as np

from boldproof.errors import InputError
from boldproof.prepare.rows import RowLabels
from boldproof.types import AnyArray, Bools, Floats, Ints

FEWEST_ROWS, FEWEST_FEATURES, FEWEST_PAIRS = 30, 20, 10
MOST_ROWS, MOST_FEATURES, MOST_SUBJECTS = 1000, 1000, 5
"""Of each subject, which keeps the look quick."""
CLOSEST, CLOSE_SHARE, FADING_Z = 3, 0.25, 4
"""A row is close to the few most like it. A series has this share of close neighbours, or more."""
AGREEMENT, AGREEMENT_Z = 0.4, 5
"""The least correlation of a row's target with its likest row's, and that in standard errors."""
OTHERWISE = "If the samples are independent, set dataset.ordered to false."


def check_order(X: AnyArray, labels: RowLabels) -> None:
    if X.dtype.kind == "U" or (n_features := X[0].size) < FEWEST_FEATURES:
        return
    features = slice(None, None, 1 + n_features // MOST_FEATURES)
    for subject in np.unique(labels.subjects)[:MOST_SUBJECTS]:
        rows = np.flatnonzero(labels.subjects == subject)[:MOST_ROWS]
        if len(rows) < FEWEST_ROWS:
            continue
        values = np.array(labels.roles.conditions or labels.values)[rows, None]
        targets = (values == np.unique(values)).astype(float) if labels.classes else values
        _, first, runs = np.unique(labels.runs[rows], return_index=True, return_inverse=True)
        samples = X.reshape(len(X), -1)[:, features][rows]
        held = np.array(labels.roles.held or labels.runs)[rows]
        known = np.c_[targets, runs[:, None] == np.unique(runs), held[:, None] == np.unique(held)]
        likeness = _likeness(np.nan_to_num(samples.astype(float)), known)
        if _runs_cut_a_series(likeness, first[runs]):
            raise InputError(
                "Rows that are neighbours are much alike, as volumes in time are, but they are in "
                "different runs, so a decoder would be tested on noise that it had learnt. Give "
                f"each sample the run in which it was scanned. {OTHERWISE}"
            )
        # In cross-decoding, a run's own effect may rightly be in no other run.
        if not labels.roles.sides and _is_shuffled(likeness, targets, runs):
            raise InputError(
                "Within a run, samples with the same target share noise, as the volumes of a block "
                "do, but their rows are not neighbours. The p-value would be too small. Put each "
                "run's rows back in the order in which they were scanned. If they are, name the "
                "stimuli that repeat in cv.hold_out, or give each run's mean of each class. "
                + OTHERWISE
            )


def _likeness(samples: Floats, known: Floats) -> Floats:
    """The correlations among rows, less what the folds and the null already know of."""
    left = samples - known @ (np.linalg.pinv(known, rtol=1e-9) @ samples)
    for axis in (0, 1):
        left /= np.linalg.norm(left, axis=axis, keepdims=True) + 1e-9 * np.abs(left).max() + 1e-30
    likeness = left @ left.T
    np.fill_diagonal(likeness, -np.inf)
    return likeness


def _runs_cut_a_series(likeness: Floats, run_starts: Ints) -> bool:
    """Whether neighbours are alike where the rows return to an earlier run, as in time."""
    is_close = likeness >= np.partition(likeness, -CLOSEST, axis=1)[:, [-CLOSEST]]
    rows = np.flatnonzero(np.diff(run_starts) < 0)
    by_chance = len(rows) * CLOSEST / len(likeness)
    least = max(CLOSE_SHARE * len(rows), FEWEST_PAIRS + 2 * by_chance)
    return bool(is_close[rows, rows + 1].sum() >= least) and _fades(likeness, is_close)


def _fades(likeness: Floats, is_close: Bools) -> bool:
    """Whether, of three rows on end that are alike, the first and last are the least so.

    That holds in a time series. In a table that lists each stimulus's repetitions together, it
    holds one time in three.
    """
    first = np.arange(len(likeness) - 2)
    pairs = np.array([first, first, first + 1]), np.array([first + 2, first + 1, first + 2])
    are_alike = (is_close | is_close.T)[pairs].sum(axis=0) >= 2
    fades = likeness[pairs].argmin(axis=0)[are_alike] == 0
    return bool(fades.sum() > len(fades) / 3 + FADING_Z * np.sqrt(len(fades) * 2 / 9))


def _is_shuffled(likeness: Floats, targets: Floats, runs: Ints) -> bool:
    """Whether a row's target is foretold by the row most like it in its own run, and no other.

    A real effect would also do that from other runs, and a block from the next row.
    """
    same_run = runs[:, None] == runs
    centred = targets - same_run @ targets / same_run.sum(axis=1, keepdims=True)

    def agreement(partners: Ints) -> float:
        return float(np.sum(centred * centred[partners]) / (np.sum(centred**2) + 1e-30))

    def most_alike(among: Bools) -> Ints:
        return np.where(among, likeness, -np.inf).argmax(axis=1)

    in_turn, following = np.argsort(runs, kind="stable"), np.empty_like(runs)
    following[in_turn] = np.roll(in_turn, -1)
    elsewhere = agreement(most_alike(~same_run)) if runs.any() else 0
    excess = agreement(most_alike(same_run)) - max(elsewhere, agreement(following), 0)
    is_plain = excess > max(AGREEMENT, AGREEMENT_Z / np.sqrt(len(runs)))
    return bool(is_plain and agreement(following) < AGREEMENT / 2)
