"""`fit`: some folds of one model in one condition, on the real labels and the permuted ones."""

import copy
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.decoding.adjustment import Adjustment
from boldproof.decoding.fold import Fold, FoldFit, FoldSamples, towards_first
from boldproof.decoding.models import Model
from boldproof.decoding.screening import impute
from boldproof.errors import InputError
from boldproof.inference.covariates import categories_of, sample_regressors
from boldproof.inference.folds import FoldPlan
from boldproof.inference.folds.class_limits import class_limits
from boldproof.inference.folds.stretches import is_near, isolate
from boldproof.inference.permutations import Null, relabel_each
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.seeds import derive_seed
from boldproof.stages.samples import Samples, designs_of
from boldproof.stages.split import Splits
from boldproof.stages.stage import FLOAT, Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import AnyArray, Bools, Floats, Ints

N_CONTROLS = 30
COPIES_OF_MATRIX = 4


@dataclass(frozen=True)
class FoldDetails:
    times: Floats
    """Of the held-out samples."""
    diagnostics: dict[str, AnyArray]
    keras: AnyArray | None
    """The bytes of the network's file, if the study saves it."""


class Fitted(Output):
    """Some folds of one model in one condition. The first three fields have an entry for each."""

    held_out: list[HeldOut]
    details: list[FoldDetails]
    maps: list[dict[str, Floats]]
    """The real labels' pattern, and weights or attributions, each outputs × features."""
    warnings: list[str]
    measures: list[dict[str, float]]
    preview: Floats | None
    """These two come from `inject`, whose output is deleted."""


@dataclass(frozen=True)
class Fitting:
    """What is fitted, and how many times."""

    name: str
    kind: str
    options: dict[str, Any]
    features: Literal["X", "controls"]
    permutations: int
    save: bool
    seed: int
    is_cheap: bool
    """Whether hundreds of labellings cost little more than the real one."""
    needs_tensorflow: bool
    code: list[str]
    has_covariates: bool = False


@dataclass(frozen=True)
class Relabelled:
    """The samples from which folds take their training rows, or their test rows."""

    X: Floats
    designs: list[RunDesign]
    targets: AnyArray
    units: Ints
    times: Floats
    covariates: Floats
    """Samples × the regressors that each fold removes from `X`."""


class Cut(NamedTuple):
    """A fold's rows of each side."""

    plan: FoldPlan
    train: Ints
    test: Ints


class Fit(Stage[Fitted]):
    rule = "fit"
    suits_short_jobs = True

    fitting: Fitting
    splits: Splits
    folds: list[int]
    train: list[Samples]
    test: list[Samples]
    """The samples of each side, a subject each."""
    corrupted: list[Samples]
    """Those with an error, whichever side they are on."""

    def run(self) -> Fitted:
        with self.fitter() as fitter:
            return fitter.fit(self.folds, self.corrupted or self.train)

    @contextmanager
    def fitter(self) -> Iterator["Fitter"]:
        skip_after([self.splits, *self.corrupted])
        with self.explaining_errors():
            yield Fitter(self.fitting, self.splits, self.train, self.test)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """What an injected error makes impossible is a finding."""
        try:
            yield
        except InputError as error:
            if self.corrupted:
                raise Skipped(error) from error
            raise InputError(f"Model '{self.fitting.name}': {error}") from error

    def cost(self, size: Size) -> Cost:
        fitting = self.fitting
        if fitting.features == "controls":
            size = size._replace(features=N_CONTROLS)
        columns = size.outputs * (1 + fitting.permutations)
        if fitting.is_cheap:
            side = min(size.samples, size.features)
            factorising = size.matrix * (3e-9 + 2.5e-12 * side) + 2e-10 * side**3
            seconds = size.matrix * (1e-9 + 3e-12 * columns) + 1.5e-7 * size.samples * columns
            # Ridge's folds share one factorisation, unless each has features of its own.
            is_own = fitting.has_covariates or fitting.options.get("standardize")
            is_shared = not (is_own or fitting.options.get("l1_ratio"))
            seconds += factorising / len(self.folds) if is_shared else factorising
            memory = COPIES_OF_MATRIX * size.matrix + FLOAT * (
                6 * side**2 + 8 * columns * size.samples
            )
        else:
            seconds = (0.1 + 1e-7 * size.matrix) * (1 + fitting.permutations)
            memory = 6 * size.matrix
        each_fold = 20e3 + 3 * size.maps + 0.6 * FLOAT * size.samples * columns
        disk = len(self.folds) * each_fold + 4 * FLOAT * size.features
        return Cost(len(self.folds) * seconds, memory, disk)

    @property
    def code(self) -> list[str]:
        return self.fitting.code

    @property
    def needs_tensorflow(self) -> bool:
        return self.fitting.needs_tensorflow


