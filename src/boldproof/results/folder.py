"""A results folder, opened from Python."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import pandas as pd

from boldproof import store
from boldproof.errors import InputError
from boldproof.names import CLEAN, GROUP, file_stem, map_stem
from boldproof.results.tables import COLUMNS, FORMAT_VERSION, MISSING, TEXT, WHOLE

GRID_KINDS = ("mask", "background")
# Early folders of format 1 have no `map_warnings`. This was then the only one.
_FIRST_MAP_WARNING = "The real labels chose a far heavier penalty"


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A study's tables, maps and provenance. The manual's page on results lists every column."""

    folder: Path
    provenance: dict[str, Any]
    """The resolved study, its runs, what was dropped, and the software's versions."""
    summary: pd.DataFrame
    """Each metric at each level, with its interval, chance level and p-value."""
    scores: pd.DataFrame
    """Each metric in each fold and draw."""
    breakpoints: pd.DataFrame
    """The level of each error at which the score, or the map, gives way."""
    clusters: pd.DataFrame
    """The regions of the clean maps."""
    conditions: pd.DataFrame
    """The data's quality in each condition, or why it was skipped."""

    def __repr__(self) -> str:
        return f"open_results({str(self.folder)!r})"

    @property
    def subject(self) -> str:
        """The only subject, or `group`."""
        units = self.provenance["units"]
        return GROUP if len(units) > 1 else units[0]["name"]

    @property
    def model(self) -> str:
        """The first model that the study lists."""
        return self.provenance["models"][0]["name"]

    def map(self, kind: str = "pattern", **which: Any) -> "nib.Nifti1Image | pd.Series":
        """A map as an image or, if the features lie on no grid, as one value per feature.

        It takes the arguments of `find_map`.
        """
        if (path := self.find_map(kind, **which)) is None:
            raise InputError(
                f"{self.folder / 'maps'} has no {self._map_stem(kind, **which)}. Check the kind "
                "and the names; give class_name if there are more than two classes, and level "
                "with a scenario."
            )
        if path.suffix == ".tsv":
            return pd.read_csv(path, sep="\t", index_col="feature").iloc[:, 0]
        return nib.Nifti1Image.from_filename(path)

    def find_map(self, kind: str = "pattern", **which: Any) -> Path | None:
        """The file of a map, or None if the study made no such map.

        Args:
            kind: `pattern`, `weights`, `shap`, `integrated_gradients`, `probseg`, `dseg`,
                `survival`, `mask` or `background`.
            **which: Any of `subject`, `model`, `scenario`, `level`, `draw` and `class_name`. By
                default the only subject or the group, the first model, clean data and draw 1.
        """
        stem = self._map_stem(kind, **which)
        paths = (self.folder / "maps" / f"{stem}{suffix}" for suffix in (".nii.gz", ".tsv"))
        return next((path for path in paths if path.is_file()), None)

    def details(self, subject: str, model: str, *keys: str) -> dict[str, Any]:
        """Null scores, predictions and diagnostics. Given `keys`, nothing else is read."""
        stem = file_stem(sub=subject, model=model)
        return store.load(self.folder / "details" / f"{stem}.npz", *keys)

    def map_warnings(self, subject: str, model: str) -> list[str]:
        """Those of a model's warnings that undermine only its maps."""
        saved = self.details(subject, model, "warnings", "map_warnings")
        unmarked = [text for text in saved["warnings"] if text.startswith(_FIRST_MAP_WARNING)]
        return saved.get("map_warnings", unmarked)

    def data(self, subject: str, *keys: str) -> dict[str, Any]:
        """The quality of a subject's clean data. Given `keys`, nothing else is read."""
        return store.load(self.folder / "details" / f"{file_stem(sub=subject)}_data.npz", *keys)

    def _map_stem(
        self,
        kind: str,
        subject: str | None = None,
        model: str | None = None,
        scenario: str = CLEAN,
        level: float | None = None,
        draw: int = 1,
        class_name: str | None = None,
    ) -> str:
        entities: dict[str, object] = {"sub": subject or self.subject}
        if kind not in GRID_KINDS:
            entities |= {"model": model or self.model, "scenario": scenario}
            if level is not None:
                entities |= {"level": float(level), "draw": draw}
            entities["class"] = class_name
        return map_stem(kind, **entities)


def open_results(folder: str | Path) -> Results:
    """The tables of a results folder as DataFrames, and its maps as images."""
    folder = Path(folder)
    if not (path := folder / "provenance.json").is_file():
        raise InputError(
            f"{folder} has no provenance.json, so it holds no finished results. "
            "Give the folder that the study file names as `output`."
        )
    provenance = json.loads(path.read_bytes())
    if (version := provenance.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {version}, and this boldproof reads format {FORMAT_VERSION}. "
            "Open it with the version that made it, or run the study again."
        )
    tables = {name: _read_table(folder, name) for name in COLUMNS}
    return Results(folder, provenance, **tables)


def _type_of(column: str) -> type | str:
    if column in TEXT:
        return str
    return "Int64" if column in WHOLE else float


def _read_table(folder: Path, name: str) -> pd.DataFrame:
    types = {column: _type_of(column) for column in COLUMNS[name]}
    path = folder / f"{name}.tsv"
    try:
        options = {"usecols": list(types), "na_values": [MISSING], "keep_default_na": False}
        table = pd.read_csv(path, sep="\t", dtype=types, **options)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is not as boldproof wrote it ({error}). Delete it and run the study again."
        ) from error
    for column in types.keys() & TEXT:
        quoted = (name for name in table[column].dropna().unique() if name.startswith("'"))
        table[column] = table[column].replace({name: name[1:] for name in quoted})
    return table
