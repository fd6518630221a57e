"""`boldproof apply`: a saved decoder's predictions for a study's dataset, and their scores."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from boldproof import ledger
from boldproof.applying import rows, runs, scoring
from boldproof.applying.decided import Decided, predicted
from boldproof.applying.settings import choose_analysis, prepared_alike
from boldproof.applying.unlabelled import find_unlabelled, has_no_events
from boldproof.config.study import Study
from boldproof.core.remarks import Remarks
from boldproof.core.runs import by_subject
from boldproof.errors import InputError
from boldproof.files import PARTIAL_PREFIX, absolute, checksum
from boldproof.inference.scoring.evaluation import check_metrics
from boldproof.names import digest
from boldproof.planning.guard import refuse_folder_among
from boldproof.planning.resolving.data import find_data
from boldproof.planning.resolving.decoders import is_across
from boldproof.prose import first_few
from boldproof.results.tables import PredictionRow, write_table
from boldproof.saved.file import DecoderFile
from boldproof.sources.samples import SampleSource
from boldproof.sources.source import Inventory, as_source
from boldproof.threads import one_blas_thread

NO_LABELS = "The data has no labels, so there are predictions but no score"


@dataclass(frozen=True)
class Applied:
    folder: Path
    summary: list[dict[str, Any]]
    """Empty without labels."""
    n_samples: int
    notes: list[str]


def apply_decoder(
    path: Path,
    study: Study,
    *,
    analysis: str | None = None,
    labels: bool = True,
    same_space: bool = False,
) -> Applied:
    """Writes the tables into a folder of their own, under the study's `output`."""
    decoder, remarks = DecoderFile.read(path), Remarks()
    study = prepared_alike(choose_analysis(study, decoder, analysis), decoder, remarks)
    ledger.refuse_foreign_folder(output := absolute(study.output))
    data = _find_labelled(study, remarks) if labels else None
    if data:
        check_metrics(study.metrics or (), len(decoder.classes))
    with one_blas_thread():
        parts = list(decide(decoder, study, data, same_space, remarks, output))
    summary = []
    if data:
        scoring.refuse_trained(parts, bool(data.runs))
        summary = list(scoring.score(decoder, parts, study, is_across(study, data), remarks))
    elif seen := [name for part in parts for name in part.trained_on]:
        named = first_few(seen, scoring.MOST_NAMED)
        remarks.note(f"The decoder was trained on some of this data: {named}")
    if (least := min(part.coverage for part in parts)) < 1:
        remarks.note(f"The images cover {np.floor(100 * least):.0f}% or more of the weights")

    chosen = {"dataset", "target", "preprocess", "cv", "metrics", "inference", "seed"}
    record = {
        "decoder": {"name": path.name, "sha256": checksum(path)},
        "study": study.model_dump(mode="json", include=chosen),
        "is_scored": bool(data),
    }
    folder = output / "applied" / f"{path.stem}_{digest(repr(record))[:8]}"
    predictions = [row for part in parts for row in _predictions(part, decoder.classes)]
    write_table(folder / "predictions.tsv", predictions[0], predictions)
    if summary:
        write_table(folder / "summary.tsv", scoring.COLUMNS, summary)
    notes = list(map(str, remarks.notes))
    versions = {"boldproof": metadata.version("boldproof")}
    ledger.write_json(folder / "provenance.json", record | {"notes": notes, "versions": versions})
    return Applied(folder, summary, len(predictions), notes)


def decide(
    decoder: DecoderFile,
    study: Study,
    labelled: Inventory | None,
    same_space: bool,
    remarks: Remarks,
    output: Path,
) -> Iterator[Decided]:
    """The runs' voxels are kept in `output` meanwhile, which must lie outside the dataset."""
    source = as_source(study.dataset)
    if isinstance(source, SampleSource):
        part, files = rows.decide_dataset(decoder, source, labelled, study, same_space, remarks)
        refuse_folder_among(files, source, output)
        ledger.claim(output)
        _pass_on(labelled, remarks)
        yield part
        return
    with tempfile.TemporaryDirectory() as tables:
        data = labelled or find_unlabelled(study, Path(tables))
        files = [file for run in data.runs for file in run.files if file.parent != Path(tables)]
        refuse_folder_among(files, source, output)
        _pass_on(data, remarks)
        runs.check_spaces(decoder, data, same_space, remarks)
        ledger.claim(output)
        with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=output) as scratch:
            for own in by_subject(data.runs).values():
                for part in runs.decide_runs(decoder, own, data, Path(scratch)):
                    yield part if labelled else replace(part, designs=[])


def _find_labelled(study: Study, remarks: Remarks) -> Inventory | None:
    source = study.dataset
    if isinstance(source, SampleSource) and not source.has_labels(study.target):
        remarks.note(f"{NO_LABELS}. If it has, name them in target.column")
        return None
    try:
        return find_data(study)
    except InputError as error:
        if not has_no_events(study):
            advice = "For predictions alone, whatever the labels, add --no-labels."
            raise InputError(f"{error}\n{advice}") from error
    remarks.note(NO_LABELS)
    return None


def _pass_on(data: Inventory | None, remarks: Remarks) -> None:
    for note in data.notes if data else ():
        remarks.note(note.text.removesuffix("."))
    for name, reason in data.dropped if data else ():
        remarks.note(f"Left out: {reason.removesuffix('.')}", name)


def _predictions(part: Decided, classes: list[str]) -> Iterator[dict[str, Any]]:
    """In the columns of a study's own predictions.tsv."""
    scored = [value for design in part.designs for value in design.targets(design.values).tolist()]
    names = list(map(PredictionRow.column_of, classes)) if len(classes) > 2 else []
    found = predicted(part.decisions, classes).tolist()
    for k, (place, decisions) in enumerate(zip(part.places, part.decisions.tolist(), strict=True)):
        cells: dict[str, Any] = {"true": None}
        if scored and classes:
            cells["true"] = classes[int(scored[k])]
        elif scored:
            cells = {"true": place.get("true", scored[k]), "true_centred": scored[k]}
        cells |= {"predicted": found[k], "decision": max(decisions)}
        yield place | cells | dict(zip(names, decisions, strict=False))
