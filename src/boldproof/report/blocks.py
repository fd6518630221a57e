"""What a section is made of. `assets/blocks.html.j2` has a macro for each, and escapes all text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes

from boldproof.report.wording import UNKNOWN

Panel = Callable[[Axes], None]

# A journal's single and double columns, in inches.
NARROW, WIDE = 3.5, 7.2


class Block:
    """One piece of the page."""


@dataclass(frozen=True)
class Text(Block):
    text: str


@dataclass(frozen=True)
class Caution(Block):
    text: str


@dataclass(frozen=True)
class Code(Block):
    text: str


@dataclass(frozen=True)
class Bullets(Block):
    items: Sequence[str]


@dataclass(frozen=True)
class Copyable(Block):
    """Paragraphs and their references, with a button that copies them."""

    paragraphs: Sequence[tuple[str, str]]
    """Each one's heading and text."""
    references: Sequence[str]


@dataclass(frozen=True)
class Table(Block):
    name: str
    caption: str
    rows: Sequence[dict[str, str]]
    """By the columns' headings."""
    words: Sequence[str] = ()
    """The columns, besides the first, that hold words and not numbers."""
    links: Sequence[str] = ()
    """For each row, the id of the place on the page to which its first cell leads."""

    @property
    def columns(self) -> list[str]:
        """Those that are known in some row."""
        return [name for name in self.rows[0] if any(row[name] != UNKNOWN for row in self.rows)]


@dataclass(frozen=True)
class Chart(Block):
    """A figure on the page, and in `figures/` under its name."""

    name: str
    title: str
    caption: str
    alt: str
    """What the figure shows, for those who cannot see it."""
    panels: Sequence[Panel]
    width: float = NARROW
    height: float = 2.6
    headings: Sequence[str] = ()
    """One for each panel, if there are several."""
    narrow_height: float | None = None
    """Of each panel, where a wide chart is drawn again for phones. By default `height`."""


@dataclass(frozen=True)
class Folded(Block):
    """Blocks behind a heading that opens them."""

    heading: str
    blocks: Sequence[Block]
    is_open: bool = False


@dataclass(frozen=True)
class Viewer(Block):
    """The slice viewer, whose `content` is read by `assets/viewer.js`."""

    name: str
    content: dict[str, Any]
    clusters: Sequence[Sequence[dict[str, Any]] | None]
    """For each map, the rows of its table, with the `voxel` that each leads to. None if it
    was not tested."""
    caption: str
    words: Sequence[str] = ("Goes with", "Anatomy")


@dataclass(frozen=True)
class Frame:
    label: str
    readout: str
    pictures: dict[str, str]
    """Addresses that hold the pictures, by their titles."""


@dataclass(frozen=True)
class Slider(Block):
    name: str
    caption: str
    frames: Sequence[Frame]
    aspect: float
    sides: tuple[str, str]


def prefixed(block: Block, prefix: str) -> Block:
    """The block under a name that no other analysis, ROI or lag uses."""
    if isinstance(block, Folded):
        return replace(block, blocks=[prefixed(part, prefix) for part in block.blocks])
    if isinstance(block, Table | Chart | Viewer | Slider):
        return replace(block, name=prefix + block.name)
    return block


class Linked(str):
    """A caution that knows where its evidence is. Any other leads to that of its answer."""

    evidence: str
    """The name of a section, or `figure-` or `table-` and the name of a block."""


def linked(evidence: str, cautions: Iterable[str]) -> list[Linked]:
    found = list(map(Linked, cautions))
    for caution in found:
        caution.evidence = evidence
    return found


@dataclass(frozen=True)
class Answer:
    """One of the three that open the report."""

    question: str
    verdict: str
    """A few words."""
    text: str
    cautions: Sequence[str] = ()
    """Whatever undermines it."""

    def __str__(self) -> str:
        cautions = (f"Caution: {caution}" for caution in self.cautions)
        return "\n".join([f"{self.question} {self.verdict} {self.text}", *cautions])
