"""The page: one file that needs nothing else, and can be passed on."""

import base64
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import jinja2

from boldproof.files import write_whole
from boldproof.report.blocks import WIDE, Chart, Linked
from boldproof.report.chapters import Chapter, in_plain_text, table_of
from boldproof.report.charts.drawing import narrow_svg, save_chart
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.methods.formats import save_methods
from boldproof.report.saved_answers import save_answers
from boldproof.results.folder import open_results
from boldproof.results.provenance import Provenance

ASSETS = Path(__file__).parent / "assets"


def write_report(folder: Path) -> None:
    """Draw the results in `folder` as `report.html`, `figures/` and `methods/`."""
    results = open_results(folder)
    folder, figures, provenance = results.folder, results.folder / "figures", results.record
    chapters = [Chapter(Findings.leading(results, one.name)) for one in provenance.analyses]

    def draw(chart: Chart) -> str:
        return _address(save_chart(chart, figures))

    def draw_for_phones(chart: Chart) -> str:
        return _address(narrow_svg(chart))

    hide_folders = folder_hider(provenance)

    def shown(value: object) -> object:
        is_text = type(value) in (str, Linked) and not str(value).startswith("data:image/")
        return hide_folders(str(value)) if is_text else value

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        finalize=shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"draw": draw, "draw_for_phones": draw_for_phones, "WIDE": WIDE}
    page = templates.get_template("page.html.j2").render(
        name=folder.resolve().name,
        version=provenance.versions.get("boldproof", ""),
        chapters=chapters,
        analyses=table_of(chapters) if len(chapters) > 1 else None,
    )
    methods = describe_study(*(chapter.findings for chapter in chapters))
    save_methods(methods, folder / "methods", hide_folders)
    save_answers(folder, in_plain_text(chapters))
    write_whole(folder / "report.html", page)


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def folder_hider(provenance: Provenance) -> Callable[[str], str]:
    """A function that turns `/home/ana/faces/bids` into `…/bids` wherever a text has it.

    It knows the study's own folders, because a name such as the syllable `/ba/` looks like a path.
    """
    settings = provenance.study
    home = Path.home()
    paths = {home, *_absolute_paths([settings, list(provenance.sha256)])}
    folders = {str(folder) for path in paths for folder in path.parents if folder.name}
    patterns = {folder: f"{re.escape(folder)}(?=/)" for folder in folders}
    if home.name:
        patterns[str(home)] = rf"{re.escape(str(home))}(?![\w-])"
    longest_first = "|".join(patterns[f] for f in sorted(patterns, key=len, reverse=True))
    known = re.compile(rf"(?<![\w+/])(?:{longest_first or '(?!)'})")
    return lambda text: known.sub("…", text)


def _absolute_paths(content: object) -> Iterator[Path]:
    if isinstance(content, str) and Path(content).is_absolute():
        yield Path(content)
    elif isinstance(content, dict | list):
        parts = content.items() if isinstance(content, dict) else enumerate(content)
        for part in (part for key, part in parts if key != "target"):
            yield from _absolute_paths(part)
