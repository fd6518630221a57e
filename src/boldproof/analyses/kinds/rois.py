"""`rois`: a decoder for each named mask, or for each parcel of the study's atlas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from boldproof.analyses.analysis import Analysis
from boldproof.analyses.masks import check_masks, divide_into_parcels
from boldproof.analyses.part import JOB_SECONDS, Add, Injection, Kind, Part, Seen, Sides
from boldproof.analyses.whole_mask import WholeMask
from boldproof.conditions import Condition
from boldproof.config.base import Settings, UserPath, as_list
from boldproof.config.preprocess import Mask
from boldproof.errors import InputError
from boldproof.names import SUBJECT, Selection, for_subject
from boldproof.stages.fit import Fit, Fitting
from boldproof.stages.rois.locate import (
    ListRois,
    LocateParcels,
    LocateRoi,
    Narrow,
    Select,
    SelectCorrupted,
)
from boldproof.stages.rois.parcel_maps import MapParcels
from boldproof.stages.rois.parcels import FitParcels, ParcelOutcome, SummariseParcels
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Contribution
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.summary import Summary

# An ROI's usual share of the mask, for estimates of cost.
ROI_SHARE = 0.1


class Region(Settings):
    """An ROI: the voxels of `preprocess.mask` inside it. `FILE` is short for `{region: FILE}`."""

    region: UserPath
    """A mask, atlas or probability map in the images' space, on any grid. `{subject}` in the path
    stands for each subject's label."""
    labels: tuple[int, ...] = ()
    """The values to keep where `region` is an atlas; all but zero by default."""
    threshold: float | None = None
    """The least value to keep where `region` is a probability or statistic map."""

    _one_label = field_validator("labels", mode="before")(as_list)

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, given: Any) -> Any:
        return {"region": given} if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _is_read_in_one_way(self) -> Self:
        if self.labels and self.threshold is not None:
            raise ValueError("give labels (for an atlas) or threshold (for a map), not both")
        return self


class Rois(Kind):
    rois: Annotated[dict[str, Region], Field(min_length=1)] | Literal["atlas"]
    """Decode in each of these regions, by name, or in each parcel of the `atlas`. They share their
    folds, relabellings and injected errors. Parcels have no maps of their own."""

    @field_validator("rois", mode="before")
    @classmethod
    def _are_named(cls, given: Any) -> Any:
        if given != "atlas" and not isinstance(given, dict):
            raise ValueError("name each ROI, as in {ffa: ffa.nii.gz}, or write `rois: atlas`")
        if given != "atlas" and len({str(name).casefold() for name in given} - {""}) < len(given):
            raise ValueError("give each ROI a name that differs by more than its letter case")
        return given

    @property
    def inherits_scenarios(self) -> bool:
        return self.rois != "atlas"

    def resolve(self, analysis: Analysis) -> Self:
        if not analysis.has_grid:
            raise InputError("The features lie on no grid, so no mask fits them. Remove `rois`.")
        if self.rois == "atlas":
            divide_into_parcels(analysis)
        else:
            check_masks(analysis, {name: Mask(**dict(roi)) for name, roi in self.rois.items()})
        return self

    def divide(self, part: Part[Any]) -> list[Part[Any]]:
        analysis, whole, target = part.analysis, part.selection, part.target
        if self.rois == "atlas":
            return [Parcels(analysis, whole, target, has_maps=False)]
        return [
            Roi(analysis, replace(whole, roi=name), target, part.has_maps, region=region)
            for name, region in self.rois.items()
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class Roi(WholeMask):
    """All that the whole mask gets, on fewer features."""

    region: Region

    def locate(self, add: Add, seen: Seen) -> Seen:
        roi, size = self.region, seen.size
        file = for_subject(roi.region, seen.decoder.name)
        located = add(LocateRoi(seen.splits, file, list(roi.labels), roi.threshold), size)
        splits = add(Narrow(seen.splits, located), size)
        size = size._replace(features=math.ceil(ROI_SHARE * size.features))
        return replace(seen, splits=splits, size=size, located=located)

    def describe(self, add: Add, seen: Seen) -> list[Contribution]:
        return _list_rois(add, seen, self.selections)

    def select(self, add: Add, seen: Seen, samples: Samples, is_clean: bool) -> Samples:
        assert seen.located
        return add((Select if is_clean else SelectCorrupted)(samples, seen.located), seen.size)


class Parcels(Part[ParcelOutcome]):
    """Scores alone, for many parcels at a time."""

    @property
    def selections(self) -> list[Selection]:
        return [replace(self.selection, roi=name) for name in self.analysis.parcels.values()]

    def locate(self, add: Add, seen: Seen) -> Seen:
        assert self.analysis.atlas
        file, labels = (
            for_subject(self.analysis.atlas, seen.decoder.name),
            list(self.analysis.parcels),
        )
        return replace(seen, located=add(LocateParcels(seen.splits, file, labels), seen.size))

    def describe(self, add: Add, seen: Seen) -> list[Contribution]:
        return _list_rois(add, seen, self.selections)

    def fit(
        self, add: Add, seen: Seen, fitting: Fitting, condition: Condition, sides: Sides
    ) -> ParcelOutcome:
        assert seen.located
        n, metrics = len(self.analysis.parcels), self.analysis.metrics
        folds = list(range(seen.decoder.n_folds))
        fit = Fit(fitting, seen.splits, folds, *sides)
        whole = FitParcels(fit, seen.located, list(range(n)), metrics, n)
        jobs = min(n, math.ceil(whole.cost(seen.size).seconds / JOB_SECONDS) or 1)
        shares = (share.tolist() for share in np.array_split(whole.parcels, jobs))
        return ParcelOutcome(condition, [add(replace(whole, parcels=s), seen.size) for s in shares])

    def combine(
        self, add: Add, members: list[Seen], injection: Injection, results: list[ParcelOutcome]
    ) -> ParcelOutcome:
        return ParcelOutcome(injection.condition, [])

    def summarise(
        self, add: Add, seen: list[Seen], scope: Scope, results: list[ParcelOutcome]
    ) -> Summary:
        names = list(self.analysis.parcels.values())
        located = None if scope.members else seen[0].located
        return add(SummariseParcels(scope, names, results, located), seen[0].size)

    def draw(
        self, add: Add, seen: list[Seen], subject: str, model: str, scores: Contribution
    ) -> list[Contribution]:
        analysis = self.analysis
        if len(seen) > 1 and not (analysis.has_group_maps and SUBJECT not in str(analysis.atlas)):
            return []
        mapping = MapParcels(
            subject=subject,
            model=model,
            selection=self.selection,
            metric=analysis.metrics[0],
            names=list(analysis.parcels.values()),
            scores=scores,
            splits=[one.splits for one in seen],
            located=[one.located for one in seen if one.located],
        )
        return [add(mapping, seen[0].size)]


def _list_rois(add: Add, seen: Seen, rois: Sequence[Selection]) -> list[Contribution]:
    assert seen.located
    names = [str(selection.roi) for selection in rois]
    return [add(ListRois(rois[0].analysis, seen.decoder.name, names, seen.located), seen.size)]
