"""The whole procedure, from raw training samples to tuned models, for any number of labellings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boldproof.decoding.fold import NEVER
from boldproof.decoding.linear.design import Design, Fits
from boldproof.decoding.linear.inner import InnerValidation
from boldproof.decoding.linear.losses import LOSSES
from boldproof.decoding.linear.options import ElasticNetOptions
from boldproof.decoding.linear.solvers import solve_each, solve_path
from boldproof.decoding.linear.targets import Targets
from boldproof.decoding.linear.tuning import Tuning, tune
from boldproof.decoding.patterns import centre, correlate, reciprocal
from boldproof.decoding.splits import split_samples
from boldproof.types import AnyArray, Floats, Ints

# A batch's weights may take this share of the data's memory, or this many numbers if that is more.
_BATCH_SHARE, _BATCH_FLOOR = 1 / 10, 2**19
_PATH_PENALTIES, _PATH_FEATURES, _PATH_TOL = 10, 20, 1e-2


@dataclass(frozen=True)
class Batch:
    """The tuned models of some labellings. They apply to features as `Training` prepares them."""

    targets: Targets
    tuning: Tuning
    fits: Fits
    scale: Floats
    """Labellings × outputs: decisions are the fits' outputs times this, plus `shift`."""
    shift: Floats

    def outputs(self, X: Floats) -> Floats:
        """Labellings × samples × outputs, before calibration."""
        outputs = X @ self.fits.coefs.reshape(-1, X.shape[1]).T
        return outputs.reshape(len(X), *self.scale.shape).transpose(1, 0, 2)

    def calibrate(self, outputs: Floats) -> Floats:
        return outputs * self.scale[:, None] + self.shift[:, None]


class Training:
    """Training samples, scaled and split once for all labellings. It overwrites `X`."""

    def __init__(
        self, X: Floats, groups: AnyArray | None, times: Floats | None, options: ElasticNetOptions
    ) -> None:
        self.options, self.loss = options, LOSSES[options.loss]
        self.rows = _cap(len(X), options)
        if len(self.rows) < len(X):
            X = X[self.rows]
            groups, times = (None if part is None else part[self.rows] for part in (groups, times))
        self.mean, sd = centre(X)
        self.factor = reciprocal(sd) if options.standardize else np.ones_like(sd)
        X *= self.factor
        self.design = Design(X)
        splits = split_samples(len(X), options.n_splits, groups, times)
        self.inner = InnerValidation(self.design, splits, options)

    def fit(self, labellings: AnyArray, n_classes: int) -> Iterator[Batch]:
        """Tune and fit each of labellings × samples, in batches that bound the memory."""
        X = self.design.X
        targets = Targets(labellings[:, self.rows], n_classes, X.dtype)
        largest = max(X.size * _BATCH_SHARE, _BATCH_FLOOR) / _numbers_per_output(X)
        n_batches = int(np.ceil(len(targets) * targets.n_outputs / largest))
        for batch in np.array_split(np.arange(len(targets)), min(n_batches, len(targets))):
            yield self._fit_batch(targets.take(batch))

    def prepare(self, X: Floats) -> Floats:
        """Other samples, scaled as the training samples were."""
        return ((X - self.mean) * self.factor).astype(self.design.X.dtype)

    def patterns(self, batch: Batch, n_mapped: int) -> Floats:
        """Labellings × outputs × features, for the first `n_mapped` of the batch."""
        X, fits = self.design.X, batch.fits
        fitted: Floats
        if fits.fitted is None:
            coefs = fits.coefs[:n_mapped]
            fitted = (coefs.reshape(-1, X.shape[1]) @ X.T).reshape(*coefs.shape[:2], len(X))
        else:
            fitted = fits.fitted[:n_mapped]
        return correlate(fitted, X, np.sqrt(self.design.variances))

    def weights(self, batch: Batch) -> tuple[Floats, Floats]:
        """The first labelling's outputs × features and intercepts, for features as they came."""
        weights = batch.fits.coefs[0] * batch.scale[0, :, None] * self.factor
        return weights, batch.shift[0] - weights @ self.mean

    def diagnostics(self, batch: Batch) -> dict[str, AnyArray]:
        """The first labelling's tuning curve, and the path of its largest weights."""
        tuning = batch.tuning
        tried = ~np.isnan(tuning.curves.score[0])
        penalty = tuning.penalties[0]
        lambdas = np.geomspace(100 * penalty, penalty / 10, _PATH_PENALTIES)
        rough = replace(self.options, tol=_PATH_TOL)
        y, weights = self.loss.response(batch.targets.take(slice(1)), slice(None))
        path = solve_path(self.design, y[0], weights[0], lambdas, rough)
        largest = np.argsort(-np.abs(batch.fits.coefs[0]).max(axis=0))[:_PATH_FEATURES]
        sign = 1 if self.options.criterion == "correlation" else -1
        return {
            "lambdas": tuning.lambdas[tried],
            "inner_mean": sign * tuning.curves.score[0, tried],
            "inner_se": tuning.curves.error[0, tried],
            "criterion": np.array(self.options.criterion),
            "chosen_lambda": np.array(penalty),
            "path_lambdas": lambdas,
            "path_features": largest,
            "path_coefs": path.coefs[..., largest].transpose(1, 2, 0),
        }

    def warnings(self, batch: Batch) -> list[str]:
        """What undermines the first labelling's model."""
        options, tuning, found = self.options, batch.tuning, []
        on_edge = np.argmax(tuning.curves.score[0]) in (0, options.n_lambdas - 1)
        if len(tuning.lambdas) > 1 and not self.inner.splits:
            found.append(
                "The training samples are too few or too close in time to hold any out, so the "
                "penalty was not tuned."
            )
        elif options.lambda_max and options.n_lambdas > 1 and on_edge:
            found.append(
                "The best penalty lies on the edge of the grid. Widen the grid, or leave "
                "`lambda_max` out to have it placed and extended for you."
            )
        if self.design.variances.any() and not batch.fits.coefs[0].any():
            found.append("The penalty set every weight to zero, so the model can only guess.")
        return found

    def _fit_batch(self, targets: Targets) -> Batch:
        tuning = tune(self.inner, targets)
        y, weights = self.loss.response(targets, slice(None))
        fits = solve_each(self.design, y, weights, tuning.penalties, self.options)
        units = self.loss.units(targets)
        if targets.n_classes:
            shift = np.where(targets.mean > 0, -tuning.calibration, NEVER)
            return Batch(targets, tuning, fits, units, np.where(targets.mean < 1, shift, -NEVER))
        # One fixed penalty asks for the plain elastic net.
        gain = tuning.calibration if self.options.n_lambdas > 1 else 1
        return Batch(targets, tuning, fits, units * gain, targets.mean)


def _cap(n_samples: int, options: ElasticNetOptions) -> Ints:
    """Rows chosen without a look at the labels, so that every labelling has the same ones."""
    if options.max_samples is None or n_samples <= options.max_samples:
        return np.arange(n_samples)
    rng = np.random.default_rng(options.random_state)
    return np.sort(rng.choice(n_samples, options.max_samples, replace=False))


def _numbers_per_output(X: Floats) -> int:
    """The longest row of the solver, or of tuning with its dozen knots."""
    return max(X.shape[1], 4 * X.shape[0])