class Fitter:
    """One model, with the samples and labellings that its folds share."""

    def __init__(
        self, fitting: Fitting, splits: Splits, train: list[Samples], test: list[Samples]
    ) -> None:
        self.fitting, self.splits = fitting, splits
        self.training = training = _relabel(train, fitting, splits)
        self.testing = (
            training if _paths(test) == _paths(train) else _relabel(test, fitting, splits)
        )
        mask = splits.space.mask if splits.space and fitting.features == "X" else None
        self.model = Model(fitting.kind, fitting.options, splits.n_classes, mask)
        self.limits = class_limits(
            splits.folds, training.designs, training.targets, splits.n_classes
        )

    def within(self, columns: Ints, mask: Bools) -> "Fitter":
        """The same labellings, on those features alone. `mask` is where they lie."""
        fitter = copy.copy(self)
        fitter.model = replace(self.model, mask=mask)
        fitter.training = fitter.testing = replace(self.training, X=self.training.X[:, columns])
        if self.testing is not self.training:
            fitter.testing = replace(self.testing, X=self.testing.X[:, columns])
        return fitter

    def fit(self, numbers: list[int], samples: list[Samples]) -> Fitted:
        fitted = Fitted(
            held_out=[],
            details=[],
            maps=[],
            warnings=[],
            measures=[measures for part in samples for measures in part.measures],
            preview=samples[0].preview,
        )
        cuts = self.cuts(numbers)
        sign = towards_first(self.splits.n_classes)
        for (plan, _, test), (fit, truth) in zip(cuts, self._fit_folds(cuts), strict=True):
            maps = {"pattern": fit.pattern, **fit.maps}
            keras = _keras_file(fit.model) if self.fitting.save else None
            held_out = _held_out(plan, fit, truth, self.testing.units[test])
            n_nulls = len(_null(self.fitting, self.splits).kinds)
            fitted.held_out.append(replace(held_out, n_nulls=n_nulls))
            diagnostics = {name: np.asarray(value) for name, value in fit.diagnostics.items()}
            fitted.details.append(FoldDetails(self.testing.times[test], diagnostics, keras))
            fitted.maps.append({name: sign * values for name, values in maps.items()})
            fitted.warnings.extend(fit.warnings)
        return fitted

    def cuts(self, numbers: list[int]) -> list[Cut]:
        """Those folds, unless an error has dropped all of a side's runs."""
        cuts = (self._cut(self.splits.folds[number]) for number in numbers)
        return [cut for cut in cuts if len(cut.train) and len(cut.test)]

    def samples_of(self, cut: Cut) -> FoldSamples:
        """Both sides of a fold, less any covariates, for a solver that is not a `Model`."""
        samples = self._unadjusted(cut)
        if adjustment := self._adjustment(cut):
            impute(samples.X, samples.X_test)
            adjustment.remove(samples.X, samples.X_test)
        return samples

    def _unadjusted(self, cut: Cut) -> FoldSamples:
        """Copies. Stretches of one run are cleaned again, each on its own."""
        sides = [
            isolate(side.designs[0], rows, side.X, side.targets)
            if cut.plan.stretch
            else (side.X[rows], side.targets[:, rows])
            for side, rows in ((self.training, cut.train), (self.testing, cut.test))
        ]
        return FoldSamples(*sides[0], *sides[1])

    def _cut(self, plan: FoldPlan) -> Cut:
        train, test = plan.split(self.training.designs)[0], plan.split(self.testing.designs)[1]
        if plan.stretch:  # An error on one side may have moved its samples into the gap.
            train = train[~is_near(self.training.times[train], self.testing.times[test])]
        return Cut(plan, train, test)

    def _fit_folds(self, cuts: list[Cut]) -> Iterator[tuple[FoldFit, AnyArray]]:
        """Each fold's fit, and its test samples' targets in each labelling."""
        # The controls are among the regressors, so fitting those again would leave nothing.
        if self.splits.folds[0].stretch and self.fitting.features == "X":
            return map(self._fit_stretch, cuts)
        fits = self.model.fit_folds(self.training.X, self.training.targets, map(self._fold, cuts))
        return zip(fits, (self.testing.targets[:, cut.test] for cut in cuts), strict=True)

    def _fit_stretch(self, cut: Cut) -> tuple[FoldFit, AnyArray]:
        X, targets, X_test, truth = self._unadjusted(cut)
        rows = np.arange(len(X))
        fold = replace(self._fold(cut), train=rows, targets=targets, X_test=X_test, test=None)
        return self.model.fit(X, fold), truth

    def _fold(self, cut: Cut) -> Fold:
        (plan, train, test), training = cut, self.training
        return Fold(
            train=train,
            targets=training.targets[:, train],
            groups=training.units[train],
            times=training.times[train],
            X_test=_rows(self.testing.X, test),
            seed=derive_seed(self.fitting.seed, "fit", self.fitting.name, plan.repeat, plan.index),
            class_limits=self.limits,
            test=test if self.testing is training else None,
            is_transfer=plan.is_transfer,
            adjustment=self._adjustment(cut),
        )

    def _adjustment(self, cut: Cut) -> Adjustment | None:
        """What takes the covariates out of the fold's features, if there are any."""
        if not self.training.covariates.size:
            return None
        train, test = (
            isolate(side.designs[0], rows, side.covariates, side.covariates.T)[0]
            if cut.plan.stretch
            else side.covariates[rows]
            for side, rows in ((self.training, cut.train), (self.testing, cut.test))
        )
        return Adjustment.of(train, test, categories_of(self.splits.covariates, train.shape[1]))


