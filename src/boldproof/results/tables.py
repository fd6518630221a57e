"""The tables of a results folder. To add one, declare its row here."""

import csv
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from math import nan
from pathlib import Path
from typing import Any, ClassVar, get_args

from boldproof.files import atomic
from boldproof.inference.segmentation import CLUSTER_ALPHA
from boldproof.names import MAIN

MISSING = "n/a"
# A spreadsheet runs text that starts with one of these, unless a quote comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

Cells = dict[str, Any]
"""A row's values, by their columns."""

TABLES: dict[str, type["Row"]] = {}


@dataclass(kw_only=True)
class Row:
    """Each field is a column. What is unknown is NaN in a column of floats, and else None."""

    table: ClassVar[str]

    analysis: str = MAIN
    roi: str | None = None
    lag: float = nan

    def __init_subclass__(cls, table: str = "") -> None:
        if table:
            cls.table, TABLES[table] = table, cls

    @classmethod
    def columns(cls) -> dict[str, Any]:
        """Each column's type. The field `class_` is the column `class`."""
        return {f.name.removesuffix("_"): (*get_args(f.type), f.type)[0] for f in fields(cls)}

    def cells(self) -> Cells:
        return {name.removesuffix("_"): value for name, value in vars(self).items()}


@dataclass(kw_only=True)
class ModelRow(Row):
    """A row about one model on one subject, or on the group. `summarise` fills in which."""

    subject: str = ""
    model: str = ""


@dataclass(kw_only=True)
class ScoreRow(ModelRow, table="scores"):
    """A metric in one fold and draw."""

    scenario: str
    level: float = nan
    draw: int | None = None
    repeat: int | None = None
    fold: int | None = None
    metric: str
    value: float


@dataclass(kw_only=True)
class SummaryRow(ModelRow, table="summary"):
    """A metric at one level."""

    scenario: str
    level: float = nan
    metric: str
    mean: float
    ci_low: float
    ci_high: float
    chance: float = nan
    p_value: float = nan
    p_corrected: float = nan


@dataclass(kw_only=True)
class BreakpointRow(ModelRow, table="breakpoints"):
    """The level of an error at which the score, or the map, gives way."""

    scenario: str
    parameter: str
    metric: str
    threshold: float
    status: str
    level: float
    ci_low: float
    ci_high: float
    own_level: float


@dataclass(kw_only=True)
class ClusterRow(ModelRow, table="clusters"):
    """A region of a clean map."""

    class_: str | None
    cluster: int
    sign: str
    voxels: int
    volume_mm3: float
    peak_value: float
    x: float
    y: float
    z: float
    p_cluster: float = nan
    anatomy: str | None = None

    @property
    def fails(self) -> bool:
        """Whether it failed the family-wise test. Regions of format 1 did not take it."""
        return self.p_cluster > CLUSTER_ALPHA


@dataclass(kw_only=True)
class ConditionRow(ModelRow, table="conditions"):
    """The data's quality in one condition, or why it was skipped."""

    scenario: str
    level: float = nan
    draw: int | None = None
    tsnr: float = nan
    fd: float = nan
    dvars: float = nan
    skipped: str | None = None


@dataclass(kw_only=True)
class RoiRow(Row, table="rois"):
    """An ROI's size in one subject, or why it has no score there."""

    subject: str
    voxels: int
    left_out: str | None = None


COLUMNS = {table: list(row.columns()) for table, row in TABLES.items()}


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns := list(columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) or value == MISSING else value
    return MISSING if value is None or math.isnan(value) else f"{value:.10g}"
