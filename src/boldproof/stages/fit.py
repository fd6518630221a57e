"""`fit`: some folds of one model in one condition, on the real labels and the permuted ones."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from boldproof import store
from boldproof.decoding.fold import Fold, FoldFit
from boldproof.decoding.models import Model
from boldproof.errors import InputError
from boldproof.inference.design import RunDesign
from boldproof.inference.folds import FoldPlan
from boldproof.inference.folds.stretches import isolate
from boldproof.inference.permutations import relabel
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.seeds import derive_seed
from boldproof.stages.patterns import to_fixed_point
from boldproof.stages.split import Layout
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
    layout: Path,
    folds: list[int],
    train: list[Path],
    test: list[Path],
    corrupted: list[Path],
) -> None:
    """`train` and `test` are the samples of each side. `corrupted` are those with an error.

    An error may leave data that cannot be fitted. That is a finding, so it is saved as one.
    """
    records = [store.load(path, "skipped", "measures") for path in corrupted or train]
    if skipped := next(filter(None, (record["skipped"] for record in records)), None):
        store.save(output, {"skipped": skipped})
        return
    try:
        fitted = _fit(fitting, Layout.load(layout), folds, train, test)
    except InputError as error:
        if not corrupted:
            raise InputError(f"Model '{fitting.name}': {error}") from error
        store.save(output, {"skipped": str(error)})
        return
    measures = [measures for record in records for measures in record["measures"]]
    preview = store.load((corrupted or train)[0], "preview")
    store.save(output, {"skipped": None, "measures": measures, **preview, **fitted})


def _fit(
    fitting: Fitting, layout: Layout, numbers: list[int], train: list[Path], test: list[Path]
) -> dict[str, Any]:
    training = _read_side(train, fitting, layout)
    testing = training if test == train else _read_side(test, fitting, layout)
    mask = layout.geometry.mask if layout.geometry else None
    model = Model(fitting.kind, fitting.options, layout.n_classes, mask)
    n_mapped = min(1 + fitting.null_maps, len(training.targets))
    # With two classes, estimators point towards the second and maps towards the first.
    sign = -1 if layout.n_classes == 2 else 1

    lists = ("held_out", "details", "maps", "warnings", "map_warnings")
    saved: dict[str, Any] = {key: [] for key in lists}
    saved["pattern_sums"] = 0
    for plan, train_rows, test_rows in _splits(
        [layout.folds[k] for k in numbers], training, testing
    ):
        fold = Fold(
            train=train_rows,
            targets=training.targets[:, train_rows],
            groups=training.units[train_rows],
            times=training.times[train_rows],
            X_test=testing.X[test_rows],
            seed=derive_seed(fitting.seed, "fit", fitting.name, plan.repeat, plan.index),
        )
        X, truth = training.X, testing.targets[:, test_rows]
        # The controls are among the regressors, so fitting those again would leave nothing.
        if plan.stretch and fitting.features == "X":
            X, targets = isolate(training.designs[0], train_rows, X, training.targets)
            X_test, truth = isolate(testing.designs[0], test_rows, testing.X, testing.targets)
            fold = replace(fold, train=np.arange(len(X)), targets=targets, X_test=X_test)
        (fit,) = model.fit_folds(X, [fold], n_mapped)
        saved["held_out"].append(_held_out(plan, fit, truth, testing.units[test_rows]))
        saved["details"].append(_details(fit, testing.times[test_rows], fitting.save))
        saved["warnings"] += fit.warnings + fit.map_warnings
        saved["map_warnings"] += fit.map_warnings
        maps = {"pattern": fit.patterns[0], **fit.maps}
        saved["maps"].append({name: sign * values for name, values in maps.items()})
        saved["pattern_sums"] += sign * to_fixed_point(fit.patterns)
    return saved


def _read_side(paths: list[Path], fitting: Fitting, layout: Layout) -> Side:
    parts = [store.load(path, fitting.features, "designs") for path in paths]
    designs = [RunDesign(**design) for part in parts for design in part["designs"]]
    matrices = [part[fitting.features] for part in parts]
    targets = relabel(layout.null, designs, fitting.permutations, fitting.seed)
    return Side(
        X=matrices[0] if len(matrices) == 1 else np.concatenate(matrices),
        designs=designs,
        targets=targets.astype(np.int16) if layout.n_classes else targets,
        units=np.concatenate([np.full(len(d.times), layout.units.get(d.run, -1)) for d in designs]),
        times=np.concatenate([design.times for design in designs]),
    )


def _splits(
    plans: Sequence[FoldPlan], training: Side, testing: Side
) -> Iterator[tuple[FoldPlan, Ints, Ints]]:
    """The folds that still have both sides, where an error has dropped runs."""
    for plan in plans:
        train, test = plan.split(training.designs)[0], plan.split(testing.designs)[1]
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


def _details(fit: FoldFit, times: Floats, save: bool) -> dict[str, Any]:
    details = {"times": times, "diagnostics": fit.diagnostics}
    if not save:
        return details
    with tempfile.TemporaryDirectory() as folder:
        fit.model.save(path := Path(folder, "model.keras"))
        return {**details, "keras": np.fromfile(path, np.uint8)}
