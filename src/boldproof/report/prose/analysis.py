"""How the samples were decoded, tested, mapped and corrupted."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boldproof.inference.breakpoints import DICE_THRESHOLD
from boldproof.inference.folds import parse_method
from boldproof.names import CONTROL
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.sweeps import Sweep, find_sweeps
from boldproof.report.verdicts.decoding import control_inputs
from boldproof.report.wording import count, listing, quoted

MOST_NAMED = 12


def decoders(findings: Findings) -> Iterator[str]:
    for name in findings.models:
        yield f"The model {quoted(name)} was {_model(findings.settings[name])}."
    if findings.has_control:
        yield (
            f"A {CONTROL} model, an elastic net with default settings, was given only "
            f"{control_inputs(findings)}."
        )
    schemes = dict.fromkeys(_scheme(findings, unit) for unit in findings.units)
    scope = "across subjects" if len(findings.subjects) > 1 else ""
    scope = "within each subject" if findings.members else scope
    repeats = findings.study["cv"]["repeats"]
    yield (
        f"Models were scored {scope + ' ' * bool(scope)}by {' or '.join(schemes)}"
        f"{f', repeated {repeats} times with different folds' * (repeats > 1)}."
    )
    per_fold = findings.details("scores", findings.example)[findings.metric]["per_fold"]
    how = "pooled over folds" if np.isnan(per_fold).any() else "averaged over folds"
    yield f"The main measure was the held-out {wording.metric(findings.metric)}, {how}."


def _model(model: dict[str, Any]) -> str:
    options = model["all_options"]
    if model["kind"] == "elasticnet":
        penalty = "with a fixed penalty"
        if options["n_lambdas"] > 1:
            penalty = "whose penalty was chosen by cross-validation within each training set"
        return (
            f"an elastic net (Zou and Hastie, 2005; {options['loss']} loss, L1 share "
            f"{options['l1_ratio']:g}) {penalty}"
        )
    if model["kind"] == "mlp":
        sizes = _sizes(options["hidden_layer_sizes"])
        return f"a multilayer perceptron (hidden units: {sizes}; {_training(options)})"
    if model["kind"] == "cnn":
        sizes = _sizes(options["filters"])
        return f"a 3-D convolutional network (filters: {sizes}; {_training(options)})"
    given = ", ".join(f"{key}={value}" for key, value in model["options"].items())
    return f"{model['kind']}({given})"


def _sizes(sizes: Any) -> str:
    return ", ".join(map(str, sizes if isinstance(sizes, list) else [sizes])) or "none"


def _training(options: dict[str, Any]) -> str:
    return (
        f"dropout {options['dropout']:g}; at most {count(options['max_epochs'], 'epoch')} in Keras"
    )


def _scheme(findings: Findings, unit: dict[str, Any]) -> str:
    kind, n = parse_method(unit["method"])
    if kind == "lnso":
        return f"cross-validation that left out {count(n, 'subject')} at a time"
    if kind != "fold":
        return f"{kind} cross-validation"
    if len(unit["subjects"]) > 1:
        return f"{n}-fold cross-validation over whole subjects"
    if sum(run["subject"] == unit["name"] for run in findings.runs) == 1:
        return f"{n}-fold cross-validation over unbroken stretches of the run, with gaps between"
    return f"{n}-fold cross-validation" + " over whole runs" * bool(findings.runs)


def tests(findings: Findings) -> Iterator[str]:
    nulls = findings.provenance["nulls"].values()
    counts = {name: model["permutations"] for name, model in findings.settings.items()}
    if any(counts.values()) and any(null["scheme"] for null in nulls):
        times = listing(
            (f"{n:,} times for {quoted(name)}" for name, n in counts.items()), MOST_NAMED
        )
        if len(set(counts.values())) == 1:
            times = count(counts[findings.model], "time")
        yield (
            "To test the score, the data was relabelled and the whole cross-validation, tuning "
            f"included, was repeated (Valente et al., 2021), {times}."
        )
        yield from dict.fromkeys(null["description"] for null in nulls if null["scheme"])
        yield (
            "The p-value is (1 + b) / (1 + B), where b of B null scores were at least as good as "
            "the real one (Phipson and Smyth, 2010)."
        )
        if findings.members:
            yield (
                f"The group’s mean was compared with {len(findings.evaluation().null):,} means of "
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
    feature = findings.feature
    yield (
        f"The pattern (after Haufe et al., 2014) was each {feature}’s correlation with the "
        "decoder’s output on training data, averaged over folds."
    )
    own = findings.details("regions", findings.example)
    group = findings.details("regions") if findings.members else []
    if own or group:
        yield (
            f"Each {feature} was standardised against null maps and labelled positive, negative or "
            "neither, with the help of a three-label Potts Markov random field solved by loopy "
            "belief propagation (Pearl, 1988). The null maps went through the same field, and set "
            f"the threshold for a false discovery rate of {findings.fdr:g} over {feature}s"
            f"{' in each class’s map' * (len(findings.outputs) > 1)}. All maps were read both as "
            "they stood and with unusually wide ones scaled down, and the test of the "
            "whole map allowed for both readings."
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
    if any(len(sweep.curve("dice_clean")) for sweep in sweeps):
        yield (
            "The map’s was where the overlap (Dice, 1945) of its regions with the clean ones fell "
            f"to {DICE_THRESHOLD}."
        )


def _sweep(sweep: Sweep) -> str:
    name, unit = wording.name_and_unit(sweep.axis["label"])
    levels = listing((wording.number(level, 6) for level in sweep.levels), MOST_NAMED)
    (scenario,) = (s for s in sweep.findings.study["scenarios"] if s["name"] == sweep.name)
    fixed = "".join(f", {key} = {value}" for key, value in scenario["parameters"].items())
    draws = f", {sweep.draws} draws each" * (sweep.draws > 1)
    return f"{sweep.title} ({name} {levels}{unit}{fixed}{draws})"
