"""How the samples were decoded, tested, mapped and corrupted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boldproof.inference.folds import parse_method
from boldproof.inference.scoring.group import GROUP_RELABELLINGS
from boldproof.injection.specs import split
from boldproof.names import CONTROL, SHARED_VALUES
from boldproof.report import transfer, wording
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.sweeps import DICE, Sweep, find_sweeps, is_built_in
from boldproof.report.wording import MOST_IN_METHODS, count, listing, quoted
from boldproof.results.provenance import Decoder, Model


@passage("Decoding", place=30)
def decoders(findings: Findings) -> Iterator[str]:
    for name in findings.models:
        yield from _model(findings, findings.all_models[name])
    if findings.has_control:
        control = findings.all_models[CONTROL].description
        yield f"A {CONTROL} model was given only {findings.control_inputs}. It was {control}."
    yield _cross_validation(findings)
    target = findings.settings.target
    if findings.has_lone_runs and target.samples == "volume" and target.hrf:
        yield (
            "Where a single run was cut, its regressors were fitted again on each side of a fold, "
            "unless that side was too short."
        )
    yield _measure(findings)


def _model(findings: Findings, model: Model) -> Iterator[str]:
    yield f"The model {quoted(model.name)} was {model.description}."
    own = (findings.details(decoder.name, model.name) for decoder in findings.decoders)
    if any("samples_cut" in fold.diagnostics for details in own for fold in details.folds):
        yield (
            "Its training sets were cut at random to the same class counts in every fold, so that "
            "the counts could not give away a held-out label."
        )
    yield model.tuning
    most = model.options.get("max_samples") if model.kind == "elasticnet" else None
    if most and any(decoder.n_samples > most for decoder in findings.decoders):
        yield f"Any training set above {most:,} samples was cut to that size at random."


def _cross_validation(findings: Findings) -> str:
    text = "Models were scored"
    if findings.members:
        text += " within each subject"
    elif len(findings.subjects) > 1:
        text += " across subjects"
    schemes = dict.fromkeys(_scheme(findings, decoder) for decoder in findings.decoders)
    text += f" by {' or '.join(schemes)}"
    if (repeats := findings.settings.cv.repeats) > 1 and findings.decoders[0].n_folds > 1:
        text += f", repeated {repeats} times with different folds"
    sides = transfer.sides(findings)
    return f"{text}. They were {sides}." if sides else f"{text}."


def _measure(findings: Findings) -> str:
    pooled = "pooled over folds"
    if findings.metric == "r":
        pooled += " after each model’s mean training prediction was subtracted"
    n_pooled = sum(findings.score(subject=decoder.name).is_pooled for decoder in findings.decoders)
    how = pooled if n_pooled == len(findings.decoders) else "averaged over folds"
    if 0 < n_pooled < len(findings.decoders):
        how += f" or, in {count(n_pooled, 'subject')} with a fold that did not define it, {pooled}"
    how = f", {how}" if any(decoder.n_folds > 1 for decoder in findings.decoders) else ""
    return f"The main measure was the held-out {wording.metric(findings.metric)}{how}."


def _scheme(findings: Findings, decoder: Decoder) -> str:
    if decoder.folding:
        return decoder.folding
    kind, n = parse_method(decoder.method)
    if kind == "lnso":
        return f"cross-validation that left out {count(n, 'subject')} at a time"
    if kind != "fold":
        return f"{kind} cross-validation"
    if len(decoder.subjects) > 1:
        return f"{n}-fold cross-validation over whole subjects"
    if sum(run.subject == decoder.name for run in findings.runs) == 1:
        return (
            f"{n}-fold cross-validation over stretches of the run, with no training sample within "
            f"{findings.method.gap_seconds:g} s of a held-out one"
        )
    over = " over whole runs" if findings.runs else ""
    return f"{n}-fold cross-validation{over}"


@passage("Statistical inference", place=50)
def tests(findings: Findings) -> Iterator[str]:
    nulls = [decoder.null for decoder in findings.decoders]
    counts = findings.permutations
    if any(counts.values()) and any(null.scheme for null in nulls):
        times = listing(
            (f"{n:,} times for {quoted(name)}" for name, n in counts.items()), MOST_IN_METHODS
        )
        if len(set(counts.values())) == 1:
            times = count(counts[findings.model], "time")
        yield (
            "To test the score, the whole cross-validation, tuning included, was repeated on "
            f"relabelled data (Valente et al., 2021): {times}."
        )
        yield from _relabellings(findings)
        analyses = "analyses, " if len(findings.provenance.analyses) > 1 else ""
        yield (
            "The p-value is (1 + b) / (1 + B), where b of B null scores were at least as good as "
            "the real one (Phipson and Smyth, 2010). P-values were not corrected for the number "
            f"of {analyses}models, metrics or conditions."
        )
        if findings.members:
            n = max(len(findings.score(model).null) for model in findings.all_models)
            test = findings.method.group_test
            if transfer.sides(findings):  # The null that is kept may be a cohort's, with fewer.
                test, n = findings.method.transfer_group, GROUP_RELABELLINGS
            yield findings.fill_in(test, n=f"{n:,}")
            yield from _group(findings)
        if (family := findings.family) and len(family.scores) > 1:
            yield findings.fill_in(findings.method.correction, family=family.counted)
    else:
        yield "No permutation test was made."
    if np.isfinite(findings.score().ci_low):
        method = findings.method
        yield findings.fill_in(method.group_interval if findings.members else method.interval)


def _relabellings(findings: Findings) -> Iterator[str]:
    """Where subjects' designs called for different kinds, it says who had which."""
    subjects: dict[str, list[str]] = {}
    for decoder in findings.decoders:
        if decoder.null.scheme:
            subjects.setdefault(decoder.null.description, []).append(decoder.name)
    for text, names in subjects.items():
        who = f"{count(len(names), 'subject')} ({listing(names, MOST_IN_METHODS)})"
        yield f"In {who}, {wording.lower(text)}" if len(subjects) > 1 else text


