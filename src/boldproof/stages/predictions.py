"""`summarise`: each held-out sample of the clean data, in the terms of the user's own files."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boldproof.config.study import Study
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.names import Selection
from boldproof.prepare.sampling.origins import NO_EVENT, Origins, join_origins
from boldproof.results.tables import PredictionRow, table_text
from boldproof.stages.decoded import Decoded
from boldproof.stages.list_samples import SampleList
from boldproof.stages.stage import Contribution, Cost, Size, Stage
from boldproof.stages.summarise.summary import Outcome
from boldproof.types import AnyArray

NEVER_TESTED = "it is only trained on"


@dataclass(frozen=True)
class Predicted:
    """One model in one ROI and lag."""

    selection: Selection
    model: str
    samples: SampleList
    clean: Outcome


class ListPredictions(Stage[Contribution]):
    """One decoder's part of the table. There may be millions of rows, so it is made as text."""

    rule = "summarise"

    predicted: list[Predicted]
    classes: list[str]
    columns: list[str]
    """Those of the whole table."""

    def run(self) -> Contribution:
        parts = (part for one in self.predicted for part in self._parts(one))
        text = table_text(self.columns, parts)
        packed = np.frombuffer(zlib.compress(text.encode(), 1), np.uint8)
        return Contribution({}, {}, long_tables={PredictionRow.table: packed})

    def _parts(self, one: Predicted) -> Iterator[dict[str, Any]]:
        """In each repeat, the folds and then all that no fold held out."""
        if one.clean.skipped:  # The subject lacks the ROI.
            return
        listed = one.samples.reopened()
        folds = [fold.real() for fitted in one.clean.open_fits() for fold in fitted.held_out]
        for repeat, held_out in listed.held_out.items():
            whose = {**one.selection.columns, "model": one.model, "repeat": repeat + 1}
            is_untested = np.ones(len(listed.samples), bool)
            for fold in (fold for fold in folds if fold.repeat == repeat):
                samples = listed.samples.take(held_out[fold.index])
                is_untested[held_out[fold.index]] = False
                yield whose | self._origins(samples) | self._outputs(fold)
            untested = listed.samples.take(is_untested)
            untested = replace(untested, why=np.full(len(untested), NEVER_TESTED))
            yield whose | self._origins(join_origins([untested, listed.unused]))

    def _origins(self, origins: Origins) -> dict[str, AnyArray]:
        return {
            "subject": origins.subject,
            "run": origins.run,
            "event": np.where(origins.event == NO_EVENT, np.nan, origins.event),
            "onset": origins.onset,
            "time": origins.time,
            "true": self._named(origins.value) if self.classes else origins.value,
            "dropped_because": origins.why,
        }

    def _outputs(self, fold: HeldOut) -> dict[str, Any]:
        predictions, decisions = fold.predictions[0], fold.decisions[0]
        cells: dict[str, Any] = {"fold": fold.index + 1}
        if not self.classes:
            # The run's mean is not put back: `predicted` would then seem to know it.
            cells |= {"true_centred": fold.targets[0], "predicted": predictions}
            return cells | {"decision": decisions[:, 0]}
        cells["predicted"] = self._named(predictions)
        if decisions.shape[1] == 1:  # Estimators point towards the second class.
            return cells | {"decision": 0 - decisions[:, 0]}
        cells["decision"] = decisions[np.arange(len(decisions)), predictions.astype(int)]
        return cells | dict(zip(_class_columns(self.classes), decisions.T, strict=True))

    def _named(self, indices: AnyArray) -> AnyArray:
        return np.array([*self.classes, ""])[np.nan_to_num(indices, nan=-1).astype(int)]

    def cost(self, size: Size) -> Cost:
        n = len(self.predicted)
        return Cost(0.05 * n, 10e6 * n, 100e3 * n)


def _class_columns(classes: Sequence[str]) -> list[str]:
    return [PredictionRow.column_of(name) for name in classes] if len(classes) > 2 else []


def follow_up(study: Study, decoded: list[Decoded]) -> Iterator[ListPredictions]:
    """Unless an analysis says which it wants, lags are left out, as is all that keeps no folds."""
    too_many = {d.selection.analysis for d in decoded if not d.clean or d.selection.lag is not None}
    listed: dict[tuple[str | None, str], list[Predicted]] = {}
    classes: dict[str | None, list[str]] = {}
    for one in decoded:
        analysis, is_wanted = one.selection.analysis, one.settings.predictions
        if is_wanted is None:
            is_wanted = analysis not in too_many
        if is_wanted and one.clean and one.samples:
            folds = replace(one.clean, maps=None)
            predicted = Predicted(one.selection, one.model, one.samples, folds)
            listed.setdefault((analysis, one.subject), []).append(predicted)
            classes[analysis] = list(one.settings.target.classes or ())
    further = dict.fromkeys(column for own in classes.values() for column in _class_columns(own))
    columns = [*PredictionRow.columns(), *further]
    for analysis, own in classes.items():
        for key in (key for key in listed if key[0] == analysis):
            yield ListPredictions(listed[key], own, columns)
