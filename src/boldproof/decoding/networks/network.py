"""What all four estimators do: fit, explain and save.

Modules that import TensorFlow are imported inside the methods that need them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from boldproof.decoding.networks import attribution
from boldproof.decoding.networks.blueprint import Blueprint
from boldproof.decoding.networks.options import NetworkOptions
from boldproof.decoding.networks.preparation import Scaling, subsample, validation_split
from boldproof.decoding.splits import Split
from boldproof.errors import InputError, suggest
from boldproof.files import atomic
from boldproof.rules import COUNT, check_option
from boldproof.types import AnyArray, Floats, Ints

if TYPE_CHECKING:
    from boldproof.decoding.networks.graph.engine import Engine

EXPLANATIONS = ("shap", "integrated_gradients")
N_BACKGROUND = 32
_FLOATS = [np.float64, np.float32]


class Network(NetworkOptions, BaseEstimator, ABC):
    """A fitted network holds NumPy arrays only, and borrows the Keras model that runs them."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Train on samples × features of any scale.

        Args:
            X: Samples × features.
            y: Each sample's class or value.
            groups: Each sample's run or subject. Early stopping holds out whole groups.
            times: Each sample's seconds into its run. With one group, early stopping holds out
                a contiguous stretch, and these keep a gap between it and the training samples.
        """
        self.check_options()
        self.__dict__.pop("weights_", None)  # A failed refit must not pass for a fitted network.
        features, labels = validate_data(self, X, y, dtype=_FLOATS, order="C", ensure_min_samples=2)
        check_consistent_length(features, groups, times)
        self._check_features()
        strata = self._strata(labels)
        n_classes = len(getattr(self, "classes_", ()))
        self.blueprint_ = Blueprint(clone(self), self.n_features_in_, n_classes)

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        rows = subsample(strata, self.max_samples, rng)
        if len(rows) < len(labels):
            features, labels, strata = features[rows], labels[rows], strata[rows]
        groups = None if groups is None else np.asarray(groups)[rows]
        times = None if times is None else np.asarray(times)[rows]
        split = validation_split(strata, self.validation_fraction, groups, times, rng)
        self._train(features, labels, strata, split, rng)
        return self

    def _train(
        self, X: Floats, y: AnyArray, strata: Ints, split: Split, rng: np.random.Generator
    ) -> None:
        from boldproof.decoding.networks.graph import engine, health, training

        train = split[0]
        self.scaling_ = Scaling.standardising(X, train)
        if not self.scaling_.factor.any():
            raise InputError("Every feature is constant over the training samples. Check the mask.")
        features = self.scaling_(X)
        with engine.borrow(self.blueprint_) as borrowed:
            targets = self._targets(y, train, borrowed)
            epochs = training.Epochs(features, targets, strata, split, borrowed, self.batch_size)
            self.history_ = training.train(borrowed, epochs, self, rng)
            checked = train[subsample(strata[train], health.N_CHECKED, rng)]
            health.check_learning(borrowed, features[checked], targets[checked], strata[checked])
            self.weights_ = [weight.numpy() for weight in borrowed.snapshot()]
        self.background_ = features[train[subsample(strata[train], N_BACKGROUND, rng)]]

    def diagnostics(self) -> dict[str, AnyArray]:
        """The learning curves, `train_loss` and `validation_loss`, and `best_epoch` (from 1)."""
        check_is_fitted(self)
        return {name: np.asarray(value) for name, value in asdict(self.history_).items()}

    def attributions(self, X: ArrayLike, method: str = "shap", n_steps: int = 32) -> Floats:
        """Samples × outputs × features: each feature's part in each sample's decision.

        Args:
            X: Samples × features, held out from the fit.
            method: `shap` (expected gradients) or `integrated_gradients`.
            n_steps: Gradients per sample and output. More make the parts add up more closely.
        """
        samples = self._standardised(X)
        with self._engine() as engine:
            return np.stack(list(self._attribute(engine, samples, method, n_steps)))

    def explain(self, X: ArrayLike, n_steps: int = 32) -> dict[str, Floats]:
        """A map of outputs × features for `shap` and for `integrated_gradients`.

        A feature's value is its mean absolute attribution over the held-out samples `X`. It is
        positive where a high value of the feature raises the output, and negative otherwise.
        """
        samples = self._standardised(X)
        with self._engine() as engine:
            return {
                method: attribution.summarise(
                    self._attribute(engine, samples, method, n_steps),
                    samples - (self.background_.mean(axis=0) if method == "shap" else 0),
                )
                for method in EXPLANATIONS
            }

    def to_keras(self) -> Any:
        """A Keras model of its own, from raw features to predictions or class probabilities."""
        from boldproof.decoding.networks.graph.export import standalone_model

        check_is_fitted(self)
        return standalone_model(
            self.blueprint_, self.weights_, self.scaling_, getattr(self, "target_scaling_", None)
        )

    def save(self, path: str | Path) -> None:
        """Write `to_keras()` as a `.keras` file, which `keras.models.load_model` opens."""
        if Path(path).suffix != ".keras":
            raise InputError(f"Cannot save a network as '{path}'. The name must end in .keras.")
        with atomic(Path(path)) as partial:
            self.to_keras().save(partial)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def _attribute(
        self, engine: "Engine", samples: Floats, method: str, n_steps: int
    ) -> Iterator[Floats]:
        if method not in EXPLANATIONS:
            raise InputError(f"There is no explanation '{method}'. {suggest(method, EXPLANATIONS)}")
        check_option("n_steps", n_steps, COUNT)
        if method == "shap":
            return attribution.expected_gradients(
                engine, samples, self._readout(), self.background_, n_steps
            )
        return attribution.integrated_gradients(engine, samples, self._readout(), n_steps)

    def _engine(self) -> AbstractContextManager["Engine"]:
        from boldproof.decoding.networks.graph.engine import borrow

        return borrow(self.blueprint_, self.weights_)

    def _standardised(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.scaling_(validate_data(self, X, dtype=_FLOATS, order="C", reset=False))

    def _outputs(self, X: ArrayLike) -> Floats:
        """Samples × outputs: log-odds for classes, standardised predictions otherwise."""
        samples = self._standardised(X)
        with self._engine() as engine:
            return np.asarray(engine.objective.outputs(engine.scores(samples)))

    def _check_features(self) -> None:
        mask = getattr(self, "mask", None)
        if mask is not None and np.count_nonzero(mask) != self.n_features_in_:
            raise InputError(
                f"`mask` has {np.count_nonzero(mask)} voxels but the samples have "
                f"{self.n_features_in_} features. Pass the mask that the features were taken from."
            )

    @abstractmethod
    def _strata(self, y: AnyArray) -> Ints:
        """Check the targets, and give each sample's class; 0 for a continuous target."""

    @abstractmethod
    def _targets(self, y: AnyArray, train: Ints, engine: "Engine") -> Floats:
        """Samples × outputs, as the loss compares them with the network's outputs."""

    @abstractmethod
    def _readout(self) -> Floats:
        """The matrix that turns `_outputs` into decisions."""
