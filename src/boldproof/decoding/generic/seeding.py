"""Other people's estimators, made repeatable."""

from typing import Any

from sklearn.base import clone


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that was left unset is `seed`."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
