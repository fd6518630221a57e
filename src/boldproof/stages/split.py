"""`split`: fix the folds and the null that every model and condition of a decoder shares."""

from pathlib import Path

import numpy as np

from boldproof.inference.folds import RunInfo, plan_folds, tuning_groups
from boldproof.inference.permutations import choose_null
from boldproof.stages.outputs.splits import Splits
from boldproof.stages.outputs.survey import Survey


def run(
    output: Path, surveys: list[Path], n_classes: int, method: str, repeats: int, seed: int
) -> None:
    designs = [design for path in surveys for design in Survey.open(path).designs]
    runs = np.repeat([design.run for design in designs], [len(design.times) for design in designs])
    Splits(
        n_classes=n_classes,
        folds=plan_folds([RunInfo(d.subject, d.run) for d in designs], method, repeats, seed),
        null=choose_null(designs, n_classes > 0),
        units=dict(zip(runs.tolist(), tuning_groups(designs).tolist(), strict=True)),
        geometry=Survey.open(surveys[0]).geometry,
    ).save(output)
