"""Keras's activations, optimisers and losses, from the options that name them."""

from collections.abc import Callable, Mapping
from typing import Any

from boldproof.decoding.networks import rules
from boldproof.decoding.networks.graph.backend import keras
from boldproof.decoding.networks.options import NetworkOptions
from boldproof.errors import InputError


def activation_function(option: Any) -> Callable[[Any], Any]:
    if isinstance(option, keras.Layer):
        raise InputError(
            f"The activation is a Keras layer, {type(option).__name__}. "
            "Give a name, such as 'leaky_relu', or a function."
        )
    return option if callable(option) else keras.activations.get(rules.ACTIVATION.find(option))


def new_optimizer(options: NetworkOptions) -> keras.Optimizer:
    """An optimiser of its own, so that one that the user passed is never changed."""
    option, rate = options.optimizer, options.learning_rate
    if isinstance(option, keras.Optimizer):
        make, settings = type(option).from_config, option.get_config()
    else:
        name, settings = _named("optimizer", option, rules.OPTIMIZER)
        make = getattr(keras.optimizers, name).from_config
        if "learning_rate" in settings:
            raise InputError("`learning_rate` is an option of its own. Move it out of `optimizer`.")
    if settings.get("use_ema"):
        raise InputError("`optimizer` has `use_ema`, which the networks do not support. Remove it.")
    if rate is not None:
        settings["learning_rate"] = _learning_rate(rate)
    return _made("optimizer", make, settings)


def loss_function(option: Any) -> Callable[[Any, Any], Any]:
    """A function of targets and outputs that gives one loss per sample."""
    if isinstance(option, keras.Loss):
        return option.call
    if callable(option):
        return option
    name, settings = _named("loss", option, rules.LOSS)
    kind = getattr(keras.losses, rules.LOSS_ABBREVIATIONS.get(name, name))
    return _made("loss", kind.from_config, settings).call


def _learning_rate(option: Any) -> Any:
    if isinstance(option, Mapping):
        name, settings = _named("learning_rate", option, rules.LEARNING_RATE)
        kind = getattr(keras.optimizers.schedules, name)
        return _made("learning_rate", kind.from_config, settings)
    return option if callable(option) else float(option)


def _named(what: str, option: Any, rule: rules.KerasName) -> tuple[str, dict[str, Any]]:
    settings = dict(option) if isinstance(option, Mapping) else {"name": option}
    name = rule.find(settings.pop("name"))
    if name is None:
        raise InputError(f"`{what}` is {option!r}. Give a name, a mapping or an instance.")
    return name, settings


def _made(what: str, make: Callable[[dict[str, Any]], Any], settings: dict[str, Any]) -> Any:
    try:
        return make(settings)
    except (TypeError, ValueError) as error:
        raise InputError(f"Keras cannot use the settings of `{what}`: {error}") from error
