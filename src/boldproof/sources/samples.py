"""Kinds of dataset that hold one finished sample a row, with no time course to clean."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from boldproof.config.inference import Partition
from boldproof.config.target import Target
from boldproof.core.remarks import Note
from boldproof.core.space import Grid, Space
from boldproof.errors import InputError
from boldproof.prepare.rows import RowLabels, gather_runs
from boldproof.sources.source import Inventory, Request, Source
from boldproof.types import AnyArray


@dataclass(frozen=True)
class FoundRows:
    labels: RowLabels
    files: list[Path]
    """All that `load_rows` reads."""
    n_features: int
    is_counted: bool = True
    """False if `n_features` is an estimate."""
    has_grid: bool = False
    """Whether `load_rows` gives a space."""
    notes: Sequence[Note] = ()
    grid: Grid | None = None
    """That of the space, if it is known. It lets `check` size a searchlight."""


class SampleSource(Source):
    """A `Source` that has only to label its rows and to read them."""

    is_brain = False
    has_columns: ClassVar[bool] = False
    """Whether `target.column` chooses what is decoded."""

    ordered: bool = True
    """Whether neighbouring rows of a run may share noise, as in a time series. Say `false` for
    independent samples, whose labels can then be permuted freely even if the file sorts them."""

    @abstractmethod
    def find_rows(self, request: Request) -> FoundRows:
        """The planner calls it, so it should read little."""

    @abstractmethod
    def load_rows(
        self, target: Target, partition: Partition
    ) -> tuple[AnyArray, RowLabels, Space | None]:
        """The samples of the labelled rows, their labels, and their grid if they have one.

        A kind that has further columns gives `label_rows` the roles from `partition_rows`.
        """

    def has_labels(self, target: Target) -> bool:
        """Whether a saved decoder can be scored on it."""
        return True

    def load_unlabelled(self) -> tuple[AnyArray, Space | None, list[Path]]:
        """All the rows' samples, their grid and their files, for a saved decoder to predict."""
        raise InputError(f"A dataset of kind '{self.kind}' needs its labels.")

    def take_inventory(self, request: Request) -> Inventory:
        self._refuse_settings_for_runs(request)
        found = self.find_rows(request)
        labels, notes = found.labels, list(found.notes)
        if labels.left_out:
            other = "another class or neither side" if labels.roles.sides else "another class"
            text = f"{labels.left_out} rows have no target, or {other}, and were left out."
            notes.append(Note(text))
        _, designs = gather_runs(labels.values, labels, labels.order(self.ordered))
        kind = "classes" if labels.classes else "continuous"
        settled = {"kind": kind, "classes": request.target.classes or tuple(labels.classes) or None}
        lost = "None of its rows has a target" + (" and a side." if labels.roles.sides else ".")
        return Inventory(
            request.preprocess,
            request.target.model_copy(update=settled),
            designs,
            found.n_features,
            found.is_counted,
            files=found.files,
            dropped=[(f"sub-{s}", lost) for s in labels.lost_subjects],
            notes=notes,
            has_grid=found.has_grid,
            grid=found.grid,
        )

    def _refuse_settings_for_runs(self, request: Request) -> None:
        usable = {"kind", "classes"} | ({"column"} if self.has_columns else set())
        smoothing = {"smoothing"} if self.is_brain else set()
        given = {
            "target": request.target.model_dump(exclude=usable, exclude_defaults=True),
            "preprocess": request.preprocess.model_dump(exclude=smoothing, exclude_defaults=True),
        }
        if unusable := [f"{section}.{key}" for section, keys in given.items() for key in keys]:
            raise InputError(
                f"A dataset of kind '{self.kind}' holds finished samples, so these settings would "
                f"do nothing: {', '.join(unusable)}. Remove them."
            )
