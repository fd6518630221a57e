"""Each sphere's score, under the real labels and under every relabelling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boldproof.inference.scoring.evaluation import Evaluation, strictest
from boldproof.types import AnyArray, Floats, Ints


@dataclass(frozen=True)
class ScoreMaps:
    """One metric, averaged over the folds."""

    values: Floats
    """Labellings × spheres: the real one, then each null's in turn, then the renamed ones."""
    n_nulls: int
    n_renamed: int
    """These two count an `Evaluation`'s `nulls` and its `renamed` labellings."""
    chance: float
    greater_is_better: bool
    is_pooled: bool = False
    """Whether some fold did not define the metric, so that the folds' samples were pooled."""

    @classmethod
    def of(cls, sphere: Evaluation, chance: float) -> Self:
        renamed = np.empty(0) if sphere.renamed is None else sphere.renamed
        nulls = sphere.nulls or [sphere.null]
        values = np.hstack([sphere.mean, *nulls, renamed], dtype=np.float32)[:, None]
        return cls(
            values, len(nulls), len(renamed), chance, sphere.greater_is_better, sphere.is_pooled
        )

    @classmethod
    def join(cls, parts: Sequence[Self], centres: Sequence[Ints]) -> Self:
        """The spheres of all `parts`, in the order of their centres."""
        order = np.concatenate(centres).argsort()
        return replace(parts[0], values=np.hstack([part.values for part in parts]).take(order, 1))

    @property
    def sign(self) -> int:
        """What makes higher scores the better ones."""
        return 1 if self.greater_is_better else -1

    @property
    def real(self) -> Floats:
        return self.values[0]

    @property
    def nulls(self) -> list[Floats]:
        """Relabellings × spheres, for each null that must be passed."""
        return self._parts(self.values)[0]

    def mean(self) -> Evaluation:
        """The mean over all spheres. No sphere is chosen, so it is unbiased."""
        return self.evaluate(self.values.mean(axis=1, dtype=float))

    def best(self) -> Evaluation:
        """Each labelling's best sphere. Its test is exact, but the score itself is biased."""
        best = self.values.max(axis=1) if self.greater_is_better else self.values.min(axis=1)
        return self.evaluate(best.astype(float))

    def evaluate(self, statistic: AnyArray) -> Evaluation:
        """The test of a statistic that has one value for each labelling."""
        (nulls, renamed), real = self._parts(statistic), float(statistic[0])
        null, p = strictest(real, nulls, self.greater_is_better) if len(nulls[0]) else ([], np.nan)
        return Evaluation(
            per_fold=np.array([np.nan if self.is_pooled else real]),
            mean=real,
            null=np.asarray(null),
            p_value=p,
            chance=self.chance,
            ci_low=np.nan,
            ci_high=np.nan,
            greater_is_better=self.greater_is_better,
            nulls=nulls if self.n_nulls > 1 else [],
            renamed=renamed if self.n_renamed else None,
        )

    def _parts(self, rows: AnyArray) -> tuple[list[AnyArray], AnyArray]:
        end = len(rows) - self.n_renamed
        return np.split(rows[1:end], self.n_nulls), rows[end:]
