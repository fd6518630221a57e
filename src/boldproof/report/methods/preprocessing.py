"""How fMRI runs were masked and cleaned."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from boldproof.core.scan import MOTION
from boldproof.prose import count, listing, quoted
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.wording import MOST_IN_METHODS

HEADING = "Preprocessing"
BRAINS = {
    "supplied": ["lay inside every run’s brain mask"],
    "computed": ["were bright enough in every run’s mean image to count as brain"],
    "all": [],
}
# fMRIPrep's columns, and below them its numbered series.
SIGNALS = {
    "white_matter": "the mean white-matter signal",
    "csf": "the mean cerebrospinal-fluid signal",
    "csf_wm": "the mean signal of white matter and cerebrospinal fluid",
    "global_signal": "the global signal",
    "framewise_displacement": "framewise displacement",
    "dvars": "DVARS",
    "std_dvars": "standardised DVARS",
    "rmsd": "the root-mean-square displacement",
    **{f"trans_{axis}": f"the head’s translation along {axis}" for axis in "xyz"},
    **{f"rot_{axis}": f"the head’s rotation about {axis}" for axis in "xyz"},
}
SERIES = {
    "a_comp_cor": "up to {n} anatomical CompCor components (Behzadi et al., 2007)",
    "c_comp_cor": "up to {n} CompCor components of cerebrospinal fluid (Behzadi et al., 2007)",
    "w_comp_cor": "up to {n} CompCor components of white matter (Behzadi et al., 2007)",
    "t_comp_cor": "up to {n} temporal CompCor components (Behzadi et al., 2007)",
    "aroma_motion": "the motion components of ICA-AROMA (Pruim et al., 2015)",
    "cosine": "fMRIPrep’s cosine regressors",
    "motion_outlier": "the volumes that fMRIPrep marked as motion outliers",
    "non_steady_state_outlier": "the volumes before the steady state",
}
EXPANSIONS = {
    "_derivative1_power2": "squared derivative",
    "_derivative1": "temporal derivative",
    "_power2": "square",
}


@passage(HEADING, place=15)
def mask(findings: Findings) -> Iterator[str]:
    if not findings.runs:
        return
    mask = findings.settings.preprocess.mask
    rules = [*BRAINS[mask.brain or "all"], "varied over time in every run"]
    if mask.region:
        rules.append(f"lay within {image_in_words(mask.region, mask.labels, mask.threshold)}")
    yield f"Voxels were kept if they {listing(rules)}."


def image_in_words(region: str, labels: list[int], threshold: float | None) -> str:
    image = f"the image {quoted(PurePath(region).name)}"
    if labels:
        return (
            f"{image} (label{'s' * (len(labels) > 1)} {listing(map(str, labels), MOST_IN_METHODS)})"
        )
    return image if threshold is None else f"{image} (at values of at least {threshold:g})"


@passage(HEADING, place=15.1, otherwise="The images were neither smoothed nor downsampled.")
def smoothing(findings: Findings) -> Iterator[str]:
    settings = findings.settings.preprocess
    if settings.smoothing:
        what = (
            "The images were smoothed" if findings.runs else "Maps were smoothed within their mask"
        )
        yield f"{what} with a Gaussian kernel of {settings.smoothing:g} mm FWHM."
    if settings.voxel_size:
        yield f"The images were downsampled to voxels of about {settings.voxel_size:g} mm."


@passage(HEADING, place=15.2, otherwise="No volumes were excluded.")
def censoring(findings: Findings) -> Iterator[str]:
    if not findings.runs:
        return
    scrub, limits = findings.settings.preprocess.scrub, []
    if dummies := findings.settings.preprocess.dummy_volumes:
        yield f"The analysis discarded {count(dummies, 'volume')} at the start of each run."
    if scrub and scrub.fd:
        limits.append(f"a framewise displacement (Power et al., 2012) above {scrub.fd:g} mm")
    if scrub and scrub.std_dvars:
        limits.append(f"a standardised DVARS above {scrub.std_dvars:g}")
    if scrub and limits:
        text = f"Volumes with {' or '.join(limits)} were censored"
        if scrub.min_segment > 1:
            text += f", as were stretches of fewer than {scrub.min_segment} volumes between them"
        yield f"{text}."
    runs = [run for quality in findings.quality.values() for run in quality.runs.values()]
    if left_out := sum(int((~run.kept).sum()) for run in runs):
        yield (
            f"In all, {left_out:,} of {sum(len(run.kept) for run in runs):,} volumes were excluded "
            "because they came before the steady state, were censored or were blank."
        )


@passage(HEADING, place=15.3)
def cleaning(findings: Findings) -> Iterator[str]:
    if not findings.runs:
        return
    settings = findings.settings.preprocess
    removed = ["a linear trend"] if settings.detrend else []
    if settings.high_pass:
        cutoff = wording.number(1 / settings.high_pass)
        removed.append(f"slow drift (a cosine high-pass filter with a cut-off of {cutoff} s)")
    if removed := [*removed, *confounds_in_words(findings.analysis.confounds)]:
        yield (
            "One linear regression per run removed from each voxel "
            f"{listing(removed, MOST_IN_METHODS)}."
        )
    skipped = {
        "detrending": settings.detrend,
        "high-pass filtering": settings.high_pass,
        "confound regression": findings.analysis.confounds,
        "z-scoring within runs": settings.standardize,
    }
    if settings.standardize:
        yield "Each voxel was z-scored within each run."
    if not_done := [step for step, was_done in skipped.items() if not was_done]:
        yield f"There was no {' and no '.join(not_done)}."


def confounds_in_words(columns: list[str]) -> Iterator[str]:
    series: Counter[str] = Counter()
    forms: dict[str, list[str]] = {}
    for name in columns:
        if (stem := name.rstrip("0123456789").removesuffix("_")) in SERIES:
            series[stem] += 1
        else:
            ending = next((ending for ending in EXPANSIONS if name.endswith(ending)), "")
            forms.setdefault(name.removesuffix(ending), []).append(ending)
    if all(name in forms and forms[name] == forms[MOTION[0]] for name in MOTION):
        yield _expanded("the six head-motion parameters", forms[MOTION[0]], plural="s")
        forms = {name: endings for name, endings in forms.items() if name not in MOTION}
    for name, endings in forms.items():
        yield _expanded(SIGNALS.get(name, f"the confound {quoted(name)}"), endings)
    yield from (SERIES[stem].format(n=n) for stem, n in series.items())


def _expanded(signal: str, endings: list[str], plural: str = "") -> str:
    if not (further := listing(EXPANSIONS[ending] + plural for ending in endings if ending)):
        return signal
    if "" not in endings:
        return f"the {further} of {signal}"
    return f"{signal} (with {'their' if plural else 'its'} {further})"