def _rows(X: Floats, rows: Ints) -> Floats:
    """Without a copy where they are contiguous, as a run's are."""
    return X[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] == len(rows) - 1 else X[rows]


def _paths(parts: list[Samples]) -> list[Path]:
    return [part.path for part in parts]


def _relabel(parts: list[Samples], fitting: Fitting, splits: Splits) -> Relabelled:
    designs = designs_of(parts)
    matrices = [getattr(part.reopened(), fitting.features) for part in parts]
    X = matrices[0] if len(matrices) == 1 else np.concatenate(matrices)
    covariates = sample_regressors(splits.covariates, designs)
    if fitting.features == "controls":
        X, covariates = np.hstack([X, covariates], dtype=X.dtype), covariates[:, :0]
    targets = relabel_each(_null(fitting, splits), designs, fitting.permutations, fitting.seed)
    return Relabelled(
        X=X,
        designs=designs,
        targets=targets.astype(np.int16) if splits.n_classes else targets,
        units=np.concatenate([np.full(len(d.times), splits.units.get(d.run, -1)) for d in designs]),
        times=np.concatenate([design.times for design in designs]),
        covariates=covariates,
    )


def _null(fitting: Fitting, splits: Splits) -> Null:
    return splits.null.unconditional if fitting.features == "controls" else splits.null


def _held_out(plan: FoldPlan, fit: FoldFit, targets: AnyArray, units: Ints) -> HeldOut:
    return HeldOut(
        repeat=plan.repeat,
        index=plan.index,
        targets=targets,
        predictions=fit.predictions,
        decisions=fit.decisions,
        probabilities=fit.probabilities,
        units=units,
        is_transfer=plan.is_transfer,
    )


def _keras_file(network: Any) -> AnyArray:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "model.keras"))
        return np.fromfile(path, np.uint8)
