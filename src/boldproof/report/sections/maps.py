"""The pattern and its regions."""

from collections.abc import Iterator
from functools import partial

from boldproof.prose import count, quoted
from boldproof.report import wording
from boldproof.report.blocks import WIDE, Block, Caution, Chart, Folded, Text
from boldproof.report.brains import Brain
from boldproof.report.charts import glass, slices, training
from boldproof.report.findings import Findings
from boldproof.report.topics import searchlight, transfer
from boldproof.report.viewer import make_viewer
from boldproof.report.wording import for_class
from boldproof.results.details import Regions

TITLE, PLACE = "Maps", 20
SHOWS_ONE_PLACE = True


def blocks(findings: Findings) -> Iterator[Block]:
    if (
        not (findings.has_pattern or findings.searchlight)
        or (viewer := make_viewer(findings)) is None
    ):
        return
    feature = findings.feature
    about = searchlight.about_the_map(findings) or (
        f"The pattern is each {feature}’s correlation with the decoder’s output on training data. "
        f"It is shown in place of the weights, which can be large where a {feature} only cancels "
        "noise."
    )
    yield Text(
        f"{about} Regions are where the signal stands out from null maps. The false discovery rate "
        f"is a share of {feature}s, not of regions, so small regions and the edges of large ones "
        "are least sure."
    )
    if findings.members and (why := findings.details().why_no_regions):
        yield Caution(why)
    yield from map(Caution, transfer.map_cautions(findings))
    yield viewer
    brain = Brain.leading(findings)
    assert brain
    yield _slices(brain)
    yield from _glass_brain(brain)
    if regions := findings.details(brain.subject).regions:
        yield Folded("Belief propagation", list(_propagation(brain, regions)))


def _slices(brain: Brain) -> Chart:
    findings = brain.findings
    mosaic = slices.pattern_mosaic(brain, slices.IN_A_ROW)
    positive, negative = findings.meanings()
    is_outlined = any(tile.outlined is not None and tile.outlined.any() for tile in mosaic.tiles)
    outlines = f"White lines enclose the regions (FDR {findings.fdr:g})."
    if any(tile.dotted is not None and tile.dotted.any() for tile in mosaic.tiles):
        outlines += " Those in dotted lines failed the family-wise test."
    if not is_outlined:
        is_tested = mosaic.tiles[0].outlined is not None
        why = "There are no regions" if is_tested else "The map was not tested"
        outlines = f"{why}, and the colours alone are no evidence."
    whose = findings.naming(brain.subject)
    if len(brain.outputs) > slices.MOST_TILES:
        whose += f", for {slices.MOST_TILES} of the classes"
    name, key = "pattern", f"Orange goes with {positive} and blue with {negative}"
    if findings.searchlight:
        name, key = "searchlight", "Each sphere’s margin over chance is shown at its centre"
    return slices.chart(
        mosaic,
        name,
        f"The {name} of {quoted(findings.model)}{whose}.",
        f"{key}; weak values fade. {outlines} The backdrop is {brain.underlay[1]}.",
    )


def _glass_brain(brain: Brain) -> Iterator[Chart]:
    findings = brain.findings
    name = brain.outputs[0]
    clusters = brain.clusters(findings.model, name)
    if not findings.is_mni or all(row.fails for row in clusters):
        return
    which = " that passed the family-wise test" if any(row.fails for row in clusters) else ""
    positive, negative = findings.meanings(name)
    key = f" Red goes with {positive} and blue with {negative}."
    yield Chart(
        "glass_brain",
        f"The regions{for_class(name)}{which} in a glass brain.",
        f"The strongest value along each line of sight.{key if findings.terms.is_signed else ''}",
        "The regions seen from the side, from behind and from above.",
        [partial(glass.glass_brain, brain=brain, class_name=name)],
        WIDE,
        2.8,
        narrow_height=1.75,
    )


def _propagation(brain: Brain, regions: list[Regions]) -> Iterator[Block]:
    findings, name = brain.findings, brain.outputs[0]
    settled = sum(found.converged for found in regions)
    nulls = sum(found.nulls for found in regions)
    settled_nulls = sum(found.nulls_converged for found in regions)
    outcome = (
        f"It converged on {settled} of {count(len(regions), 'real map')} and on "
        f"{settled_nulls:,} of {count(nulls, 'null map')}."
    )
    shown = regions[findings.outputs.index(name)]
    yield Text(
        f"The field{for_class(name)} had a coupling of {wording.number(shown.coupling)} and a "
        f"likelihood weight of {wording.number(shown.weight)}, set from a smoothness of "
        f"{wording.number(shown.smoothness, 2)} {findings.feature}s (FWHM). The test that the "
        f"map holds any signal gave p = {wording.p_value(shown.p_value)}."
    )
    panel = partial(training.convergence, regions=regions)
    yield Chart("convergence", "Convergence.", outcome, outcome, [panel])
