"""What a kind of analysis declares, and what the planner hands it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from boldproof.analyses.analysis import Analysis, Decoder
from boldproof.conditions import Condition
from boldproof.config.base import Settings
from boldproof.config.target import Target
from boldproof.names import Selection
from boldproof.stages.fit import Fitting
from boldproof.stages.rois.locate import Located
from boldproof.stages.samplers import Error, Sampler
from boldproof.stages.samples import Samples
from boldproof.stages.split import Splits
from boldproof.stages.stage import Contribution, Made, Size, Stage
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.summary import Summary

# A job should be long enough to make up for starting it, and short enough to spread over cores.
JOB_SECONDS = 60

Result = TypeVar("Result")


class Add(Protocol):
    """Plans a step, in a job of its own if `alone`, and returns the output that it will make."""

    def __call__(self, stage: Stage[Made], size: Size, *, alone: bool = False) -> Made: ...


class Injection(NamedTuple):
    """A condition, and the error that makes it."""

    condition: Condition = Condition()
    error: Error | None = None
    filters: tuple[str, ...] = ()
    """The import paths of the error's code."""


class Sides(NamedTuple):
    """The samples of one condition, a subject each."""

    train: list[Samples]
    test: list[Samples]
    corrupted: list[Samples]
    """Those with an error, whichever side they are on."""


@dataclass(frozen=True)
class Seen:
    """One decoder's data, as a part sees it in every condition."""

    decoder: Decoder
    samplers: list[Sampler]
    splits: Splits
    size: Size
    located: Located | None = None
    """The features of the part's ROIs."""


@dataclass(frozen=True, eq=False)
class Part(ABC, Generic[Result]):
    """What is fitted and summarised in steps of its own: the whole mask, an ROI, a lag, an atlas.

    The planner calls the methods in their order. A `Result` is of one model in one condition.
    """

    analysis: Analysis
    selection: Selection
    target: Target
    has_maps: bool = True

    @property
    def selections(self) -> list[Selection]:
        """All that it gives a score for."""
        return [self.selection]

    def locate(self, add: Add, seen: Seen) -> Seen:
        """What it sees of the whole mask."""
        return seen

    def describe(self, add: Add, seen: Seen) -> list[Contribution]:
        """What it publishes of that, whatever the model."""
        return []

    def select(self, add: Add, seen: Seen, samples: Samples, is_clean: bool) -> Samples:
        """What it takes of the whole mask's samples, into which any error has been injected."""
        return samples

    @abstractmethod
    def fit(
        self, add: Add, seen: Seen, fitting: Fitting, condition: Condition, sides: Sides
    ) -> Result: ...

    @abstractmethod
    def combine(
        self, add: Add, members: list[Seen], injection: Injection, results: list[Result]
    ) -> Result:
        """The group's result, from those of subjects that were decoded one by one."""

    @abstractmethod
    def summarise(self, add: Add, seen: list[Seen], scope: Scope, results: list[Result]) -> Summary:
        """`seen` is of one decoder, or of each of the group's members."""

    def draw(
        self, add: Add, seen: list[Seen], subject: str, model: str, scores: Contribution
    ) -> list[Contribution]:
        """What it makes of the analysis's scores, once their p-values have been corrected."""
        return []


class Kind(Settings):
    """A key of the study file that divides an analysis into parts. Its one field is that key."""

    @property
    def inherits_scenarios(self) -> bool:
        """If not, it has only those that its analysis lists."""
        return False

    def resolve(self, analysis: Analysis) -> Self:
        """Check it against the data, and settle what it leaves open. It may add notes and files."""
        return self

    @abstractmethod
    def divide(self, part: Part[Any]) -> list[Part[Any]]: ...
