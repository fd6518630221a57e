"""`split`: fix the folds and the null that every model and condition of a decoder shares."""

from dataclasses import field

import numpy as np

from boldproof.core.space import Space
from boldproof.inference.covariates import Term, choose_terms
from boldproof.inference.folds import FoldPlan, plan_folding, tuning_groups
from boldproof.inference.permutations import Null, Place, choose_null
from boldproof.stages.samples import Samples, designs_of
from boldproof.stages.stage import Cost, Output, Size, Stage


class Splits(Output):
    """How one subject, or the group, is decoded in every condition and by every model."""

    n_classes: int
    folds: list[FoldPlan]
    null: Null
    units: dict[str, int]
    """For each run, the number of the run or subject that it is held out with."""
    space: Space | None
    covariates: list[Term] = field(default_factory=list)


class Split(Stage[Splits]):
    rule = "prepare"

    clean: list[Samples]
    n_classes: int
    method: str
    repeats: int
    seed: int
    shared: dict[str, Place]
    """Those of a subject's runs whose order other subjects saw too."""

    def run(self) -> Splits:
        designs = designs_of(self.clean)
        names = np.repeat([design.run for design in designs], [len(d.times) for d in designs])
        return Splits(
            n_classes=self.n_classes,
            folds=plan_folding(designs, self.method, self.repeats, self.seed).folds,
            null=choose_null(designs, self.n_classes > 0, self.shared),
            units=dict(zip(names.tolist(), tuning_groups(designs).tolist(), strict=True)),
            space=self.clean[0].space,
            covariates=choose_terms(designs),
        )

    def cost(self, size: Size) -> Cost:
        return Cost(0, 0, 20 * size.features)
