"""Held-out decisions boiled down to a score, and a calibration, for each labelling and penalty."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boldproof.decoding.linear.design import share
from boldproof.decoding.linear.losses import Loss
from boldproof.decoding.linear.targets import Targets
from boldproof.types import Floats, Ints

# A fit that predicts nothing is flattened, but keeps its direction and so its correlations.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class InnerFit:
    """One inner split's predictions."""

    rows: Ints
    decisions: Floats
    """Labellings × penalties × outputs × samples, without the intercepts."""
    intercepts: Floats
    """Labellings × penalties × outputs."""


class Curves(NamedTuple):
    """Each array is labellings × penalties, and `calibration` has an axis of outputs too."""

    score: Floats
    """Higher is better: a correlation, or minus the loss."""
    error: Floats
    """The score's standard error, by the jackknife over splits."""
    calibration: Floats
    """For classes, what to take off each decision. For a continuous target, its factor."""


def summarise(splits: Iterable[InnerFit], targets: Targets, loss: Loss, criterion: str) -> Curves:
    moments, class_sums, class_sizes = [], [], []
    for split in splits:
        moments.append(_moments(split, targets, loss, criterion))
        if targets.n_classes:
            members = targets.members[..., split.rows]
            flat = split.decisions.reshape(len(targets), -1, len(split.rows))
            class_sums.append((flat @ members.mT).reshape(*split.decisions.shape[:3], -1))
            class_sizes.append(members.sum(axis=2)[:, None, None])

    def score(moments: Floats) -> Floats:
        top, left, right = np.moveaxis(moments, -1, 0)
        return share(top, np.sqrt(np.maximum(left * right, 0)))

    total = np.sum(moments, axis=0)
    error = score(total - moments).std(axis=0) * np.sqrt(len(moments) - 1)
    if targets.n_classes:
        sums = np.sum(class_sums, axis=0) * loss.units(targets)[:, None, :, None]
        calibration = _offsets(sums, np.sum(class_sizes, axis=0))
    elif criterion == "correlation":
        calibration = np.maximum(share(total[..., :1], total[..., 1:2]), _LEAST_GAIN)
    else:
        calibration = np.ones_like(total[..., :1])
    return Curves(score(total), error, calibration)


def _moments(split: InnerFit, targets: Targets, loss: Loss, criterion: str) -> Floats:
    """Sums a, b, c on the last axis, which add up over splits and give the score a / √(bc)."""
    if criterion == "loss":
        decisions: Floats = split.decisions + split.intercepts[..., None]
        total, weight = loss.total(decisions, targets, split.rows)
        sums = (-total, weight, weight)
    else:
        truth = targets.standard[..., split.rows].reshape(len(targets), 1, -1)
        decisions = split.decisions.reshape(len(targets), -1, truth.shape[-1])
        sums = (
            np.vecdot(decisions, truth),
            np.vecdot(decisions, decisions),
            np.vecdot(truth, truth),
        )
    return np.stack(np.broadcast_arrays(*sums), axis=-1, dtype=np.float64)


def _offsets(sums: Floats, sizes: Floats) -> Floats:
    """Boundaries half-way between the classes' mean held-out decisions (... × outputs × classes).

    A wide model separates its training samples whatever their weights, so only held-out samples
    show how far unequal class sizes have moved the boundary.
    """
    means = share(sums, sizes) - share(sums.sum(-1, keepdims=True), sizes.sum(-1, keepdims=True))
    present = sizes > 0
    if means.shape[-2] == 1:
        return np.asarray(means.mean(axis=-1, where=present))
    means -= means.mean(axis=-2, keepdims=True, where=present.mT)
    return np.asarray(means.diagonal(axis1=-2, axis2=-1) + means.mean(axis=-1, where=present)) / 2
