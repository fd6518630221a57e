"""A scenario's errors, applied to a run or to arrays."""

from collections.abc import Mapping, Sequence
from statistics import median

from boldproof.config.scenarios import Scenario
from boldproof.errors import InputError
from boldproof.injection.parameters import LevelExceeded
from boldproof.injection.run import Run
from boldproof.injection.scan import Scan
from boldproof.injection.thermal import ThermalNoise, too_noisy
from boldproof.injection.tree import Array, Node, Series, Tuple, TupleSeries
from boldproof.types import AnyArray


def corrupt_scan(scan: Scan, scenario: Scenario, seed: int) -> Scan | None:
    """The run at the scenario's one level, or None if the error drops it.

    A run that is already past the level is left as it is: `check_level` judges the subject.
    """
    with scenario.blame():
        return _scan_tree(scenario).generate_error(scan, scenario.values, seed=seed)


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
    own = [run["tsnr"] for run in clean if run["tsnr"] == run["tsnr"]]
    with scenario.blame():
        for source in scenario.filters:
            if own and isinstance(source, ThermalNoise):
                level = source.bind(scenario.values).tsnr
                if level >= median(own):
                    raise LevelExceeded(too_noisy(level, median(own)))


def arrays_tree(scenario: Scenario) -> Node:
    """The scenario as a tree over (X, y)."""
    built = scenario.build()
    if isinstance(built, TupleSeries | Tuple):
        return built
    if isinstance(built, Node):
        return TupleSeries([built, Array()])
    on_labels = [source for source in built if "labels" in source.takes]
    on_samples = [source for source in built if source not in on_labels]
    return TupleSeries([Series(Array(*on_samples)), Array(*on_labels)])


def _scan_tree(scenario: Scenario) -> Run:
    built = scenario.build()
    if isinstance(built, Node):
        raise InputError("a `tree` describes arrays. For fMRI runs, list filters under `error`.")
    return Run(*built, skip_exceeded=True)
