"""`publish`: replace the results folder's tables, maps and details with this study's."""

import json
import platform
import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

from boldproof import store
from boldproof.files import atomic
from boldproof.names import file_stem
from boldproof.results.tables import COLUMNS, FORMAT_VERSION, Row, write_table

FOLDERS = ("maps", "models", "details", "figures")
LIBRARIES = ("boldproof", "numpy", "scipy", "numba", "nibabel", "nilearn", "scikit-learn")
LIBRARIES += ("snakemake", "tensorflow", "keras")
LABELS = [{"index": 1, "name": "positive"}, {"index": 2, "name": "negative"}]


def run(
    output: Path,
    folder: Path,
    summaries: list[Path],
    surveys: dict[str, Path],
    layouts: dict[str, Path],
    about: dict[str, Any],
) -> None:
    """`about` is the resolved study. `output` marks that `folder` holds this study's results."""
    _withdraw(folder, output)
    tables: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for path in summaries:
        _publish_summary(path, folder, tables)
    for name, rows in tables.items():
        write_table(folder / f"{name}.tsv", COLUMNS[name].split(), rows)
    write_table(folder / "maps" / "dseg.tsv", LABELS[0], LABELS)

    checksums = {}
    for subject, path in surveys.items():
        survey = store.load(path, "checksums", "measures", "n_features", "quality")
        checksums |= survey.pop("checksums")
        store.save(folder / "details" / f"{file_stem(sub=subject)}_data.npz", survey, compress=True)
    nulls = {subject: store.load(path, "null")["null"] for subject, path in layouts.items()}
    provenance = {
        "format_version": FORMAT_VERSION,
        "versions": _versions(),
        **about,
        "nulls": {
            subject: {key: null[key] for key in ("scheme", "description", "distinct")}
            for subject, null in nulls.items()
        },
        "sha256": checksums,
    }
    _write_json(folder / "provenance.json", provenance)
    _write_json(folder / "dataset_description.json", _description())
    _write_json(output, {})


def _withdraw(folder: Path, marker: Path) -> None:
    """The markers go first, so that a crash cannot leave a mixture that passes for finished."""
    work = marker.parent.parent
    for rule in ("report", "publish"):
        shutil.rmtree(work / rule, ignore_errors=True)
    (folder / "report.html").unlink(missing_ok=True)
    # Snakemake forgets to delete matrices that were made before an interruption.
    for obsolete in (work / "inject", *(folder / name for name in FOLDERS)):
        if obsolete.exists():
            shutil.rmtree(obsolete)


def _publish_summary(path: Path, folder: Path, tables: dict[str, list[Row]]) -> None:
    saved = store.load(path, "about", "details", "files", *tables)
    about = saved["about"]
    for name, rows in tables.items():
        rows += ({**about, **row} for row in saved[name])
    for name, content in saved["files"].items():
        with atomic(folder / name) as partial:
            content.tofile(partial)
    stem = file_stem(sub=about["subject"], model=about["model"])
    store.save(folder / "details" / f"{stem}.npz", saved["details"], compress=True)


def _versions() -> dict[str, str]:
    installed = (found for name in LIBRARIES for found in metadata.distributions(name=name))
    return {"python": platform.python_version(), **{d.name: d.version for d in installed}}


def _description() -> dict[str, Any]:
    return {
        "Name": "boldproof results",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "boldproof", "Version": _versions().get("boldproof", "unknown")}],
    }


def _write_json(path: Path, content: dict[str, Any]) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")
