"""Each kind of model and its settings, in the words that are stored with the results."""

from collections.abc import Mapping
from typing import Any

from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.names import SPHERE_RIDGE
from boldproof.prose import count

Options = dict[str, Any]

LOSSES = {"squared": "squared-error loss", "logistic": "logistic loss"}
KERAS_NAMES = {"relu": "ReLU", "adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop"}


def describe_model(kind: str, options: Options) -> str:
    """To follow `The decoder was`. `options` include a built-in kind's defaults."""
    if kind == "elasticnet":
        return _linear(ResolvedOptions(**options))
    if kind == SPHERE_RIDGE:
        return (
            "ridge regression (Hoerl and Kennard, 1970) on features that were standardised in each "
            f"training set, with the penalty fixed at {options['penalty']:g} × the number of "
            "training samples"
        )
    if kind in ("mlp", "cnn"):
        return _perceptron(options) if kind == "mlp" else _convolutional(options)
    return f"the estimator {kind}, with {name_values(options) or 'its default settings'}"


def describe_tuning(kind: str, options: Options, is_classes: bool) -> str:
    """Sentences on how the model was trained, and how its settings were chosen."""
    if kind == "elasticnet":
        linear = ResolvedOptions(**options)
        return _averaging(linear) if linear.adapt else _penalty(linear)
    if kind in ("mlp", "cnn"):
        return f"{_training(options, is_classes)} {_stopping(options)}"
    if kind == SPHERE_RIDGE and is_classes:
        return "It had no intercept, so class boundaries passed through the training samples’ mean."
    return ""


def name_values(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _linear(options: ResolvedOptions) -> str:
    if options.adapt:
        return "a linear model, the weighted average of several ridge regressions"
    if not options.l1_ratio:
        return f"a linear model with a ridge (L2) penalty and the {LOSSES[options.loss]}"
    return (
        f"an elastic net (Zou and Hastie, 2005) with the {LOSSES[options.loss]} and a ratio of "
        f"L1 to total penalty of {options.l1_ratio:g}"
    )


def _averaging(options: ResolvedOptions) -> str:
    return (
        "Within each training set, ridge regression (Hoerl and Kennard, 1970) was fitted to all "
        f"features at {options.n_lambdas} or more penalties and, where the features lay on a grid, "
        "to their means over 3 × 3 × 3 neighbours. If any feature was significantly correlated "
        "with the training labels (Bonferroni-corrected), it was also fitted to at most 128 "
        "features selected by that correlation, with less penalty on the more correlated. These "
        f"fits were scored by an inner cross-validation of up to {options.n_splits} folds, which "
        "repeated the selection. Each was weighted by exp(√n artanh r), where r is the correlation "
        "of its held-out output with the target and n the number of training samples."
    )


def _penalty(options: ResolvedOptions) -> str:
    if options.n_lambdas == 1:
        value = f"{options.lambda_max:g}" if options.lambda_max else "a value set by the variance"
        return f"Its penalty was not tuned, but fixed at {value}."
    rule = "the least held-out loss"
    if options.criterion == "correlation":
        rule = "the highest correlation of the held-out output with the target"
    rule = f"the penalty with {rule}"
    if options.criterion == "correlation" and options.loss == "logistic":
        rule = f"a moderate penalty that scored within one standard error of {rule}"
    grid = "that was placed, and if need be extended, to suit the training data"
    if heaviest := options.lambda_max:
        grid = f"from {heaviest:g} to {heaviest * options.lambda_min_ratio:g}"
    is_approximate = options.tunes_on_ridge and options.l1_ratio
    inner = ", in which ridge regression approximated the elastic net," if is_approximate else ""
    return (
        f"Its penalty was chosen within each training set, from {options.n_lambdas} values on a "
        f"logarithmic grid {grid}. An inner cross-validation of up to {options.n_splits} "
        f"folds{inner} took {rule}."
    )


def _perceptron(options: Options) -> str:
    if not (units := _listed(options["hidden_layer_sizes"])):
        return "a neural network with no hidden layer, built in Keras"
    return (
        f"a multilayer perceptron, built in Keras (units in each hidden layer: {units}; "
        f"{_layers(options)})"
    )


def _convolutional(options: Options) -> str:
    units = options["dense_units"]
    dense = f"then a dense layer of {units} units" if units else "no hidden dense layer"
    return (
        f"a 3-D convolutional network, built in Keras (filters in each convolution: "
        f"{_listed(options['filters'])}; kernel width {_listed(options['kernel_size'])}; each "
        f"followed by 2 × 2 × 2 average pooling; {dense}; {_layers(options)})"
    )


def _layers(options: Options) -> str:
    output = options["output_activation"]
    parts = [
        f"{_keras(options['activation'])} activation",
        f"{_keras(output)} output" if output else "",
        "batch normalisation" if options["batch_norm"] else "",
        "" if options["use_bias"] else "no bias terms",
        f"dropout rate {options['dropout']:g}",
    ]
    return "; ".join(filter(None, parts))


def _training(options: Options, is_classes: bool) -> str:
    loss = _keras(options["loss"] or ("cross-entropy" if is_classes else "squared-error"))
    rate = options["learning_rate"] or (0.001 if options["optimizer"] == "adam" else None)
    terms = [
        f"the {loss} loss" + (", weighted so that classes counted equally" if is_classes else ""),
        *(f"an {n.upper()} penalty of {options[n]:g}" for n in ("l1", "l2") if options[n]),
    ]
    return (
        f"It was trained on standardised features to minimise {', plus '.join(terms)}, with the "
        f"{_keras(options['optimizer'])} optimiser (learning rate: "
        f"{_keras(rate) if rate else 'the default of Keras'}) and batches of "
        f"{options['batch_size']:,} samples."
    )


def _stopping(options: Options) -> str:
    epochs = count(options["max_epochs"], "epoch")
    if not (share := options["validation_fraction"]):
        return f"Training lasted {epochs}, with no early stopping."
    return (
        f"Training lasted at most {epochs}. About {share:.0%} of each training set (whole runs or "
        "subjects, where it had several) was set aside for early stopping, with a patience of "
        f"{options['patience']}, and the weights with the least validation loss were kept "
        f"(minimum epochs: {options['min_epochs']})."
    )


def _listed(sizes: Any) -> str:
    return ", ".join(map(str, sizes if isinstance(sizes, list | tuple) else [sizes]))


def _keras(setting: Any) -> str:
    """A name, a number, or a mapping of a name and its arguments."""
    if not isinstance(setting, dict):
        return KERAS_NAMES.get(str(setting), str(setting).replace("_", " "))
    arguments = name_values({key: value for key, value in setting.items() if key != "name"})
    return _keras(setting.get("name", "")) + (f" [{arguments}]" if arguments else "")
