"""What each model was, and how it was tuned."""

from collections.abc import Iterator
from typing import Any

from boldproof.decoding.linear.options import ElasticNetOptions
from boldproof.report.findings import Findings
from boldproof.report.wording import count, quoted


def describe_model(findings: Findings, name: str) -> Iterator[str]:
    model = findings.settings[name]
    options = model["all_options"]
    yield f"The model {quoted(name)} was {_architecture(model)}."
    if _had_samples_cut(findings, name):
        yield (
            "Its training sets were cut at random to the same class counts in every fold, so that "
            "the counts could not give away a held-out label."
        )
    if model["kind"] != "elasticnet":
        return
    if options["n_lambdas"] > 1:
        yield f"Its penalty was chosen within each training set. {penalty_rule(options)}"
    else:
        yield "Its penalty was not tuned."
    most = options["max_samples"]
    if most and any(unit["n_samples"] > most for unit in findings.units):
        yield f"Any training set above {most:,} samples was cut to that size at random."


def _had_samples_cut(findings: Findings, name: str) -> bool:
    folds = (f for unit in findings.units for f in findings.details("folds", unit["name"], name))
    return any("samples_cut" in fold["diagnostics"] for fold in folds)


def penalty_rule(options: dict[str, Any]) -> str:
    """How the elastic net with these `options` picks from its penalty curve."""
    rule = "the penalty with the least held-out loss"
    if options["criterion"] == "correlation":
        rule = (
            "the penalty nearest a light reference, of those whose held-out correlation with the "
            "target was within one standard error of the best"
        )
    net = ElasticNetOptions(l1_ratio=options["l1_ratio"], exact_tuning=options["exact_tuning"])
    inner = ", with ridge fits standing in for elastic nets," if net.tunes_on_ridge else ""
    return f"An inner cross-validation{inner} took {rule}."


def _architecture(model: dict[str, Any]) -> str:
    options = model["all_options"]
    if model["kind"] == "elasticnet":
        return (
            f"an elastic net (Zou and Hastie, 2005; {options['loss']} loss, L1 share "
            f"{options['l1_ratio']:g})"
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
