"""The software, the data, and the samples and targets that were made of them."""

from collections.abc import Iterator
from datetime import date

from boldproof.names import entities_in
from boldproof.prose import count, listing, quoted
from boldproof.report import wording
from boldproof.report.family import Family
from boldproof.report.findings import Findings
from boldproof.report.methods.anatomy import the_atlas
from boldproof.report.methods.passages import passage
from boldproof.report.methods.preprocessing import image_in_words
from boldproof.report.methods.references import BOLDPROOF
from boldproof.report.wording import MOST_IN_METHODS
from boldproof.results.provenance import Target

MOST_LACKING = 10
LIBRARIES = {
    "python": "Python",
    "numpy": "NumPy",
    "scikit-learn": "scikit-learn",
    "tensorflow": "TensorFlow",
}
HRFS = {
    "spm": "SPM’s canonical haemodynamic response function",
    "glover": "a canonical haemodynamic response function (Glover, 1999)",
}
ESTIMATORS = {
    "lss": "its own general linear model, with one regressor for all other trials (least squares "
    "separate; Mumford et al., 2012)",
    "lsa": "one general linear model per run, with a regressor for every trial (least squares all; "
    "Mumford et al., 2012)",
}


@passage("Software", place=100, is_of_study=True)
def software(findings: Findings) -> Iterator[str]:
    provenance, versions = findings.provenance, findings.provenance.versions
    libraries = listing(
        f"{LIBRARIES[name]} {versions[name]}" for name in LIBRARIES if name in versions
    )
    yield (
        f"The data were analysed with boldproof {versions.get('boldproof', '')} "
        f"({BOLDPROOF.citation}){f', on {libraries}' if libraries else ''}. The random seed was "
        f"{findings.settings.seed}."
    )
    if provenance.date:
        day = date.fromisoformat(provenance.date)
        is_call = provenance.command.endswith(")")
        how = f"the {'Python call' if is_call else 'command'} {quoted(provenance.command)}"
        by = f", by {how}" if provenance.command else ""
        yield f"The results were produced on {day.day} {day:%B %Y}{by}."


@passage("Data", place=10)
def runs(findings: Findings) -> Iterator[str]:
    subjects = count(len(findings.subjects), "subject")
    if not findings.runs:
        whose = f", from {subjects}" if len(findings.subjects) > 1 else ""
        kind = "brain maps" if findings.is_brain else "arrays of features"
        yield f"The data were {kind}, one for each sample{whose}."
        return
    kind = "simulated fMRI run" if findings.is_simulated else "fMRI run"
    space = f", in {findings.space} space" if findings.space else ""
    tr = wording.extremes((run.tr for run in findings.runs), lambda tr: wording.number(tr, 4))
    volumes = wording.extremes((run.n_volumes for run in findings.runs), "{:,}".format)
    yield (
        f"The data were {count(len(findings.runs), kind)} from {subjects} ({volumes} volumes a "
        f"run; TR {tr} s){space}."
    )
    tasks = sorted(filter(None, {entities_in(run.name).get("task") for run in findings.runs}))
    if tasks and not findings.is_simulated:
        names = listing(map(quoted, tasks), MOST_IN_METHODS)
        yield f"They were of the task{'s' * (len(tasks) > 1)} {names}."


@passage("Data", place=11, otherwise="No run or subject was left out.")
def dropped(findings: Findings) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, why in findings.analysis.dropped:
        by_reason.setdefault(wording.lower(why.removesuffix(".")), []).append(name)
    if by_reason:
        parts = (f"{listing(names)} ({why})" for why, names in by_reason.items())
        yield f"The analysis left out {listing(parts, MOST_IN_METHODS)}."


@passage("Samples and target", place=20)
def target(findings: Findings) -> Iterator[str]:
    if isinstance(merged := findings.settings.target.classes, dict):
        classes = (f"{quoted(name)} ({', '.join(own)})" for name, own in merged.items())
        yield (
            "The target of decoding was a sample’s class. Conditions were merged into the classes "
            f"{listing(classes, MOST_IN_METHODS)}."
        )
    elif findings.classes:
        names = listing(map(quoted, findings.classes), MOST_IN_METHODS)
        yield f"The target of decoding was a sample’s class. The classes were {names}."
    else:
        yield f"The target of decoding was the continuous variable {quoted(findings.target)}."


