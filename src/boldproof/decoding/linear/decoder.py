"""The elastic net in a study: every labelling of a fold at once, without scikit-learn."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from boldproof.decoding.fold import Fold, FoldFit, n_outputs
from boldproof.decoding.linear.options import ElasticNetOptions
from boldproof.decoding.linear.solvers import unconverged
from boldproof.decoding.linear.training import Training
from boldproof.decoding.models import Model
from boldproof.types import AnyArray, Floats

# A real penalty this many times the permuted ones' makes a different kind of map.
_MUCH_HEAVIER = 20
_FEWEST_NULLS = 5


@dataclass(frozen=True)
class LinearModel:
    """A fitted elastic net, for features in their own units. Classes are 0, 1, ..."""

    coef_: Floats
    """Outputs × features."""
    intercept_: Floats
    n_classes: int

    def decision_function(self, X: Floats) -> Floats:
        return X @ self.coef_.T + self.intercept_

    def predict(self, X: Floats) -> AnyArray:
        return predictions_from(self.decision_function(X), self.n_classes)


class ElasticNetDecoder:
    is_network = False

    def __init__(self, model: Model) -> None:
        names = [option.name for option in fields(ElasticNetOptions)]
        names.remove("random_state")
        model.check_names(names)
        self._options, self._n_classes = ElasticNetOptions(**model.options), model.n_classes
        self._options.check_for(classes=model.n_classes > 0)
        self.options: dict[str, Any] = {name: asdict(self._options)[name] for name in names}
        self.cheap_permutations = self._options.tunes_on_ridge and self._options.loss == "squared"

    def fit(self, X: Floats, fold: Fold, n_mapped: int) -> FoldFit:
        options = replace(self._options, random_state=fold.seed)
        training = Training(X, fold.groups, fold.times, options)
        X_test = training.prepare(fold.X_test)
        width = n_outputs(self._n_classes)
        outputs, decisions = np.empty((2, len(fold.targets), len(X_test), width))
        patterns = np.empty((n_mapped, width, X.shape[1]), np.float32)
        (gaps, penalties), start = np.empty((2, len(fold.targets))), 0
        for batch in training.fit(fold.targets, self._n_classes):
            rows = slice(start, start + len(batch.targets))
            if start == 0:
                model = LinearModel(*training.weights(batch), self._n_classes)
                diagnostics, warnings = training.diagnostics(batch), training.warnings(batch)
            if start < n_mapped:
                patterns[rows] = training.patterns(batch, n_mapped - start)
            outputs[rows] = batch.outputs(X_test)
            decisions[rows], gaps[rows] = batch.calibrate(outputs[rows]), batch.fits.gaps
            penalties[rows], start = batch.tuning.penalties, rows.stop
            del batch
        return FoldFit(
            predictions=predictions_from(decisions, self._n_classes),
            # The slope is steepest in the folds that hold out the worst-predicted samples.
            decisions=decisions if self._n_classes else outputs,
            patterns=patterns,
            probabilities=probabilities_from(decisions) if options.loss == "logistic" else None,
            maps={"weights": model.coef_.astype(np.float32)},
            diagnostics=diagnostics,
            warnings=(*warnings, *unconverged(gaps, options)),
            map_warnings=tuple(_unlike_nulls(penalties[:n_mapped])),
            model=model,
        )


def _unlike_nulls(penalties: Floats) -> list[str]:
    """A warning if the first labelling's map cannot be judged by the others'."""
    real, nulls = penalties[0], penalties[1:]
    if len(nulls) < _FEWEST_NULLS or real < _MUCH_HEAVIER * np.median(nulls):
        return []
    return [
        "The real labels chose a far heavier penalty than the permuted ones, so the map follows "
        "shared noise more than its null maps do, and the regions may be too large or false. "
        "Scores and p-values hold. For regions, fix the penalty with `n_lambdas: 1`."
    ]


def predictions_from(decisions: Floats, n_classes: int) -> AnyArray:
    if not n_classes:
        return decisions[..., 0]
    return decisions.argmax(axis=-1) if n_classes > 2 else (decisions[..., 0] > 0).astype(int)


def probabilities_from(decisions: Floats) -> Floats:
    if decisions.shape[-1] > 1:
        return np.asarray(softmax(decisions, axis=-1))
    return np.asarray(expit(decisions * [-1, 1]))
