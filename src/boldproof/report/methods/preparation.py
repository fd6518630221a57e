"""What the data was, and how it became samples."""

from collections.abc import Iterator
from pathlib import PurePath

from boldproof.report import wording
from boldproof.report.family import Family
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.wording import MOST_IN_METHODS, count, listing, quoted
from boldproof.results.provenance import Mask, Scrub, Target

MOST_LACKING = 10
HRFS = {"spm": "SPM’s canonical haemodynamic response", "glover": "Glover’s haemodynamic response"}
ESTIMATORS = {"lss": "least squares separate", "lsa": "least squares all"}
BRAINS = {
    "supplied": ["lay inside every run’s brain mask"],
    "computed": ["were bright in every run’s mean image"],
    "all": [],
}


@passage("Data", place=10)
def data(findings: Findings) -> Iterator[str]:
    version = findings.provenance.versions.get("boldproof", "")
    yield f"The analysis used boldproof {version} with seed {findings.settings.seed}."
    if findings.runs:
        yield _runs(findings)
    yield from _dropped(findings)
    if findings.runs:
        yield from _cleaning(findings)
        yield from _sampling(findings.settings.target, findings.analysis.lags)
    kind = "sample" if findings.runs or not findings.is_brain else "brain map"
    whose = _from_subjects(findings) + " in all" if len(findings.subjects) > 1 else ""
    when = f" at a lag of {findings.selection.lag:g} s" if findings.analysis.lags else ""
    yield (
        f"There were {count(findings.n_samples, kind)} of {findings.n_features} "
        f"{findings.feature}s{whose}{when}."
    )
    yield from _rois(findings)
    if isinstance(merged := findings.settings.target.classes, dict):
        classes = (f"{quoted(name)} ({', '.join(own)})" for name, own in merged.items())
        yield f"Conditions were merged into the classes {listing(classes, MOST_IN_METHODS)}."
    elif findings.classes:
        yield f"The classes were {listing(map(quoted, findings.classes), MOST_IN_METHODS)}."
    else:
        yield f"The target was the continuous value {quoted(findings.target)}."


def _rois(findings: Findings) -> Iterator[str]:
    if not (rois := findings.analysis.rois):
        return
    family = findings.family or Family(findings.results, findings.analysis)
    sizes = [row.voxels for row in family.sizes if not row.left_out]
    extent = f"{wording.extremes(sizes, '{:,}'.format)} {findings.feature}s"
    which = f"{count(len(rois), 'ROI')} ({listing(map(quoted, rois), MOST_IN_METHODS)}; {extent})"
    if findings.analysis.has_parcels:
        which = f"{count(len(rois), 'parcel')} of an atlas ({extent} each)"
    each = ", each set alone" if len(rois) > 1 else ""
    yield f"Of those {findings.feature}s, the ones in {which} were decoded{each}."
    if (preprocess := findings.settings.preprocess).smoothing or preprocess.voxel_size:
        step = "Smoothing" if preprocess.smoothing else "Averaging"
        yield f"{step} came first, and so carried signal across an ROI’s edge."
    if absent := [quoted(str(roi)) for roi in family.left_out if roi not in rois]:
        which = f"{count(len(absent), f'more {family.roi_noun}')} ({listing(absent)})"
        yield f"Too few {findings.feature}s lay in {which} to decode."
    if lacking := [row for roi in rois for row in family.left_out.get(roi, [])]:
        parts = (f"{quoted(str(row.roi))} in subject {row.subject}" for row in lacking)
        yield f"The group’s means leave out, as empty or tiny, {listing(parts, MOST_LACKING)}."


def _dropped(findings: Findings) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, why in findings.analysis.dropped:
        by_reason.setdefault(wording.lower(why.removesuffix(".")), []).append(name)
    if by_reason:
        parts = (f"{listing(names)} ({why})" for why, names in by_reason.items())
        yield f"The analysis left out {listing(parts, MOST_IN_METHODS)}."


def _from_subjects(findings: Findings) -> str:
    return f" from {count(len(findings.subjects), 'subject')}"


