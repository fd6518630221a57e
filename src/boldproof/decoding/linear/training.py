"""From one fold's samples to its tuned elastic nets, for any number of labellings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boldproof.decoding.fold import NEVER, Fold, FoldFit
from boldproof.decoding.linear.design import Design, Fits
from boldproof.decoding.linear.inner import InnerValidation
from boldproof.decoding.linear.losses import LOSSES
from boldproof.decoding.linear.model import LinearModel, predictions_from, probabilities_from
from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.linear.solvers import solve_each, solve_path, unconverged
from boldproof.decoding.linear.targets import Targets
from boldproof.decoding.linear.tuning import PATH_FEATURES, Tuning, tune, tuning_warnings
from boldproof.decoding.patterns import centre, correlate, reciprocal
from boldproof.decoding.splits import split_samples
from boldproof.types import AnyArray, Floats

# A batch's weights may take this share of the data's memory, or this many numbers if that is more.
_BATCH_SHARE, _BATCH_FLOOR = 1 / 10, 2**19
_PATH_PENALTIES, _PATH_TOL = 10, 1e-2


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

    def __init__(self, X: Floats, fold: Fold, n_classes: int, options: ResolvedOptions) -> None:
        self.fold, self.options, self.loss = fold, options, LOSSES[options.loss]
        self.targets = Targets(fold.targets, n_classes, X.dtype)
        self.mean, sd = centre(X)
        self.factor = np.ones_like(sd) if options.standardize is False else reciprocal(sd)
        X *= self.factor
        self.design = Design(X)
        splits = split_samples(len(X), options.n_splits, fold.groups, fold.times)
        self.inner = InnerValidation(self.design, splits, options)

    def fit(self) -> FoldFit:
        X, n_classes = self.design.X, self.targets.n_classes
        X_test = ((self.fold.X_test - self.mean) * self.factor).astype(X.dtype)
        found: list[tuple[Floats, Floats, Floats]] = []
        for batch in self._batches():
            if not found:
                coefs, diagnostics = batch.fits.coefs[0].copy(), self._diagnostics(batch)
                weights = coefs * batch.scale[0, :, None] * self.factor
                model = LinearModel(weights, batch.shift[0] - weights @ self.mean, n_classes)
            outputs = batch.outputs(X_test)
            found.append((outputs, batch.calibrate(outputs), batch.fits.gaps))
            del batch
        outputs, decisions, gaps = map(np.concatenate, zip(*found, strict=True))
        warnings = tuning_warnings(diagnostics, bool(self.inner.splits), self.options)
        if self.design.variances.any() and not coefs.any():
            warnings.append("The penalty set every weight to zero, so the model can only guess.")
        is_logistic = self.options.loss == "logistic"
        return FoldFit(
            predictions=predictions_from(decisions, n_classes),
            # The slope is steepest in the folds that hold out the worst-predicted samples.
            decisions=decisions if n_classes else outputs,
            pattern=correlate(coefs @ X.T, X, np.sqrt(self.design.variances)).astype(np.float32),
            probabilities=probabilities_from(decisions) if is_logistic else None,
            maps={"weights": weights.astype(np.float32)},
            diagnostics=diagnostics,
            warnings=(*warnings, *unconverged(gaps, self.options)),
            model=model,
        )

    def _batches(self) -> Iterator[Batch]:
        """Tune and fit each labelling, in batches that bound the memory."""
        X, targets = self.design.X, self.targets
        largest = max(X.size * _BATCH_SHARE, _BATCH_FLOOR) / _numbers_per_output(X)
        n_batches = int(np.ceil(len(targets) * targets.n_outputs / largest))
        for batch in np.array_split(np.arange(len(targets)), min(n_batches, len(targets))):
            yield self._fit_batch(targets.take(batch))

    def _diagnostics(self, batch: Batch) -> dict[str, AnyArray]:
        """The first labelling's tuning curve, and the path of its largest weights."""
        tuning = batch.tuning
        tried = ~np.isnan(tuning.curves.score[0])
        penalty = tuning.penalties[0]
        lambdas = np.geomspace(100 * penalty, penalty / 10, _PATH_PENALTIES)
        rough = replace(self.options, tol=_PATH_TOL)
        y, weights = self.loss.response(batch.targets.take(slice(1)), slice(None))
        path = solve_path(self.design, y[0], weights[0], lambdas, rough)
        largest = np.argsort(-np.abs(batch.fits.coefs[0]).max(axis=0))[:PATH_FEATURES]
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
            "n_iter": batch.fits.n_iter[0],
        }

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


def _numbers_per_output(X: Floats) -> int:
    """The longest row of the solver, or of tuning with its dozen knots."""
    return max(X.shape[1], 4 * X.shape[0])
