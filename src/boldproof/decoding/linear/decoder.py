"""The elastic net in a study: every labelling of a fold at once, without scikit-learn."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from boldproof.decoding.fold import Fold, FoldFit
from boldproof.decoding.linear.options import ElasticNetOptions, ResolvedOptions
from boldproof.decoding.linear.ridge.procedure import Ridge
from boldproof.decoding.linear.training import Training
from boldproof.decoding.models import Model
from boldproof.types import AnyArray, Floats

# A study gives these itself.
_SUPPLIED = ("mask", "random_state")


class LinearDecoder:
    """Ridge, plain or adaptive, in closed form. Any other elastic net is solved by iteration."""

    is_network = False

    def __init__(self, options: ResolvedOptions, n_classes: int) -> None:
        self._options, self._n_classes = options, n_classes

    @cached_property
    def _ridge(self) -> Ridge:
        return Ridge(self._options, self._n_classes)

    def fit(self, X: Floats, fold: Fold) -> FoldFit:
        most = self._options.max_samples
        if most and len(X) > most:
            # Chosen without a look at the labels, so that every labelling has the same rows.
            rows = np.sort(np.random.default_rng(fold.seed).choice(len(X), most, replace=False))
            X, groups, times = X[rows], fold.groups[rows], fold.times[rows]
            targets = fold.targets[:, rows]
            fold = replace(fold, targets=targets, groups=groups, times=times, adjustment=None)
        if self._options.is_ridge:
            return self._ridge.fit(X, fold)
        return Training(X, fold, self._n_classes, self._options).fit()

    def fit_together(
        self, X: Floats, targets: AnyArray, folds: Sequence[Fold]
    ) -> dict[int, FoldFit]:
        return self._ridge.fit_together(X, targets, folds) if self._options.is_ridge else {}


class ElasticNetDecoder(LinearDecoder):
    def __init__(self, model: Model) -> None:
        names = [field.name for field in fields(ElasticNetOptions) if field.name not in _SUPPLIED]
        model.check_names(names)
        options = ElasticNetOptions(**model.options, mask=model.mask).resolve(model.n_classes > 0)
        super().__init__(options, model.n_classes)
        self.options: dict[str, Any] = {name: getattr(options, name) for name in names}
        self.cheap_permutations = options.is_ridge or (
            options.tunes_on_ridge and options.loss == "squared"
        )
