"""The report's sections. To add one, put a module here that defines three names:

- `TITLE`, its heading;
- `PLACE`, a number by which the sections are ordered;
- `blocks(findings)`, which yields its `report.blocks`. A section that yields none is left out.
"""

import importlib
import pkgutil
from dataclasses import dataclass

from boldproof.report.blocks import Block
from boldproof.report.findings import Findings


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: list[Block]


def make_sections(findings: Findings) -> list[Section]:
    names = [found.name for found in pkgutil.iter_modules(__path__)]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    sections = (
        Section(name, modules[name].TITLE, list(modules[name].blocks(findings)))
        for name in sorted(names, key=lambda name: modules[name].PLACE)
    )
    return [section for section in sections if section.blocks]
