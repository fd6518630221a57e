"""What a saved decoder makes of new samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boldproof.core.design import RunDesign
from boldproof.decoding.fold import towards_first
from boldproof.decoding.linear.model import predictions_from
from boldproof.errors import InputError
from boldproof.saved.file import DecoderFile
from boldproof.types import AnyArray, Bools, Floats

LEAST_COVERAGE = 0.8


@dataclass(frozen=True)
class Decided:
    """The samples of one run, or all those of a dataset that has no runs."""

    decisions: Floats
    """Samples × outputs."""
    places: list[dict[str, Any]]
    """Each sample's subject and run, and its event, volume or row."""
    designs: list[RunDesign]
    """Empty where there are no labels."""
    coverage: float
    """The share of the decoder's weights that the data has voxels for."""
    trained_on: list[str]
    """The runs or rows that the decoder has seen."""


def check_coverage(decoder: DecoderFile, covered: Bools, what: str) -> float:
    """The share of the absolute weights that lies in the `covered` features."""
    sizes = np.abs(decoder.weights).sum(axis=0)
    share = float(np.average(covered, weights=sizes if sizes.any() else None))
    if share < LEAST_COVERAGE:
        raise InputError(
            f"The brain in {what} covers only {share:.0%} of the decoder's weights, and "
            f"{LEAST_COVERAGE:.0%} is needed. Check that the images are in the decoder's space "
            "and are not masked or thresholded, or train a decoder on the voxels that they have."
        )
    return share


def predicted(decisions: Floats, classes: list[str]) -> AnyArray:
    """The classes' names, or a continuous target's values."""
    found = predictions_from(towards_first(len(classes)) * decisions, len(classes))
    return np.array(classes)[found] if classes else found
