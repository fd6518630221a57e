"""The top of the page: the study in figures, and one chart of its three answers."""

from functools import partial

import numpy as np

from boldproof.report import wording
from boldproof.report.blocks import WIDE, Chart, Panel
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, scores, slices
from boldproof.report.findings import Findings
from boldproof.report.sweeps import find_sweeps
from boldproof.report.verdicts.regions import meanings


def title(findings: Findings) -> str:
    classes = findings.classes
    if len(classes) == 2:
        return f"Decoding {classes[0]} against {classes[1]}"
    return f"Decoding {len(classes)} classes" if classes else f"Decoding {findings.target}"


def facts(findings: Findings) -> dict[str, str]:
    found = {
        "Subjects": f"{len(findings.subjects):,}",
        "Runs": f"{len(findings.runs):,}" if findings.runs else wording.UNKNOWN,
        "Samples": f"{findings.n_samples:,}",
        f"{findings.feature.title()}s": findings.n_features,
        "Median tSNR": wording.number(findings.quality.tsnr),
        "Mean FD (mm)": wording.number(findings.quality.fd, 2),
    }
    return {name: value for name, value in found.items() if value != wording.UNKNOWN}


def overview(findings: Findings) -> Chart | None:
    """The score, the map and the curve, as far as the study has them."""
    panels: dict[str, Panel] = {}
    if np.isfinite((score := findings.evaluation()).mean):
        null = " among those of relabelled data" * bool(len(score.null))
        panels[f"the held-out score{null}"] = partial(scores.on_null, findings=findings)
    if brain := Brain.leading(findings):
        mosaic = slices.pattern_mosaic(brain, 4)
        positive, negative = meanings(findings, "the class" if len(findings.outputs) > 1 else None)
        whose = f" of {findings.whose(brain.subject)}" * bool(findings.members)
        about = f"the pattern{whose}, orange for {positive} and blue for {negative}"
        about += ", with its regions outlined" * (not brain.clusters(findings.model).empty)
        panels[about] = partial(slices.draw_mosaic, mosaic=mosaic, width_over_height=1.1)
    for sweep in [sweep for sweep in find_sweeps(findings) if len(sweep.levels)][:1]:
        curve = partial(curves.score_curve, sweep=sweep, all_models=False)
        panels[f"the score with {sweep.title}"] = curve
    if len(panels) < 2:
        return None
    caption = f"From left to right: {'; '.join(panels)}. Bands are 95% intervals."
    alt = "The three answers above, as charts."
    return Chart("overview", "At a glance.", caption, alt, list(panels.values()), WIDE, 2.7)
