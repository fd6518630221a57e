"""The study as a skilled user would script it today, with none of boldproof's code.

`Script` does each kind of work once, on both cores, so that its time can be scaled to all the
conditions and permutations: run in full, the whole-brain study would take days.
"""

import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import glmnet
import nibabel as nib
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from nilearn import plotting
from nilearn.maskers import NiftiMasker
from nilearn.signal import create_cosine_drift
from sklearn.linear_model import enet_path
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

L1_RATIO, INNER_SPLITS, CORES = 0.001, 5, 2


@dataclass(frozen=True)
class Script:
    runs: list[dict]
    """Each run's image, events, confounds, regressors, mask and tr."""
    classes: list[str]
    lag: float
    high_pass: float | None
    lambdas: np.ndarray

    def samples(self, tsnr=None):
        """X, y and groups, after thermal noise down to `tsnr` if there is one."""
        work = (delayed(self._run_samples)(run, tsnr, k) for k, run in enumerate(self.runs))
        return [np.concatenate(part) for part in zip(*Parallel(CORES)(work), strict=True)]

    def _run_samples(self, run, tsnr, number):
        warnings.simplefilter("ignore")
        image = nib.load(run["image"])
        if tsnr:
            bold = image.get_fdata(dtype=np.float32)
            extra = (bold.mean(-1) / tsnr) ** 2 - bold.var(-1)
            noise = np.random.default_rng(number).standard_normal(bold.shape, np.float32)
            bold += noise * np.sqrt(extra.clip(0))[..., None]
            image = nib.Nifti1Image(bold, image.affine)
        X = self.masker().transform(image, self._regressors(run, image.shape[3]))
        times, y = np.arange(len(X)) * run["tr"] - self.lag, np.zeros(len(X))
        for event in pd.read_csv(run["events"], sep="\t").itertuples():
            if event.trial_type in self.classes:
                during = (times >= event.onset) & (times < event.onset + event.duration)
                y[during] = 1 if event.trial_type == self.classes[0] else -1
        return X[y != 0], y[y != 0], np.full(np.count_nonzero(y), number)

    def _regressors(self, run, n_volumes):
        """nilearn's own cosine filter switches itself off if a confound resembles a cosine."""
        columns = []
        if run["regressors"]:
            columns.append(pd.read_csv(run["confounds"], sep="\t")[run["regressors"]])
        if self.high_pass:
            times = np.arange(n_volumes) * run["tr"]
            columns.append(create_cosine_drift(self.high_pass, times)[:, :-1])
        return np.hstack(columns) if columns else None

    def masker(self):
        return NiftiMasker(
            self.runs[0]["mask"],
            detrend=True,
            standardize="zscore_sample",
            dtype="float32",
            reports=False,
        ).fit()

    def faster_solver(self, X, y):
        """Chosen on a few of the voxels, since the slower may take minutes on all."""
        seconds = {}
        for solver in (glmnet_weights, scikit_learn_weights):
            start = time.perf_counter()
            solver(X[:, :1000], y, self.lambdas)
            seconds[solver] = time.perf_counter() - start
        return min(seconds, key=seconds.get)

    def cross_validate(self, solver, X, y, groups):
        """The mean balanced accuracy and pattern of one labelling."""
        folds = LeaveOneGroupOut().split(X, y, groups)
        work = (delayed(self._fold)(solver, X, y, groups, *fold) for fold in folds)
        scores, patterns = zip(*Parallel(CORES)(work), strict=True)
        return np.mean(scores), np.mean(patterns, axis=0)

    def _fold(self, solver, X, y, groups, train, test):
        X_test, y_test, X, y = X[test], y[test], X[train], y[train]
        errors = 0
        for inner, held in GroupKFold(INNER_SPLITS).split(X, y, groups[train]):
            weights, intercepts = solver(X[inner], y[inner], self.lambdas)
            errors += ((X[held] @ weights + intercepts - y[held, None]) ** 2).sum(axis=0)
        weights, intercepts = solver(X, y, self.lambdas[: errors.argmin() + 1])
        score = balanced_accuracy_score(y_test > 0, X_test @ weights[:, -1] + intercepts[-1] > 0)
        decisions = X @ weights[:, -1]
        decisions -= decisions.mean()
        return score, decisions @ X / (len(X) * decisions.std() * X.std(axis=0))

    def draw(self, pattern, folder: Path):
        image = self.masker().inverse_transform(pattern)
        plotting.plot_stat_map(image, bg_img=None, output_file=folder / "pattern.png")
        plotting.view_img(image, bg_img=False).save_as_html(folder / "viewer.html")


def glmnet_weights(X, y, lambdas):
    warnings.simplefilter("ignore")
    model = glmnet.ElasticNet(alpha=L1_RATIO, lambda_path=lambdas, n_splits=0).fit(X, y)
    return model.coef_path_.astype(np.float32), model.intercept_path_


def scikit_learn_weights(X, y, lambdas):
    warnings.simplefilter("ignore")
    centre = X.mean(axis=0)
    centred = np.asfortranarray(X - centre)
    weights = enet_path(centred, y - y.mean(), l1_ratio=L1_RATIO, alphas=lambdas)[1]
    return weights, y.mean() - centre @ weights
