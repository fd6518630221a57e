"""The peers, with their libraries' defaults, and all but FREM tuned on held-out runs."""

import warnings

import nibabel as nib
import numpy as np
from nilearn.decoding import Decoder, FREMClassifier, SpaceNetClassifier
from nilearn.maskers import NiftiMasker

from benchmarks.accuracy.problem import leave_one_run_out

PENALTIES = np.logspace(-3, 3, 13)
"""As multiples of the number of voxels."""


def ridge(problem, train, test):
    """Ridge on standardised voxels, tuned by correlation, which scores above squared error."""
    X = problem.X - problem.X[train].mean(axis=0)
    X /= X[train].std(axis=0).clip(1e-9)
    kernel = np.float64(X @ X[train].T) / X.shape[1]
    Y = np.eye(problem.y.max() + 1)[problem.y]

    def outputs(fitted, scored, penalties):
        rows, mean = train[fitted], Y[train[fitted]].mean(axis=0)
        values, vectors = np.linalg.eigh(kernel[rows][:, fitted])
        shrunk = (vectors.T @ (Y[rows] - mean)) / np.add.outer(penalties, values)[..., None]
        return kernel[scored][:, fitted] @ vectors @ shrunk + mean

    held_out = np.empty((len(PENALTIES), *Y[train].shape))
    for inner, held in leave_one_run_out(problem.runs[train]):
        held_out[:, held] = outputs(inner, train[held], PENALTIES)
    held_out -= held_out.mean(axis=1, keepdims=True)
    agreement = (held_out * Y[train]).sum(axis=(1, 2)) / np.linalg.norm(held_out, axis=(1, 2))
    return outputs(np.arange(len(train)), test, PENALTIES[[agreement.argmax()]])[0].argmax(axis=1)


def decoder(problem, train, test):
    """An SVC on the best 20% of a brain's volume, with C tuned in each inner fold."""
    return nilearn_predictions(Decoder, leave_one_run_out, problem, train, test)


def frem(problem, train, test):
    """The same on clusters of voxels, averaged over its default of 30 random splits.

    Holding out runs would leave it too few different splits to average.
    """
    return nilearn_predictions(FREMClassifier, lambda runs: 30, problem, train, test)


def spacenet(problem, train, test):
    """Logistic regression with the graph-net penalty, tuned along a path of ten."""
    return nilearn_predictions(SpaceNetClassifier, leave_one_run_out, problem, train, test)


def nilearn_predictions(estimator, splits, problem, train, test):
    mask = np.ones((problem.X.shape[1], 1, 1), bool) if problem.mask is None else problem.mask
    affine = np.diag([*[problem.voxel_size] * 3, 1])
    with warnings.catch_warnings(action="ignore"):
        masker = NiftiMasker(nib.Nifti1Image(np.uint8(mask), affine), reports=False).fit()
        # Left to itself, nilearn would standardise the test samples by their own mean and SD.
        X = (problem.X - problem.X[train].mean(axis=0)) / problem.X[train].std(axis=0).clip(1e-9)
        cv = splits(problem.runs[train])
        model = estimator(mask=masker.mask_img_, cv=cv, standardize=False, verbose=0)
        model.fit(masker.inverse_transform(X[train]), problem.y[train])
        return np.asarray(model.predict(masker.inverse_transform(X[test])), int)


PEERS = {"Ridge": ridge, "Decoder": decoder, "FREM": frem, "SpaceNet": spacenet}
