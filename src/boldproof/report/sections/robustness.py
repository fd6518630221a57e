"""What each error does to the score and to the map."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from boldproof.inference.robustness.breakpoints import Status
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import colours, wording
from boldproof.report.blocks import WIDE, Block, Caution, Chart, Folded, Table, Text
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, slices
from boldproof.report.findings import Findings
from boldproof.report.slider import make_slider
from boldproof.report.sweeps import (
    BROKEN,
    DICE,
    Sweep,
    find_sweeps,
    hardest_on_map,
    is_level,
)
from boldproof.report.wording import UNKNOWN, capital
from boldproof.results.tables import ConditionRow

TITLE, PLACE = "Robustness", 30
SHOWS_ONE_PLACE = True
MOST_OPEN = 2


def blocks(findings: Findings) -> Iterator[Block]:
    # Breaking points follow the uncorrected test, so they need a score that passes the other.
    family = findings.family
    if not (sweeps := find_sweeps(findings)) or (family and not family.with_margin):
        return
    threshold = findings.method.dice_threshold
    map_breaks = (
        f"The map breaks where its regions’ Dice overlap with the clean ones falls to {threshold} "
        "(1 is the same voxels, and 0 is none in common)."
    )
    yield Text(
        sentences(
            "Each error was added to the data at rising severity, and the analysis was run again "
            "on the same folds. Clean means with no injected error, and a draw is one random "
            "instance of an error. "
            "The score breaks where it has fallen halfway from its clean value "
            "to chance.",
            "A searchlight’s score is here the mean over all spheres."
            if findings.searchlight
            else "",
            map_breaks if any(len(sweep.curve(DICE)) for sweep in sweeps) else "",
        )
    )
    if len(sweeps) > 1 and any(s.status() in BROKEN or s.status(DICE) in BROKEN for s in sweeps):
        yield _overview(sweeps)
    yield _breaking_points(findings, sweeps)
    brain = Brain.of(findings, findings.example)
    saved = findings.details(findings.example).slices
    for k, sweep in enumerate(sweeps):
        slider = make_slider(sweep, brain, saved) if brain else None
        parts = [*_remarks(sweep), *_curves(sweep), slider, *_levels(sweep)]
        is_open = k == 0 or len(sweeps) <= MOST_OPEN
        yield Folded(capital(sweep.title), list(filter(None, parts)), is_open)
    yield from _survival(findings, sweeps)


def _overview(sweeps: list[Sweep]) -> Chart:
    return Chart(
        "robustness",
        f"Every error, the soonest to break the score of {quoted(sweeps[0].findings.model)} first.",
        "The order depends on the levels tried, since errors have no common unit. Bars are 95% "
        "intervals over draws, and open where they reach an end. The table says why a track has "
        "no mark.",
        "A track for each error, with its breaking points. The table below has the values.",
        [partial(curves.all_sweeps, sweeps=sweeps)],
        WIDE,
        0.7 + 0.32 * len(sweeps),
    )


def _breaking_points(findings: Findings, sweeps: list[Sweep]) -> Table:
    rows = [
        {
            "Error": capital(sweep.title),
            "Model": model if len(findings.models) > 1 else UNKNOWN,
            "Level": sweep.scenario.label,
            "This study": _own_level(sweep),
            "The score breaks at": sweep.breaks_at(findings.metric, model),
            "The map breaks at": sweep.breaks_at(DICE, model),
            "Subjects’ scores broken": _share(*sweep.subjects_broken(findings.metric, model)),
            "Subjects’ maps broken": _share(*sweep.subjects_broken(DICE, model)),
        }
        for sweep in sweeps
        for model in findings.models
    ]
    whose = " of the group’s mean score and map" if findings.members else ""
    caption = f"Breaking points{whose}, interpolated between the levels tried."
    if any(sweep.draws > 1 for sweep in sweeps):
        caption += (
            " The 95% intervals in brackets are over draws of the error, for this dataset. "
            "Where only one end is given, the other lies beyond the levels tried."
        )
    if findings.members:
        caption += " Only subjects who beat chance, or had regions, on clean data are counted."
    return Table("breakpoints", caption, rows, words=["Model", "Level"])


def _own_level(sweep: Sweep) -> str:
    if not sweep.own_in_words:
        return UNKNOWN
    own = wording.number(sweep.own_level)
    return own if sweep.is_absolute else f"0 added (it has {own})"


def _share(n: int, of: int) -> str:
    return f"{n} of {of}" if of else UNKNOWN


def _remarks(sweep: Sweep) -> Iterator[Block]:
    findings = sweep.findings
    if sweep.scenario.caveat:
        yield Text(sweep.scenario.caveat)
    if not sweep.reaches_map and findings.has_pattern:
        yield Text("The map comes from the training data, which this error leaves alone.")
    skipped: dict[float, dict[str, str]] = {}
    for row in findings.rows(ConditionRow, model=findings.model, scenario=sweep.name):
        if row.skipped and row.subject not in findings.lacking:
            skipped.setdefault(row.level, {}).setdefault(row.subject, row.skipped)
    for level, by_subject in skipped.items():
        # The group's row comes first and counts the subjects; the next gives a reason.
        reasons = list(by_subject.values())[:2]
        if is_level(level, np.array(sweep.failed_levels)).any():
            yield Caution(f"Not scored at {sweep.at(level)}. {' '.join(reasons)}")
        else:
            data = "some subjects’ data" if findings.members else "the data"
            yield Text(f"There is no score at {sweep.at(level)}, as {data} is already worse.")


def _curves(sweep: Sweep) -> Iterator[Chart]:
    if not len(sweep.levels):
        return
    metric, harshest = wording.metric(sweep.findings.metric), sweep.curve()[-1]
    model, has_margin = quoted(sweep.findings.model), sweep.status() != Status.NOTHING
    yield Chart(
        f"score_{sweep.name}",
        f"The score with {sweep.title}.",
        sentences(
            f"The mean of {sweep.draws} draws." if sweep.draws > 1 else "From one draw.",
            f"The band is the 95% interval of {model}." if np.isfinite(harshest.ci_low) else "",
            f"The dotted line is halfway from the clean score of {model} to chance."
            if has_margin
            else "",
        ),
        f"The {metric} is {wording.score(harshest.mean)} at {sweep.at(harshest.level)}.",
        [partial(curves.score_curve, sweep=sweep)],
    )
    if sweep.reaches_map and len(sweep.curve("map_r")):
        measures = [m for m in curves.MAP_METRICS if len(sweep.curve(m))]
        yield Chart(
            f"stability_{sweep.name}",
            f"The map with {sweep.title}.",
            sentences(
                f"{capital(listing(map(wording.metric, measures)))}.",
                f"Bands are 95% intervals over {sweep.draws} draws." if sweep.draws > 1 else "",
            ),
            "The map’s agreement against the level. The table below has the values.",
            [partial(curves.map_curve, sweep=sweep)],
        )


def _measured(sweep: Sweep, measure: str) -> list[float]:
    """The data's quality at each level. A measure that the error leaves alone is NaN throughout."""
    findings = sweep.findings
    own = {"subject": findings.subject, "model": findings.model, "scenario": sweep.name}
    rows = findings.rows(ConditionRow, **own)
    means = [
        float(np.mean([getattr(row, measure) for row in rows if row.level == level]))
        for level in sweep.levels
    ]
    is_unchanged = np.allclose(means, getattr(findings.clean_condition, measure))
    return [np.nan] * len(means) if is_unchanged else means


