"""`fit`: some folds of one model in one condition, on the real labels and the permuted ones."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from boldproof.decoding.fold import Fold, FoldFit, n_outputs
from boldproof.decoding.models import Model
from boldproof.errors import InputError
from boldproof.inference.design import RunDesign
from boldproof.inference.folds import FoldPlan
from boldproof.inference.folds.class_limits import class_limits
from boldproof.inference.folds.stretches import is_near, isolate
from boldproof.inference.permutations import relabel
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.seeds import derive_seed
from boldproof.stages.samples import Samples
from boldproof.stages.split import Splits
from boldproof.stages.stage import FLOAT, Cost, Output, Size, Skipped, Stage, skip_after
from boldproof.types import AnyArray, Floats, Ints

N_CONTROLS = 30
COPIES_OF_MATRIX = 4
# Sums of integers, unlike sums of floats, do not depend on how the folds were shared among jobs.
# Correlations keep five decimal places, and 32,767 folds fit in 32 bits.
_STEPS = 2**16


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
    pattern_sums: Ints
    """Labellings × outputs × features, in fixed point."""
    warnings: list[str]
    map_warnings: list[str]
    """Those of the warnings that undermine only the maps."""
    measures: list[dict[str, float]]
    preview: Floats | None
    """These two come from `inject`, whose output is deleted."""


def add_patterns(sums: Ints, patterns: Floats) -> None:
    """One labelling at a time, since those of a whole brain are as large as its samples."""
    for total, correlations in zip(sums, patterns, strict=True):
        total += np.rint(correlations * np.float32(_STEPS)).astype(np.int32)


def mean_patterns(fits: Iterable[Fitted], n_folds: int) -> Floats:
    """Labellings × outputs × features, the real labelling first."""
    total = sum(Fitted.at(fitted.path).pattern_sums for fitted in fits)
    return np.divide(total, _STEPS * n_folds, dtype=np.float32)


@dataclass(frozen=True)
class Fitting:
    """What is fitted, and how many times."""

    name: str
    kind: str
    options: dict[str, Any]
    features: Literal["X", "controls"]
    permutations: int
    null_maps: int
    save: bool
    seed: int
    is_cheap: bool
    """Whether hundreds of labellings cost little more than the real one."""
    needs_tensorflow: bool
    code: list[str]


@dataclass(frozen=True)
class Side:
    """The samples from which folds take their training rows, or their test rows."""

    X: Floats
    designs: list[RunDesign]
    targets: AnyArray
    units: Ints
    times: Floats


class Fit(Stage[Fitted]):
    rule = "fit"

    fitting: Fitting
    splits: Splits
    folds: list[int]
    train: list[Samples]
    test: list[Samples]
    """The samples of each side, a subject each."""
    corrupted: list[Samples]
    """Those with an error, whichever side they are on."""

    def run(self) -> Fitted:
        skip_after(self.corrupted)
        try:
            fitter = Fitter(self.fitting, self.splits, self.train, self.test)
            return fitter.fit(self.folds, self.corrupted or self.train)
        except InputError as error:
            if self.corrupted:
                raise Skipped(error) from error
            raise InputError(f"Model '{self.fitting.name}': {error}") from error

    def cost(self, size: Size) -> Cost:
        fitting = self.fitting
        if fitting.features == "controls":
            size = size._replace(features=N_CONTROLS)
        columns = size.outputs * (1 + fitting.permutations)
        maps = size.maps * (1 + fitting.null_maps)
        if fitting.is_cheap:
            side = min(size.samples, size.features)
            seconds = 4e-12 * size.matrix * (side + 10 * columns) + 2e-10 * side**3
            memory = COPIES_OF_MATRIX * size.matrix + FLOAT * (
                6 * side**2 + columns * (size.features + size.samples)
            )
        else:
            seconds = (0.1 + 1e-7 * size.matrix) * (1 + fitting.permutations)
            memory = 6 * size.matrix
        each_fold = 20e3 + 3 * size.maps + 0.6 * FLOAT * size.samples * columns
        disk = maps + len(self.folds) * each_fold + 4 * FLOAT * size.features
        return Cost(len(self.folds) * seconds, memory + 3 * maps, disk)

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
        self.training = training = _read_side(train, fitting, splits)
        self.testing = (
            training if _paths(test) == _paths(train) else _read_side(test, fitting, splits)
        )
        mask = splits.geometry.mask if splits.geometry else None
        self.model = Model(fitting.kind, fitting.options, splits.n_classes, mask)
        self.n_mapped = min(1 + fitting.null_maps, len(training.targets))
        self.limits = class_limits(
            splits.folds, training.designs, training.targets, splits.n_classes
        )

    def fit(self, numbers: list[int], samples: list[Samples]) -> Fitted:
        shape = (self.n_mapped, n_outputs(self.splits.n_classes), self.training.X.shape[1])
        fitted = Fitted(
            held_out=[],
            details=[],
            maps=[],
            pattern_sums=np.zeros(shape, np.int32),
            warnings=[],
            map_warnings=[],
            measures=[measures for part in samples for measures in part.measures],
            preview=samples[0].preview,
        )
        for plan in (self.splits.folds[number] for number in numbers):
            train, test = self._rows(plan)
            if len(train) and len(test):  # An error may have dropped all of a side's runs.
                self._add_fold(fitted, plan, train, test)
        return fitted

    def _rows(self, plan: FoldPlan) -> tuple[Ints, Ints]:
        train, test = plan.split(self.training.designs)[0], plan.split(self.testing.designs)[1]
        if plan.stretch:  # An error on one side may have moved its samples into the gap.
            train = train[~is_near(self.training.times[train], self.testing.times[test])]
        return train, test

    def _add_fold(self, fitted: Fitted, plan: FoldPlan, train: Ints, test: Ints) -> None:
        fit, truth = self._fit_fold(plan, train, test)
        # With two classes, estimators point towards the second and maps towards the first.
        sign = -1 if self.splits.n_classes == 2 else 1
        patterns = np.multiply(fit.patterns, sign, out=fit.patterns)
        maps = {name: sign * values for name, values in fit.maps.items()}
        keras = _keras_file(fit.model) if self.fitting.save else None
        fitted.held_out.append(_held_out(plan, fit, truth, self.testing.units[test]))
        fitted.details.append(FoldDetails(self.testing.times[test], fit.diagnostics, keras))
        fitted.maps.append({"pattern": patterns[0].copy(), **maps})
        fitted.warnings.extend(fit.warnings + fit.map_warnings)
        fitted.map_warnings.extend(fit.map_warnings)
        add_patterns(fitted.pattern_sums, patterns)

    def _fit_fold(self, plan: FoldPlan, train: Ints, test: Ints) -> tuple[FoldFit, AnyArray]:
        """The fit, and the test samples' targets in each labelling."""
        training, testing = self.training, self.testing
        fold = Fold(
            train=train,
            targets=training.targets[:, train],
            groups=training.units[train],
            times=training.times[train],
            X_test=testing.X[test],
            seed=derive_seed(self.fitting.seed, "fit", self.fitting.name, plan.repeat, plan.index),
            class_limits=self.limits,
        )
        X, truth = training.X, testing.targets[:, test]
        # The controls are among the regressors, so fitting those again would leave nothing.
        if plan.stretch and self.fitting.features == "X":
            X, targets = isolate(training.designs[0], train, X, training.targets)
            X_test, truth = isolate(testing.designs[0], test, testing.X, testing.targets)
            fold = replace(fold, train=np.arange(len(X)), targets=targets, X_test=X_test)
        return self.model.fit(X, fold, self.n_mapped), truth


def _paths(parts: list[Samples]) -> list[Path]:
    return [part.path for part in parts]


def _read_side(parts: list[Samples], fitting: Fitting, splits: Splits) -> Side:
    designs = [design for part in parts for design in part.designs]
    matrices = [getattr(Samples.at(part.path), fitting.features) for part in parts]  # not kept
    targets = relabel(splits.null, designs, fitting.permutations, fitting.seed)
    return Side(
        X=matrices[0] if len(matrices) == 1 else np.concatenate(matrices),
        designs=designs,
        targets=targets.astype(np.int16) if splits.n_classes else targets,
        units=np.concatenate([np.full(len(d.times), splits.units.get(d.run, -1)) for d in designs]),
        times=np.concatenate([design.times for design in designs]),
    )


def _held_out(plan: FoldPlan, fit: FoldFit, targets: AnyArray, units: Ints) -> HeldOut:
    return HeldOut(
        repeat=plan.repeat,
        index=plan.index,
        targets=targets,
        predictions=fit.predictions,
        decisions=fit.decisions,
        probabilities=fit.probabilities,
        units=units,
    )


def _keras_file(network: Any) -> AnyArray:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "model.keras"))
        return np.fromfile(path, np.uint8)
