"""Split a grey picture into background and foreground with three Markov random fields.

    python examples/segment_picture.py [PICTURE] [--out FOLDER]

Grey levels 13 to 16 of 32 suggest background. The baseline looks at each pixel alone, the second
model ties the labels of each column together, and the third ties the whole grid. The models and
their parameters are those of Dirko Coetsee's example for pyugm.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from boldproof.mrf import Factor, FactorGraph, belief_propagation
from boldproof.plots import mrf as plots

LEVELS = 32
IS_BACKGROUND_GREY = np.isin(np.arange(LEVELS), range(13, 17))
OBSERVATION = np.where([IS_BACKGROUND_GREY, ~IS_BACKGROUND_GREY], "fits", "misfits")
PAIR = np.array([["same", "different"], ["different", "same"]])
# Each model's offsets from a pixel to its neighbours, and its parameters.
MODELS = {
    "baseline": ([], {"fits": 0.1, "misfits": -1}),
    "columns": ([(1, 0)], {"fits": 1, "misfits": 0, "same": 2, "different": -1}),
    "grid": ([(1, 0), (0, 1)], {"fits": 1, "misfits": 0, "same": 0.1, "different": -1}),
}


def named_model(image, offsets):
    """The graph and its evidence, factor by factor. `grid_graph` does this from arrays."""
    factors, evidence = [], {}
    for (row, column), level in np.ndenumerate(image):
        label, grey = ("label", row, column), ("grey", row, column)
        factors.append(Factor([label, grey], OBSERVATION))
        evidence[grey] = level
        for down, right in offsets:
            if row + down < image.shape[0] and column + right < image.shape[1]:
                factors.append(Factor([label, ("label", row + down, column + right)], PAIR))
    return FactorGraph(factors), evidence


def drawn_picture():
    """A bright ring and a dark bar on a grey ground, with noise."""
    row, column = np.indices((64, 48))
    ring = abs(np.hypot(row - 22, column - 24) - 12) < 4
    bar = (abs(row - 51) < 5) & (abs(column - 24) < 17)
    noise = np.random.default_rng(0).normal(0, 1.6, ring.shape)
    return np.round(14.5 + 4 * ring - 4 * bar + noise).astype(int)


def read_picture(path):
    """A .npy array of levels 0 to 31, or any picture, reduced to those and to 100 pixels a side."""
    if path.suffix == ".npy":
        return np.load(path)
    picture = Image.open(path).convert("L")
    picture.thumbnail((100, 100))
    return np.asarray(picture) // (256 // LEVELS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("picture", nargs="?", type=Path, help="by default, one is drawn")
    parser.add_argument("--out", type=Path, default=Path("results/picture"))
    arguments = parser.parse_args()
    image = read_picture(arguments.picture) if arguments.picture else drawn_picture()
    arguments.out.mkdir(parents=True, exist_ok=True)
    plots.plot_histogram(image).savefig(arguments.out / "histogram.png")
    watched = [("label", step, step) for step in range(0, min(image.shape), 10)]
    for name, (offsets, parameters) in MODELS.items():
        graph, evidence = named_model(image, offsets)
        trace = plots.Trace(watched)
        result = belief_propagation(
            graph, evidence, parameters, schedule="flooding", callback=trace
        )
        beliefs = [result.marginals["label", *pixel][0] for pixel in np.ndindex(image.shape)]
        figure = plots.plot_beliefs(image, np.reshape(beliefs, image.shape), "background")
        figure.savefig(arguments.out / f"{name}.png")
        plots.plot_convergence(trace).savefig(arguments.out / f"{name}_convergence.png")
        outcome = "converged" if result.converged else "not converged"
        print(f"{name}: log Z {result.log_z:.4f}, {outcome} in {len(result.history)} iterations")
    print(f"Figures are in {arguments.out}")


if __name__ == "__main__":
    main()
