"""The report's sections. To add one, put a module here that defines three names:

- `TITLE`, its heading;
- `PLACE`, a number by which the sections are ordered;
- `blocks(findings)`, which yields its `report.blocks`. A section that yields none is left out.

Of an analysis with several ROIs or lags, `findings` is the best one, and `findings.family` has them
all. A section that shows only the one sets `SHOWS_ONE_PLACE = True`, and then says which. One whose
title depends on the analysis defines `heading(findings)`.
"""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType

from boldproof.names import Selection, file_stem
from boldproof.report.blocks import Block, Chart, Folded, Table, Text, prefixed
from boldproof.report.findings import Findings


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    place: str
    """The one ROI and lag that it shows, to follow the title."""
    blocks: list[Block]
    anchors: dict[str, str]
    """The ids on the page of itself, its figures and its tables, by their names without prefix."""


def make_sections(findings: Findings) -> list[Section]:
    names = [found.name for found in pkgutil.iter_modules(__path__)]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    ordered = sorted(names, key=lambda name: modules[name].PLACE)
    sections = (_section(name, modules[name], findings) for name in ordered)
    return [section for section in sections if section.blocks]


def prefix_of(selection: Selection) -> str:
    """What starts the names of its figures' files and of its places on the page."""
    stem = file_stem(analysis=selection.analysis, roi=selection.roi, lag=selection.lag)
    return f"{stem}_" if stem else ""


def _section(name: str, module: ModuleType, findings: Findings) -> Section:
    blocks, whole = list(module.blocks(findings)), findings.analysis.select()
    shows_one = getattr(module, "SHOWS_ONE_PLACE", False)
    if blocks and shows_one and (family := findings.family) and len(family.scores) > 1:
        best = "the best that beat chance" if family.passed else "the one that scored best"
        text = f"Of {family.counted}, this section shows {best}, which may flatter the results."
        blocks.insert(0, Text(text))
    prefix = prefix_of(findings.selection if shows_one else whole)
    return Section(
        name=prefix_of(whole) + name,
        title=module.heading(findings) if hasattr(module, "heading") else module.TITLE,
        place=findings.place if shows_one else "",
        blocks=[prefixed(block, prefix) for block in blocks],
        anchors={name: prefix_of(whole) + name, **dict(_anchors(blocks, prefix))},
    )


def _anchors(blocks: Sequence[Block], prefix: str) -> Iterator[tuple[str, str]]:
    for block in blocks:
        if isinstance(block, Folded):
            yield from _anchors(block.blocks, prefix)
        elif isinstance(block, Chart | Table):
            kind = "figure" if isinstance(block, Chart) else "table"
            yield f"{kind}-{block.name}", f"{kind}-{prefix}{block.name}"
