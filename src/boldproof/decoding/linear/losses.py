"""What differs between the squared and the logistic loss."""

from typing import Protocol

import numpy as np

from boldproof.decoding.linear.components import Components
from boldproof.decoding.linear.design import share
from boldproof.decoding.linear.logistic import log_loss, logistic_ridge
from boldproof.decoding.linear.targets import Targets
from boldproof.types import Floats, Ints


class Loss(Protocol):
    @property
    def residual_size(self) -> float:
        """About how large the residuals are beside those of a standardised target."""

    def response(self, targets: Targets, rows: Ints | slice) -> tuple[Floats, Floats]:
        """Labellings × outputs × samples to fit, and the samples' weights, which sum to 1."""

    def ridge(
        self, components: Components, targets: Targets, train: Ints, penalties: Floats
    ) -> tuple[Floats, Floats]:
        """Ridge weights (labellings × penalties × outputs × components), and the intercepts."""

    def total(self, decisions: Floats, targets: Targets, rows: Ints) -> tuple[Floats, Floats]:
        """The loss on `rows` for each labelling and penalty, and the weight that it sums over."""

    def units(self, targets: Targets) -> Floats:
        """Labellings × outputs: the factors that turn fitted outputs into decisions."""


class Squared:
    """Least squares on the standardised target. On classes this is discriminant analysis."""

    residual_size = 1.0

    def response(self, targets: Targets, rows: Ints | slice) -> tuple[Floats, Floats]:
        y = targets.standard[..., rows]
        return y, np.full_like(y[:, 0], 1 / y.shape[2], order="C")

    def ridge(
        self, components: Components, targets: Targets, train: Ints, penalties: Floats
    ) -> tuple[Floats, Floats]:
        y = targets.standard[..., train]
        pull = components.project(y.reshape(-1, len(train))).reshape(len(y), 1, y.shape[1], -1)
        shrinkage = 1 / (len(train) * (components.variances + penalties[:, None, None]))
        return pull * shrinkage.astype(y.dtype), y.mean(axis=2)[:, None]

    def total(self, decisions: Floats, targets: Targets, rows: Ints) -> tuple[Floats, Floats]:
        errors = decisions - targets.standard[:, None, :, rows]
        return np.vecdot(errors, errors).mean(axis=2), np.array(len(rows))

    def units(self, targets: Targets) -> Floats:
        if not targets.n_classes:
            return targets.sd
        if targets.n_classes == 2:
            return np.ones_like(targets.sd)
        # Each output becomes a distance along its class's mean, whatever the size of the class.
        return share(targets.sd, targets.mean)


class Logistic:
    """Cross-entropy, in which every class weighs the same."""

    residual_size = 0.3

    def response(self, targets: Targets, rows: Ints | slice) -> tuple[Floats, Floats]:
        weights = np.ascontiguousarray(targets.weights[:, rows])
        return targets.raw[..., rows], weights / weights.sum(axis=1, keepdims=True)

    def ridge(
        self, components: Components, targets: Targets, train: Ints, penalties: Floats
    ) -> tuple[Floats, Floats]:
        y, weights = (part.repeat(len(penalties), axis=0) for part in self.response(targets, train))
        coefs, intercepts = logistic_ridge(components, y, weights, np.tile(penalties, len(targets)))
        shape = (len(targets), len(penalties), targets.n_outputs)
        return coefs.reshape(*shape, -1), intercepts.reshape(shape)

    def total(self, decisions: Floats, targets: Targets, rows: Ints) -> tuple[Floats, Floats]:
        losses, _ = log_loss(decisions, targets.raw[:, None, :, rows])
        weights = targets.weights[:, None, rows]
        return np.vecdot(losses, weights), weights.sum(axis=2)

    def units(self, targets: Targets) -> Floats:
        return np.ones_like(targets.sd)


LOSSES: dict[str, Loss] = {"squared": Squared(), "logistic": Logistic()}
