"""Names with a fixed meaning in the results, and how users' names appear in file names."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CLEAN = "clean"
"""The scenario with no error."""
CONTROL = "control"
"""The model that sees only the confounds."""
MAIN = "main"
"""The one analysis of a study that lists none."""
GROUP = "group"
"""The subject that stands for all of them."""
SPHERE_RIDGE = "ridge"
"""The kind of model that the default one is in a searchlight."""
SUBJECT = "{subject}"
"""In a user's path, it stands for each subject's label."""
PARTICIPANTS = "participants.tsv"
"""BIDS's table of the subjects."""
SHARED_VALUES = "cv.hold_out"
"""The cohort of subjects whose labels are shuffled among held-out values, alike for all."""


@dataclass(frozen=True)
class Selection:
    """One analysis, ROI and lag of a study, as its tables and files name it."""

    analysis: str | None = None
    """None if the study lists no analyses."""
    roi: str | None = None
    lag: float | None = None

    @property
    def columns(self) -> dict[str, object]:
        return {"analysis": self.analysis or MAIN, "roi": self.roi, "lag": self.lag}

    def entities(self, subject: str) -> dict[str, object]:
        """Those that start the name of each of a subject's files."""
        return {"sub": subject, "analysis": self.analysis, "roi": self.roi, "lag": self.lag}

    def details_file(self, subject: str, model: str) -> str:
        entities = self.entities(subject) | ({"roi": None} if model == CONTROL else {})
        return f"details/{file_stem(**entities, model=model)}.npz"

    def data_file(self, subject: str) -> str:
        return f"details/{file_stem(sub=subject, analysis=self.analysis)}_data.npz"


def digest(content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:16]


def mapped_classes(classes: Sequence[str]) -> list[str | None]:
    """Each class has its own map, unless there are just two or none. Then one map has no name."""
    return [*classes] if len(classes) > 2 else [None]


def entities_in(name: str) -> dict[str, str]:
    """Those of a BIDS-style name: `{"sub": "01", "run": "2"}` for `sub-01_run-2_bold.nii`."""
    return dict(re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", name))


def for_subject(pattern: Path, subject: str) -> Path:
    return Path(str(pattern).replace(SUBJECT, subject)).absolute()


def file_label(name: str) -> str:
    """`name` if any file system takes it, else its plain characters and a digest."""
    if re.fullmatch(r"[A-Za-z0-9_+.-]{1,40}", name):
        return name
    plain = re.sub(r"[^A-Za-z0-9]", "", name)[:30]
    return plain + digest(name)[:6]


def file_stem(**entities: object) -> str:
    """A BIDS-style stem such as `sub-01_model-enet`, without the entities that are None."""
    given = {key: value for key, value in entities.items() if value is not None}
    return "_".join(f"{key}-{file_label(_spelt(value))}" for key, value in given.items())


def map_stem(kind: str, **entities: object) -> str:
    """A map's file name, without its extension."""
    return f"{file_stem(**entities)}_{kind.replace('_', '')}"


def _spelt(value: object) -> str:
    """A level has the digits that it has in the tables, so that a row finds its map."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)
