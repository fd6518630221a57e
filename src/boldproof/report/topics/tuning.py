"""How a model was tuned and trained, from whichever diagnostics its folds reported."""

from collections.abc import Iterator
from functools import partial

from boldproof.decoding.fold import towards_first
from boldproof.names import file_label
from boldproof.prose import quoted, sentences
from boldproof.report import wording
from boldproof.report.blocks import Chart
from boldproof.report.charts import training
from boldproof.report.findings import Findings
from boldproof.results.details import CoefficientPath, LearningCurves, PenaltyCurve


def tuning_charts(findings: Findings, model: str) -> Iterator[Chart]:
    if not (folds := findings.details(findings.example, model).folds):
        return
    label = file_label(model)
    whose = quoted(model) + findings.naming(findings.example)
    is_average = findings.all_models[model].options.get("adapt")
    plain = "Only the plain ridge fits in the model’s average are shown." if is_average else ""
    curves = filter(None, (fold.reported(PenaltyCurve) for fold in folds))
    if tuned := [curve for curve in curves if len(curve.lambdas) > 1]:
        yield Chart(
            f"penalty_{label}",
            f"The penalty curve of {whose}.",
            sentences(
                plain,
                "Each penalty was scored within the training data, as Methods describes.",
            ),
            "The inner score against the penalty, with the penalty chosen in each fold.",
            [partial(training.penalty_curve, folds=tuned)],
        )
    if path := folds[0].reported(CoefficientPath):
        sign = towards_first(len(findings.classes))
        first = wording.for_class(findings.classes[0]) if findings.classes else ""
        yield Chart(
            f"path_{label}",
            f"The coefficient path of {whose}.",
            f"The standardised weights{first} of the {path.path_coefs.shape[1]} "
            f"{findings.feature}s that weigh most in the first fold. {plain}".strip(),
            "Weights against the penalty.",
            [partial(training.coefficient_path, fold=path, sign=sign)],
        )
    if trained := list(filter(None, (fold.reported(LearningCurves) for fold in folds))):
        yield Chart(
            f"learning_{label}",
            f"The learning curves of {whose}.",
            "One line a fold. Validation data is taken from the training side.",
            "Training and validation loss against the epoch.",
            [partial(training.learning_curves, folds=trained)],
        )
