"""A made-up study with planted regions, written as fMRIPrep would have left it."""

from boldproof.datasets.simulation.anatomy import truth
from boldproof.datasets.simulation.layout import SPACE, TASK, simulate

__all__ = ["SPACE", "TASK", "simulate", "truth"]
