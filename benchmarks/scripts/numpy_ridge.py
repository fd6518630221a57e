"""Nested ridge in closed form, from one eigendecomposition for all folds and labellings.

With G = (K + λI)⁻¹, the residuals of any held-out rows are G[out, out]⁻¹ (Gy)[out]. One run out is
a fold, and two runs out are an inner split of both their folds, so tuning refits nothing.
"""

from itertools import combinations

import nibabel as nib
import numpy as np

from benchmarks.scripts.conditions import PENALTIES, main


def load(image, mask):
    inside = np.asarray(nib.load(mask).dataobj) > 0
    volumes = np.asarray(nib.load(image).dataobj).T
    voxels = np.ravel_multi_index(np.nonzero(inside), inside.shape, order="F")
    return np.float32(volumes.reshape(len(volumes), -1).take(voxels, axis=1))


def clean(series, regressors):
    basis = np.float32(np.linalg.qr(regressors)[0])
    series -= basis @ (basis.T @ series)
    return series


def fit(kernel, targets, folds):
    n_samples, n_labellings, _ = targets.shape
    Y = targets.reshape(n_samples, -1)
    values, vectors = np.linalg.eigh(kernel)
    errors, inverses, duals = np.zeros((len(folds), len(PENALTIES), Y.shape[1])), [], []
    for k, penalty in enumerate(PENALTIES):
        root = vectors / np.sqrt(values + penalty)
        # The kernel is centred, and taking out the constant leaves the intercept unpenalised.
        G = root @ root.T - 1 / (n_samples * penalty)
        inverses.append(G)
        duals.append(dual := G @ Y)
        for a, b in combinations(range(len(folds)), 2):
            out, n_first = np.r_[folds[a], folds[b]], folds[a].stop - folds[a].start
            residuals = np.linalg.inv(G[out][:, out]) @ dual[out]
            errors[b, k] += np.einsum("ij,ij->j", residuals[:n_first], residuals[:n_first])
            errors[a, k] += np.einsum("ij,ij->j", residuals[n_first:], residuals[n_first:])

    best = errors.reshape(*errors.shape[:2], n_labellings, -1).sum(axis=3).argmin(axis=1)
    for out, chosen in zip(folds, best.repeat(targets.shape[2], axis=1), strict=True):
        outputs = Y.copy()
        for k in np.unique(chosen):
            G, dual = inverses[k], duals[k][:, chosen == k]
            held_out = np.linalg.inv(G[out, out]) @ dual[out]
            residuals = PENALTIES[k] * (dual - G[:, out] @ held_out)
            residuals[out] = held_out
            outputs[:, chosen == k] -= residuals
        yield outputs.reshape(targets.shape)


if __name__ == "__main__":
    main(load, clean, fit)
