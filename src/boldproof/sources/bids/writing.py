"""Tables, sidecars and images as BIDS wants them."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
from isal import igzip


def write_table(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow("n/a" if cell is None or cell != cell else cell for cell in row)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # JSON has no NaN or infinity: the round trip turns them into null.
    known = json.loads(json.dumps(content), parse_constant=lambda _: None)
    path.write_text(json.dumps(known, indent=2) + "\n", encoding="utf-8")


def write_gzipped(image: nib.Nifti1Image, path: Path) -> None:
    """Several times quicker than nibabel's own gzip, and the same bytes whenever it is made."""
    with igzip.IGzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        image.to_stream(file)
