"""The files of one BIDS folder, and which of them apply to an image.

Names follow the schema that the BIDS maintainers publish. Only the folders that can matter are
listed: a full index, as PyBIDS builds, takes most of a minute for a hundred subjects.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from boldproof.errors import InputError
from boldproof.names import file_stem

NAME = re.compile(
    r"(?P<pairs>(?:[a-zA-Z]+-[^_]+_)*)"
    r"(?P<suffix>bold|events|timeseries|regressors|outliers|mask|T1w)"
    r"\.(?P<format>nii|nii\.gz|tsv|json)"
)
IMAGE, EVENTS = "bold.nii", "events.tsv"
LOOKS_LIKE_A_RUN = re.compile(r"sub-.*_bold(?!ref)[^.]*\.nii(\.gz)?", re.IGNORECASE)
VERSION = ("rec", "echo", "part", "chunk")

Folder = tuple[str, ...]


@dataclass(frozen=True)
class BidsFile:
    path: Path
    entities: Mapping[str, str]
    """Indices have no leading zeros, so that `run-01` is `run-1`."""
    kind: str
    """The suffix and format, such as `bold.nii`."""

    @cached_property
    def identity(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (key, self.entities[key]) for key in _identifying_keys() if key in self.entities
        )

    @property
    def space(self) -> str | None:
        """Each cohort of a template is a space of its own, such as `MNIInfant+2`."""
        parts = [self.entities[key] for key in ("space", "cohort") if key in self.entities]
        return "+".join(parts) or None

    @property
    def run_name(self) -> str:
        pairs = (pair.partition("-") for pair in self.path.name.split("_")[:-1])
        return file_stem(**{key: label for key, _, label in pairs if key in _identifying_keys()})


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.misnamed: list[Path] = []
        self._files: dict[tuple[Folder, str], list[BidsFile]] = {}
        for folder in bids_folders(root):
            place = folder.relative_to(root).parts
            for path in sorted(folder.iterdir(), key=str):
                if file := _parse(path):
                    self._files.setdefault((place, file.kind), []).append(file)
                elif LOOKS_LIKE_A_RUN.fullmatch(path.name):
                    self.misnamed.append(path)

    @property
    def subjects(self) -> list[str]:
        folders = sorted(path for path in self.root.glob("sub-*") if path.is_dir())
        return [folder.name.removeprefix("sub-") for folder in folders]

    def of_runs(self, kind: str) -> list[BidsFile]:
        """The files in `func` folders."""
        return [
            file
            for (folder, its_kind), files in self._files.items()
            if its_kind == kind and folder[-1:] == ("func",)
            for file in files
            if "sub" in file.entities
        ]

    def beside(self, image: BidsFile, kind: str) -> list[BidsFile]:
        """The files of the same acquisition, those that name the image's version first."""
        files = self._files.get((_folders(image)[-1], kind), [])
        return sorted(
            (file for file in files if file.identity == image.identity),
            key=lambda file: sum(file.entities.get(k) != image.entities.get(k) for k in VERSION),
        )

    def anatomies(self, image: BidsFile) -> list[BidsFile]:
        """The T1-weighted images of the subject, and then those of the session."""
        folders = _folders(image)[1:-1]
        return [
            f for folder in folders for f in self._files.get(((*folder, "anat"), "T1w.nii"), [])
        ]

    def inherited(self, image: BidsFile, kind: str) -> list[BidsFile]:
        """By the inheritance principle, from the most general file to the most particular."""
        return [
            file
            for folder in _folders(image)
            for file in sorted(self._files.get((folder, kind), []), key=lambda f: len(f.entities))
            if file.entities.items() <= image.entities.items()
        ]


@dataclass(frozen=True)
class Folders:
    """The raw folder and, after it, the derivatives if there are any."""

    layouts: tuple[Layout, ...]

    @cached_property
    def images(self) -> list[BidsFile]:
        return self.layouts[-1].of_runs(IMAGE) or self.layouts[0].of_runs(IMAGE)

    @cached_property
    def acquisitions(self) -> list[BidsFile]:
        """Every file that shows that a run took place."""
        layouts = self.layouts
        return [f for kind in (IMAGE, EVENTS) for layout in layouts for f in layout.of_runs(kind)]

    def inherited(self, image: BidsFile, kind: str) -> list[BidsFile]:
        return [f for layout in self.layouts for f in layout.inherited(image, kind)]

    def beside(self, image: BidsFile, kind: str, desc: str) -> list[BidsFile]:
        files = (file for layout in self.layouts for file in layout.beside(image, kind))
        return [file for file in files if file.entities.get("desc") == desc]

    def tasks_with_events(self) -> list[str]:
        images = (image for image in self.images if self.inherited(image, EVENTS))
        return sorted({image.entities["task"] for image in images if "task" in image.entities})


def has_subjects(folder: Path) -> bool:
    return any(path.is_dir() for path in folder.glob("sub-*"))


def bids_folders(root: Path) -> list[Path]:
    """The folders of a dataset that can hold a run's images and side files."""
    subjects = [path for path in sorted(root.glob("sub-*")) if path.is_dir()]
    sessions = [path for subject in subjects for path in sorted(subject.glob("ses-*"))]
    data = [folder / kind for folder in subjects + sessions for kind in ("func", "anat")]
    return [folder for folder in (root, *subjects, *sessions, *data) if folder.is_dir()]


def most_particular(files: list[BidsFile]) -> Path | None:
    """The last of `Layout.inherited`, unless another has as good a claim."""
    if not files:
        return None
    *others, last = files
    for other in others:
        if other.path.parent == last.path.parent and len(other.entities) == len(last.entities):
            raise InputError(f"{last.path} and {other.path.name} fit the same run. Remove one.")
    return last.path


def without_zeros(label: str) -> str:
    return str(int(label)) if label.isdecimal() else label


def _folders(image: BidsFile) -> list[Folder]:
    """From the top of a dataset down to where the image belongs."""
    levels = (f"{key}-{image.entities[key]}" for key in ("sub", "ses") if key in image.entities)
    deepest = (*levels, "func")
    return [deepest[:depth] for depth in range(len(deepest) + 1)]


def _parse(path: Path) -> BidsFile | None:
    match = NAME.fullmatch(path.name)
    if not match:
        return None
    pairs = (pair.split("-", 1) for pair in match["pairs"].split("_")[:-1])
    entities = {
        key: without_zeros(label) if key in _index_keys() else label for key, label in pairs
    }
    kind = f"{match['suffix']}.{match['format'].removesuffix('.gz')}"
    return BidsFile(path, entities, kind)


@cache
def _identifying_keys() -> list[str]:
    """The entities that tell acquisitions apart, rather than versions of one acquisition."""
    schema = _schema()
    keys = (
        schema.objects.entities[name].name for name in schema.rules.files.raw.func.func.entities
    )
    return [key for key in keys if key not in VERSION]


@cache
def _index_keys() -> set[str]:
    entities = _schema().objects.entities.values()
    return {entity.name for entity in entities if entity.format == "index"}


def _schema() -> Any:
    from bidsschematools.schema import load_schema  # A start with nothing to do never needs it.

    return load_schema()
