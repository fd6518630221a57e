"""The models, the folds that they were scored in, and the measure."""

from collections.abc import Iterator

from boldproof.inference.folds import parse_method
from boldproof.names import CONTROL
from boldproof.prose import count, listing, quoted
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.wording import MOST_IN_METHODS
from boldproof.results.provenance import Decoder, Model

MEASURES = {
    "balanced_accuracy": "balanced accuracy (the mean of the classes’ hit rates)",
    "auc": "area under the ROC curve (AUC)",
    "r": "Pearson correlation between the predicted and the true target",
    "r2": "coefficient of determination (R²)",
}


@passage("Decoding", place=30)
def models(findings: Findings) -> Iterator[str]:
    for name in findings.models:
        yield from _model(findings, findings.all_models[name])


def _model(findings: Findings, model: Model) -> Iterator[str]:
    yield f"The decoder {quoted(model.name)} was {model.description}."
    yield model.tuning
    own = (findings.details(decoder.name, model.name) for decoder in findings.decoders)
    if any("samples_cut" in fold.diagnostics for details in own for fold in details.folds):
        yield (
            "Its training sets were subsampled at random to the same class counts in every fold, "
            "so that the counts could not give away a held-out label."
        )
    most = model.options.get("max_samples") if model.kind in ("elasticnet", "mlp", "cnn") else None
    if most and any(decoder.n_samples > most for decoder in findings.decoders):
        yield f"Any training set above {most:,} samples was subsampled to that size at random."


@passage("Decoding", place=32, otherwise="There was no control decoder.")
def control(findings: Findings) -> Iterator[str]:
    if findings.has_control:
        yield (
            f"To check for confounds, a control decoder ({findings.all_models[CONTROL].description}"
            f") was given only {findings.control_inputs}."
        )


@passage("Cross-validation", place=35)
def cross_validation(findings: Findings) -> Iterator[str]:
    if (cv := findings.settings.cv).train or cv.test:
        train, test = (
            f"the samples that met the condition {quoted(query)}" if query else "the other samples"
            for query in (cv.train, cv.test)
        )
        yield (
            f"This was a cross-decoding: decoders were trained on {train} (the training side), "
            f"and tested on {test} (the test side)."
        )
    text = "Decoders were evaluated"
    if findings.members:
        text += " within each subject"
    elif len(findings.subjects) > 1:
        text += " across subjects"
    schemes = dict.fromkeys(_scheme(findings, decoder) for decoder in findings.decoders)
    text += f" by {' or '.join(schemes)}"
    if (repeats := findings.settings.cv.repeats) > 1 and findings.decoders[0].n_folds > 1:
        text += f", repeated {repeats} times with different folds"
    yield f"{text}."
    target = findings.settings.target
    if findings.has_lone_runs and target.samples == "volume" and target.hrf:
        yield (
            "Where a single run was divided into folds, the nuisance regressors were fitted again "
            "to the training and the test samples separately, unless these were too few."
        )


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
            f"{n}-fold cross-validation over contiguous stretches of the run, with no training "
            f"sample within {findings.method.gap_seconds:g} s of a test sample"
        )
    over = " over whole runs" if findings.runs else ""
    return f"{n}-fold cross-validation{over}"


@passage("Cross-validation", place=36)
def measure(findings: Findings) -> Iterator[str]:
    pooled = "pooled over folds"
    if findings.metric == "r":
        pooled += " after each model’s mean training prediction was subtracted"
    n_pooled = sum(findings.score(subject=decoder.name).is_pooled for decoder in findings.decoders)
    how = pooled if n_pooled == len(findings.decoders) else "averaged over folds"
    if 0 < n_pooled < len(findings.decoders):
        how += f" or, in {count(n_pooled, 'subject')} with a fold that did not define it, {pooled}"
    how = f", {how}" if any(decoder.n_folds > 1 for decoder in findings.decoders) else ""
    yield f"A decoder’s score was the {_measures(findings)[0]} on the test samples{how}."


@passage("Cross-validation", place=36.1, otherwise="There was no secondary measure.")
def secondary_measures(findings: Findings) -> Iterator[str]:
    if others := _measures(findings)[1:]:
        lead = "Secondary measures were" if others[1:] else "The secondary measure was"
        yield f"{lead} the {listing(others, MOST_IN_METHODS)}."


def _measures(findings: Findings) -> list[str]:
    return [MEASURES.get(name, wording.metric(name)) for name in findings.settings.metrics]
