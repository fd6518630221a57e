"""The page: one file that needs nothing else."""

import base64
from pathlib import Path

import jinja2

from boldproof.files import atomic
from boldproof.report import opening
from boldproof.report.blocks import WIDE, Chart
from boldproof.report.charts.files import save_chart
from boldproof.report.findings import Findings
from boldproof.report.privacy import folder_hider
from boldproof.report.saved_answers import save_answers
from boldproof.report.sections import make_sections
from boldproof.report.verdicts import give_answers
from boldproof.results.folder import open_results

ASSETS = Path(__file__).parent / "assets"


def write_report(folder: Path) -> None:
    """Draw the results in `folder` as `report.html` and `figures/`."""
    findings = Findings(open_results(folder))
    folder, figures = findings.results.folder, findings.results.folder / "figures"

    def draw(chart: Chart) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(save_chart(chart, figures)).decode()}"

    hide_folders = folder_hider(findings.provenance)

    def shown(value: object) -> object:
        is_text = type(value) is str and not value.startswith("data:image/")
        return hide_folders(str(value)) if is_text else value

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        finalize=shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"draw": draw, "WIDE": WIDE}
    answers = give_answers(findings)
    page = templates.get_template("page.html.j2").render(
        title=opening.title(findings),
        name=Path(findings.study["output"]).name,
        version=findings.provenance["versions"].get("boldproof", ""),
        facts=opening.facts(findings),
        answers=answers,
        notes=findings.provenance["notes"],
        overview=opening.overview(findings),
        sections=make_sections(findings),
    )
    save_answers(folder, [str(answer) for answer in answers])
    with atomic(folder / "report.html") as partial:
        partial.write_text(page, "utf-8")
