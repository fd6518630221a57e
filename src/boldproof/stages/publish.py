"""`publish`: replace the results folder's tables, maps and details with this study's."""

from pathlib import Path

from boldproof import store
from boldproof.files import atomic
from boldproof.ledger import noted_versions, publishing, write_json
from boldproof.reads import files_read
from boldproof.results.provenance import Fold, Null, Provenance
from boldproof.results.tables import COLUMNS, write_table
from boldproof.stages.prepare import Surveyed
from boldproof.stages.split import Splits
from boldproof.stages.stage import Cost, Published, Size, Stage
from boldproof.stages.summarise.summary import Summary

LABELS = [{"index": 1, "name": "positive"}, {"index": 2, "name": "negative"}]
# BIDS has no names for a decoder's results. It asks that such files be listed in `.bidsignore`.
BEYOND_BIDS = [
    *(f"/{table}.tsv" for table in COLUMNS),
    *("/provenance.json", "/report.html"),
    *("/maps", "/figures", "/details", "/models", "/work", "/logs"),
]


class Publish(Stage[Published]):
    rule = "publish"

    folder: Path
    provenance: Provenance
    """As far as the planner knows it."""
    summaries: list[Summary]
    splits: dict[str, dict[str, Splits]]
    """By analysis, then by decoder."""
    surveys: dict[str, dict[str, Surveyed]]
    """By analysis, then by subject."""
    files: dict[str, list[str]]
    """Those of which each subject's survey has checksums."""
    code_stamps: list[str]
    """Under which the files that users' code read are noted."""

    def run(self) -> Published:
        with publishing(self.folder, "publish", replaces=["report", "publish", "map"]):
            self._write_tables()
            for summary in self.summaries:
                self._write_files(Summary.at(summary.path))
            self._write_clean_data()
            provenance = self._completed_provenance()
            write_json(self.folder / "provenance.json", provenance.model_dump(mode="json"))
            self._mark_as_derivative(provenance.versions["boldproof"])
        return Published()

    def cost(self, size: Size) -> Cost:
        disk = 2 * size.maps * len(self.summaries)
        return Cost(0.05 * len(self.summaries) + 1e-8 * disk, 3e6 * len(self.summaries), disk)

    def _write_tables(self) -> None:
        for name, columns in COLUMNS.items():
            rows = (row for summary in self.summaries for row in summary.tables.get(name, ()))
            write_table(self.folder / f"{name}.tsv", columns, rows)
        write_table(self.folder / "maps" / "dseg.tsv", LABELS[0], LABELS)

    def _write_files(self, summary: Summary) -> None:
        for name, content in summary.files.items():
            with atomic(self.folder / name) as partial:
                content.tofile(partial)

    def _write_clean_data(self) -> None:
        for analysis in self.provenance.analyses:
            for subject, survey in self.surveys[analysis.name].items():
                shown = store.load(survey.path, "measures", "n_features", "quality")
                store.save(self.folder / analysis.select().data_file(subject), shown, compress=True)

    def _completed_provenance(self) -> Provenance:
        provenance = self.provenance.model_copy(deep=True)
        provenance.versions = noted_versions(self.folder)
        for analysis in provenance.analyses:
            for decoder in analysis.decoders:
                splits = self.splits[analysis.name][decoder.name]
                decoder.null = Null.model_validate(splits.null)
                decoder.folds = [Fold.model_validate(plan) for plan in splits.folds]
            for subject, survey in self.surveys[analysis.name].items():
                provenance.sha256 |= zip(self.files[subject], survey.checksums, strict=True)
        provenance.sha256 |= files_read(self.folder, self.code_stamps)
        return provenance

    def _mark_as_derivative(self, version: str) -> None:
        description = {
            "Name": "boldproof results",
            "BIDSVersion": "1.10.0",
            "DatasetType": "derivative",
            "GeneratedBy": [{"Name": "boldproof", "Version": version}],
        }
        write_json(self.folder / "dataset_description.json", description)
        with atomic(self.folder / ".bidsignore") as partial:
            partial.write_text("\n".join(BEYOND_BIDS) + "\n")
