"""`publish`: replace the results folder's tables, maps and details with this study's."""

import zlib
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

from boldproof import store
from boldproof.errors import InputError
from boldproof.files import atomic, checksum, write_whole
from boldproof.ledger import noted_versions, plan_path, publishing, read_record, write_json
from boldproof.names import map_stem
from boldproof.prepare.masking.anatomy import Anatomy
from boldproof.reads import files_read
from boldproof.results.details import CleanData
from boldproof.results.images import nifti_bytes
from boldproof.results.provenance import Fold, Null, Provenance
from boldproof.results.tables import COLUMNS, Cells, ClusterRow, RunRow, SummaryRow, write_table
from boldproof.stages.prepare import Surveyed
from boldproof.stages.rois.locate import FEWEST_VOXELS
from boldproof.stages.split import Splits
from boldproof.stages.stage import Contribution, Cost, Published, Size, Stage, join_tables

LABELS = [{"index": 1, "name": "positive"}, {"index": 2, "name": "negative"}]
# BIDS has no names for a decoder's results. It asks that such files be listed in `.bidsignore`.
BEYOND_BIDS = [
    *("/*.tsv", "/provenance.json", "/report.html"),
    *("/maps", "/figures", "/details", "/methods", "/models", "/work", "/logs"),
]


class Publish(Stage[Published]):
    rule = "publish"

    folder: Path
    provenance: Provenance
    """As far as the planner knows it."""
    contributions: list[Contribution]
    splits: dict[str, dict[str, Splits]]
    """By analysis, then by decoder."""
    surveys: dict[str, dict[str, Surveyed]]
    """By analysis, then by subject."""
    files: dict[str, dict[str, list[str]]]
    """Those of which each of these surveys has checksums."""
    atlases: dict[str, dict[str, Path]]
    """By analysis, then by the subject whose regions it names."""
    atlas_names: dict[str, dict[int, str]]
    other_files: list[Path]
    code_stamps: list[str]
    """Under which the files that users' code read are noted."""

    def run(self) -> Published:
        tables: dict[str, list[Cells]] = {name: [] for name in COLUMNS}
        tables |= join_tables(self.contributions)
        self._name_peaks(tables[ClusterRow.table])
        tables[RunRow.table] = [row.cells() for row in self._runs()]
        provenance = self._completed_provenance(tables[SummaryRow.table])
        with publishing(self.folder, "publish", replaces=["report", "publish", "map"]):
            self._write_tables(tables)
            self._write_whole_masks()
            for contribution in self.contributions:
                self._write_files(contribution.reopened())
            self._write_clean_data()
            write_json(self.folder / "provenance.json", provenance.model_dump(mode="json"))
            self._mark_as_derivative(provenance.versions["boldproof"])
        return Published()

    def cost(self, size: Size) -> Cost:
        disk = 2 * size.maps * len(self.contributions)
        return Cost(
            0.05 * len(self.contributions) + 1e-8 * disk, 3e6 * len(self.contributions), disk
        )

    def _name_peaks(self, clusters: list[Cells]) -> None:
        """Here, so that another atlas refits nothing."""
        read = lru_cache(1)(lambda name, file: Anatomy.read(file, self.atlas_names[name]))
        for k, row in enumerate(clusters):
            if file := self.atlases[analysis := str(row["analysis"])].get(str(row["subject"])):
                name = read(analysis, file).name_at([row[axis] for axis in "xyz"])
                clusters[k] = {**row, "anatomy": name}

    def _runs(self) -> Iterator[RunRow]:
        for analysis, surveys in self.surveys.items():
            for subject, survey in surveys.items():
                data = CleanData.at(survey.path)
                if data.quality is None:
                    continue
                runs = zip(data.quality.runs.items(), data.measures, survey.n_samples, strict=True)
                for (name, traces), measures, n_samples in runs:
                    yield RunRow(
                        analysis=analysis,
                        subject=subject,
                        run=name,
                        volumes=len(traces.kept),
                        volumes_left_out=int((~traces.kept).sum()),
                        samples=n_samples,
                        tsnr=measures.tsnr,
                        mean_fd=measures.fd,
                        max_fd=traces.max_fd,
                        dvars=measures.dvars,
                        target_removed=traces.target_removed,
                        target_filtered=traces.target_filtered,
                    )

    def _write_tables(self, tables: dict[str, list[Cells]]) -> None:
        long: dict[str, list[Contribution]] = {}
        for contribution in self.contributions:
            for name in contribution.reopened().long_tables:
                long.setdefault(name, []).append(contribution)
        for name, parts in long.items():
            self._join_parts(name, parts)
        for name, rows in tables.items():
            if name not in long and (columns := COLUMNS.get(name) or next(iter(rows), None)):
                write_table(self.folder / f"{name}.tsv", columns, rows)
        write_table(self.folder / "maps" / "dseg.tsv", LABELS[0], LABELS)

    def _join_parts(self, name: str, parts: list[Contribution]) -> None:
        with atomic(self.folder / f"{name}.tsv") as partial, partial.open("wb") as file:
            for part in parts:
                text = zlib.decompress(part.reopened().long_tables[name].tobytes())
                file.write(text.partition(b"\n")[2] if file.tell() else text)

    def _write_files(self, contribution: Contribution) -> None:
        for name, content in contribution.files.items():
            with atomic(self.folder / name) as partial:
                content.tofile(partial)

    def _write_whole_masks(self) -> None:
        """For the analyses whose own maps are of ROIs, or are not made, as at lags."""
        for analysis in (one for one in self.provenance.analyses if one.rois or one.lags):
            for name, splits in self.splits[analysis.name].items():
                if (space := splits.reopened().space) is None:
                    continue
                for kind, volume in {"mask": space.mask, "background": space.background}.items():
                    stem = map_stem(kind, **analysis.select().entities(name))
                    write_whole(self.folder / f"maps/{stem}.nii.gz", nifti_bytes(volume, space))

    def _write_clean_data(self) -> None:
        for analysis in self.provenance.analyses:
            for subject, survey in self.surveys[analysis.name].items():
                shown = store.load(survey.path, "measures", "n_features", "quality")
                store.save(self.folder / analysis.select().data_file(subject), shown, compress=True)

    def _completed_provenance(self, summary: list[Cells]) -> Provenance:
        provenance = self.provenance.model_copy(deep=True)
        provenance.versions = noted_versions(self.folder)
        provenance.date = date.today().isoformat()
        provenance.command = read_record(plan_path(self.folder)).get("command", "")
        scored = {(row["analysis"], row["roi"]) for row in summary}
        for analysis in provenance.analyses:
            if analysis.rois:
                analysis.rois = [roi for roi in analysis.rois if (analysis.name, roi) in scored]
                if not analysis.rois:
                    raise InputError(
                        f"No ROI of the analysis '{analysis.name}' has {FEWEST_VOXELS} voxels in "
                        "the mask. Check that the ROIs are in the same space as the data."
                    )
            for decoder in analysis.decoders:
                splits = self.splits[analysis.name][decoder.name]
                decoder.null = Null.model_validate(splits.null)
                decoder.folds = [Fold.model_validate(plan) for plan in splits.folds]
            for subject, survey in self.surveys[analysis.name].items():
                provenance.sha256 |= zip(
                    self.files[analysis.name][subject], survey.checksums, strict=True
                )
        provenance.sha256 |= {str(file): checksum(file) for file in self.other_files}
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
        write_whole(self.folder / ".bidsignore", "\n".join(BEYOND_BIDS) + "\n")
