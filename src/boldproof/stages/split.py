"""`split`: fix the folds and the null that every model and condition of a decoder shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from boldproof import store
from boldproof.datasets.geometry import Geometry
from boldproof.inference.design import RunDesign
from boldproof.inference.folds import FoldPlan, RunInfo, plan_folds, tuning_groups
from boldproof.inference.permutations import Null, choose_null


@dataclass(frozen=True)
class Layout:
    """How one subject, or the group, is decoded."""

    n_classes: int
    folds: list[FoldPlan]
    null: Null
    units: dict[str, int]
    """For each run, the number of the run or subject that it is held out with."""
    geometry: Geometry | None

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = store.load(path)
        return cls(
            saved["n_classes"],
            [FoldPlan(**fold) for fold in saved["folds"]],
            Null(**saved["null"]),
            saved["units"],
            saved["geometry"] and Geometry(**saved["geometry"]),
        )


def run(
    output: Path, surveys: list[Path], n_classes: int, method: str, repeats: int, seed: int
) -> None:
    saved = [store.load(path, "designs")["designs"] for path in surveys]
    designs = [RunDesign(**design) for subject in saved for design in subject]
    runs = np.repeat([design.run for design in designs], [len(design.times) for design in designs])
    store.save(
        output,
        {
            "n_classes": n_classes,
            "folds": plan_folds(
                [RunInfo(d.subject, d.run) for d in designs], method, repeats, seed
            ),
            "null": choose_null(designs, n_classes > 0),
            "units": dict(zip(runs.tolist(), tuning_groups(designs).tolist(), strict=True)),
            **store.load(surveys[0], "geometry"),
        },
    )
