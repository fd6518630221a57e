"""The clean data's quality, and what was left out."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from boldproof.prose import count, sentences
from boldproof.report import colours, wording
from boldproof.report.blocks import NARROW, WIDE, Block, Bullets, Chart, Folded, Table, Text
from boldproof.report.brains import Brain
from boldproof.report.charts import quality, slices
from boldproof.report.findings import Findings
from boldproof.report.topics import transfer
from boldproof.report.topics.quality import checked_runs, cleaning, motion, signal, timing

TITLE, PLACE = "Data", 40
TSNR = "A voxel’s mean divided by its SD over time: the brain’s median, before cleaning."
MANY_SUBJECTS = 12
MOST_CARPET_RUNS = 16


def blocks(findings: Findings) -> Iterator[Block]:
    if findings.runs:
        checks = (signal, motion, timing, cleaning)
        yield from (Text(text) for check in checks if (text := sentences(*check(findings))))
    if notes := [note.text for note in findings.analysis.notes]:
        yield Bullets(notes)
    if dropped := findings.analysis.dropped:
        rows = [{"Left out": name, "Why": why} for name, why in dropped]
        yield Table("dropped", "What was left out of the analysis.", rows, words=["Why"])
    first = findings.runs_of(findings.provenance.analyses[0].name)
    are_shown = not findings.is_first and {r.name for r in findings.runs} <= {r.name for r in first}
    if findings.runs and not are_shown:
        yield from _measures(findings)
    if findings.runs:
        yield _alignment(findings)
    if findings.classes and findings.has_predictions:
        yield _balance(findings)
    if findings.runs and are_shown:
        yield Text("The runs’ tSNR, motion and carpet plot are under the first analysis’s Data.")
    elif findings.runs:
        subject = _most_moving(findings)
        yield _carpet(findings, subject)
        yield from _tsnr(findings, subject)
        yield Folded("Every run", [_runs(findings)])
    elif findings.is_brain and (brain := Brain.leading(findings.without_roi())):
        yield _mask(brain, None, "The mask on the mean image.", "")


def _measures(findings: Findings) -> Iterator[Chart]:
    width = WIDE if len(findings.subjects) > MANY_SUBJECTS else NARROW
    kinds = [
        ("tsnr", "tSNR", "Temporal SNR.", TSNR),
        ("fd", "Mean FD (mm)", "Head motion.", "Each run’s mean framewise displacement."),
    ]
    for measure, label, title, caption in kinds:
        values = [getattr(run, measure) for data in findings.data.values() for run in data.measures]
        if np.isfinite(values).any():
            low, high = wording.number(np.nanmin(values)), wording.number(np.nanmax(values))
            panel = partial(quality.by_run, findings=findings, measure=measure, label=label)
            alt = f"{label} of {count(len(values), 'run')}, from {low} to {high}."
            yield Chart(measure, title, caption, alt, [panel], width, 2.2)


def _alignment(findings: Findings) -> Chart:
    return Chart(
        "alignment",
        "Are the labels on time?",
        "The labels were shifted in time. The curve is the share of variance that they then "
        "explain in the most responsive voxels, less that in the median voxel. A peak far from 0 "
        "suggests wrong onsets or a wrong lag. This check changes nothing in the analysis.",
        "The response against a shift of the labels, one line a subject.",
        [partial(quality.alignment, findings=findings)],
        height=2.2,
    )


def _balance(findings: Findings) -> Chart:
    counts = findings.details().predictions.confusion.sum(axis=1)
    which = "test side’s samples" if transfer.sides(findings) else "samples that were decoded"
    return Chart(
        "classes",
        "Class balance.",
        sentences(f"The {which}", findings.place) + ".",
        f"The classes have from {counts.min():,} to {counts.max():,} samples.",
        [partial(quality.class_balance, findings=findings)],
        height=2.2,
    )


def _most_moving(findings: Findings) -> str:
    def motion(subject: str) -> float:
        return np.nan_to_num([run.fd for run in findings.data[subject].measures]).max()

    return max(findings.data, key=motion)


def _whose(findings: Findings, subject: str) -> str:
    if len(findings.subjects) == 1:
        return ""
    why = ", whose run moved most" if findings.clean_condition.fd > 0 else ""
    return f" of subject {subject}{why}"


def _carpet(findings: Findings, subject: str) -> Chart:
    runs = list(findings.quality[subject].runs.values())
    shown = runs[:MOST_CARPET_RUNS]
    which = f"the first {len(shown)} runs" if len(runs) > len(shown) else count(len(runs), "run")
    return Chart(
        "carpet",
        f"Carpet plot{_whose(findings, subject)}.",
        sentences(
            f"Evenly spaced voxels over {which}, detrended and z-scored but not otherwise cleaned.",
            "White lines divide the runs." if len(shown) > 1 else "",
            "Light or dark vertical bands within a run are changes that the whole brain shares.",
            "" if all(run.kept.all() for run in shown) else "Orange marks volumes left out.",
        ),
        "Voxels against time in shades of grey, beneath the head’s motion if that is known.",
        [partial(quality.carpet, runs=shown)],
        WIDE,
        2.4,
    )


def _tsnr(findings: Findings, subject: str) -> Iterator[Chart]:
    whole = findings.without_roi()
    if brain := Brain.of(whole, subject) or Brain.leading(whole):
        tsnr = brain.unmask(findings.quality[subject].tsnr)
        title = f"The tSNR in the mask{_whose(findings, subject)}."
        yield _mask(brain, tsnr, title, " Colours are each voxel’s median over runs.")


def _mask(brain: Brain, tsnr: np.ndarray | None, title: str, more: str) -> Chart:
    tiles = [slices.Tile(k, tsnr, brain.mask) for k in slices.spread(brain, slices.IN_A_ROW)]
    top = 1.0 if tsnr is None else float(np.percentile(tsnr[brain.mask], 99)) or 1.0
    label = "" if tsnr is None else "tSNR"
    mosaic = slices.Mosaic(brain, tiles, brain.background, colours.SHARE, (0, top), label)
    use = "from which the ROIs were cut" if brain.findings.analysis.rois else "that were decoded"
    caption = f"The white line encloses the {count(brain.mask.sum(), 'voxel')} {use}."
    return slices.chart(mosaic, "mask", title, caption + more)


def _runs(findings: Findings) -> Table:
    rows = [
        {
            "Run": name,
            "Volumes": f"{len(run.kept):,}",
            "Left out": f"{np.count_nonzero(~run.kept):,}",
            "Events": f"{run.trial_counts.sum():,}",
            "tSNR": wording.number(measures.tsnr),
            "Mean FD (mm)": wording.number(measures.fd),
            "Greatest FD (mm)": wording.number(run.max_fd),
            "DVARS": wording.number(measures.dvars),
            "Target removed (%)": wording.number(100 * np.round(run.target_removed, 2)),
        }
        for name, run, measures in checked_runs(findings)
    ]
    caption = (
        "Volumes are left out if they come before the steady state, are censored for motion or are "
        "blank. Only decoded events are counted. DVARS is the mean change of the signal from one "
        "volume to the next."
    )
    return Table("runs", caption, rows)
