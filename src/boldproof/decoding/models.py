"""One interface to every model that a study can name."""

import json
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from boldproof.decoding.fold import Fold, FoldFit
from boldproof.decoding.screening import check_target, screened_fit
from boldproof.errors import InputError, suggest
from boldproof.imports import import_object, is_import_path
from boldproof.types import AnyArray, Bools, Floats

KINDS = tuple(
    module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("kinds"))])
)
# Folds that are fitted together hold their test samples and maps in memory together.
_MOST_TOGETHER = 32


class Decoder(Protocol):
    """A kind of model. Its constructor takes the `Model` and refuses bad options."""

    is_network: ClassVar[bool]
    """Whether it needs TensorFlow, and can be saved as a Keras model."""

    @property
    def cheap_permutations(self) -> bool: ...

    @property
    def options(self) -> dict[str, Any]: ...

    def fit(self, X: Floats, fold: Fold) -> FoldFit:
        """Fit a fold. `X` is a finite copy of its training rows, and may be overwritten."""


@runtime_checkable
class SharesWork(Protocol):
    """A decoder whose folds cost less together."""

    def fit_together(
        self, X: Floats, targets: AnyArray, folds: Sequence[Fold]
    ) -> dict[int, FoldFit]:
        """The fits of whichever folds it can take, by their place. It gets all rows, unscreened.

        No fit may depend on the other folds, nor, beyond rounding, on rows outside its `train`.
        """


@dataclass(frozen=True, eq=False)
class Model:
    """A kind of model with its options, for one kind of target."""

    kind: str
    """A module in `kinds/`, or the import path of a scikit-learn estimator."""
    options: Mapping[str, Any]
    n_classes: int
    """0 for a continuous target."""
    mask: Bools | None = None
    """Where the features lie, for models that use their layout."""

    def check(self) -> None:
        """Raise `InputError` if the model cannot be fitted as described."""
        self.resolved_options()

    def check_names(self, valid: Iterable[str]) -> None:
        """Raise `InputError` for an option that is not among `valid`."""
        valid = list(valid)
        for name in self.options:
            if name not in valid:
                raise InputError(f"'{self.kind}' has no option '{name}'. {suggest(name, valid)}")

    @property
    def cheap_permutations(self) -> bool:
        """Whether hundreds of labellings cost little more than the real one."""
        return self._decoder.cheap_permutations

    @property
    def is_network(self) -> bool:
        """Known without TensorFlow, and whatever the options."""
        return bool(import_object(self._decoder_path).is_network)

    @property
    def import_paths(self) -> list[str]:
        """The code that is loaded by name to fit it."""
        return [self._decoder_path] if self.kind in KINDS else [self._decoder_path, self.kind]

    def resolved_options(self) -> dict[str, Any]:
        """Every option, defaults included, as JSON can hold it."""
        return dict(json.loads(json.dumps(self._decoder.options, default=repr)))

    def fit(self, X: Floats, fold: Fold) -> FoldFit:
        """Fit every labelling of the fold.

        The decoder sees the fold's own training rows of `X` and nothing else.
        """
        return screened_fit(self._decoder.fit, X, fold, self.n_classes)

    def fit_folds(self, X: Floats, targets: AnyArray, folds: Iterable[Fold]) -> Iterator[FoldFit]:
        """What `fit` gives for each fold, sooner where the folds can share work.

        `targets` is labellings × all rows of `X`. However the folds are divided among calls, each
        gets the same numbers.
        """
        decoder, waiting = self._decoder, iter(folds)
        if not isinstance(decoder, SharesWork):
            yield from (self.fit(X, fold) for fold in waiting)
            return
        while some := list(islice(waiting, _MOST_TOGETHER)):
            flaws = [check_target(fold.targets[0], self.n_classes) for fold in some]
            # An adjusted fold has features of its own.
            fits = {} if some[0].adjustment else decoder.fit_together(X, targets, some)
            for place, fold in enumerate(some):
                if fit := fits.pop(place, None):
                    yield replace(fit, warnings=(*flaws[place], *fit.warnings))
                else:
                    yield self.fit(X, fold)

    @property
    def _decoder_path(self) -> str:
        if self.kind in KINDS:
            return f"{__package__}.kinds.{self.kind}.Decoder"
        return "boldproof.decoding.generic.decoder.EstimatorDecoder"

    @cached_property
    def _decoder(self) -> Decoder:
        if self.kind not in KINDS and not is_import_path(self.kind):
            raise InputError(
                f"There is no model '{self.kind}'. {suggest(self.kind, KINDS)} The import path of "
                "a scikit-learn estimator works too, such as sklearn.svm.LinearSVC."
            )
        decoder: Decoder = import_object(self._decoder_path)(self)
        return decoder
