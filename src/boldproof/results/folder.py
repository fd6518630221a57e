"""A results folder: as plain tables and images for users, and as typed views for the report."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import nibabel as nib
import pandas as pd

from boldproof import store
from boldproof.errors import InputError
from boldproof.names import CLEAN, CONTROL, Selection, map_stem
from boldproof.results import migration
from boldproof.results.details import CleanData, Details, Score
from boldproof.results.provenance import FORMAT_VERSION, Analysis, Provenance
from boldproof.results.tables import MISSING, TABLES, PredictionRow, Row

R = TypeVar("R", bound=Row)

GRID_KINDS = ("mask", "background")
DTYPES = {str: str, int: "Int64", float: float}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A study's tables, maps and provenance. The manual's page on results lists every column.

    Each table is an attribute: `summary`, `scores`, `breakpoints`, `clusters` and so on.
    """

    folder: Path
    record: Provenance
    """`provenance`, read by attribute."""
    tables: dict[str, pd.DataFrame]
    """All but `predictions`, which can be long and is read when it is first used."""

    def __repr__(self) -> str:
        return f"open_results({str(self.folder)!r})"

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in TABLES:
            raise AttributeError(f"The results have no '{name}'. Tables: {', '.join(TABLES)}.")
        return self.tables[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *TABLES]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each held-out sample. `true` and `predicted` are names of classes, or numbers."""
        analyses = self.record.analyses
        classes = [name for one in analyses for name in one.settings.target.classes or ()]
        further = [PredictionRow.column_of(name) for name in classes]
        table = _read_table(self.folder, PredictionRow.table, is_old=False, further=further)
        continuous = [one.name for one in analyses if not one.settings.target.classes]
        is_number = table.analysis.isin(continuous)
        for column in ("true", "predicted") if is_number.any() else ():
            numbers = table[column].where(is_number).astype(float)
            mixed = table[column].astype(object).mask(is_number, numbers)
            table[column] = numbers if is_number.all() else mixed
        return table

    @property
    def provenance(self) -> dict[str, Any]:
        """The resolved study, its analyses and runs, and the software's versions."""
        return self.record.model_dump(mode="json")

    @property
    def subject(self) -> str:
        """The only subject, or `group`."""
        return self.analysis().subject

    @property
    def model(self) -> str:
        """The first model that the study lists."""
        return self.analysis().models[0].name

    def analysis(self, name: str | None = None) -> Analysis:
        """What an analysis did, by default the first."""
        analyses = {analysis.name: analysis for analysis in self.record.analyses}
        return analyses[_one_of(list(analyses), name, "analysis")]

    def view(
        self, analysis: str | None = None, roi: str | None = None, lag: float | None = None
    ) -> "View":
        """The results of one analysis, ROI and lag, by default the first of each."""
        return View(self, analysis, roi, lag)

    def rows(self, kind: type[R], **wanted: object) -> list[R]:
        """The rows of a table in which each of the columns in `wanted` has that value."""
        return _as_rows(kind, _select(getattr(self, kind.table), wanted))

    def map(self, kind: str = "pattern", **which: Any) -> "nib.Nifti1Image | pd.Series":
        """A map as an image or, if the features lie on no grid, as one value per feature.

        It takes the arguments of `find_map`.
        """
        if (path := self.find_map(kind, **which)) is None:
            raise InputError(
                f"{self.folder / 'maps'} has no {self._map_stem(kind, **which)}. Check the kind "
                "and the names; give class_name if there are more than two classes, level with a "
                "scenario, and roi or lag if the analysis has them."
            )
        if path.suffix == ".tsv":
            return pd.read_csv(path, sep="\t", index_col="feature").iloc[:, 0]
        return nib.Nifti1Image.from_filename(path)

    def find_map(self, kind: str = "pattern", **which: Any) -> Path | None:
        """The file of a map, or None if the study made no such map.

        Args:
            kind: `pattern`, `weights`, `shap`, `integrated_gradients`, `probseg`, `dseg`,
                `survival`, `score`, `mask` or `background`.
            **which: Any of `analysis`, `roi`, `lag`, `subject`, `model`, `scenario`, `level`,
                `draw` and `class_name`. By default the first analysis, the only subject or the
                group, the first model, clean data and draw 1. For a linear model with `save: true`,
                `fold` and `repeat` give one fold's `weights`.
        """
        stem = self._map_stem(kind, **which)
        paths = (self.folder / "maps" / f"{stem}{suffix}" for suffix in (".nii.gz", ".tsv"))
        return next((path for path in paths if path.is_file()), None)

    def details(self, subject: str, model: str, *keys: str, **which: Any) -> dict[str, Any]:
        """Null scores, predictions and diagnostics. Given `keys`, nothing else is read.

        `which` takes the arguments of `view`.
        """
        path = self.view(**which).details_file(subject, model)
        return store.load(self.folder / path, *keys)

    def data(self, subject: str, *keys: str, analysis: str | None = None) -> dict[str, Any]:
        """The quality of a subject's clean data. Given `keys`, nothing else is read."""
        return store.load(self.folder / self.view(analysis).selection.data_file(subject), *keys)

    def _map_stem(
        self,
        kind: str,
        *,
        analysis: str | None = None,
        roi: str | None = None,
        lag: float | None = None,
        subject: str | None = None,
        model: str | None = None,
        scenario: str = CLEAN,
        level: float | None = None,
        draw: int = 1,
        class_name: str | None = None,
        fold: int | None = None,
        repeat: int = 1,
    ) -> str:
        chosen = self.analysis(analysis)
        entities = chosen.select(roi, lag).entities(subject or chosen.subject)
        if kind not in GRID_KINDS:
            entities |= {"model": model or chosen.models[0].name, "scenario": scenario}
            if level is not None:
                entities |= {"level": float(level), "draw": draw}
            if fold is not None:
                entities |= {"repeat": repeat, "fold": fold}
            entities["class"] = class_name
        return map_stem(kind, **entities)


