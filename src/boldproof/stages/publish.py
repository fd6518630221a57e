"""`publish`: replace the results folder's tables, maps and details with this study's."""

from pathlib import Path
from typing import Any

from boldproof import store
from boldproof.files import atomic
from boldproof.jobs.bookkeeping import noted_versions, publishing, write_json
from boldproof.names import file_stem
from boldproof.results.tables import COLUMNS, FORMAT_VERSION, Row, write_table
from boldproof.stages.outputs.splits import Splits
from boldproof.stages.outputs.summary import Summary
from boldproof.stages.outputs.survey import Survey

LABELS = [{"index": 1, "name": "positive"}, {"index": 2, "name": "negative"}]


def run(
    output: Path,
    folder: Path,
    summaries: list[Path],
    surveys: dict[str, Path],
    splits: dict[str, Path],
    about: dict[str, Any],
) -> None:
    """`about` is the resolved study. `output` marks that `folder` holds this study's results."""
    with publishing(folder, "publish", replaces=["report", "publish"]):
        for marker in (*folder.glob("work/report/*"), *folder.glob("work/publish/*")):
            marker.unlink()
        _write_results(folder, summaries, surveys, splits, about)
    # Snakemake does not delete the matrices that were made before an interruption.
    for matrix in folder.glob("work/inject/*"):
        matrix.unlink(missing_ok=True)
    write_json(output, {})


def _write_results(
    folder: Path,
    summaries: list[Path],
    surveys: dict[str, Path],
    splits: dict[str, Path],
    about: dict[str, Any],
) -> None:
    tables: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for path in summaries:
        _publish_summary(Summary.open(path), folder, tables)
    for name, rows in tables.items():
        write_table(folder / f"{name}.tsv", COLUMNS[name], rows)
    write_table(folder / "maps" / "dseg.tsv", LABELS[0], LABELS)

    checksums: dict[str, str] = {}
    for subject, path in surveys.items():
        survey = Survey.open(path)
        checksums |= survey.checksums
        _publish_survey(survey, folder / "details" / f"{file_stem(sub=subject)}_data.npz")
    versions = noted_versions(folder)
    provenance = {
        "format_version": FORMAT_VERSION,
        "versions": versions,
        **about,
        "nulls": {subject: _describe_null(Splits.open(path)) for subject, path in splits.items()},
        "sha256": checksums,
    }
    write_json(folder / "provenance.json", provenance)
    write_json(folder / "dataset_description.json", _description(versions["boldproof"]))


def _publish_summary(summary: Summary, folder: Path, tables: dict[str, list[Row]]) -> None:
    about = {"subject": summary.subject, "model": summary.model}
    for name, rows in tables.items():
        rows += ({**about, **row} for row in summary.tables[name])
    for name, content in summary.files.items():
        with atomic(folder / name) as partial:
            content.tofile(partial)
    stem = file_stem(sub=summary.subject, model=summary.model)
    store.save(folder / "details" / f"{stem}.npz", summary.details, compress=True)


def _publish_survey(survey: Survey, path: Path) -> None:
    shown = {"measures": survey.measures, "n_features": survey.n_features}
    store.save(path, {**shown, "quality": survey.quality}, compress=True)


def _describe_null(splits: Splits) -> dict[str, Any]:
    null = splits.null
    return {"scheme": null.scheme, "description": null.description, "distinct": null.distinct}


def _description(version: str) -> dict[str, Any]:
    return {
        "Name": "boldproof results",
        "BIDSVersion": "1.10.0",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "boldproof", "Version": version}],
    }
