"""How numbers and names are written, in sentences, tables and figures alike."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.prose import quoted

UNKNOWN = "–"
METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "r": "correlation",
    "r2": "R²",
    "mse": "mean squared error",
    "map_r": "correlation with the clean map",
    "dice_clean": "Dice with the clean regions",
    "dice_truth": "Dice with the planted regions",
}
CAPITALS = {"gaussian": "Gaussian", "jpeg": "JPEG", "ocr": "OCR"}
ROUNDING_ERROR = 1e-12
MOST_IN_METHODS = 40
LONGEST_LABEL = 22


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits."""
    if math.isnan(value):
        return UNKNOWN
    if value and not 1e-5 <= abs(value) < 1e7:
        return f"{value:.{digits}g}".replace("-", "−")
    text = np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
    return text.replace("-", "−")


def score(value: float) -> str:
    """To three decimals, unless that suits its size badly."""
    if abs(value) < ROUNDING_ERROR:
        return "0.000"
    if 0.9995 <= value < 1 - ROUNDING_ERROR:
        return f"{min(value, 0.9999):.4f}"  # 1.000 would claim a perfect score.
    return f"{value:.3f}".replace("-", "−") if 0.001 <= abs(value) < 10 else number(value)


def p_value(p: float) -> str:
    """To two digits, or as many as show which side of significance it is on."""
    digits = 2
    while p > SIGNIFICANCE >= float(f"{p:.{digits}g}"):
        digits += 1
    return number(p, digits)


def interval(low: float, high: float) -> str:
    return UNKNOWN if math.isnan(low + high) else f"{score(low)} to {score(high)}"


def millimetres(value: float) -> str:
    return f"{round(value, 1) + 0.0:g}".replace("-", "−")


def extremes(values: Iterable[float], write: Callable[[float], str]) -> str:
    """`1 to 3`, or one number where the least and the greatest are written alike."""
    ordered = sorted(values)
    least, greatest = write(ordered[0]), write(ordered[-1])
    return least if least == greatest else f"{least} to {greatest}"


def for_class(name: str | None) -> str:
    """To follow a noun, where each class has its own map."""
    return f" for {quoted(name)}" if name else ""


def metric(name: str) -> str:
    return METRICS.get(name, name)


def metric_label(name: str) -> str:
    return capital(metric(name))


def error(name: str) -> str:
    return " ".join(CAPITALS.get(word, word) for word in name.split("_"))


def capital(text: str) -> str:
    return text if text.startswith("tSNR") else text[:1].upper() + text[1:]


def lower(text: str) -> str:
    """For the middle of a sentence. An acronym keeps its capitals."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def short(name: str) -> str:
    """A name that fits in a figure."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = LONGEST_LABEL // 2
    return name if len(name) <= LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"


def run_labels(names: Iterable[str]) -> dict[str, str]:
    """What tells each run from the others: `10` for `sub-01_task-faces_run-10`."""
    parts = {name: name.split("_") for name in names}
    shared = set.intersection(*map(set, parts.values()))
    own = {name: [p for p in parts[name] if p not in shared] or parts[name][-1:] for name in parts}
    return {name: " ".join(kept).removeprefix("run-") for name, kept in own.items()}


def name_and_unit(label: str) -> tuple[str, str]:
    """`Drift (%)` is `drift` and `%`; the unit is ready to follow a number."""
    match = re.fullmatch(r"(.+) \((.+)\)", label)
    name, unit = match.groups() if match else (label, "")
    return lower(name), unit if unit[:1] in ("", "%") else f" {unit}"
