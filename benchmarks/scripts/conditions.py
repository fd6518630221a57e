"""What both scripts do around their ridge fits. The study comes as JSON on standard input."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import nibabel as nib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

CORES = 2
PENALTIES = np.logspace(-2, 2, 9, dtype=np.float32)
"""As multiples of the number of voxels."""


class Run:
    """Cleaning is linear, so the signal and each draw of noise are cleaned once for all levels."""

    def __init__(self, study, load, clean, files):
        series = load(files["image"], study["mask"])
        self.mean = series.mean(axis=0)
        self.clean = partial(clean, regressors=regressors(study, files, len(series)))
        self.signal = self.clean(series - self.mean)
        self.variance = mean_product(self.signal, self.signal)
        self.rows, self.blocks, self.classes = labels(study, files, len(series))

    def noise(self, seed):
        """Its labelled volumes, its variance, and its covariance with the signal."""
        rng = np.random.default_rng(seed)
        noise = self.clean(rng.standard_normal(self.signal.shape, np.float32))
        return noise[self.rows], mean_product(noise, noise), mean_product(noise, self.signal)

    def samples(self, out, noise, tsnr):
        """Write the z-scored volumes, with noise that lowers the median voxel's tSNR to `tsnr`."""
        if noise is None:
            np.divide(self.signal[self.rows], np.sqrt(self.variance), out=out)
            return
        volumes, variance, covariance = noise
        sd = np.sqrt(np.median((self.mean / tsnr) ** 2 - self.variance).clip(0))
        np.multiply(volumes, sd, out=out)
        out += self.signal[self.rows]
        out /= np.sqrt(self.variance + 2 * sd * covariance + sd**2 * variance)


def mean_product(first, second):
    return np.einsum("tv,tv->v", first, second) / len(first)


def regressors(study, files, n_volumes):
    """A constant, the trend, the cosines slower than the cut-off, and the confounds."""
    time = (np.arange(n_volumes) + 0.5) / n_volumes
    n_cosines = int(2 * n_volumes * files["tr"] * (study["high_pass"] or 0))
    columns = [np.cos(np.pi * np.outer(time, np.arange(n_cosines + 1))), time]
    if names := files["regressors"]:
        columns.append(pd.read_csv(files["confounds"], sep="\t", usecols=names))
    return np.column_stack(columns)


def labels(study, files, n_volumes):
    """The labelled volumes, the block of each, and each block's class."""
    events = pd.read_csv(files["events"], sep="\t")
    events = events[events["trial_type"].isin(study["classes"])]
    since = np.subtract.outer(np.arange(n_volumes) * files["tr"], events["onset"].to_numpy())
    since -= study["lag"]
    rows, blocks = np.nonzero((since >= 0) & (since < events["duration"].to_numpy()))
    return rows, blocks, events["trial_type"].map(study["classes"].index).to_numpy()


def labellings(runs, n_permutations):
    """Samples × labellings: the real classes, then blocks permuted within runs."""
    rng, parts = np.random.default_rng(0), []
    for run in runs:
        permuted = rng.permuted(np.tile(run.classes, (n_permutations, 1)), axis=1)
        parts.append(np.vstack([run.classes, permuted]).T[run.blocks])
    return np.vstack(parts)


def evaluate(X, y, folds, fit):
    """Each labelling's balanced accuracy, and its patterns."""
    indicators = y[..., None] == np.arange(y.max() + 1)
    two_classes = indicators.shape[2] == 2
    targets = np.float32(indicators[..., 1:] if two_classes else indicators)
    X -= X.mean(axis=0)
    scores, summed = 0, np.zeros_like(targets)
    # The folds' training outputs are summed, so that one product makes all the patterns.
    for test, outputs in zip(folds, fit(X @ X.T / X.shape[1], targets, folds), strict=True):
        predicted = outputs[test, :, 0] > 0.5 if two_classes else outputs[test].argmax(axis=2)
        hits = indicators[test] & (predicted == y[test])[..., None]
        scores += (hits.sum(axis=0) / indicators[test].sum(axis=0)).mean(axis=1) / len(folds)
        trained = np.delete(outputs, test, axis=0)
        trained -= trained.mean(axis=0)
        trained /= trained.std(axis=0) * len(trained) * len(folds)
        summed[np.delete(np.arange(len(X)), test)] += trained
    return scores, summed.reshape(len(X), -1).T @ X / np.sqrt(mean_product(X, X))


def main(load, clean, fit):
    """`fit(kernel, targets, folds)` yields, for each fold, its models' outputs for all samples."""
    study = json.load(sys.stdin)
    mask = nib.load(study["mask"])

    def analyse(name, noises, tsnr):
        X = np.empty((len(y), len(runs[0].mean)), np.float32)
        for run, rows, noise in zip(runs, folds, noises, strict=True):
            run.samples(X[rows], noise, tsnr)
        scores, patterns = evaluate(X, y, folds, fit)
        real = patterns[: len(patterns) // len(scores)]
        maps = np.zeros((*mask.shape, len(real)), np.float32)
        maps[np.asarray(mask.dataobj) > 0] = real.T
        nib.save(nib.Nifti1Image(maps, mask.affine), f"{name}_pattern.nii.gz")
        return {"condition": name, "score": scores[0], "p_value": np.mean(scores >= scores[0])}

    # One condition a core is quicker than two BLAS threads on one.
    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        runs = list(pool.map(partial(Run, study, load, clean), study["runs"]))
        y = labellings(runs, study["permutations"])
        ends = np.cumsum([len(run.rows) for run in runs])
        folds = [slice(end - len(run.rows), end) for run, end in zip(runs, ends, strict=True)]
        jobs = [pool.submit(analyse, "clean", [None] * len(runs), None)]
        for draw in range(study["draws"]):
            noises = list(pool.map(Run.noise, runs, [(draw, k) for k in range(len(runs))]))
            for tsnr in study["tsnr"]:
                jobs.append(pool.submit(analyse, f"tsnr-{tsnr}_draw-{draw}", noises, tsnr))
    pd.DataFrame(job.result() for job in jobs).to_csv("scores.tsv", sep="\t", index=False)
