"""Models of choices, and their hierarchical fit. Arrays go in and arrays come out.

`model` says what a model is, and `models` holds the built-in ones. `modes` finds every subject's
best parameters under one prior, and `hierarchy` learns that prior from the subjects.
"""

from boldproof.behaviour.hierarchy import Fit, fit_choices
from boldproof.behaviour.model import ChoiceModel, Trials, positive, real, share
from boldproof.behaviour.models import MODELS, DeltaRule, Hyperbolic, Prospect

__all__ = [
    "MODELS",
    "ChoiceModel",
    "DeltaRule",
    "Fit",
    "Hyperbolic",
    "Prospect",
    "Trials",
    "fit_choices",
    "positive",
    "real",
    "share",
]
