"""Draw the manual's explanatory figures into `images/`: python docs/figures.py."""

from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from boldproof.inference.segmentation import segment
from boldproof.prepare.targets.hrf import PEAK, trial_responses
from boldproof.report.charts.drawing import STYLE
from boldproof.report.colours import BLUE, GREY, ORANGE, PALE, SIGNED


def samples() -> Figure:
    """Two blocks, a voxel's response to them, and the volumes that take their labels."""
    figure = Figure((7.2, 1.9), layout="constrained")
    ax = figure.subplots()
    onsets, duration, heights = np.array([6.0, 36.0]), 14.0, [1.0, 0.5]

    def response(times: np.ndarray) -> np.ndarray:
        return trial_responses(times, onsets, np.full(2, duration)) @ heights

    seconds, volumes = np.linspace(0, 70, 400), np.arange(0.0, 71, 2)
    ax.plot(seconds, response(seconds), color=PALE)
    ax.plot(volumes, response(volumes), ".", color=GREY, label="volume that is not decoded")
    for onset, name, colour in zip(onsets, ("face", "house"), (ORANGE, BLUE), strict=True):
        ax.fill_between([onset, onset + duration], -0.5, -0.25, color=colour, linewidth=0)
        ax.text(onset + duration / 2, -0.385, f"{name} block", ha="center", va="center", color="w")
        taken = volumes[(volumes >= onset + PEAK) & (volumes < onset + duration + PEAK)]
        ax.plot(taken, response(taken), "o", color=colour, ms=5, label=f"sample of class {name}")
    ax.annotate("", (onsets[0] + PEAK, 1.0), (onsets[0], 1.0), arrowprops={"arrowstyle": "<->"})
    ax.text(onsets[0] + PEAK / 2, 1.07, "lag", ha="center")
    ax.set(xlabel="Time in the run (s)", ylabel="One voxel's signal", yticks=[], ylim=(-0.5, 1.3))
    ax.legend(loc="upper right")
    return figure


def folds() -> Figure:
    """Which samples each fold trains and tests on, with several runs and with one."""
    figure = Figure((7.2, 1.8), layout="constrained")
    train, test, gap = range(3)
    colours = {"training": PALE, "test": BLUE, "30 s gap, not used": "white"}
    by_run = np.where(np.eye(4, dtype=bool), test, train)
    distance = abs(np.arange(40) - (10 * np.arange(4)[:, None] + 4.5))
    by_stretch = np.select([distance < 5, distance < 7], [test, gap], train)
    panels = {"Several runs": by_run, "A single run": by_stretch}
    left, right = figure.subplots(1, 2, sharey=True)
    for ax, (title, roles) in zip((left, right), panels.items(), strict=True):
        ax.pcolormesh(roles, cmap=ListedColormap(list(colours.values())), vmin=0, vmax=2)
        ax.hlines([1, 2, 3], 0, roles.shape[1], color="white", linewidth=3)
        ax.set(title=title, ylim=(4, 0), frame_on=False)
        ax.tick_params(length=0)
    left.vlines([1, 2, 3], 0, 4, color="white", linewidth=3)
    left.set_xticks(np.arange(4) + 0.5, [f"run {k}" for k in range(1, 5)])
    left.set_yticks(np.arange(4) + 0.5, [f"fold {k}" for k in range(1, 5)])
    right.set_xticks([20], ["time →"])
    patches = [Patch(facecolor=colour, edgecolor=GREY, label=k) for k, colour in colours.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=3)
    return figure


def regions() -> Figure:
    """A planted effect, the noisy map of it, a null map, and what `segment` labels."""
    side, peak = 48, 3.0
    x, y = np.indices((side, side))
    truth = 1.0 * (np.hypot(x - 15, y - 16) < 8) - (np.hypot(x - 33, y - 32) < 7)
    noise = gaussian_filter(
        np.random.default_rng(0).normal(size=(201, side, side)), 0.6, axes=(1, 2)
    )
    noise /= noise.std()
    real, nulls = peak * truth + noise[0], noise[1:]
    mask = np.ones((side, side, 1), bool)
    labels = segment(real.ravel(), nulls.reshape(200, -1), mask, (1, 1, 1), fdr=0.05).labels
    found = np.array([0, 1, -1])[labels].reshape(side, side)
    panels = {
        "The true effect": 4 * truth,
        "The measured map": real,
        "One of 200 null maps": nulls[0],
        "The regions found": 4 * found,
    }
    figure = Figure((7.2, 2.0), layout="constrained")
    for ax, (title, values) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        ax.imshow(values, cmap=SIGNED, vmin=-5, vmax=5)
        ax.set_title(title)
        ax.set_axis_off()
    return figure


if __name__ == "__main__":
    with matplotlib.style.context(["default", STYLE]):
        for draw in (samples, folds, regions):
            draw().savefig(Path(__file__).parent / "images" / f"{draw.__name__}.png", dpi=150)
