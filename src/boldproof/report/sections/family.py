"""An analysis's ROIs or lags side by side: their scores, their map, and which breaks first."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import colours, wording
from boldproof.report.blocks import Block, Chart, Folded, Table
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, slices
from boldproof.report.charts import family as charts
from boldproof.report.family import Family, Place, as_label, in_words
from boldproof.report.findings import Findings
from boldproof.report.sweeps import DICE, Sweep, find_races
from boldproof.report.wording import UNKNOWN, capital
from boldproof.results.tables import RoiRow

TITLE, PLACE = "Compared", 5
MOST_LINES = 6


def heading(findings: Findings) -> str:
    family = findings.family
    return f"{capital(family.roi_noun)}s" if family and family.analysis.rois else "Lags"


def blocks(findings: Findings) -> Iterator[Block]:
    if (family := findings.family) is None or not family.scores:
        return
    yield _lags(findings, family) if family.analysis.lags else _rois(findings, family)
    yield from _parcel_map(findings, family)
    yield _scores(findings, family)
    if family.left_out:
        yield _left_out(family, findings.feature)
    if races := find_races(findings, family):
        yield Folded(f"Which {family.noun} breaks first", list(_races(family, races)), True)


def _about_marks(findings: Findings, family: Family, doubt: str) -> str:
    return sentences(
        f"{doubt} 95% intervals over {findings.held_out}, uncorrected."
        if np.isfinite(findings.score().ci_low)
        else "",
        f"Marks filled with colour beat chance, corrected for {family.counted}."
        if family.is_tested
        else "",
    )


def _rois(findings: Findings, family: Family) -> Chart:
    rows, is_named = family.scores, len(family.scores) <= charts.MOST_NAMED
    if family.analysis.has_parcels or not is_named:
        rows = sorted(rows, key=lambda row: -family.sign * row.mean)
    return Chart(
        "rois",
        f"The score of {quoted(family.model)} in each {family.noun}.",
        _about_marks(findings, family, "Bars are"),
        f"Of {family.counted}, {len(family.passed)} beat chance. The table has the values.",
        [partial(charts.by_roi, family=family, rows=rows)],
        height=max(1.7, 0.9 + 0.16 * len(rows)) if is_named else 3.0,
    )


def _lags(findings: Findings, family: Family) -> Chart:
    rois = list(dict.fromkeys(row.roi for row in family.ranked))
    shown = [roi for roi in (*family.analysis.rois, None) if roi in rois[:MOST_LINES]]
    return Chart(
        "lags",
        f"The score of {quoted(family.model)} against time since onset.",
        sentences(
            f"The best {MOST_LINES} of {len(rois)} {family.roi_noun}s."
            if rois[MOST_LINES:]
            else "",
            _about_marks(findings, family, "Bands are"),
            "The first significant lag does not tell when the signal begins.",
        ),
        f"The score is best {findings.place}. The table has the values.",
        [partial(charts.by_lag, family=family, rois=shown)],
    )


def _parcel_map(findings: Findings, family: Family) -> Iterator[Chart]:
    whole = findings.without_roi(findings.selection.lag)
    brain = Brain.leading(whole) if family.analysis.rois else None
    if brain is None or (values := brain.volume("score")) is None:
        return
    p = brain.volume("p_corrected")
    assert p is not None
    is_scored = values != 0
    chance, sign = findings.score().chance, family.sign
    lead = np.where(is_scored, sign * (values - chance), -np.inf)
    passed = (lead > 0) & (p <= np.float32(SIGNIFICANCE))
    # Noise, stretched over the whole scale, would look like a finding.
    best = float(values.flat[lead.argmax()]) if passed.any() else float(sign > 0)
    by_slice = np.moveaxis(np.where(passed, lead, 0), brain.cut_axis, 0).sum(axis=(1, 2))
    first = [int(k) for k in np.argsort(-by_slice) if by_slice[k] > by_slice.max() / 3]
    shown = np.where(is_scored, values, np.nan)
    tiles = [
        slices.Tile(k, shown, passed.astype(int))
        for k in slices.spread(brain, slices.IN_A_ROW, first[:1])
    ]
    palette = colours.SCORE if sign > 0 else colours.SCORE.reversed()
    limits, label = (min(chance, best), max(chance, best)), wording.metric_label(family.metric)
    outlines = "White lines enclose those that beat chance, corrected for all."
    yield slices.chart(
        slices.Mosaic(brain, tiles, brain.underlay[0], palette, limits, label),
        "parcels",
        sentences(f"Each {family.roi_noun}’s score", in_words((None, findings.selection.lag)))
        + f"{findings.naming(brain.subject, ' for ')}.",
        sentences(
            "The darkest colour is chance or worse.",
            outlines if passed.any() else "None is outlined, so the colours are no evidence.",
        ),
    )


def _scores(findings: Findings, family: Family) -> Table:
    sizes: dict[str | None, list[RoiRow]] = {}
    for size in family.sizes:
        if not size.left_out:
            sizes.setdefault(size.roi, []).append(size)
    outside = set(findings.left_out)
    differ = any(row.roi in family.left_out for row in family.scores)
    rows = []
    for row in family.ranked if family.analysis.has_parcels else family.scores:
        own = [size for size in sizes.get(row.roi, []) if size.subject not in outside]
        voxels = wording.extremes((size.voxels for size in own), "{:,}".format) if own else UNKNOWN
        rows.append(
            {
                capital(family.roi_noun): row.roi or UNKNOWN,
                "Lag (s)": wording.number(row.lag),
                f"{findings.feature.title()}s": voxels,
                "Subjects": str(len(own)) if differ else UNKNOWN,
                "Score": wording.score(row.mean),
                "95% CI": wording.interval(row.ci_low, row.ci_high),
                "Corrected p": wording.p_value(family.p(row)),
            }
        )
    chance = wording.extremes((row.chance for row in family.scores), wording.score)
    caption = sentences(
        f"{wording.metric_label(family.metric)} of {quoted(family.model)}; chance is {chance}.",
        f"The p-values are family-wise over {family.counted}." if family.is_tested else "",
        "The significant ones come first." if family.analysis.has_parcels and family.passed else "",
        "summary.tsv has every model, metric and subject.",
    )
    return Table("family", caption, rows)


def _left_out(family: Family, feature: str) -> Table:
    rows = [
        {
            capital(family.roi_noun): str(roi),
            "Left out in": listing((row.subject for row in own), wording.MOST_IN_METHODS),
            "Why": "; ".join(dict.fromkeys(str(row.left_out).removesuffix(".") for row in own)),
        }
        for roi, own in family.left_out.items()
    ]
    caption = (
        f"{count(len(rows), family.roi_noun)} with too few {feature}s. A group’s score is of the "
        "other subjects, if there are any. rois.tsv has every size."
    )
    return Table("lacking", caption, rows, words=["Left out in", "Why"])


def _races(family: Family, races: list[dict[Place, Sweep]]) -> Iterator[Block]:
    for race in races:
        sweep = next(iter(race.values()))
        lines = {as_label(place): own for place, own in list(race.items())[:MOST_LINES]}
        if not any(len(own.levels) for own in lines.values()):
            continue
        yield Chart(
            f"race_{sweep.name}",
            f"Each {family.noun} with {sweep.title}.",
            sentences(
                f"The {MOST_LINES} that break soonest." if len(race) > MOST_LINES else "",
                "Any bands are 95% intervals.",
                "A diamond marks where a score has lost half its own margin over chance.",
            ),
            "The score against the level. The table below has the breaking points.",
            [partial(curves.race, sweeps=lines)],
        )
    rows = [
        {
            "Error": capital(sweep.title),
            "Level": sweep.scenario.label,
            capital(family.noun): as_label(place),
            "The score breaks at": sweep.breaks_at(),
            "The map breaks at": sweep.breaks_at(DICE),
        }
        for race in races
        for place, sweep in race.items()
    ]
    caption = (
        f"Each {family.noun} that beat chance, in the order of breaking. Any 95% intervals in "
        "brackets are over draws of the error, for this dataset. The order is not tested."
    )
    yield Table("races", caption, rows, words=["Level", capital(family.noun)])