@passage("Samples and target", place=20.1, otherwise="No events were excluded by a condition.")
def selection(findings: Findings) -> Iterator[str]:
    if query := findings.settings.target.query:
        what = "events" if findings.runs else "samples"
        yield f"Only the {what} that met the condition {quoted(query)} were used."


@passage("Samples and target", place=20.2)
def sampling(findings: Findings) -> Iterator[str]:
    if findings.runs:
        yield from _sampling(findings.settings.target, findings.analysis.lags)


def _sampling(target: Target, lags: list[float]) -> Iterator[str]:
    if target.onset_shift:
        yield f"All onsets were shifted by {wording.number(target.onset_shift, 6)} s."
    lagged = "with no added haemodynamic lag"
    if lags:
        lagged = f"after a lag of {listing(map(wording.number, lags), len(lags))} s in turn"
    elif target.lag:
        lagged = f"after a haemodynamic lag of {wording.number(target.lag, 6)} s"
    if target.samples == "trial" and target.estimator and target.hrf:
        yield (
            f"Each trial gave one sample: its response was estimated by "
            f"{ESTIMATORS[target.estimator]}, using {HRFS[target.hrf]}."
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
        yield "The target and the data were mean-centred within each run."
        if target.samples != "trial":
            yield (
                "The response common to all decoded trials, and that to any other events, was "
                "regressed out."
            )


@passage("Samples and target", place=21)
def size(findings: Findings) -> Iterator[str]:
    whose = " over all subjects" if len(findings.subjects) > 1 else ""
    when = f" at a lag of {findings.selection.lag:g} s" if findings.analysis.lags else ""
    extent = f"each with {findings.n_features} features"
    if findings.analysis.rois or findings.searchlight:  # No decoder sees them all.
        extent = f"and the whole mask had {findings.n_features} {findings.feature}s"
    elif findings.is_brain:
        extent += " (the voxels of the mask)"
    yield f"There were {count(findings.n_samples, 'sample')}{whose}{when}, {extent}."


@passage("Regions of interest", place=25, otherwise="No regions of interest were used.")
def rois(findings: Findings) -> Iterator[str]:
    if not (names := findings.analysis.rois):
        return
    family = findings.family or Family(findings.results, findings.analysis)
    sizes = [row.voxels for row in family.sizes if not row.left_out]
    extent = f"{wording.extremes(sizes, '{:,}'.format)} {findings.feature}s"
    which = count(len(names), "region of interest (ROI)", "regions of interest (ROIs)")
    which += f": {listing(map(quoted, names), MOST_IN_METHODS)}, of {extent}"
    if findings.analysis.has_parcels:
        which = f"{count(len(names), 'parcel')} of {the_atlas(findings)} ({extent} each)"
    yield f"Decoding was done {'separately in each of' if names[1:] else 'in'} {which}."
    if isinstance(given := findings.settings.rois, dict):
        sources = (f"{quoted(name)} from {image_in_words(**given[name])}" for name in names)
        yield f"Each ROI was taken from within the mask: {listing(sources, MOST_IN_METHODS)}."
    if (preprocess := findings.settings.preprocess).smoothing or preprocess.voxel_size:
        step = "Smoothing" if preprocess.smoothing else "Downsampling"
        yield f"{step} came first, and so carried signal across their edges."
    if absent := [quoted(str(roi)) for roi in family.left_out if roi not in names]:
        which = f"{count(len(absent), f'more {family.roi_noun}')} ({listing(absent)})"
        yield f"Too few {findings.feature}s lay in {which} to decode."
    if lacking := [row for roi in names for row in family.left_out.get(roi, [])]:
        parts = (f"{quoted(str(row.roi))} in subject {row.subject}" for row in lacking)
        yield (
            f"The group’s means leave out {listing(parts, MOST_LACKING)}, for having too few "
            f"{findings.feature}s."
        )
