"""`fit`: some folds of one model in one condition, on the real labels and the permuted ones."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from boldproof.decoding.fold import Fold, FoldFit
from boldproof.decoding.models import Model
from boldproof.errors import InputError
from boldproof.inference.design import RunDesign
from boldproof.inference.folds import FoldPlan
from boldproof.inference.folds.class_limits import class_limits
from boldproof.inference.folds.stretches import is_near, isolate
from boldproof.inference.permutations import relabel
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.seeds import derive_seed
from boldproof.stages.outputs.fitted import Fitted, FoldDetails, to_fixed_point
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
        fits = _fit_folds(fitting, Splits.open(splits), folds, train, test)
        _gather(fits, [Injected.open(path) for path in corrupted or train]).save(output)
    except InputError as error:
        if not corrupted:
            raise InputError(f"Model '{fitting.name}': {error}") from error
        skip(output, str(error))


def _fit_folds(
    fitting: Fitting, splits: Splits, numbers: list[int], train: list[Path], test: list[Path]
) -> Iterator[tuple[FoldFit, HeldOut, FoldDetails]]:
    training = _read_side(train, fitting, splits)
    testing = training if test == train else _read_side(test, fitting, splits)
    mask = splits.geometry.mask if splits.geometry else None
    model = Model(fitting.kind, fitting.options, splits.n_classes, mask)
    n_mapped = min(1 + fitting.null_maps, len(training.targets))
    limits = class_limits(splits.folds, training.designs, training.targets, splits.n_classes)
    plans = [splits.folds[number] for number in numbers]
    for plan, train_rows, test_rows in _rows_of(plans, training, testing):
        fold = Fold(
            train=train_rows,
            targets=training.targets[:, train_rows],
            groups=training.units[train_rows],
            times=training.times[train_rows],
            X_test=testing.X[test_rows],
            seed=derive_seed(fitting.seed, "fit", fitting.name, plan.repeat, plan.index),
            class_limits=limits,
        )
        X, truth = training.X, testing.targets[:, test_rows]
        # The controls are among the regressors, so fitting those again would leave nothing.
        if plan.stretch and fitting.features == "X":
            X, targets = isolate(training.designs[0], train_rows, X, training.targets)
            X_test, truth = isolate(testing.designs[0], test_rows, testing.X, testing.targets)
            fold = replace(fold, train=np.arange(len(X)), targets=targets, X_test=X_test)
        (fit,) = model.fit_folds(X, [fold], n_mapped)
        keras = _keras_file(fit.model) if fitting.save else None
        yield (
            _reverse_maps(fit) if splits.n_classes == 2 else fit,
            _held_out(plan, fit, truth, testing.units[test_rows]),
            FoldDetails(testing.times[test_rows], fit.diagnostics, keras),
        )


def _gather(
    folds: Iterable[tuple[FoldFit, HeldOut, FoldDetails]], samples: list[Injected]
) -> Fitted:
    """One fold at a time, since each has a pattern for every labelling."""
    fitted = Fitted(
        held_out=[],
        details=[],
        maps=[],
        pattern_sums=np.zeros((), np.int32),
        warnings=[],
        map_warnings=[],
        measures=[measures for part in samples for measures in part.measures],
        preview=samples[0].preview,
    )
    for fit, held_out, details in folds:
        fitted.held_out.append(held_out)
        fitted.details.append(details)
        fitted.maps.append({"pattern": fit.patterns[0].copy(), **fit.maps})
        fitted.warnings.extend(fit.warnings + fit.map_warnings)
        fitted.map_warnings.extend(fit.map_warnings)
        fitted = replace(fitted, pattern_sums=fitted.pattern_sums + to_fixed_point(fit.patterns))
    return fitted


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


def _rows_of(
    plans: Sequence[FoldPlan], training: Side, testing: Side
) -> Iterator[tuple[FoldPlan, Ints, Ints]]:
    """The folds that still have both sides, where an error has dropped runs."""
    for plan in plans:
        train, test = plan.split(training.designs)[0], plan.split(testing.designs)[1]
        if plan.stretch:  # An error on one side may have moved its samples into the gap.
            train = train[~is_near(training.times[train], testing.times[test])]
        if len(train) and len(test):
            yield plan, train, test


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


def _reverse_maps(fit: FoldFit) -> FoldFit:
    """With two classes, estimators point towards the second and maps towards the first."""
    maps = {name: -values for name, values in fit.maps.items()}
    return replace(fit, patterns=-fit.patterns, maps=maps)


def _keras_file(network: Any) -> AnyArray:
    with tempfile.TemporaryDirectory() as folder:
        network.save(path := Path(folder, "model.keras"))
        return np.fromfile(path, np.uint8)
