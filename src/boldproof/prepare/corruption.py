"""A scenario's errors, applied to a run or to arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from boldproof.conditions import Condition
from boldproof.config.scenarios import Scenario
from boldproof.core.scan import Scan
from boldproof.errors import InputError
from boldproof.injection.fmri.artefacts.experiment import NO_MODEL, ParameterError
from boldproof.injection.fmri.artefacts.thermal import ThermalNoise, too_noisy
from boldproof.injection.fmri.run import Run, reach_of
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.tree import Array, Node, Series, TupleSeries, over_pair
from boldproof.prepare.behaviour.fitted import SubjectFit
from boldproof.types import AnyArray

CENTRED_TSNR = 1.0
"""No scanner gives less: the data has lost its mean."""
TSNR_TOLERANCE = 0.05


def corrupt_scan(scan: Scan, scenario: Scenario, seed: int) -> Scan | None:
    """The run at the scenario's one level, or None if the error drops it.

    A run that is already past the level is left as it is: `check_level` judges the subject.
    """
    with scenario.naming():
        return _scan_tree(scenario).generate_error(scan, scenario.values, seed=seed)


def corrupt_run(
    scan: Scan,
    scenario: Scenario,
    seed: int,
    draw: int,
    run: str,
    runs: Sequence[str],
    fit: SubjectFit | None = None,
) -> Scan | None:
    """`corrupt_scan` with a study's random numbers for `run`, one of its subject's `runs`."""
    condition = Condition(scenario.name, scenario.levels[0], draw)
    scan = replace(scan, rank=condition.run_ranks(seed, runs)[run])
    if fit:
        # One draw serves all of a subject's runs, as one set of parameters did.
        rng = np.random.default_rng(condition.seed(seed, fit.subject, "parameters"))
        direction = rng.standard_normal(len(fit.estimates))
        scan = replace(
            scan, misfit=lambda sd: fit.targets(sd * direction)[run] - fit.targets()[run]
        )
    return corrupt_scan(scan, scenario, condition.seed(seed, run))


def needs_grid(scenario: Scenario) -> bool:
    """Whether its errors need whole volumes, or do the same to the brain's voxels in a line."""
    errors = scenario.errors()
    return not all(type(one) is ThermalNoise or reach_of(one) == "events" for one in errors)


def corrupt_arrays(
    X: AnyArray, y: AnyArray, scenario: Scenario, seed: int
) -> tuple[AnyArray, AnyArray]:
    """Samples and targets at the scenario's one level. Each sample is corrupted on its own."""
    with scenario.naming():
        return arrays_tree(scenario).generate_error((X, y), scenario.values, seed=seed)


def check_data_kind(scenario: Scenario, *, has_scans: bool, has_model: bool = False) -> None:
    """Refuse, before any job, errors that are meant for another kind of dataset."""
    with scenario.naming():
        if has_scans:
            _scan_tree(scenario)
        else:
            arrays_tree(scenario)
        if not has_model and any(isinstance(one, ParameterError) for one in scenario.filters):
            raise InputError(NO_MODEL)


def check_level(scenario: Scenario, clean: Sequence[Mapping[str, float]]) -> None:
    """Raise `LevelExceeded` if the median clean run cannot be brought to the scenario's level."""
    own = _median_tsnr(clean)
    with scenario.naming():
        for source in scenario.filters:
            if isinstance(source, ThermalNoise):
                level = source.bind(scenario.values).tsnr
                if level >= own:
                    raise LevelExceeded(too_noisy(level, own))
            elif own < CENTRED_TSNR and getattr(source, "scales_with_mean", False):
                raise LevelExceeded(
                    f"{type(source).__name__} is in proportion to the mean image, but the data "
                    f"has had its mean removed (tSNR {own:.2g}). Use the images from before that."
                )


def check_reached(scenario: Scenario, corrupted: Sequence[Mapping[str, float]]) -> None:
    """Raise `LevelExceeded` if earlier errors took the median run past the tSNR that is swept."""
    errors = [source for source in scenario.errors() if reach_of(source) != "events"]
    last = errors[-1] if len(errors) > 1 else None
    if isinstance(last, ThermalNoise) and last.looks_up(scenario.parameter):
        level, reached = scenario.levels[0], _median_tsnr(corrupted)
        if reached < (1 - TSNR_TOLERANCE) * level:
            with scenario.naming():
                raise LevelExceeded(
                    f"a tSNR of {level:g} was asked for, but the errors before the noise already "
                    f"lower it to {reached:.3g}. Choose a lower level, or milder errors."
                )


def arrays_tree(scenario: Scenario) -> Node:
    """The scenario as a tree over (X, y)."""
    if root := scenario.root():
        return over_pair(root)
    built = scenario.errors()
    on_labels = [source for source in built if "labels" in source.takes]
    on_samples = [source for source in built if source not in on_labels]
    return TupleSeries([Series(Array(*on_samples)), Array(*on_labels)])


def _median_tsnr(runs: Sequence[Mapping[str, float]]) -> float:
    return median([run["tsnr"] for run in runs if math.isfinite(run["tsnr"])] or [math.nan])


def _scan_tree(scenario: Scenario) -> Run:
    if scenario.tree:
        raise InputError("a `tree` describes arrays. For fMRI runs, list filters under `error`.")
    return Run(*scenario.errors(), skip_exceeded=True)
