"""How the regions got their names."""

from collections.abc import Iterator
from pathlib import PurePath

from boldproof.prepare.masking.anatomy import NEAR_MM
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.results.tables import ClusterRow


def the_atlas(findings: Findings) -> str:
    if not (atlas := findings.settings.atlas):
        return "an atlas"
    return f"the atlas “{atlas['name'] or PurePath(atlas['image']).name}”"


@passage("Maps and regions", place=65, otherwise="Regions were not named from an atlas.")
def anatomy(findings: Findings) -> Iterator[str]:
    rows = findings.results.rows(ClusterRow, analysis=findings.analysis.name)
    if any(row.anatomy for row in rows):
        yield (
            f"Each region was named after the label at its peak in {the_atlas(findings)}. A peak "
            "in white matter, in cerebrospinal fluid or outside every label took the name of "
            f"the nearest other label within {NEAR_MM:g} mm, marked “near”."
        )
