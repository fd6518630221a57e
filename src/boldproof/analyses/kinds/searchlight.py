"""`searchlight`: a decoder in the sphere around every voxel."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from boldproof.analyses.analysis import Analysis, ResolvedModel
from boldproof.analyses.part import Add, Injection, Kind, Part, Seen, Sides
from boldproof.conditions import Condition
from boldproof.config.base import Settings
from boldproof.core.remarks import Note
from boldproof.decoding.searchlight.spheres import sphere_offsets
from boldproof.errors import InputError
from boldproof.inference.scoring.evaluation import default_metrics, needs_probabilities
from boldproof.inference.segmentation import fewest_nulls
from boldproof.names import CONTROL, SPHERE_RIDGE
from boldproof.prepare.masking.grids import coarse_affine
from boldproof.stages.fit import Fit, Fitting
from boldproof.stages.searchlight.fit import FitSpheres
from boldproof.stages.searchlight.segment import SegmentGroupSpheres, SegmentSpheres, SphereOutcome
from boldproof.stages.searchlight.summarise import SummariseSpheres
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.summary import Summary

PENALTY = 1.0
# Past this, the jobs of a slow model grow longer instead.
MOST_JOBS = 200
# Short enough to spread one subject over a laptop's cores.
SHARE_SECONDS = 5
# For the cost, where a dataset does not say what its grid is.
USUAL_VOXELS = 123


class Sphere(Settings):
    """A searchlight's spheres. `6` is short for `{radius: 6}`."""

    radius: float = Field(gt=0, allow_inf_nan=False)
    """In millimetres, or in voxels for arrays. A sphere holds the voxels of the mask whose centres
    lie at most this far from its own."""
    penalty: float = Field(default=PENALTY, ge=1e-3, le=1e6)
    """The default model is here a ridge on standardised voxels, whose penalty is this times the
    number of training samples. Other models keep their own options."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, given: Any) -> Any:
        return {"radius": given} if type(given) in (int, float) else given


class Searchlight(Kind):
    searchlight: Sphere
    """Decode in the sphere around every voxel, and map the first metric. The map is tested against
    those of `inference.null_maps` permutations."""

    def resolve(self, analysis: Analysis) -> Self:
        study = analysis.study
        if not analysis.has_grid:
            raise InputError(
                "The features lie on no grid, so they form no spheres. A searchlight needs images, "
                "a mask, or an array of samples × x × y × z."
            )
        if others := sorted(set(study.kinds) - {"searchlight"}):
            raise InputError(
                f"A searchlight cannot be combined with `{others[0]}`. Give each its own analysis. "
                "To search one region, set preprocess.mask.region; for one lag, target.lag."
            )
        analysis.sphere_voxels = self._count_voxels(analysis)
        analysis.study = study.model_copy(update={"metrics": [_mapped_metric(analysis)]})
        analysis.models = [
            model if model.name == CONTROL else self._in_spheres(model, analysis)
            for model in analysis.models
        ]
        has_ridge = any(model.kind == SPHERE_RIDGE for model in analysis.models)
        if self.searchlight.penalty != PENALTY and not has_ridge:
            raise InputError(
                "searchlight.penalty is for the default model, which `models` does not list. "
                "Remove it, and set the penalty among your model's own options."
            )
        return self

    def _count_voxels(self, analysis: Analysis) -> int:
        """In the largest whole sphere. A radius that suits no grid is refused."""
        grids = [(run.shape, run.affine) for run in analysis.runs] or filter(None, [analysis.grid])
        size, radius = analysis.study.preprocess.voxel_size, self.searchlight.radius
        spheres = (
            sphere_offsets(coarse_affine(shape, np.array(affine), size), radius, shape)
            for shape, affine in grids
        )
        return max(map(len, spheres), default=USUAL_VOXELS)

    def _in_spheres(self, model: ResolvedModel, analysis: Analysis) -> ResolvedModel:
        if model.save:
            raise InputError(
                f"Model '{model.name}': a searchlight has a decoder for every voxel, and none is "
                "kept. Remove `save` from this analysis's models."
            )
        model = _with_null_maps(model, analysis)
        if model.kind != "elasticnet" or model.options:
            text = (
                f"The model '{model.name}' is fitted sphere by sphere, which takes hundreds of "
                "times as long as the default model does."
            )
            analysis.notes.append(Note(text))
            return model
        if needs_probabilities(analysis.metrics, len(analysis.classes)):
            raise InputError(
                "The first metric needs probabilities, which a searchlight's ridge does not give. "
                "Use balanced_accuracy or auc."
            )
        options = {"penalty": self.searchlight.penalty}
        return model.model_copy(
            update={"kind": SPHERE_RIDGE, "options": options, "all_options": options, "code": []}
        )

    def divide(self, part: Part[Any]) -> list[Part[Any]]:
        return [
            EverySphere(part.analysis, part.selection, part.target, radius=self.searchlight.radius)
        ]


def _mapped_metric(analysis: Analysis) -> str:
    built_in = default_metrics(len(analysis.classes))
    metric, *unused = analysis.metrics
    if unused and analysis.metrics != built_in:
        analysis.notes.append(Note(f"A searchlight maps only the first metric, {metric}."))
    if metric not in built_in:
        text = (
            f"The metric '{metric}' is called for every sphere, fold and permutation, which takes "
            f"hundreds of times as long as the built-in ones do: {', '.join(built_in)}."
        )
        analysis.notes.append(Note(text))
    return metric


def _with_null_maps(model: ResolvedModel, analysis: Analysis) -> ResolvedModel:
    """Every permutation makes a null map, and the map of each condition needs its own."""
    inference, n = analysis.study.inference, model.permutations
    asked = next(own.permutations for own in analysis.study.models if own.name == model.name)
    if asked is None and not model.is_cheap:
        # A map is read in two ways. A wide effect leads in only one, and so gets twice the p.
        n = min(inference.permutations, max(n, fewest_nulls(inference.fdr / 2)))
    if n > inference.null_maps and (asked or "permutations" in inference.model_fields_set):
        text = (
            f"The searchlight of '{model.name}' has {inference.null_maps:,} permutations, not "
            f"{n:,}, since each is a whole map. For more, raise inference.null_maps."
        )
        analysis.notes.append(Note(text))
    n = min(n, inference.null_maps)
    corrupted = n if model.corrupted_permutations else 0
    return model.model_copy(update={"permutations": n, "corrupted_permutations": corrupted})


@dataclass(frozen=True, eq=False, kw_only=True)
class EverySphere(Part[SphereOutcome]):
    """A map of scores, many spheres in a step."""

    radius: float

    def fit(
        self, add: Add, seen: Seen, fitting: Fitting, condition: Condition, sides: Sides
    ) -> SphereOutcome:
        fit = Fit(fitting, seen.splits, list(range(seen.decoder.n_folds)), *sides)
        whole = FitSpheres(
            fit, self.radius, self.analysis.metrics[0], 0, 1, self.analysis.sphere_voxels
        )
        n = min(math.ceil(whole.cost(seen.size).seconds / SHARE_SECONDS), MOST_JOBS)
        shares = [add(replace(whole, share=k, n_shares=n), seen.size) for k in range(n)]
        fdr = self.analysis.study.inference.fdr
        segmenting = SegmentSpheres(shares, seen.splits, fitting.permutations, fdr)
        return SphereOutcome(condition, shares, add(segmenting, seen.size))

    def combine(
        self, add: Add, members: list[Seen], injection: Injection, results: list[SphereOutcome]
    ) -> SphereOutcome:
        study = self.analysis.study
        segmenting = SegmentGroupSpheres(
            subjects=results,
            splits=[member.splits for member in members],
            cohorts=[member.decoder.cohort for member in members],
            has_maps=self.analysis.has_group_maps,
            metric=self.analysis.metrics[0],
            null_maps=study.inference.null_maps,
            fdr=study.inference.fdr,
            seed=study.seed,
        )
        return SphereOutcome(injection.condition, [], add(segmenting, members[0].size))

    def summarise(
        self, add: Add, seen: list[Seen], scope: Scope, results: list[SphereOutcome]
    ) -> Summary:
        return add(SummariseSpheres(scope, results), seen[0].size)
