"""Whether a model can be saved."""

from boldproof.config.study import Study
from boldproof.decoding.models import KINDS, Model
from boldproof.errors import InputError
from boldproof.imports import import_object

LINEAR = (
    "sklearn.linear_model.",
    "sklearn.svm._classes.Linear",
    "sklearn.discriminant_analysis.Linear",
)
"""How the full names of scikit-learn's linear estimators start."""


def check_saving(model: Model, study: Study) -> None:
    if not (model.is_network or _is_linear(model.kind)):
        raise InputError(
            "`save` is for elasticnet, the networks and scikit-learn's linear estimators. Any "
            "other would have to be pickled. Remove it."
        )
    if study.covariates:
        raise InputError(
            "A decoder that is adjusted for `covariates` would need those of every new sample, so "
            "it cannot be saved. Remove `save`, or save the model in an analysis without them."
        )
    if getattr(study.kinds.get("rois"), "rois", None) == "atlas":
        raise InputError(
            "The decoders of an atlas's parcels are not kept. Remove `save` from this analysis's "
            "models, or list the parcels that you need under `rois`."
        )


def _is_linear(kind: str) -> bool:
    if kind in KINDS:
        return kind == "elasticnet"
    source = import_object(kind)
    estimator = source if isinstance(source, type) else type(source)
    return f"{estimator.__module__}.{estimator.__name__}".startswith(LINEAR)
