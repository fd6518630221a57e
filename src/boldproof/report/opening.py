"""The top of the page: the study in figures, and one chart of its three answers."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from boldproof.prose import count, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import WIDE, Chart, Panel
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, scores, slices
from boldproof.report.findings import Findings
from boldproof.report.sweeps import find_sweeps
from boldproof.report.topics import transfer
from boldproof.report.verdicts import breaking, decoding, regions


def decoded(findings: Findings) -> str:
    """Such as `face against house in 2 ROIs`."""
    classes, family = findings.classes, findings.family
    what = f"{len(classes)} classes" if classes else findings.target
    if len(classes) == 2:
        what = f"{classes[0]} against {classes[1]}"
    query = findings.settings.target.query
    limits = (query and f"where {quoted(query)}", transfer.sides(findings))
    samples = "".join(f", {limit}" for limit in limits if limit)
    if findings.searchlight:
        return f"{what} with a searchlight{samples}"
    if family is None:
        return sentences(what, findings.place) + samples
    rois, lags = family.analysis.rois, family.analysis.lags
    return (
        sentences(
            what,
            f"in {count(len(rois), family.roi_noun)}" if rois else "",
            f"at {count(len(lags), 'lag')}" if lags else "",
        )
        + samples
    )


def title(findings: Findings) -> str:
    return f"Decoding {decoded(findings)}{', in simulated data' if findings.is_simulated else ''}"


def facts(findings: Findings) -> dict[str, str]:
    has_subjects = findings.is_brain or len(findings.subjects) > 1
    in_mask = " in the whole mask" if findings.analysis.rois else ""
    found = {
        "Subjects": f"{len(findings.subjects):,}" if has_subjects else wording.UNKNOWN,
        "Runs": f"{len(findings.runs):,}" if findings.runs else wording.UNKNOWN,
        "Samples": f"{findings.n_samples:,}",
        f"{findings.feature.title()}s{in_mask}": findings.n_features,
        "Median tSNR": wording.number(findings.clean_condition.tsnr),
        "Mean FD (mm)": wording.number(findings.clean_condition.fd, 2),
    }
    return {name: value for name, value in found.items() if value != wording.UNKNOWN}


def overview(findings: Findings) -> Chart | None:
    """The score, the map and the curve, as far as the study has them."""
    if findings.family:  # Its first section opens with a figure of all its ROIs or lags.
        return None
    if len(parts := list(_panels(findings))) < 2:
        return None
    headings, captions, panels = zip(*parts, strict=True)
    caption = f"In this order: {'; '.join(captions)}."
    has_bands = breaking.QUESTION in headings or not findings.searchlight
    if has_bands and np.isfinite(findings.score().ci_low):
        caption += " Bands are 95% intervals."
    alt = "The answers above, as charts."
    return Chart("overview", "At a glance.", caption, alt, panels, WIDE, 2.6, headings)


def _panels(findings: Findings) -> Iterator[tuple[str, str, Panel]]:
    if np.isfinite((score := findings.score()).mean):
        about = findings.terms.tested
        if len(score.null):
            about += " among those of relabelled data"
        yield decoding.QUESTION, about, partial(scores.on_null, findings=findings)
    if brain := Brain.leading(findings):
        mosaic = slices.pattern_mosaic(brain, 2, most_classes=2)
        positive, negative = findings.meanings()
        whose = findings.naming(brain.subject, " of ")
        about = f"the pattern{whose}, orange for {positive} and blue for {negative}"
        if findings.searchlight:
            about = f"the searchlight’s map{whose}"
        is_bare = not brain.clusters(findings.model)
        about += ", which has no regions" if is_bare else ", with its regions outlined"
        panel = partial(slices.draw_mosaic, mosaic=mosaic)
        yield regions.QUESTION, about, panel
    if sweeps := [sweep for sweep in find_sweeps(findings) if len(sweep.levels)]:
        curve = partial(curves.score_curve, sweep=sweeps[0], all_models=False)
        yield breaking.QUESTION, f"{findings.terms.followed} with {sweeps[0].title}", curve
