"""`fit`: some folds of one model in one condition, on the real labels and the permuted ones."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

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
from boldproof.stages.outputs.fitted import Fitted, FoldDetails, add_patterns
from boldproof.stages.outputs.injected import Injected
from boldproof.stages.outputs.saved import skip, why_skipped
from boldproof.stages.outputs.splits import Splits
from boldproof.types import AnyArray, Floats, Ints


class Fitting(BaseModel):
    """What is fitted, and how many times."""

    name: str
    kind: str
    options: dict[str, Any]
    features: Literal["X", "controls"]
    permutations: int
    null_maps: int
    save: bool
    seed: int


@dataclass(frozen=True)
class Side:
    """The samples from which folds take their training rows, or their test rows."""

    X: Floats
    designs: list[RunDesign]
    targets: AnyArray
    units: Ints
    times: Floats


def run(
    output: Path,
    fitting: Fitting,
    splits: Path,
    folds: list[int],
    train: list[Path],
    test: list[Path],
    corrupted: list[Path],
) -> None:
    """`train` and `test` are the samples of each side. `corrupted` are those with an error.

    An error may leave data that cannot be fitted. That is a finding, so it is saved as one.
    """
    if reason := why_skipped(*corrupted):
        skip(output, reason)
        return
    try:
        fitter = Fitter(fitting, Splits.open(splits), train, test)
        fitter.fit(folds, [Injected.open(path) for path in corrupted or train]).save(output)
    except InputError as error:
        if not corrupted:
            raise InputError(f"Model '{fitting.name}': {error}") from error
        skip(output, str(error))


class Fitter:
    """One model, with the samples and labellings that its folds share."""

    def __init__(
        self, fitting: Fitting, splits: Splits, train: list[Path], test: list[Path]
    ) -> None:
        self.fitting, self.splits = fitting, splits
        self.training = training = _read_side(train, fitting, splits)
        self.testing = training if test == train else _read_side(test, fitting, splits)
        mask = splits.geometry.mask if splits.geometry else None
        self.model = Model(fitting.kind, fitting.options, splits.n_classes, mask)
        self.n_mapped = min(1 + fitting.null_maps, len(training.targets))
        self.limits = class_limits(
            splits.folds, training.designs, training.targets, splits.n_classes
        )

    def fit(self, numbers: list[int], samples: list[Injected]) -> Fitted:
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


def _read_side(paths: list[Path], fitting: Fitting, splits: Splits) -> Side:
    parts = [Injected.open(path) for path in paths]
    designs = [design for part in parts for design in part.designs]
    matrices = [getattr(part, fitting.features) for part in parts]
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
