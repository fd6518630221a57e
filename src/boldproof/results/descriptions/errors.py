"""What each error does to the data, in the words that are stored with the results.

A parameter's name in braces becomes its value. The one that is swept becomes `$levels`, which the
report fills in with the levels that could be scored.
"""

import inspect
import re
from typing import Any

from boldproof.config.scenarios import Scenario
from boldproof.injection.filter import Filter
from boldproof.injection.specs import registry
from boldproof.results.descriptions.models import name_values

LEVELS = "$levels"
_FD = "a mean framewise displacement (Power et al., 2012) of {fd} mm"
_PERCENT = "an SD of {percent}% of each voxel’s mean signal"
ERRORS = {
    "thermal_noise": (
        "white Gaussian noise, equally strong in all voxels, was added until the brain’s median "
        "temporal signal-to-noise ratio (tSNR, a voxel’s mean over its SD in time) was {tsnr}"
    ),
    "head_motion": (
        f"the volumes were shifted and rotated, and not realigned, by simulated motion with {_FD}, "
        "which was also added to any motion confounds"
    ),
    "residual_motion": (
        f"motion with {_FD} was simulated, and added to any motion confounds; to mimic what "
        "realignment leaves, the images kept a proportion of {residual} of each displacement, and "
        "lost {spin_history}% of their signal per mm of it"
    ),
    "spikes": (
        "in a proportion of {share} of the volumes, one point of k-space was corrupted, which laid "
        "stripes of {percent}% of the mean signal over one {extent}"
    ),
    "drift": f"a drift was added that was cubic in time and smooth in space, with {_PERCENT}",
    "physiological_noise": (
        "cardiac and respiratory fluctuations ({heart_rate} and {breathing_rate} cycles a minute, "
        f"sampled at the TR) were added with {_PERCENT}, a proportion of {{cardiac}} of their "
        "variance being cardiac"
    ),
    "ghosting": (
        "a copy of the image was added half a field of view away along axis {axis} (counted from "
        "0), at {percent}% of its intensity, varying between volumes by a proportion of "
        "{instability}"
    ),
    "signal_dropout": (
        "the signal was lowered while the noise was kept, by a proportion of {loss} at {centre} "
        "and by half of that at a distance of {radius} mm"
    ),
    "bias_field": (
        "the images were multiplied by a smooth gain field that varied with an SD of {percent}% "
        "and a time constant of {seconds} s"
    ),
    "lost_volumes": "a proportion of {share} of the volumes was lost, and {fill}",
    "lost_slices": "each slice was lost in a proportion of {share} of the volumes, and {fill}",
    "smoothing": "the images were blurred by a Gaussian kernel of {fwhm} mm FWHM",
    "lower_resolution": "the images were averaged into voxels {factor} times as wide",
    "wrong_labels": "with a probability of {p}, each {unit} was given another class or value",
    "parameter_error": (
        "a Gaussian error with an SD of {sd} was added to each fitted parameter of the model of "
        "choices, on the scale of the fit (log or logit), and the target was computed again"
    ),
    "onset_shift": "every onset was moved later by {seconds} s, while the images were unchanged",
    "onset_jitter": "each onset was moved by a Gaussian error with an SD of {seconds} s",
    "fewer_runs": "a proportion of {share} of each subject’s runs, rounded up, was dropped",
    "gaussian_noise": (
        "Gaussian noise with a mean of {mean} and an SD of {std} was added to each value"
    ),
    "missing": "with a probability of {p}, each value was replaced by {value}",
}
LOCKED = (
    "; a proportion of {locked} of the motion was a nod {delay} s after each trial’s onset, whose "
    "size followed the target"
)
FILLS = {
    "zero": "left blank",
    "interpolate": "interpolated in time",
    "mean": "replaced by the mean of the others",
}


def describe_error(scenario: Scenario) -> str:
    """To follow the scenario's title and a colon. A `$` that is only text is doubled."""
    steps, then = (scenario.filters, "; ") if scenario.tree else (scenario.errors(), "; then ")
    return then.join(_step(source, scenario) for source in steps)


def _step(source: Filter, scenario: Scenario) -> str:
    given = source.bind(scenario.values).parameters()
    values = {key: _value(value) for key, value in given.items()}
    values |= dict.fromkeys(source.looks_up(scenario.parameter), LEVELS)
    if any(inner.looks_up(scenario.parameter) for inner in source.walk() if inner is not source):
        values[scenario.parameter] = LEVELS
    name = next((name for name, kind in registry().items() if kind is type(source)), "")
    if name not in ERRORS:
        return _from_docstring(source, values)
    if "fill" in values:
        values["fill"] = FILLS[values["fill"]]
    if "centre" in values:
        is_given = given["centre"] is not None
        values["centre"] = f"{values['centre']} mm" if is_given else "the brain’s lower front edge"
    return (ERRORS[name] + LOCKED * (values.get("locked", "0") != "0")).format(**values)


def _from_docstring(source: Filter, values: dict[str, str]) -> str:
    """Of an error that is meant for other data than fMRI, or is the user's own."""
    first = inspect.cleandoc(type(source).__doc__ or "").partition("\n\n")[0]
    about = re.sub(r"\s+", " ", first).replace("`", "").replace("$", "$$").removesuffix(".")
    is_automatic = about.startswith(f"{type(source).__name__}(")  # A dataclass writes its own.
    return "".join(
        [
            f"the filter {type(source).__name__} ",
            f"(“{about}”) " if about and not is_automatic else "",
            "was applied",
            f" with {name_values(values)}" if values else "",
        ]
    )


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    text = getattr(value, "__name__", None) or str(value)
    # An address in memory differs between runs, and would make the results look stale.
    return re.sub(r" at 0x\w+", "", text).replace("$", "$$")
