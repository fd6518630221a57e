"""A run's files and facts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from boldproof.core.roles import Roles
from boldproof.core.space import same_grid, voxel_sizes
from boldproof.errors import InputError

OWN_SPACES = re.compile(
    "native|fsnative|individual|scanner|orig|T1w?|T2w|anat|"
    "func|bold|boldref|sbref|run|session|subject",
    re.IGNORECASE,
)
OwnSpace = Literal["run", "session", "subject"]
Check = Literal["alignment", "timing", "length"]
"""What a user can vouch for."""

EventFiles = Path | dict[str, Path]
"""A table, or each condition's own file."""
Latent = tuple[float | None, ...]
"""A fitted model's variable for each of a run's events, in order of onset."""


class Logged(NamedTuple):
    """A run that took place, whether or not its images are used."""

    subject: str
    name: str
    events: EventFiles


@dataclass(frozen=True)
class RunFiles:
    """The files of a run as they were found, before any of them is opened."""

    subject: str
    name: str
    image: Path
    events: EventFiles
    confounds: Path | None = None
    mask: Path | None = None
    anatomy: Path | None = None
    space: str | None = None
    sidecars: tuple[Path, ...] = ()
    """The JSON files that describe the image. Later ones overrule earlier ones."""
    raw_image: Path | None = None
    """What a preprocessed image was made from."""
    outliers: Path | None = None
    """XCP-D's table of the acquired volumes, and which of them it censored."""
    tr: float | None = None
    start_time: float | None = None
    """As the study gives them, to overrule the files."""
    checked: tuple[Check, ...] = ()


class Run(BaseModel):
    """All that a job needs to know about a run."""

    model_config = ConfigDict(frozen=True)

    subject: str
    """The label, without `sub-`."""
    name: str
    """Unique in the study, and safe in file names."""
    image: Path
    events: EventFiles
    confounds: Path | None = None
    mask: Path | None = None
    region: Path | None = None
    anatomy: Path | None = None
    """A T1-weighted image in the same space."""
    tr: float
    is_tr_confirmed: bool = False
    """Whether two sources agree on it."""
    start_time: float = 0.0
    n_volumes: int
    shape: tuple[int, int, int]
    affine: tuple[tuple[float, ...], ...]
    space: str | None = None
    own_space: OwnSpace | None = None
    """Whose space the image is in, if it is known not to be a template's."""
    checked: tuple[Check, ...] = ()
    """What the user vouches for."""
    regressors: tuple[str, ...] = ()
    """The confounds to remove."""
    controls: tuple[str, ...] = ()
    """The confounds that the control decoder gets, besides the global signal."""
    roles: Roles = Roles()
    """Those of its events, in order of onset."""
    latent: Latent = ()
    """Its targets, if they come from a model of choices."""
    n_samples: int = 0
    """Before any error is injected."""

    @property
    def event_files(self) -> list[Path]:
        return [self.events] if isinstance(self.events, Path) else sorted(self.events.values())

    @property
    def length(self) -> float:
        """In seconds."""
        return self.n_volumes * self.tr

    @property
    def tables(self) -> list[Path]:
        return [file for file in (*self.event_files, self.confounds) if file]

    @property
    def files(self) -> list[Path]:
        """All that the run's samples are made from. The anatomy is only a backdrop."""
        return [file for file in (self.image, *self.tables, self.mask, self.region) if file]


def if_checked(check: Check, condition: str) -> str:
    """The sentence that tells how to overrule a stop."""
    return f"If {condition}, write `dataset: {{checked: [{check}]}}`."


def stored_twice(first: Path, second: Path, second_name: str) -> str:
    return (
        f"{first} and {second} hold the same scan, which would count twice and could "
        f"predict itself. Replace the wrong file, or write `dataset: {{exclude: [{second_name}]}}`."
    )


def is_template(space: str | None) -> bool:
    """Whether subjects can share the space, rather than each having their own of that name."""
    return not OWN_SPACES.fullmatch(space or "native")


def require_one_grid(runs: Sequence[Run]) -> None:
    """Refuses runs that are to be decoded together if their voxels do not coincide."""
    first = runs[0]
    for run in runs[1:]:
        if run.space != first.space or not same_grid(
            run.shape, run.affine, first.shape, first.affine
        ):
            raise InputError(
                f"{run.image} ({_describe_grid(run)}) is not on the grid of {first.image.name} "
                f"({_describe_grid(first)}). Runs that are decoded together must be aligned and "
                "resampled to one grid: choose a common space, or leave runs out."
            )


def shares_a_space(runs: Sequence[Run]) -> bool:
    """Whether the subjects' maps can be compared voxel by voxel."""
    try:
        require_one_grid(runs)
    except InputError:
        return False
    return is_template(runs[0].space)


def _describe_grid(run: Run) -> str:
    affine = np.array(run.affine)
    shape = " × ".join(map(str, run.shape))
    size = " × ".join(f"{size:.3g}" for size in voxel_sizes(affine))
    origin = ", ".join(f"{mm:.2f}" for mm in affine[:3, 3])
    return f"{shape} voxels of {size} mm from {origin} in {run.space or 'native'} space"


class _HasSubject(Protocol):
    @property
    def subject(self) -> str: ...


Owned = TypeVar("Owned", bound=_HasSubject)


def by_subject(runs: Iterable[Owned]) -> dict[str, list[Owned]]:
    """Runs or their designs, in the order in which they came."""
    subjects: dict[str, list[Owned]] = {}
    for run in runs:
        subjects.setdefault(run.subject, []).append(run)
    return subjects
