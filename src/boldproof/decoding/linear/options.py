"""The elastic net's options: each one's type, rule, default and meaning."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np

from boldproof import rules
from boldproof.errors import InputError
from boldproof.types import Bools, Floats

# Up to this L1 share a fit is a ridge fit with a correction, and is solved and tuned as one.
NEAR_RIDGE = 0.01
# MBfMRI's L1 share.
SLIGHT_L1 = 0.001


@dataclass(kw_only=True, eq=False, repr=False)
class ElasticNetOptions:
    """A linear model whose penalty is λ (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2)."""

    adapt: Annotated[bool | None, rules.FLAG] = None
    """Average ridge fits to all features, to smoothed ones and to the most relevant few, by their
    held-out scores. `false` is the plain model. By default it is on, unless you name a model with
    `l1_ratio`, `lambda_max`, `n_lambdas`, `exact_tuning`, `loss: logistic` or `criterion: loss`."""
    l1_ratio: Annotated[float | None, rules.SHARE] = None
    """The penalty's L1 share: 0 is ridge and 1 is the lasso. By default 0, or 0.001 with
    `exact_tuning` or the logistic loss."""
    loss: Annotated[str, rules.OneOf(("squared", "logistic"))] = "squared"
    """`squared`, on class indicators where there are classes, or `logistic`, which is multinomial
    for more than two classes and gives probabilities."""
    lambda_max: Annotated[float | None, rules.POSITIVE] = None
    """The heaviest penalty tried. By default the grid is placed to suit the data."""
    lambda_min_ratio: Annotated[float, rules.FRACTION] = 1e-4
    """The lightest penalty as a share of the heaviest."""
    n_lambdas: Annotated[int | None, rules.COUNT] = None
    """Penalties in the grid, evenly spaced on a log scale. 1 fixes the penalty. By default 5 for
    ridge, whose score changes slowly with the penalty, and otherwise 100."""
    n_splits: Annotated[int, rules.SEVERAL] = 5
    """Inner splits of the training runs, which choose the penalty."""
    criterion: Annotated[str, rules.OneOf(("correlation", "loss"))] = "correlation"
    """Take the penalty whose held-out decisions have the highest `correlation` with the target, or
    the least `loss`."""
    exact_tuning: Annotated[bool, rules.FLAG] = False
    """Solve every inner split's elastic-net path even if `l1_ratio` is 0.01 or less, where much
    quicker ridge fits otherwise stand in. The final fit is exact either way."""
    standardize: Annotated[bool | None, rules.FLAG] = None
    """Give every feature unit variance in the training samples before penalising its weight. By
    default this is done, except that ridge leaves features that are already z-scored (SD 0.5 to 2)
    as they are, which lets its folds share their work."""
    max_samples: Annotated[int | None, rules.SEVERAL] = 30_000
    """Larger training sets are cut to this size at random."""
    tol: Annotated[float, rules.FRACTION] = 1e-4
    """A fit ends when its objective is provably within this share of the optimum."""
    max_iter: Annotated[int, rules.COUNT] = 10_000
    """The most solver iterations for one penalty."""
    random_state: Annotated[Any | None, rules.SEED] = 0
    """Seeds the cut to `max_samples`."""
    mask: Annotated[Bools | None, rules.MASK] = None
    """x × y × z; features are its true voxels in C order. Without it, `adapt` has no spatial part.
    A study supplies it."""

    def resolve(self, classes: bool) -> "ResolvedOptions":
        """With every default chosen. Raises `InputError` for an option that cannot be used."""
        rules.check_fields(self)
        logistic = self.loss == "logistic"
        if logistic and not classes:
            raise InputError("`loss` is 'logistic', but the target is continuous. Leave it out.")
        given = {field.name: getattr(self, field.name) for field in fields(ElasticNetOptions)}
        options = ResolvedOptions(**given)
        if self.l1_ratio is None:
            options.l1_ratio = SLIGHT_L1 if logistic or self.exact_tuning else 0.0
        options.n_lambdas = self.n_lambdas or (5 if options.is_ridge else 100)
        can_adapt = options.is_ridge and self.criterion == "correlation"
        if self.adapt is None:
            named = (self.l1_ratio, self.lambda_max, self.n_lambdas)
            options.adapt = can_adapt and all(value is None for value in named)
        elif self.adapt and not can_adapt:
            raise InputError(
                "`adapt` averages ridge fits by their correlations, so it needs `l1_ratio: 0`, "
                "`loss: squared` and `criterion: correlation`. Leave those options out, or `adapt`."
            )
        return options


@dataclass(kw_only=True, eq=False, repr=False)
class ResolvedOptions(ElasticNetOptions):
    adapt: bool
    l1_ratio: float
    n_lambdas: int

    @property
    def is_ridge(self) -> bool:
        return self.l1_ratio == 0 and self.loss == "squared"

    @property
    def tunes_on_ridge(self) -> bool:
        return self.l1_ratio <= NEAR_RIDGE and not self.exact_tuning

    def grid(self, heaviest: float) -> Floats:
        return heaviest * np.geomspace(1, self.lambda_min_ratio, self.n_lambdas)