def _runs(findings: Findings) -> str:
    kind = "simulated fMRI run" if findings.is_simulated else "fMRI run"
    space = f", in {findings.space} space" if findings.space else ""
    tr = wording.extremes((run.tr for run in findings.runs), lambda tr: wording.number(tr, 4))
    return (
        f"It read {count(len(findings.runs), kind)}{_from_subjects(findings)} (TR {tr} s{space})."
    )


def _cleaning(findings: Findings) -> Iterator[str]:
    settings = findings.settings.preprocess
    yield _mask(settings.mask)
    if settings.smoothing:
        yield f"Volumes were smoothed with a Gaussian kernel of {settings.smoothing:g} mm FWHM."
    if settings.voxel_size:
        yield f"They were averaged onto a grid of about {settings.voxel_size:g} mm."
    yield from _censoring(findings, settings.scrub)
    removed = ["a linear trend"] if settings.detrend else []
    if settings.high_pass:
        removed.append(f"drift slower than {wording.number(1 / settings.high_pass)} s (cosines)")
    if names := findings.analysis.confounds:
        removed.append(f"the confounds {listing(names, MOST_IN_METHODS)}")
    if removed:
        yield f"One regression per run removed {listing(removed)}."
    if settings.standardize:
        yield "Each voxel was z-scored within each run."


def _mask(mask: Mask) -> str:
    rules = [*BRAINS[mask.brain or "all"], "varied in every run"]
    if mask.region:
        region = f"lay within {PurePath(mask.region).name}"
        if mask.labels:
            region += f" (labels {listing(map(str, mask.labels), MOST_IN_METHODS)})"
        elif mask.threshold is not None:
            region += f" (at least {mask.threshold:g})"
        rules.append(region)
    return f"Voxels were kept if they {listing(rules)}."


def _censoring(findings: Findings, scrub: Scrub | None) -> Iterator[str]:
    runs = [run for quality in findings.quality.values() for run in quality.runs.values()]
    limits = []
    if scrub and scrub.fd:
        limits.append(f"framewise displacement (Power et al., 2012) above {scrub.fd:g} mm")
    if scrub and scrub.std_dvars:
        limits.append(f"standardised DVARS above {scrub.std_dvars:g}")
    if scrub and limits:
        text = f"Volumes with {' or '.join(limits)} were left out"
        if scrub.min_segment > 1:
            text += f", as were stretches of fewer than {scrub.min_segment} volumes between them"
        yield f"{text}."
    if left_out := sum(int((~run.kept).sum()) for run in runs):
        total = sum(len(run.kept) for run in runs)
        yield f"Of {total:,} volumes, {left_out:,} were left out as unsteady, blank or scrubbed."


def _sampling(target: Target, lags: list[float]) -> Iterator[str]:
    if target.query:
        yield f"Events were decoded if {target.query}."
    if target.onset_shift:
        yield f"Onsets were shifted by {target.onset_shift:g} s."
    lagged = f"after a lag of {target.lag:g} s" if target.lag else "with no added lag"
    if lags:
        lagged = f"after a lag of {listing(map(wording.number, lags), len(lags))} s in turn"
    if target.samples == "trial" and target.estimator and target.hrf:
        yield (
            f"Each trial’s response was estimated by {ESTIMATORS[target.estimator]} (Mumford "
            f"et al., 2012), with {HRFS[target.hrf]}."
        )
    elif target.hrf:
        yield (
            f"Each volume was a sample. The target was convolved with {HRFS[target.hrf]}, and "
            "the regressors that were removed from the data were removed from it too."
        )
    elif target.samples == "block":
        yield f"The volumes of each block, taken {lagged}, were averaged into one sample."
    else:
        yield f"Each volume within an event, taken {lagged}, was a sample."
    if target.kind == "continuous" and target.centre:
        yield "Target and data were centred in each run."
        if target.samples != "trial":
            yield (
                "The response that all decoded trials share, and that of any other events, was "
                "regressed out."
            )
