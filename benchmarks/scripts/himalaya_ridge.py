"""The same study on libraries: nilearn masks and cleans, and himalaya tunes and fits.

All folds share one kernel, and the labellings are himalaya's targets, each with its own penalty.
"""

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from nilearn import masking, signal
from sklearn.model_selection import GroupKFold

from benchmarks.scripts.conditions import PENALTIES, main

INNER_SPLITS = 5


def load(image, mask):
    return masking.apply_mask(image, mask, dtype="float32", ensure_finite=False)


def clean(series, regressors):
    confounds = regressors[:, 1:]  # nilearn centres them, so the constant would be empty.
    series -= series.mean(axis=0)
    cleaned = signal.clean(series, detrend=False, standardize=None, confounds=confounds)
    return cleaned.astype(np.float32, copy=False)


def fit(kernel, targets, folds):
    runs = np.concatenate([np.full(rows.stop - rows.start, k) for k, rows in enumerate(folds)])
    Y = targets.reshape(len(targets), -1)
    for held_out in range(len(folds)):
        train = np.flatnonzero(runs != held_out)
        inner = list(GroupKFold(INNER_SPLITS).split(train, groups=runs[train]))
        model = KernelRidgeCV(PENALTIES, kernel="precomputed", cv=inner, fit_intercept=True)
        model.fit(kernel[train][:, train], Y[train])
        yield model.predict(kernel[:, train]).reshape(targets.shape)


if __name__ == "__main__":
    main(load, clean, fit)
