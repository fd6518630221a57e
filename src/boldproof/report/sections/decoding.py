"""The scores, the predictions behind them, and each fold's part in them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from boldproof.names import CLEAN, CONTROL
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import WIDE, Block, Bullets, Chart, Folded, Table, Text
from boldproof.report.charts import scores
from boldproof.report.findings import Findings
from boldproof.report.topics import searchlight, transfer
from boldproof.report.topics.tuning import tuning_charts
from boldproof.results.tables import RecallRow, ScoreRow, SummaryRow

TITLE, PLACE = "Decoding", 10
SHOWS_ONE_PLACE = True
MOST_WARNINGS = 20
MOST_HELD_OUT = 8


def blocks(findings: Findings) -> Iterator[Block]:
    yield from searchlight.scores(findings) if findings.searchlight else _one_decoder(findings)
    if warnings := _warnings(findings):
        yield Folded(f"Warnings from the fits ({len(warnings)})", [Bullets(warnings)], True)


def _one_decoder(findings: Findings) -> Iterator[Block]:
    yield _scores(findings)
    if findings.members and len(findings.score().null):
        yield Text(transfer.group_meaning(findings) or findings.method.group_meaning)
    if findings.has_control and findings.runs:
        yield Text(
            f"The model {quoted(CONTROL)} sees only {findings.control_inputs}. If it beats "
            "chance, those are related to the target, whether as an artefact or because a real "
            "response moves the global signal. If it does not, other confounds are still possible."
        )
    yield from _comparisons(findings)
    if findings.has_predictions:
        yield from _classes(findings) if findings.classes else _values(findings)
    is_listed = findings.settings.predictions
    if is_listed or (is_listed is None and findings.has_predictions and not findings.analysis.lags):
        yield Text(
            "predictions.tsv has each held-out sample behind these figures with its row in your "
            "own file, and the reason for each row that gave no prediction."
        )
    yield from [_every_subject(findings)] if findings.members else _every_fold(findings)
    if tuning := [chart for model in findings.models for chart in tuning_charts(findings, model)]:
        yield Folded("Tuning and training", tuning)


def _cells(findings: Findings, row: SummaryRow) -> dict[str, str]:
    return {
        "Score": wording.score(row.mean),
        "95% CI": wording.interval(row.ci_low, row.ci_high),
        "Chance": wording.score(row.chance),
        "Corrected p" if findings.family else "p-value": wording.p_value(findings.p(row)),
    }


def _scores(findings: Findings) -> Table:
    rows = [
        {"Model": model, "Metric": wording.metric(metric), **_cells(findings, row)}
        for model in findings.all_models
        for metric in findings.settings.metrics
        if (row := findings.clean(model=model, metric=metric)) is not None
    ]
    return Table("scores", sentences(*_about_scores(findings)), rows, words=["Metric"])


def _about_scores(findings: Findings) -> Iterator[str]:
    yield "Scores on held-out samples, with no injected error."
    if np.isfinite((score := findings.score()).ci_low):
        yield f"The intervals reflect the variation between {findings.held_out}."
    if not len(score.null):
        return
    but = f"corrected for {findings.family.counted}, but " if findings.family else ""
    yield f"The p-values are {but}not corrected for the number of models or metrics."
    if findings.analysis.rois and findings.has_control:
        yield f"The model {quoted(CONTROL)} is the same for every ROI, and not corrected for them."
    for name, n in findings.permutations.items():
        if n != findings.permutations[findings.model]:
            had = f"{quoted(name)} had {count(n, 'permutation')}"
            if n and not findings.members:
                had += f", so its p cannot be below {wording.p_value(1 / (n + 1))}"
            yield f"{had}."


def _about_the_null(findings: Findings) -> str:
    if not transfer.sides(findings):
        return sentences(
            "Each null score comes from the whole cross-validation on permuted labels.",
            "For the group, one such score from each subject is averaged." * bool(findings.members),
        )
    if findings.members and not any(decoder.cohort for decoder in findings.in_group):
        how = "classes are renamed" if findings.classes else "targets are mirrored"
        return f"Each null score is the group’s mean after the subjects’ test {how} at random."
    return "Of the null distributions that Methods describes, this one gave the largest p."


def _comparisons(findings: Findings) -> Iterator[Chart]:
    score, metric = findings.score(), wording.metric(findings.metric)
    has_interval, family = bool(np.isfinite(score.ci_low)), findings.family
    if len(score.null):
        yield Chart(
            "null",
            "The score and its null distribution.",
            sentences(
                _about_the_null(findings),
                f"It is not corrected for the {family.counted}." if family else "",
                "The band is the 95% interval." if has_interval else "",
            ),
            f"Histogram of {len(score.null)} null scores, with the real {metric} at "
            f"{wording.score(score.mean)}.",
            [partial(scores.on_null, findings=findings)],
        )
    part = "subject" if findings.members else "fold"
    are_several = len(findings.all_models) > 1
    yield Chart(
        "models",
        f"Every {part}, for every model." if are_several else f"Every {part}.",
        sentences(
            "All models see the same folds." if are_several else "",
            "A large mark is the overall score.",
            "Its bar is the 95% interval." if has_interval else "",
        ),
        f"The {metric} of {listing(findings.all_models)} in {count(len(score.per_fold), part)}.",
        [partial(scores.by_model, findings=findings)],
    )
    if findings.members:
        yield Chart(
            "subjects",
            "Each subject’s own test.",
            f"Scores of {quoted(findings.model)}, with 95% intervals over held-out data. The "
            "p-values are not corrected for the number of subjects.",
            f"The {metric} of each subject. The table of subjects below has the values.",
            [partial(scores.by_subject, findings=findings)],
            WIDE,
            2.2,
        )


def _classes(findings: Findings) -> Iterator[Block]:
    counts, classes = findings.details().predictions.confusion, findings.classes
    first = " in the first repeat" if findings.settings.cv.repeats > 1 else ""
    height = 2.6 if len(classes) < 5 else 3.1
    yield Chart(
        "confusion",
        "Confusion matrix.",
        f"The held-out samples of {quoted(findings.model)}{first}.",
        f"Of {counts.sum():,} samples in {len(classes)} classes, {counts.trace():,} were right.",
        [partial(scores.confusion, findings=findings)],
        height=height,
    )
    against = "Each class against the rest"
    if len(classes) == 2:
        against = f"{quoted(classes[0])} against {quoted(classes[1])}"
    averaged = ", averaged over subjects" if findings.members else ""
    yield Chart(
        "roc",
        "ROC curves.",
        f"{against}, on held-out samples{first}{averaged}. The diagonal is chance.",
        "True against false positive rates.",
        [partial(scores.roc, findings=findings)],
        height=height,
    )
    yield from _recall(findings)


def _recall(findings: Findings) -> Iterator[Table]:
    rows = [
        {
            "Class": row.class_,
            "Model": model,
            "Samples": f"{row.samples:,}",
            "Recall": wording.score(row.recall),
            "95% CI": wording.interval(row.ci_low, row.ci_high),
        }
        for model in findings.models
        for row in findings.rows(RecallRow, subject=findings.subject, model=model)
    ]
    averaged = ", averaged over subjects" if findings.members else ""
    caption = (
        "Recall is the share of a class’s held-out samples that were classified correctly"
        f"{averaged}. Its mean over classes is the balanced accuracy. It has no test of its own, "
        "because a decoder can raise one class’s recall just by naming that class more often."
    )
    if rows:
        yield Table("recall", caption, rows, words=["Model"])


def _values(findings: Findings) -> Iterator[Chart]:
    is_thinned = findings.n_samples > scores.MOST_POINTS
    target = findings.settings.target
    is_derived = findings.runs and (target.hrf or target.centre)
    yield Chart(
        "predicted",
        "Predicted against true.",
        sentences(
            "Held-out samples, evenly thinned." if is_thinned else "Held-out samples.",
            "The true values are the target as decoded: see Methods." if is_derived else "",
        ),
        f"Scatter plot of predicted against true {findings.target}.",
        [partial(scores.against_true, findings=findings)],
    )
    fold = next(iter(findings.details(findings.example).folds), None)
    if fold and np.isfinite(fold.times).all() and len(fold.times) > 1:
        yield Chart(
            "time_course",
            "Predictions over time.",
            f"What the first fold of {findings.whose(findings.example)} held out, up to one run.",
            f"True and predicted {findings.target} against time.",
            [partial(scores.over_time, findings=findings, fold=fold)],
        )


def _every_subject(findings: Findings) -> Folded:
    rows = [
        {"Subject": subject, "Model": model, **_cells(findings, row)}
        for subject in findings.members
        for model in findings.all_models
        if (row := findings.clean(subject, model)) is not None
    ]
    metric = wording.metric_label(findings.metric)
    caption = f"{metric} with no injected error. scores.tsv has each subject’s folds."
    return Folded("Every subject’s score", [Table("subjects", caption, rows, ["Model"])])


def _every_fold(findings: Findings) -> Iterator[Folded]:
    metric = wording.metric_label(findings.metric)
    wanted = {"subject": findings.subject, "scenario": CLEAN, "metric": findings.metric}
    is_repeated = findings.settings.cv.repeats > 1
    held_out = _held_out(findings)
    by_fold: dict[tuple[int | None, int | None], dict[str, str]] = {}
    for row in findings.rows(ScoreRow, **wanted):
        # The spaces keep these headings apart from a model that has the same name.
        first = {
            "Fold ": f"{row.repeat}.{row.fold}" if is_repeated else str(row.fold),
            "Held out ": held_out.get((row.repeat, row.fold), wording.UNKNOWN),
        }
        by_fold.setdefault((row.repeat, row.fold), first)[row.model] = wording.score(row.value)
    caption = f"{metric} with no injected error. Folds share training data, so are not independent."
    table = Table("folds", caption, list(by_fold.values()), words=["Held out "])
    if by_fold:
        yield Folded("Every fold’s score", [table])


def _held_out(findings: Findings) -> dict[tuple[int | None, int | None], str]:
    """The runs of each fold, or their subjects, by the tables' repeat and fold."""
    (decoder,) = findings.decoders
    if not (folds := [fold for fold in decoder.folds if fold.runs and not fold.stretch]):
        return {}
    if len(decoder.subjects) > 1 and findings.runs:
        noun, labels = "subject ", {run.name: run.subject for run in findings.runs}
    else:
        names = [name for fold in folds for name in fold.runs]
        labels = wording.run_labels(names)
        noun = "run " if all(f"run-{labels[name]}" in name for name in names) else ""
    return {
        (fold.repeat + 1, fold.index + 1): sentences(
            f"{findings.settings.cv.hold_out} {listing(fold.values, MOST_HELD_OUT)}, in"
            if fold.values
            else "",
            listing(dict.fromkeys(noun + labels[name] for name in fold.runs), MOST_HELD_OUT),
        )
        for fold in folds
    }


def _warnings(findings: Findings) -> list[str]:
    found = []
    for model in findings.all_models:
        for text, places in findings.warnings(model).items():
            subjects, scenarios = (dict.fromkeys(names) for names in zip(*places, strict=True))
            whose = f"; {count(len(subjects), 'subject')}" if findings.members else ""
            found.append(f"{text} ({model}; {listing(scenarios)}{whose})")
    if more := found[MOST_WARNINGS:]:
        return [*found[:MOST_WARNINGS], f"details/ has {len(more)} more."]
    return found
