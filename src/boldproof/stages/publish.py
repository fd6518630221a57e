"""`publish`: replace the results folder's tables, maps and details with this study's."""

from pathlib import Path
from typing import Any

from boldproof import store
from boldproof.files import atomic
from boldproof.ledger import noted_versions, publishing, write_json
from boldproof.names import file_stem
from boldproof.reads import files_read
from boldproof.results.tables import COLUMNS, FORMAT_VERSION, Row, write_table
from boldproof.stages.prepare import Surveyed
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Output, Size, Stage
from boldproof.stages.summarise.summary import Summary

LABELS = [{"index": 1, "name": "positive"}, {"index": 2, "name": "negative"}]


class Published(Output):
    """Marks that the results folder holds this study's results."""


class Publish(Stage[Published]):
    rule = "publish"

    folder: Path
    summaries: list[Summary]
    surveys: dict[str, Surveyed]
    files: dict[str, list[str]]
    """Those of which each subject's survey has checksums."""
    code_stamps: list[str]
    """Under which the files that users' code read are noted."""
    splits: dict[str, Splits]
    about: dict[str, Any]
    """The resolved study."""

    def run(self) -> Published:
        with publishing(self.folder, "publish", replaces=["report", "publish", "map"]):
            _write_results(self)
        return Published()

    def cost(self, size: Size) -> Cost:
        disk = 2 * size.maps * len(self.summaries)
        return Cost(0.05 * len(self.summaries) + 1e-8 * disk, 3e6 * len(self.summaries), disk)


def _write_results(study: Publish) -> None:
    folder = study.folder
    tables: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for summary in study.summaries:
        _publish_summary(Summary.at(summary.path), folder, tables)
    for name, rows in tables.items():
        write_table(folder / f"{name}.tsv", COLUMNS[name], rows)
    write_table(folder / "maps" / "dseg.tsv", LABELS[0], LABELS)

    checksums: dict[str, str] = {}
    for subject, survey in study.surveys.items():
        checksums |= zip(study.files[subject], survey.checksums, strict=True)
        _publish_survey(
            Surveyed.at(survey.path), folder / "details" / f"{file_stem(sub=subject)}_data.npz"
        )
    versions = noted_versions(folder)
    provenance = {
        "format_version": FORMAT_VERSION,
        "versions": versions,
        **study.about,
        "nulls": {subject: _describe_null(splits) for subject, splits in study.splits.items()},
        "sha256": checksums | files_read(folder, study.code_stamps),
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


def _publish_survey(survey: Surveyed, path: Path) -> None:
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
