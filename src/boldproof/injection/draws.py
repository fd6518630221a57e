"""The random numbers of one draw, which `sweep`, `corrupt` and the workflow share."""

from collections.abc import Sequence

from boldproof.seeds import derive_seed


def draw_seed(seed: int, scenario: str, draw: int, *part: str) -> int:
    """The seed of a scenario's draw, at every level. `part` names a run; arrays have none."""
    return derive_seed(seed, "inject", scenario, draw, *part)


def run_ranks(seed: int, scenario: str, draw: int, runs: Sequence[str]) -> dict[str, float]:
    """`Scan.rank` for each of one subject's runs."""
    order = sorted(runs, key=lambda run: draw_seed(seed, scenario, draw, run, "rank"))
    return {run: place / len(order) for place, run in enumerate(order)}
