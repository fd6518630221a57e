"""`boldproof.SearchLight`: a study's searchlight, called as scikit-learn's estimators are."""

from numbers import Integral
from typing import Any, Self

import nibabel as nib
import numpy as np
from sklearn.base import BaseEstimator

from boldproof.analyses.kinds.searchlight import PENALTY
from boldproof.api.decoding import decode
from boldproof.api.settings import as_settings
from boldproof.config.inference import Inference
from boldproof.errors import InputError
from boldproof.names import CLEAN
from boldproof.types import AnyArray


class SearchLight(BaseEstimator):
    """Decode in the sphere around every voxel, test the map, and find its regions.

    It gives what `decode` gives with the key `searchlight`. Each map is an x × y × z array.

    Args:
        mask: As for `decode`. By default, every voxel that has data.
        radius: In millimetres, or in voxels for an array with no mask.
        estimator: A scikit-learn estimator or its import path, fitted sphere by sphere. The
            default is a ridge model that is hundreds of times quicker.
        penalty: That of the default model, per training sample.
        cv: A number of folds, or a study's `cv.method`, such as `leave-one-run-out`. Runs or
            subjects are held out whole.
        scoring: A study's metric. By default `balanced_accuracy`, or `r` for a continuous target.
        n_permutations: How many relabelled maps to test against. By default 200, or 39 for an
            `estimator`. With 0 there is no test.
        fdr: The false discovery rate of the regions.
        ordered: Whether a run's samples are in the order of time, so that neighbours may share
            noise. Say False only of independent samples.
        random_state: The study's `seed`.
        progress: Whether to print the study's notes, and how far long work has come.

    Attributes:
        scores_: Each sphere's held-out score, at its centre. It is 0 outside the mask.
        scores_img_: The same, as an image.
        p_values_: Each sphere's family-wise p-value, or None without a test.
        p_value_: The least of them, which tests whether any sphere decodes. NaN without a test.
        regions_: True in the regions, or None if there are too few permutations to find any.
        results_: All the tables and maps, and the report.
    """

    def __init__(
        self,
        mask: Any = None,
        radius: float = 6.0,
        *,
        estimator: Any = None,
        penalty: float = PENALTY,
        cv: int | str | None = None,
        scoring: str | None = None,
        n_permutations: int | None = None,
        fdr: float = Inference().fdr,
        ordered: bool = True,
        random_state: int = 0,
        progress: bool = True,
    ) -> None:
        self.mask = mask
        self.radius = radius
        self.estimator = estimator
        self.penalty = penalty
        self.cv = cv
        self.scoring = scoring
        self.n_permutations = n_permutations
        self.fdr = fdr
        self.ordered = ordered
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None, subjects: Any = None) -> Self:
        """Takes the samples as `decode` does. Of subjects decoded one by one, the maps are the
        group's."""
        given = {"mask": self.mask, "ordered": self.ordered, "progress": self.progress}
        self.results_ = results = decode(
            X, y, groups, subjects=subjects, **given, **self._settings()
        )
        self.scores_img_ = results.map("score")
        self.scores_, self.p_values_, labels = map(self._volume, ("score", "p_corrected", "dseg"))
        self.regions_ = None if labels is None else labels > 0
        summary, subject = results.summary, results.analysis(None).subject
        clean = summary[(summary.subject == subject) & (summary.scenario == CLEAN)]
        self.p_value_ = float(clean.p_corrected.iloc[0])
        return self

    def _settings(self) -> dict[str, Any]:
        method = f"{self.cv}-fold" if isinstance(self.cv, Integral) else self.cv
        if not isinstance(method, str | None):
            raise InputError(
                "cv takes a number of folds, or a method such as 'leave-one-run-out'. Its folds "
                "hold out whole runs or subjects."
            )
        settings: dict[str, Any] = {
            "searchlight": {"radius": self.radius, "penalty": self.penalty},
            "cv": {"method": method},
            "metrics": self.scoring and [self.scoring],
            "inference": {"fdr": self.fdr},
            "seed": self.random_state,
        }
        if self.n_permutations:
            settings["inference"]["null_maps"] = self.n_permutations
        (model,) = as_settings({"models": [self.estimator]})["models"]
        model = {"kind": model} if isinstance(model, str) else model or {"name": "ridge"}
        settings["models"] = [model | {"permutations": self.n_permutations}]
        return settings

    def _volume(self, kind: str) -> AnyArray | None:
        path = self.results_.find_map(kind)
        return np.asarray(nib.Nifti1Image.from_filename(path).dataobj) if path else None
