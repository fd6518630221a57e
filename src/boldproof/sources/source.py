"""What a kind of dataset must tell the planner."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from boldproof.config.dataset import Dataset
from boldproof.config.inference import Partition
from boldproof.config.preprocess import Preprocess
from boldproof.config.simulation import Simulation
from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Note
from boldproof.core.runs import Run
from boldproof.core.space import Grid
from boldproof.errors import InputError
from boldproof.prepare.behaviour.fitted import StudyFit

BRAIN_SHARE = 0.3
"""The brain's usual share of an image, for estimates made before there is a mask."""


@dataclass(frozen=True)
class Request:
    """What a study wants of its dataset."""

    preprocess: Preprocess = field(default_factory=Preprocess)
    target: Target = field(default_factory=Target)
    across: bool = False
    """Whether one decoder will see all the subjects."""
    partition: Partition = field(default_factory=Partition)
    seed: int = 0
    folder: Path | None = None
    """Where a source with a `generator` keeps its files."""


@dataclass(frozen=True)
class Inventory:
    """What a dataset holds, found without reading its voxels."""

    preprocess: Preprocess
    target: Target
    """With no choice left open; so is `preprocess`."""
    designs: list[RunDesign]
    """Each run's samples and trials, unless its image turns out to have blank volumes."""
    n_features: int
    is_counted: bool
    """Whether `n_features` was counted, as in a mask, and not estimated from the images' size."""
    runs: list[Run] = field(default_factory=list)
    undecoded: list[tuple[Run, str]] = field(default_factory=list)
    """The runs that gave no sample, and why."""
    files: list[Path] = field(default_factory=list)
    """The files of a dataset that has no runs."""
    dropped: list[tuple[str, str]] = field(default_factory=list)
    """What is left out, and why."""
    notes: list[Note] = field(default_factory=list)
    has_grid: bool = True
    grid: Grid | None = None
    """That of finished samples, if it is known."""
    behaviour: StudyFit | None = None
    """The fit of `target.behaviour`."""


class UnsoundData(InputError):
    """The study must stop, but all its samples are known, so its folds can still be checked."""

    def __init__(self, message: str, inventory: Inventory) -> None:
        super().__init__(message)
        self.inventory = inventory


class Source(Dataset):
    """A kind of dataset. Its fields are the study file's settings, with their descriptions.

    Every start imports the file of the study's kind, so slow imports belong inside its methods.
    """

    is_brain: ClassVar[bool] = True
    """Whether the features are voxels, with a left and a right."""
    generator: ClassVar[str | None] = None
    """The module that writes the files, if they are not the user's."""

    @abstractmethod
    def take_inventory(self, request: Request) -> Inventory:
        """One error lists every problem. For fMRI runs, see `checking.inventory.check_runs`."""

    @abstractmethod
    def watched_paths(self) -> list[Path]:
        """The files, and the folders whose direct entries, decide what the inventory finds.

        They are known from the settings alone, and need not exist.
        """

    def bids_roots(self) -> set[Path]:
        """The user's BIDS folders, resolved. Nothing may be written there but a derivative."""
        return set()

    def planted(self, target: Target) -> Simulation | None:
        """What made the true regions, if they are known."""
        return None


def as_source(dataset: Dataset) -> Source:
    """`config` lies below the sources, so a study knows only that its dataset has a kind."""
    assert isinstance(dataset, Source)
    return dataset
