"""The files of one BIDS folder, and which of them apply to an image."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from boldproof.datasets.paths import bids_folders
from boldproof.errors import InputError

NAME = re.compile(
    r"(?P<pairs>(?:[a-zA-Z]+-[^_.]+_)*)"
    r"(?P<suffix>bold|events|timeseries|regressors|mask|T1w)\.(?P<format>nii|nii\.gz|tsv|json)"
)
IDENTITY = ("sub", "ses", "task", "acq", "ce", "dir", "run")
"""The entities that tell acquisitions apart. The others tell versions of one acquisition apart."""
INDICES = ("run", "echo")


@dataclass(frozen=True)
class BidsFile:
    path: Path
    entities: Mapping[str, str]
    """Indices have no leading zeros, so that `run-01` is `run-1`."""
    kind: str
    """The suffix and format, such as `bold.nii`."""

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        return tuple((key, self.entities[key]) for key in IDENTITY if key in self.entities)

    @property
    def run_name(self) -> str:
        pairs = self.path.name.split("_")[:-1]
        return "_".join(pair for pair in pairs if pair.partition("-")[0] in IDENTITY)


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files: dict[tuple[Path, str], list[BidsFile]] = {}
        for folder in bids_folders(root):
            for file in filter(None, (_parse(folder, name) for name in sorted(os.listdir(folder)))):
                self._files.setdefault((folder.relative_to(root), file.kind), []).append(file)

    def every(self, kind: str) -> Iterator[BidsFile]:
        return (file for (_, its), files in self._files.items() if its == kind for file in files)

    def of_runs(self, kind: str) -> list[BidsFile]:
        """The files in `func` folders."""
        files = (file for file in self.every(kind) if file.path.parent.name == "func")
        return [file for file in files if "sub" in file.entities]

    def beside(self, image: BidsFile, kind: str) -> list[BidsFile]:
        """The files of the same acquisition."""
        files = self._files.get((_folders(image)[-1], kind), [])
        return [file for file in files if file.identity == image.identity]

    def anatomies(self, image: BidsFile) -> list[BidsFile]:
        """The T1-weighted images of the subject, and then those of the session."""
        folders = _folders(image)[1:-1]
        return [f for folder in folders for f in self._files.get((folder / "anat", "T1w.nii"), [])]

    def inherited(self, image: BidsFile, kind: str) -> list[BidsFile]:
        """By the inheritance principle, from the most general file to the most particular."""
        return [
            file
            for folder in _folders(image)
            for file in sorted(self._files.get((folder, kind), []), key=lambda f: len(f.entities))
            if file.entities.items() <= image.entities.items()
        ]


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
    return label.lstrip("0") or "0" if label.isdigit() else label


def _folders(image: BidsFile) -> list[Path]:
    folders = [Path()]
    for key in ("sub", "ses"):
        if key in image.entities:
            folders.append(folders[-1] / f"{key}-{image.entities[key]}")
    return [*folders, folders[-1] / "func"]


def _parse(folder: Path, name: str) -> BidsFile | None:
    match = NAME.fullmatch(name)
    if not match:
        return None
    pairs = (pair.split("-", 1) for pair in match["pairs"].split("_")[:-1])
    entities = {key: without_zeros(label) if key in INDICES else label for key, label in pairs}
    kind = f"{match['suffix']}.{match['format'].removesuffix('.gz')}"
    return BidsFile(folder / name, entities, kind)
