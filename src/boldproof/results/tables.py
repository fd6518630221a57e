"""The tables of a results folder."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from boldproof.files import atomic

FORMAT_VERSION = 1

Row = dict[str, Any]

_HEADERS = {
    "scores": "subject model scenario level draw repeat fold metric value",
    "summary": "subject model scenario level metric mean ci_low ci_high chance p_value",
    "breakpoints": (
        "subject model scenario parameter metric threshold status level ci_low ci_high own_level"
    ),
    "clusters": "subject model class cluster sign voxels volume_mm3 peak_value x y z",
    "conditions": "subject model scenario level draw tsnr fd dvars skipped",
}
COLUMNS = {table: header.split() for table, header in _HEADERS.items()}
TEXT = ("subject", "model", "scenario", "parameter", "metric", "status", "class", "sign", "skipped")
WHOLE = ("draw", "repeat", "fold", "cluster", "voxels")
MISSING = "n/a"
# A spreadsheet runs text that starts with one of these, unless a quote comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Row]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns := list(columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) or value == MISSING else value
    return MISSING if value is None or math.isnan(value) else f"{value:.10g}"
