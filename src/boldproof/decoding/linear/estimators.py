"""The tuned elastic net as scikit-learn estimators."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from boldproof.decoding.fold import Fold
from boldproof.decoding.linear.decoder import LinearDecoder
from boldproof.decoding.linear.model import predictions_from, probabilities_from
from boldproof.decoding.linear.options import ElasticNetOptions
from boldproof.decoding.screening import check_target
from boldproof.errors import InputError
from boldproof.threads import numpy_threads_only
from boldproof.types import AnyArray, Floats

_FLOATS = [np.float64, np.float32]


class _ElasticNet(ElasticNetOptions, BaseEstimator):
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Tune on held-out samples, then fit all samples.

        Args:
            X: Samples × features, of any scale.
            y: Each sample's class or value.
            groups: Each sample's run or subject. Tuning holds out whole groups.
            times: Each sample's seconds into its run. With one group, tuning holds out contiguous
                stretches, and these keep a gap between them and the training samples.
        """
        options = self.resolve(classes=is_classifier(self))
        # Ridge makes a copy of its own.
        features, values = validate_data(
            self, X, y, dtype=_FLOATS, order="C", copy=not options.is_ridge, ensure_min_samples=2
        )
        n, p = features.shape
        if self.mask is not None and (n_voxels := np.count_nonzero(self.mask)) != p:
            raise InputError(f"`mask` has {n_voxels} voxels, but the data has {p} features.")
        check_consistent_length(features, groups, times)
        labelling, n_classes = self._encode(values)
        check_target(labelling, n_classes)
        fold = Fold(
            train=np.arange(n),
            targets=labelling[None],
            groups=np.zeros(n, int)
            if groups is None
            else np.unique(groups, return_inverse=True)[1],
            times=np.full(n, np.nan) if times is None else np.asarray(times),
            X_test=features[:0],
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )
        with numpy_threads_only():
            fit = LinearDecoder(options, n_classes).fit(features, fold)
        for sentence in fit.warnings:
            category = ConvergenceWarning if "converge" in sentence else UserWarning
            warnings.warn(sentence, category, stacklevel=2)
        outputs = slice(None) if n_classes else 0
        self.coef_, self.intercept_ = fit.model.coef_[outputs], fit.model.intercept_[outputs]
        self.pattern_, self.diagnostics_ = fit.pattern[outputs], fit.diagnostics
        self.lambda_ = float(fit.diagnostics["chosen_lambda"])
        self.n_iter_ = int(fit.diagnostics.get("n_iter", 1))
        return self

    def check_options(self) -> None:
        """Raise `InputError` for an option that cannot be used."""
        self.resolve(classes=is_classifier(self))

    def diagnostics(self) -> dict[str, AnyArray]:
        """The grid, the held-out score with its standard error, and the largest weights' path."""
        check_is_fitted(self)
        return self.diagnostics_

    def _encode(self, y: AnyArray) -> tuple[AnyArray, int]:
        return y.astype(np.float64), 0

    def _decide(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "coef_")
        features = validate_data(self, X, dtype=_FLOATS, reset=False)
        return np.asarray(features @ self.coef_.T + self.intercept_)


class ElasticNetRegressor(RegressorMixin, _ElasticNet):
    """An elastic net for a continuous target, tuned on whole held-out runs.

    Attributes:
        coef_: Each feature's weight, in the units of the data.
        intercept_: The prediction where all features are 0.
        pattern_: Each feature's correlation with the training predictions.
        lambda_: The penalty chosen. With `adapt`, that of the best plain ridge fit in the average.
    """

    def predict(self, X: ArrayLike) -> Floats:
        return self._decide(X)


class ElasticNetClassifier(ClassifierMixin, _ElasticNet):
    """An elastic net for two or more classes, which count equally whatever their sizes.

    Attributes:
        coef_: Outputs × features, in the units of the data. Two classes have one output.
        intercept_: Each output where all features are 0.
        pattern_: Outputs × features: correlations with the training decisions. Of two classes it
            is positive for `classes_[1]`, like `coef_`; a study's maps are positive for the first.
        lambda_: The penalty chosen. With `adapt`, that of the best plain ridge fit in the average.
    """

    def decision_function(self, X: ArrayLike) -> Floats:
        """Positive for `classes_[1]`; with more classes, a column for each."""
        decisions = self._decide(X)
        return decisions[:, 0] if decisions.shape[1] == 1 else decisions

    def predict(self, X: ArrayLike) -> AnyArray:
        decisions = self._decide(X)
        return self.classes_[predictions_from(decisions, len(self.classes_))]

    @available_if(lambda self: self.loss == "logistic")
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Samples × classes, were the classes equally common. Only the logistic loss has it."""
        return probabilities_from(self._decide(X))

    def _encode(self, y: AnyArray) -> tuple[AnyArray, int]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes, len(self.classes_)
