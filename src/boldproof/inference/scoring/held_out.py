"""What a model made of the samples that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boldproof.types import AnyArray, Bools, Floats, Ints


@dataclass(frozen=True)
class HeldOut:
    """One fold's test samples. The first labelling is the real one."""

    repeat: int
    index: int
    targets: AnyArray
    """Labellings × samples. Classes are 0, 1, ..."""
    predictions: AnyArray
    """Labellings × samples."""
    decisions: Floats
    """Labellings × samples × outputs. With two classes, positive means class 1. For a continuous
    target, they rise in line with the predictions and are 0 at their mean in training."""
    probabilities: Floats | None
    """Labellings × samples × classes, for models that have them."""
    units: AnyArray
    """Each sample's run or subject, under one name or number in all folds."""
    is_transfer: bool = False
    """Whether the model learnt from the other side of a cross-decoding."""
    n_nulls: int = 1
    """How many nulls the relabellings come from, one after another and equally many of each."""

    def select(
        self, labellings: Bools | Ints | slice = slice(None), samples: Bools | slice = slice(None)
    ) -> Self:
        def part(array: AnyArray) -> AnyArray:
            return array[labellings][:, samples]

        return replace(
            self,
            targets=part(self.targets),
            predictions=part(self.predictions),
            decisions=part(self.decisions),
            probabilities=None if self.probabilities is None else part(self.probabilities),
            units=self.units[samples],
        )

    def real(self) -> Self:
        return self.select(labellings=slice(1))


def pool(folds: Sequence[HeldOut]) -> HeldOut:
    """The samples of several folds as one."""
    probabilities = [fold.probabilities for fold in folds if fold.probabilities is not None]
    return replace(
        folds[0],
        targets=np.concatenate([fold.targets for fold in folds], axis=1),
        predictions=np.concatenate([fold.predictions for fold in folds], axis=1),
        decisions=np.concatenate([fold.decisions for fold in folds], axis=1),
        probabilities=np.concatenate(probabilities, axis=1) if probabilities else None,
        units=np.concatenate([fold.units for fold in folds]),
    )


def pool_repeats(folds: Sequence[HeldOut]) -> list[HeldOut]:
    """The folds of each repeat as one, in which no sample is held out twice."""
    repeats = sorted({fold.repeat for fold in folds})
    return [pool([fold for fold in folds if fold.repeat == repeat]) for repeat in repeats]
