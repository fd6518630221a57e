"""How often a breaking point's interval covers the known crossing of a noisy curve.

Run with `python -m benchmarks.calibration.breakpoints`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from benchmarks.markdown import heading
from boldproof.inference.robustness.breakpoints import Status, find_breakpoint
from boldproof.seeds import derive_seed
from boldproof.types import Floats

TEST_SAMPLES = 400
# How much of the noise a draw's samples share.
DRAW_SD = 0.08


@dataclass(frozen=True)
class Sweep:
    """A decoder whose accuracy is Φ(separation), which is known at every level."""

    levels: tuple[float, ...]
    own_level: float
    separation: Callable[[Floats], Floats]

    def expected(self, level: float) -> float:
        """The mean accuracy over draws, in closed form."""
        return float(ndtr(self.separation(np.array(level))))

    def draw(self, draws: int, rng: np.random.Generator) -> Floats:
        """Draws × levels of accuracies. As in a study, a draw has the same noise at each level."""
        shared = DRAW_SD * rng.standard_normal((draws, 1, 1))
        noise = shared + np.sqrt(1 - DRAW_SD**2) * rng.standard_normal((draws, 1, TEST_SAMPLES))
        return np.mean(noise < self.separation(np.array(self.levels))[:, None], axis=2)


SWEEPS = {
    "falling tSNR": Sweep((40, 20, 10, 5), 110, lambda t: 1 / np.hypot(0.5, 24 / t)),
    "rising share": Sweep((0.1, 0.2, 0.3, 0.4, 0.5), 0, lambda p: 1.6 * (1 - 2 * p)),
    "a cliff": Sweep((0.25, 0.5, 1, 2, 4), 0, lambda fd: 1.8 / (1 + (fd / 0.7) ** 4)),
}


def coverage(sweep: Sweep, draws: int, repeats: int, seed: int = 0) -> tuple[float, float]:
    """The share of intervals that hold the crossing, and the share closed at both ends.

    A sweep that finds no crossing counts as a miss.
    """
    clean = sweep.expected(sweep.own_level)
    threshold = (clean + 0.5) / 2
    truth = brentq(lambda x: sweep.expected(x) - threshold, sweep.own_level, sweep.levels[-1])
    rng = np.random.default_rng(derive_seed(seed, "breakpoints", draws))
    covered = closed = 0
    for _ in range(repeats):
        values = sweep.draw(draws, rng)
        found = find_breakpoint(sweep.levels, values, clean, threshold, sweep.own_level)
        misses = truth < found.ci_low or truth > found.ci_high
        covered += found.status == Status.CROSSED and not misses
        closed += bool(np.isfinite([found.ci_low, found.ci_high]).all())
    return covered / repeats, closed / repeats


def main() -> None:
    print(heading("Curve | Draws | Covered | Closed at both ends"))
    for name, sweep in SWEEPS.items():
        for draws in (3, 5, 20):
            covered, closed = coverage(sweep, draws, repeats=1000)
            print(f"| {name} | {draws} | {covered:.1%} | {closed:.0%} |")


if __name__ == "__main__":
    main()
