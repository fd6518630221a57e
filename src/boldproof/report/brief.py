"""The top of the report, for a prompt or a notebook: its answers and its first figure."""

import base64
import tempfile
from functools import cached_property
from html import escape
from pathlib import Path

from boldproof.report.blocks import Answer, Chart
from boldproof.report.chapters import Chapter, in_plain_text
from boldproof.report.charts.drawing import save_chart
from boldproof.report.findings import Findings
from boldproof.results.folder import Results

PIXELS_AN_INCH = 110


class Brief:
    def __init__(self, results: Results) -> None:
        analyses = results.record.analyses
        self._chapters = [Chapter(Findings.leading(results, one.name)) for one in analyses]

    def as_text(self) -> str:
        return "\n\n".join([self._chapters[0].title, *in_plain_text(self._chapters)])

    def as_html(self) -> str:
        """It sets no colour or font, so that it suits the notebook's theme."""
        first = self._chapters[0]
        facts = " · ".join(f"{name}: {value}" for name, value in first.facts.items())
        others = in_plain_text(self._chapters)[len(first.answers) :]
        parts = [
            f"<h3>{escape(first.title)}</h3><p>{escape(facts)}</p>",
            *map(_answer, first.answers),
            self._figure,
            *(f'<p style="white-space: pre-wrap">{escape(text)}</p>' for text in others),
        ]
        # Else a notebook would typeset whatever stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @cached_property
    def _figure(self) -> str:
        first = self._chapters[0]
        blocks = first.overview or (block for part in first.sections for block in part.blocks)
        if not (chart := next((block for block in blocks if isinstance(block, Chart)), None)):
            return ""
        with tempfile.TemporaryDirectory() as folder:
            picture = base64.b64encode(save_chart(chart, Path(folder))).decode()
        width = round(chart.width * PIXELS_AN_INCH)
        return (
            f'<img src="data:image/svg+xml;base64,{picture}" alt="{escape(chart.alt)}" '
            f'width="{width}" style="max-width: 100%; background: white">'
            f"<p><small><b>{escape(chart.title)}</b> {escape(chart.caption)}</small></p>"
        )


def _answer(answer: Answer) -> str:
    lead = f"{escape(answer.question)} <b>{escape(answer.verdict)}</b> {escape(answer.text)}"
    cautions = "".join(f"<li><b>Caution:</b> {escape(text)}</li>" for text in answer.cautions)
    return f"<p>{lead}</p>" + (f"<ul>{cautions}</ul>" if cautions else "")