def _levels(sweep: Sweep) -> Iterator[Table]:
    if not (curve := sweep.curve()):
        return
    findings = sweep.findings
    pattern, regions = ({row.level: row.mean for row in sweep.curve(m)} for m in ("map_r", DICE))
    rows = [
        {
            sweep.scenario.label: wording.number(row.level, 6),
            "Score": wording.score(row.mean),
            "95% CI": wording.interval(row.ci_low, row.ci_high),
            "p-value": wording.p_value(row.p_value),
            findings.terms.agreement: wording.score(pattern.get(row.level, np.nan)),
            "Regions (Dice)": wording.score(regions.get(row.level, np.nan)),
            "Measured tSNR": wording.number(tsnr),
            "Measured FD (mm)": wording.number(fd),
        }
        for row, tsnr, fd in zip(
            curve, _measured(sweep, "tsnr"), _measured(sweep, "fd"), strict=True
        )
    ]
    metric, draws = wording.metric_label(findings.metric), count(sweep.draws, "draw")
    caption = f"{metric} of {quoted(findings.model)}, from {draws}."
    if any(np.isfinite(row.p_value) for row in curve):
        caption += " Each level has its own permutation test, uncorrected for the others."
    yield Table(f"levels-{sweep.name}", caption, rows)


def _survival(findings: Findings, sweeps: list[Sweep]) -> Iterator[Chart]:
    """For the error that breaks the map soonest, and the map with the largest region."""
    brain = Brain.of(findings, findings.subject)
    sweeps = [sweep for sweep in sweeps if sweep.reaches_map]
    if brain is None or not sweeps or not brain.clusters(findings.model):
        return
    sweep = hardest_on_map(sweeps)
    name = brain.outputs[0]
    kept = brain.volume("survival", scenario=sweep.name, class_name=name)
    if kept is None or (labels := brain.labels(class_name=name)) is None:
        return
    kept = np.where(labels, kept, np.nan)
    indices = slices.spread(brain, slices.IN_A_ROW, brain.peak_slices(findings.model, name))
    tiles = [slices.Tile(index, kept, None) for index in indices]
    label = "Share of conditions with the clean label"
    mosaic = slices.Mosaic(brain, tiles, brain.underlay[0], colours.SHARE, (0, 1), label)
    others = " The viewer has such a map for every error." if len(sweeps) > 1 else ""
    whose = f", for {quoted(name)}" if name else ""
    yield slices.chart(
        mosaic,
        "survival",
        f"What survives {sweep.title}{whose}.",
        f"For each {findings.feature} of the clean regions, the share of levels and draws in which "
        f"it kept its label.{others}",
    )
