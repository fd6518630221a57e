"""From samples to each fold's ridge model, plain or adaptive, for any number of labellings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boldproof.decoding.fold import Fold, FoldFit, n_outputs
from boldproof.decoding.linear.model import LinearModel, predictions_from
from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.linear.ridge import focal, peaks
from boldproof.decoding.linear.ridge.blend import Blend
from boldproof.decoding.linear.ridge.closed_forms import Problem, solve
from boldproof.decoding.linear.ridge.views import TALL, Filters, FoldView, View, transposed
from boldproof.decoding.linear.tuning import PATH_FEATURES, tuning_warnings
from boldproof.decoding.patterns import centre, reciprocal
from boldproof.decoding.splits import Split, split_samples
from boldproof.types import AnyArray, Floats

PLAIN = "plain"
# Penalties as multiples of the features' summed variance, which is about the Gram matrix's mean
# eigenvalue: the heaviest of the default grid, the one for lack of tuning, and the smooth view's.
_HEAVIEST, _UNTUNED, _SMOOTH = 100.0, 0.1, (1.0, 0.1)
# The lighter penalties that tall data may add, as shares of the grid's last.
_EXTENSION = np.array([1e-1, 1e-2, 1e-3, 1e-4])
# Held-out samples with this many times the training samples' variance would swamp their digits.
_SWAMPING = 100
# Samples × outputs × labellings in one batch.
_BATCH = 2**23


@dataclass(frozen=True, eq=False)
class _Fold:
    part: FoldView
    splits: list[Split]
    groups: AnyArray
    is_transfer: bool


class Ridge:
    """Squared loss with no L1 share. Its `options` are resolved."""

    def __init__(self, options: ResolvedOptions, n_classes: int) -> None:
        self._options, self._n_classes = options, n_classes
        has_layout = options.adapt and options.mask is not None
        self._filters = Filters.of(np.asarray(options.mask, bool)) if has_layout else None

    def fit(self, X: Floats, fold: Fold) -> FoldFit:
        """One fold on its own. `X` holds its training rows."""
        Z = transposed(X)
        origin, sd = centre(Z.T)
        wanted = self._options.standardize
        scales = not _is_standard(sd) if wanted is None else wanted
        factor = reciprocal(sd) if scales else np.ones_like(sd)
        Z *= factor[:, None]
        test = transposed(((fold.X_test - origin) * factor).astype(Z.dtype))
        rows = np.arange(len(X))
        view = View(Z, removed=fold.adjustment.train.astype(Z.dtype) if fold.adjustment else None)
        own = self._prepare(replace(fold, train=rows), FoldView(view, rows, rows[:0], test))
        return self._fit([own], fold.targets, origin, factor)[0]

    def fit_together(
        self, X: Floats, targets: AnyArray, folds: Sequence[Fold]
    ) -> dict[int, FoldFit]:
        """Those of the folds that can share a factorisation of all of `X`, by their place.

        A fold that must scale or fill in its features has a Gram matrix of its own. So has one that
        leaves out most samples, or samples so large that they would round its own away.
        """
        n, options = len(X), self._options
        if options.standardize or n > min(TALL * X.shape[1], options.max_samples or n):
            return {}
        view = View(transposed(X))
        with np.errstate(invalid="ignore", over="ignore"):
            origin, sd = centre(view.Z.T)
        if not (np.isfinite(sd).all() and np.isfinite(targets).all()):
            return {}
        sharing = {}
        for place, fold in enumerate(folds):
            test: AnyArray | None = fold.test
            if test is None:
                test = transposed(fold.X_test - origin.astype(sd.dtype))
            part = FoldView(view, fold.train, np.setdiff1d(np.arange(n), fold.train), test)
            if (
                2 * len(fold.train) >= n
                and np.isfinite(test).all()
                and (sd <= _SWAMPING**0.5 * part.sd).all()
                and part.sd.any()
                and (options.standardize is not None or _is_standard(part.sd))
            ):
                sharing[place] = self._prepare(fold, part)
        fits = self._fit(list(sharing.values()), targets, origin, 1 + 0 * sd) if sharing else []
        return dict(zip(sharing, fits, strict=True))

    def _prepare(self, fold: Fold, part: FoldView) -> _Fold:
        inner = split_samples(len(fold.train), self._options.n_splits, fold.groups, fold.times)
        splits = [(fold.train[train], fold.train[held]) for train, held in inner if len(train) > 1]
        return _Fold(part, splits, fold.groups, fold.is_transfer)

    def _fit(
        self, folds: list[_Fold], targets: AnyArray, origin: Floats, factor: Floats
    ) -> list[FoldFit]:
        """The folds share a view, whose features are (X − origin) × factor."""
        # `views` lists each fold's part of the voxels, then of the smooth and the sharp view.
        voxels = [fold.part for fold in folds]
        views = [voxels]
        for by in (self._filters.smooth, self._filters.sharpen) if self._filters else ():
            view = voxels[0].view.filtered(by)
            views.append([part.filtered(view) for part in voxels])
        step = max(_BATCH // (targets.shape[1] * n_outputs(self._n_classes)), 1)
        # Taken off a continuous target, whose mean could dwarf its spread.
        level = 0.0 if self._n_classes else float(np.mean(targets[0]))
        batches = [
            self._blend(folds, views, targets[start : start + step], level)
            for start in range(0, len(targets), step)
        ]
        return [
            self._result(fold, blends, origin, factor, level)
            for fold, *blends in zip(folds, *batches, strict=True)
        ]

    def _blend(
        self, folds: list[_Fold], views: list[list[FoldView]], targets: AnyArray, level: float
    ) -> list[Blend]:
        n_classes, options, Z = self._n_classes, self._options, folds[0].part.view.Z
        width, values = n_outputs(n_classes), targets.T[..., None]
        Y = values == np.arange(n_classes)[-width:] if n_classes else values - level
        Y = np.ascontiguousarray(Y, Z.dtype)
        if (removed := folds[0].part.view.removed) is not None:
            # No fit changes, but each is judged by the part of the target that it could learn.
            Y -= np.tensordot(removed, np.tensordot(removed.T, Y, 1), 1)
        blends = [
            Blend(Y, fold.part.train, fold.splits, fold.part.test.shape[-1], n_classes, options)
            for fold in folds
        ]
        for name, parts in zip((PLAIN, "smooth"), views, strict=False):
            problems = [
                Problem(part, fold.splits, self._penalties(name, part, bool(fold.splits)))
                for fold, part in zip(folds, parts, strict=True)
            ]
            for k, candidate in solve(problems, Y.reshape(len(Y), -1), width):
                blends[k].add(name, candidate)
        if options.adapt:
            self._add_focal(folds, views, targets, Y, blends)
        return blends

    def _penalties(self, name: str, part: FoldView, tuned: bool) -> Floats:
        """Falling, and for the summed loss: the number of samples times λ."""
        options = self._options
        variance = float(np.square(part.sd).sum()) or 1.0
        if options.standardize is not False:
            variance = 2 ** round(np.log2(variance))  # So that folds agree, and share an inverse.
        if name != PLAIN:
            return variance * np.array(_SMOOTH if tuned else [])
        heaviest = variance * (_HEAVIEST if options.n_lambdas != 1 else _UNTUNED)
        grid = options.grid(
            options.lambda_max * len(part.train) if options.lambda_max else heaviest
        )
        if not tuned:
            return grid[[np.abs(np.log(grid / variance / _UNTUNED)).argmin()]]
        if part.view.is_tall and options.n_lambdas > 1 and not options.lambda_max:
            # Tall data can show faint directions, so the grid goes on until none is held back.
            faintest = part.view.design.spectrum.trimmed().values.min(initial=np.inf)
            lighter = grid[-1] * _EXTENSION
            return np.append(grid, lighter[100 * lighter > len(part.train) * faintest])
        return grid

    def _add_focal(
        self,
        folds: list[_Fold],
        views: list[list[FoldView]],
        targets: AnyArray,
        Y: Floats,
        blends: list[Blend],
    ) -> None:
        # Between them, the smooth and the sharp view show whatever the voxels do, and more clearly.
        searched = views[1:] or views
        tops = [peaks.find_peaks(parts, Y, [blend.mean for blend in blends]) for parts in searched]
        bar = peaks.entry_level(Y.shape[2] * sum(len(parts[0].view.Z) for parts in searched))
        sums = peaks.Sums(views[0][0].view.Z, Y)
        for k, (fold, blend) in enumerate(zip(folds, blends, strict=True)):
            if not fold.splits:
                continue
            labels = targets[:, fold.part.train]
            if not self._n_classes:
                labels = labels > labels.mean(axis=1, keepdims=True)
            starts = peaks.find_streaks(labels, fold.groups)
            p_values = [
                peaks.peak_p_values(parts[k], found[k], Y, starts)
                for parts, found in zip(searched, tops, strict=True)
            ]
            if not self._n_classes:
                p_values = [
                    np.maximum(
                        p, peaks.p_values_among_features(parts[k], found[k], Y) / peaks.LENIENCY
                    )
                    for p, parts, found in zip(p_values, searched, tops, strict=True)
                ]
            fits = focal.Focal(
                fold.splits, sums, fold.part, self._filters, *(v[k] for v in views[1:])
            )
            for labelling, name, candidate in fits.fit(Y, np.transpose(p_values) < bar):
                blend.add(name, candidate, labelling)

    def _result(
        self, fold: _Fold, blends: list[Blend], origin: Floats, factor: Floats, level: float
    ) -> FoldFit:
        part, real = fold.part, blends[0]
        outputs = np.concatenate([blend.outputs() for blend in blends])
        calibrations = (blend.calibration(fold.is_transfer) for blend in blends)
        scale, shift = map(np.concatenate, zip(*calibrations, strict=True))
        decisions = outputs * scale[:, None] + shift[:, None] + level
        weights = real.weights()
        coefs = (weights * scale[0]).T
        intercepts = shift[0] + level - coefs @ (origin * factor + part.mean)
        model = LinearModel(coefs * factor, intercepts, self._n_classes)
        diagnostics = self._diagnostics(fold, real, weights)
        return FoldFit(
            predictions=predictions_from(decisions, self._n_classes),
            # The slope is steepest in the folds that hold out the worst-predicted samples.
            decisions=decisions if self._n_classes else outputs,
            pattern=_pattern(part, weights),
            maps={"weights": model.coef_.astype(np.float32)},
            diagnostics=diagnostics,
            warnings=tuple(tuning_warnings(diagnostics, bool(fold.splits), self._options)),
            model=model,
        )

    def _diagnostics(self, fold: _Fold, real: Blend, weights: Floats) -> dict[str, AnyArray]:
        """Plain ridge's tuning curve and path, and each kind of candidate's share of the model."""
        plain = [one for one in real.scored if one.name == PLAIN]
        lambdas = self._penalties(PLAIN, fold.part, bool(fold.splits)) / len(fold.part.train)
        largest = np.argsort(-np.abs(weights).max(axis=1))[:PATH_FEATURES]
        features = fold.part.view.Z[largest]
        path = [features @ one.coefs if one.is_dual else one.coefs[largest] for one in plain]
        names, kind = np.unique([one.name for one in real.scored], return_inverse=True)
        return {
            "lambdas": lambdas,
            "inner_mean": np.array([one.score for one in plain]),
            "inner_se": np.array([one.error for one in plain]),
            "criterion": np.array(self._options.criterion),
            "chosen_lambda": np.array(lambdas[np.argmax([one.log_weight for one in plain])]),
            "path_lambdas": lambdas,
            "path_features": largest,
            "path_coefs": np.transpose(path * reciprocal(real.sd[0]), (2, 1, 0)),
            "candidates": names,
            "candidate_shares": np.bincount(kind, real.shares()),
        }


def _is_standard(sd: Floats) -> bool:
    """Whether the features that vary have about unit variance, as after z-scoring each run."""
    varying = sd[sd > 0]
    return bool((varying < 2).all() and np.count_nonzero(varying < 0.5) <= 0.01 * len(varying))


def _pattern(part: FoldView, weights: Floats) -> Floats:
    """Outputs × features: correlations with the training samples' outputs."""
    Z = part.view.Z
    fitted = (Z.T @ weights.astype(Z.dtype))[part.train]
    series = np.zeros((Z.shape[1], weights.shape[1]), Z.dtype)
    scale = reciprocal(centre(fitted)[1]) / len(fitted)
    series[part.train] = fitted * scale
    return ((Z @ series).T * reciprocal(part.sd)).astype(np.float32)
