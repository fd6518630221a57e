"""The page: one file that needs nothing else."""

import base64
from pathlib import Path

import jinja2

from boldproof.files import atomic
from boldproof.report import opening
from boldproof.report.blocks import WIDE, Chart
from boldproof.report.charts.files import save_chart
from boldproof.report.findings import Findings
from boldproof.report.plain import save_answers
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

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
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
