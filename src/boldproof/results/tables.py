"""The tables of a results folder. To add one, declare its row here."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from math import nan
from pathlib import Path
from typing import Any, ClassVar, get_args

import numpy as np

from boldproof.files import atomic
from boldproof.inference.segmentation import CLUSTER_ALPHA
from boldproof.names import MAIN

MISSING = "n/a"
# A spreadsheet runs text that starts with one of these, unless a quote comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

LISTED, DEFAULT = "listed", "default"
"""The families of comparisons."""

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


@dataclass(kw_only=True)
class ComparisonRow(Row, table="comparisons"):
    """One clean score minus another. The analysis, ROI and lag are those of the first."""

    subject: str
    first: str
    second: str
    metric: str
    difference: float
    ci_low: float
    ci_high: float
    p_value: float
    p_corrected: float = nan
    better: str | None = None
    family: str
    units: int | None
    not_tested_because: str | None


@dataclass(kw_only=True)
class PrevalenceRow(Row, table="prevalence"):
    """The share of the population in whom a subject's own test would find the effect."""

    model: str
    significant: int
    subjects: int
    estimate: float
    ci_low: float
    ci_high: float
    lower_bound: float
    alpha: float


@dataclass(kw_only=True)
class PredictionRow(ModelRow, table="predictions"):
    """A held-out sample in one repeat, or an event that gave none."""

    run: str
    event: int | None
    onset: float
    time: float
    repeat: int
    fold: int | None
    true: str | None
    predicted: str | None
    """These two are numbers, if the target is continuous."""
    true_centred: float
    decision: float
    dropped_because: str | None

    @staticmethod
    def column_of(name: str) -> str:
        """With more than two classes, each one's decision values have a further column."""
        return f"decision_{' '.join(name.splitlines())}"


@dataclass(kw_only=True)
class ParameterRow(Row, table="behaviour"):
    """One subject's estimate of a parameter of the model of choices."""

    subject: str
    parameter: str
    value: float
    ci_low: float
    ci_high: float


@dataclass(kw_only=True)
class ChoiceFitRow(Row, table="behaviour_fits"):
    """How well the model of choices does for one subject, or for the group."""

    subject: str
    choices: int
    missed: int
    predicted: float
    log_likelihood: float
    log_evidence: float
    log_guessing: float
    flags: str | None


@dataclass(kw_only=True)
class ChoiceRow(Row, table="behaviour_trials"):
    """One latent variable on one trial."""

    subject: str
    run: str
    event: int
    onset: float
    choice: str
    probability: float
    variable: str
    value: float


@dataclass(kw_only=True)
class RunRow(Row, table="runs"):
    """One fMRI run's size and quality, before any error."""

    subject: str
    run: str
    volumes: int
    volumes_left_out: int
    samples: int
    tsnr: float
    mean_fd: float
    max_fd: float
    dvars: float
    target_removed: float
    target_filtered: float


@dataclass(kw_only=True)
class RecallRow(ModelRow, table="recall"):
    """The share of one class's held-out samples that were predicted as that class."""

    class_: str
    samples: int
    recall: float
    ci_low: float
    ci_high: float


COLUMNS = {table: list(row.columns()) for table, row in TABLES.items()}


def by_table(rows: Iterable[Row], **whose: object) -> dict[str, list[Cells]]:
    """Their cells, with the columns in `whose` filled in."""
    tables: dict[str, list[Cells]] = {}
    for row in rows:
        tables.setdefault(row.table, []).append(row.cells() | whose)
    return tables


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns := list(columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def table_text(columns: Sequence[str], parts: Iterable[Mapping[str, Any]]) -> str:
    """A long table. For each column, a part has an array or one value for all of its rows."""
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    for part in parts:
        writer.writerows(zip(*(_column(part.get(name)) for name in columns), strict=False))
    return text.getvalue()


def _column(values: Any) -> Iterable[str]:
    """Each different value is spelt once. Empty text is missing."""
    if not isinstance(values, np.ndarray):
        return repeat(_cell(values))
    found, index = np.unique(values, return_inverse=True)
    cells = [MISSING if value == "" else _cell(value) for value in found.tolist()]
    return map(cells.__getitem__, index.tolist())


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) or value == MISSING else value
    return MISSING if value is None or math.isnan(value) else f"{value:.10g}"