class View:
    """The results of one analysis, ROI and lag. Its first model and its group, if any, lead."""

    def __init__(
        self,
        results: Results,
        analysis: str | None = None,
        roi: str | None = None,
        lag: float | None = None,
    ) -> None:
        self.results, self.provenance = results, results.record
        self.analysis = results.analysis(analysis)
        self.selection: Selection = self.analysis.select(
            _one_of(self.analysis.rois, roi, "ROI"), _one_of(self.analysis.lags, lag, "lag")
        )
        self.subject, self.model = self.analysis.subject, self.analysis.models[0].name
        self._tables: dict[str, pd.DataFrame] = {}
        self._details: dict[str, Details] = {}

    def rows(self, kind: type[R], **wanted: object) -> list[R]:
        """This view's rows of a table, where each of the columns in `wanted` has that value."""
        if kind.table not in self._tables:
            whole = self.results.tables[kind.table]
            if self.selection.roi and "model" in whole:  # One control serves every ROI.
                whole = whole.assign(roi=whole.roi.mask(whole.model == CONTROL, self.selection.roi))
            self._tables[kind.table] = _select(whole, self.selection.columns)
        return _as_rows(kind, _select(self._tables[kind.table], wanted))

    def details(self, subject: str = "", model: str = "") -> Details:
        path = self.details_file(subject or self.subject, model or self.model)
        return self._details.setdefault(path, Details.at(self.results.folder / path))

    def details_file(self, subject: str, model: str) -> str:
        shared = replace(self.selection, roi=None)
        return (shared if self.analysis.has_parcels else self.selection).details_file(
            subject, model
        )

    def stored_score(self, metric: str, subject: str = "", model: str = "") -> Score:
        """On clean data, with its null and uncorrected p-value. Parcels keep their first metric."""
        details = self.details(subject, model)
        if details.parcels:
            return details.parcels[str(self.selection.roi)]
        return details.scores[metric]

    def clean_data(self, subject: str) -> CleanData:
        return CleanData.at(self.results.folder / self.selection.data_file(subject))

    def find_map(self, kind: str, **which: Any) -> Path | None:
        return self.results.find_map(kind, **self.selection.columns, **which)


def _one_of(choices: list[Any], chosen: Any, what: str) -> Any:
    """`chosen`, or else the first of `choices`, if there are any."""
    if chosen is None:
        return next(iter(choices), None)
    if chosen not in choices:
        known = ", ".join(map(str, choices)) or "none"
        raise InputError(f"These results have no {what} {chosen!r}. They have: {known}.")
    return chosen


def _select(table: pd.DataFrame, wanted: dict[str, Any]) -> pd.DataFrame:
    for name, value in wanted.items():
        column = table[name.removesuffix("_")]
        table = table[column.isna() if value is None else column == value]
    return table


def _as_rows(kind: type[R], table: pd.DataFrame) -> list[R]:
    columns = [
        table[name].to_numpy(object, na_value=float("nan") if of is float else None)
        for name, of in kind.columns().items()
    ]
    names = [field.name for field in fields(kind)]
    return [kind(**dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True)]


def open_results(folder: str | Path) -> Results:
    """The tables of a results folder as DataFrames, and its maps as images."""
    folder = Path(folder)
    if not (path := folder / "provenance.json").is_file():
        raise InputError(
            f"{folder} has no provenance.json, so it holds no finished results. "
            "Give the folder that the study file names as `output`."
        )
    with _unaltered(path):
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        if version not in (1, FORMAT_VERSION):
            raise InputError(
                f"{folder} is in format {version}, and this boldproof reads formats up to "
                f"{FORMAT_VERSION}. Open it with the version that made it, or run the study again."
            )
        is_old = version == 1
        record = Provenance.model_validate(
            migration.provenance(content, folder) if is_old else content
        )
    short = (name for name in TABLES if name != PredictionRow.table)
    return Results(folder, record, {name: _read_table(folder, name, is_old) for name in short})


@contextmanager
def _unaltered(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is not as boldproof wrote it. Delete it and run the study again."
        ) from error


def _read_table(folder: Path, name: str, is_old: bool, further: Iterable[str] = ()) -> pd.DataFrame:
    """It has those of the `further` columns of numbers that the file has."""
    columns = TABLES[name].columns()
    types = {column: DTYPES[of] for column, of in columns.items()}
    with _unaltered(path := folder / f"{name}.tsv"):
        if not path.exists() and name not in migration.TABLES:  # The results are older than it.
            return pd.DataFrame(columns=list(types)).astype(types)
        table = pd.read_csv(path, sep="\t", dtype=types, na_values=[MISSING], keep_default_na=False)
        types |= {column: float for column in further if column in table}
        table = (migration.table(table, types) if is_old else table)[list(types)]
    has_quotes = b"'" in path.read_bytes()  # Looking in each column takes longer than the reading.
    for column in (column for column, of in columns.items() if of is str and has_quotes):
        quoted = (text for text in table[column].dropna().unique() if text.startswith("'"))
        table[column] = table[column].replace({text: text[1:] for text in quoted})
    return table
