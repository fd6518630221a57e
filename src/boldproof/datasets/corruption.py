"""A scenario's errors, applied to a run or to arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from boldproof.config.scenarios import Scenario
from boldproof.errors import InputError
from boldproof.injection.draws import draw_seed, run_ranks
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.run import Run
from boldproof.injection.scan import Scan
from boldproof.injection.thermal import ThermalNoise, too_noisy
from boldproof.injection.tree import Array, Node, Series, TupleSeries, over_pair
from boldproof.types import AnyArray


def corrupt_scan(scan: Scan, scenario: Scenario, seed: int) -> Scan | None:
    """The run at the scenario's one level, or None if the error drops it.

    A run that is already past the level is left as it is: `check_level` judges the subject.
    """
    with scenario.blame():
        return _scan_tree(scenario).generate_error(scan, scenario.values, seed=seed)


def corrupt_run(
    scan: Scan, scenario: Scenario, seed: int, draw: int, run: str, runs: Sequence[str]
) -> Scan | None:
    """`corrupt_scan` with a study's random numbers for `run`, one of its subject's `runs`."""
    rank = run_ranks(seed, scenario.name, draw, runs)[run]
    return corrupt_scan(
        replace(scan, rank=rank), scenario, draw_seed(seed, scenario.name, draw, run)
    )


def corrupt_arrays(
    X: AnyArray, y: AnyArray, scenario: Scenario, seed: int
) -> tuple[AnyArray, AnyArray]:
    """Samples and targets at the scenario's one level. Each sample is corrupted on its own."""
    with scenario.blame():
        return arrays_tree(scenario).generate_error((X, y), scenario.values, seed=seed)


def check_data_kind(scenario: Scenario, *, has_scans: bool) -> None:
    """Refuse, before any job, errors that are meant for another kind of dataset."""
    with scenario.blame():
        (_scan_tree if has_scans else arrays_tree)(scenario)


def check_level(scenario: Scenario, clean: Sequence[Mapping[str, float]]) -> None:
    """Raise `LevelExceeded` if the median clean run is already past the scenario's level."""
    own = [run["tsnr"] for run in clean if math.isfinite(run["tsnr"])]
    with scenario.blame():
        for source in scenario.filters:
            if own and isinstance(source, ThermalNoise):
                level = source.bind(scenario.values).tsnr
                if level >= median(own):
                    raise LevelExceeded(too_noisy(level, median(own)))


def arrays_tree(scenario: Scenario) -> Node:
    """The scenario as a tree over (X, y)."""
    if root := scenario.root():
        return over_pair(root)
    built = scenario.errors()
    on_labels = [source for source in built if "labels" in source.takes]
    on_samples = [source for source in built if source not in on_labels]
    return TupleSeries([Series(Array(*on_samples)), Array(*on_labels)])


def _scan_tree(scenario: Scenario) -> Run:
    if scenario.tree:
        raise InputError("a `tree` describes arrays. For fMRI runs, list filters under `error`.")
    return Run(*scenario.errors(), skip_exceeded=True)