def _group(findings: Findings) -> Iterator[str]:
    method = findings.method
    cohorts = [decoder.cohort for decoder in findings.in_group if decoder.cohort]
    if SHARED_VALUES in cohorts:
        yield method.shared_values
    elif cohorts:
        yield findings.fill_in(method.shared_orders, n=f"{len(cohorts):,}")
    elif method.own_orders:
        yield method.own_orders
    if cohorts and transfer.sides(findings):
        yield method.transfer_cohorts
    if left_out := findings.left_out:
        yield (
            f"The group’s results leave out {count(len(left_out), 'subject')} "
            f"({listing(left_out, MOST_IN_METHODS)}) whose design allowed no permutation test."
        )


@passage("Maps and regions", place=60)
def regions(findings: Findings) -> Iterator[str]:
    if not findings.has_pattern:
        return
    method = findings.method
    yield findings.fill_in(method.pattern)
    if transfer.sides(findings):
        yield method.transfer_maps
    own = findings.details(findings.example).regions
    group = findings.details().regions if findings.members else []
    if own or group:
        rate = f"{findings.fdr:g} over {findings.feature}s"
        if findings.family:
            rate += " of each ROI"
        if len(findings.outputs) > 1:
            rate += " in each class’s map, uncorrected for the others"
        yield findings.fill_in(method.regions, rate=rate)
    if own:
        whose = "Each subject’s" if findings.members else "The"
        n, model = f"{own[0].nulls:,}", quoted(findings.model)
        yield findings.fill_in(method.null_maps, whose=whose, n=n, model=model)
    if group:
        yield findings.fill_in(method.group_regions, n=f"{group[0].nulls:,}")
        if any(decoder.cohort for decoder in findings.in_group):
            yield method.shared_regions


@passage("Robustness", place=70)
def errors(findings: Findings) -> Iterator[str]:
    if not (sweeps := [sweep for sweep in find_sweeps(findings) if len(sweep.levels)]):
        return
    when = "before cleaning" if findings.runs else "before fitting"
    yield (
        f"To assess robustness, errors were added {when} and the analysis was repeated on the same "
        f"folds: {'; '.join(map(_sweep, sweeps))}."
    )
    yield (
        "The score’s breaking point was the level, interpolated along the mean curve, at which "
        "half its margin over chance was lost."
    )
    if any(len(sweep.curve(DICE)) for sweep in sweeps):
        yield (
            "The map’s was where the overlap (Dice, 1945) of its regions with the clean ones fell "
            f"to {findings.method.dice_threshold}."
        )
    if any(sweep.draws > 1 for sweep in sweeps):
        yield "A breaking point’s 95% interval covers only the error’s random draws on this data."


def _sweep(sweep: Sweep) -> str:
    name, unit = wording.name_and_unit(sweep.scenario.label)
    levels = listing((wording.number(level, 6) for level in sweep.levels), MOST_IN_METHODS)
    fixed = "".join(f", {key} = {value}" for key, value in sweep.scenario.parameters.items())
    draws = f", {sweep.draws} draws each" if sweep.draws > 1 else ""
    return f"{sweep.title} ({_steps(sweep.scenario.error)}{name} {levels}{unit}{fixed}{draws})"


def _steps(errors: Any) -> str:
    """What a scenario that goes by a name of its own is made of."""
    if errors is None or is_built_in(errors):
        return ""
    return ", then ".join(map(_step, errors if isinstance(errors, list) else [errors])) + "; "


def _step(error: str | dict[str, Any]) -> str:
    name, given = split(error)
    fixed = listing((f"{key} = {value}" for key, value in given.items()), MOST_IN_METHODS)
    name = wording.error(name) if is_built_in(name) else name
    return f"{name} with {fixed}" if fixed else name
