"""How the samples were decoded, tested, mapped and corrupted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boldproof.decoding.splits import GAP_SECONDS
from boldproof.inference.folds import parse_method
from boldproof.inference.robustness.breakpoints import DICE_THRESHOLD
from boldproof.injection.specs import split
from boldproof.names import CONTROL
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.methods.models import describe_model
from boldproof.report.sweeps import DICE, Sweep, find_sweeps, is_built_in
from boldproof.report.wording import MOST_IN_METHODS, count, listing, quoted


def decoders(findings: Findings) -> Iterator[str]:
    for name in findings.models:
        yield from describe_model(findings, name)
    if findings.has_control:
        loss = findings.settings[CONTROL]["options"].get("loss")
        settings = f"the {loss} loss" if loss else "default settings"
        yield (
            f"A {CONTROL} model, an elastic net with {settings}, was given only "
            f"{findings.control_inputs}."
        )
    yield _cross_validation(findings)
    target = findings.study["target"]
    if findings.has_lone_runs and target["samples"] == "volume" and target["hrf"]:
        yield (
            "Where a single run was cut, its regressors were fitted again on each side of a fold, "
            "unless that side was too short."
        )
    yield _measure(findings)


def _cross_validation(findings: Findings) -> str:
    text = "Models were scored"
    if findings.members:
        text += " within each subject"
    elif len(findings.subjects) > 1:
        text += " across subjects"
    schemes = dict.fromkeys(_scheme(findings, unit) for unit in findings.units)
    text += f" by {' or '.join(schemes)}"
    if (repeats := findings.study["cv"]["repeats"]) > 1:
        text += f", repeated {repeats} times with different folds"
    return f"{text}."


def _measure(findings: Findings) -> str:
    pooled = "pooled over folds"
    if findings.metric == "r":
        pooled += " after each model’s mean training prediction was subtracted"
    n_pooled = sum(findings.evaluation(subject=unit["name"]).is_pooled for unit in findings.units)
    how = pooled if n_pooled == len(findings.units) else "averaged over folds"
    if 0 < n_pooled < len(findings.units):
        how += f" or, in {count(n_pooled, 'subject')} with a fold that did not define it, {pooled}"
    return f"The main measure was the held-out {wording.metric(findings.metric)}, {how}."


def _scheme(findings: Findings, unit: dict[str, Any]) -> str:
    kind, n = parse_method(unit["method"])
    if kind == "lnso":
        return f"cross-validation that left out {count(n, 'subject')} at a time"
    if kind != "fold":
        return f"{kind} cross-validation"
    if len(unit["subjects"]) > 1:
        return f"{n}-fold cross-validation over whole subjects"
    if sum(run["subject"] == unit["name"] for run in findings.runs) == 1:
        return (
            f"{n}-fold cross-validation over stretches of the run, with no training sample within "
            f"{GAP_SECONDS:g} s of a held-out one"
        )
    over = " over whole runs" if findings.runs else ""
    return f"{n}-fold cross-validation{over}"


def tests(findings: Findings) -> Iterator[str]:
    nulls = findings.provenance["nulls"].values()
    counts = findings.permutations
    if any(counts.values()) and any(null["scheme"] for null in nulls):
        times = listing(
            (f"{n:,} times for {quoted(name)}" for name, n in counts.items()), MOST_IN_METHODS
        )
        if len(set(counts.values())) == 1:
            times = count(counts[findings.model], "time")
        yield (
            "To test the score, the whole cross-validation, tuning included, was repeated on "
            f"relabelled data (Valente et al., 2021): {times}."
        )
        yield from dict.fromkeys(null["description"] for null in nulls if null["scheme"])
        yield (
            "The p-value is (1 + b) / (1 + B), where b of B null scores were at least as good as "
            "the real one (Phipson and Smyth, 2010). P-values were not corrected for the number "
            "of models, metrics or conditions."
        )
        if findings.members:
            n = max(len(findings.evaluation(model).null) for model in findings.settings)
            yield (
                f"The group’s mean was compared with {n:,} means of "
                "one labelling drawn from each subject (after Stelzer et al., 2013), which tests "
                "for an effect in at least one subject (Allefeld et al., 2016)."
            )
    else:
        yield "No permutation test was made."
    if np.isnan(findings.evaluation().ci_low):
        return
    if findings.members:
        yield "The group’s 95% interval came from the spread of the subjects’ scores."
    else:
        yield f"The 95% interval is a jackknife over {findings.held_out}, given the fitted models."


def regions(findings: Findings) -> Iterator[str]:
    if not findings.has_pattern:
        return
    feature = findings.feature
    yield (
        f"The pattern (after Haufe et al., 2014) was each {feature}’s correlation with the "
        "decoder’s output on training data, averaged over folds."
    )
    own = findings.details("regions", findings.example)
    group = findings.details("regions") if findings.members else []
    each = " in each class’s map, uncorrected for the others" if len(findings.outputs) > 1 else ""
    if own or group:
        yield (
            f"Each {feature} was standardised against null maps and labelled positive, negative or "
            "neither, with the help of a three-label Potts Markov random field solved by loopy "
            "belief propagation (Pearl, 1988). The null maps went through the same field, and set "
            f"the threshold for a false discovery rate of {findings.fdr:g} over {feature}s"
            f"{each}. All maps were read both as they stood and with unusually wide ones scaled "
            "down, and the test of the whole map allowed for both readings."
        )
    if own:
        whose = "Each subject’s" if findings.members else "The"
        yield (
            f"{whose} {count(own[0]['nulls'], 'null map')} for {quoted(findings.model)} were the "
            "patterns of relabelled data."
        )
    if group:
        yield (
            "For the group, the one-sample t map of the subjects’ patterns was segmented against "
            f"{count(group[0]['nulls'], 'map')} with subjects’ signs flipped (Nichols and Holmes, "
            "2002)."
        )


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
            f"to {DICE_THRESHOLD}."
        )
    if any(sweep.draws > 1 for sweep in sweeps):
        yield "A breaking point’s 95% interval covers only the error’s random draws on this data."


def _sweep(sweep: Sweep) -> str:
    name, unit = wording.name_and_unit(sweep.axis["label"])
    levels = listing((wording.number(level, 6) for level in sweep.levels), MOST_IN_METHODS)
    fixed = "".join(f", {key} = {value}" for key, value in sweep.settings["parameters"].items())
    draws = f", {sweep.draws} draws each" if sweep.draws > 1 else ""
    return f"{sweep.title} ({_steps(sweep.settings['error'])}{name} {levels}{unit}{fixed}{draws})"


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
