"""The elastic net's options: each one's type, rule, default and meaning."""

from dataclasses import dataclass
from typing import Annotated, Any

from boldproof import rules
from boldproof.errors import InputError

# Up to this L1 share a fit is a ridge fit with a correction, and is solved and tuned as one.
NEAR_RIDGE = 0.01


@dataclass(kw_only=True, eq=False, repr=False)
class ElasticNetOptions:
    """A linear model whose penalty is λ (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2)."""

    l1_ratio: Annotated[float, rules.SHARE] = 0.001
    """The penalty's L1 share: 0 is ridge and 1 is the lasso."""
    loss: Annotated[str, rules.OneOf(("squared", "logistic"))] = "squared"
    """`squared`, on class indicators where there are classes, or `logistic`, which is multinomial
    for more than two classes and gives probabilities."""
    lambda_max: Annotated[float | None, rules.POSITIVE] = None
    """The heaviest penalty tried. By default the grid is placed to suit the data, and extended if
    the best penalty lies on its edge. A grid given here is used as it stands."""
    lambda_min_ratio: Annotated[float, rules.FRACTION] = 1e-4
    """The lightest penalty as a share of the heaviest."""
    n_lambdas: Annotated[int, rules.COUNT] = 100
    """Penalties in the grid, evenly spaced on a log scale. 1 fixes the penalty."""
    n_splits: Annotated[int, rules.SEVERAL] = 5
    """Inner splits of the training runs, which choose the penalty."""
    criterion: Annotated[str, rules.OneOf(("correlation", "loss"))] = "correlation"
    """`correlation` keeps a light penalty, and so a sharp map, unless another one's held-out
    decisions correlate clearly better with the target. `loss` takes the least held-out loss."""
    exact_tuning: Annotated[bool, rules.FLAG] = False
    """Solve every inner split's elastic-net path even if `l1_ratio` is 0.01 or less, where much
    quicker ridge fits otherwise stand in. The final fit is exact either way. On very wide data
    this can raise the score and give false regions."""
    standardize: Annotated[bool, rules.FLAG] = True
    """Give every feature unit variance in the training samples before penalising its weight."""
    max_samples: Annotated[int | None, rules.SEVERAL] = 30_000
    """Larger training sets are cut to this size at random."""
    tol: Annotated[float, rules.FRACTION] = 1e-4
    """A fit ends when its objective is provably within this share of the optimum."""
    max_iter: Annotated[int, rules.COUNT] = 10_000
    """The most solver iterations for one penalty."""
    random_state: Annotated[Any | None, rules.SEED] = 0
    """Seeds the cut to `max_samples`."""

    def check_for(self, classes: bool) -> None:
        """Raise `InputError` for an option that cannot be used on this kind of target."""
        rules.check_fields(self)
        if self.loss == "logistic" and not classes:
            raise InputError("`loss` is 'logistic', but the target is continuous. Leave it out.")

    @property
    def tunes_on_ridge(self) -> bool:
        return self.l1_ratio <= NEAR_RIDGE and not self.exact_tuning
