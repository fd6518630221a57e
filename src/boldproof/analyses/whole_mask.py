"""One decoder on all the features: its folds, its maps and their regions."""

import math
from dataclasses import replace
from typing import Any

from boldproof.analyses.analysis import Analysis
from boldproof.analyses.part import JOB_SECONDS, Add, Injection, Part, Seen, Sides
from boldproof.conditions import Condition
from boldproof.config.simulation import Simulation
from boldproof.sources.source import as_source
from boldproof.stages.fit import Fit, Fitting
from boldproof.stages.segment import Segment
from boldproof.stages.segment_group import SegmentGroup, SegmentShared, SharedRegions
from boldproof.stages.summarise import Summarise
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.summary import Outcome, Summary


def parts_of(analysis: Analysis) -> list[Part[Any]]:
    """The whole mask, as each of the analysis's kinds divides it."""
    parts: list[Part[Any]] = [WholeMask(analysis, analysis.selection, analysis.study.target)]
    for kind in analysis.study.kinds.values():
        parts = [piece for part in parts for piece in kind.divide(part)]
    return parts


def rois_and_lags(analysis: Analysis) -> tuple[list[str], list[float]]:
    """Those that get a score, parcels included."""
    selections = [selection for part in parts_of(analysis) for selection in part.selections]
    rois = dict.fromkeys(one.roi for one in selections if one.roi is not None)
    lags = dict.fromkeys(one.lag for one in selections if one.lag is not None)
    return list(rois), list(lags)


def controls_of(parts: list[Part[Any]]) -> list[Part[Any]]:
    """The control decoder sees no voxel, so one serves every ROI."""
    controls = {replace(part.selection, roi=None): part for part in parts}
    return [
        WholeMask(part.analysis, selection, part.target, has_maps=False)
        for selection, part in controls.items()
    ]


class WholeMask(Part[Outcome]):
    def fit(
        self, add: Add, seen: Seen, fitting: Fitting, condition: Condition, sides: Sides
    ) -> Outcome:
        study, folds = self.analysis.study, list(range(seen.decoder.n_folds))

        def fit(folds: list[int]) -> Fit:
            return Fit(fitting, seen.splits, folds, *sides)

        jobs = math.ceil(fit(folds).cost(seen.size).seconds / JOB_SECONDS) or 1
        each = study.folds_per_job or math.ceil(len(folds) / jobs)
        fits = [
            add(fit(folds[k : k + each]), seen.size, alone=each < len(folds)) for k in folds[::each]
        ]
        if not self.has_maps:
            return Outcome(condition, fits, None)
        null_maps, fdr = study.inference.null_maps, study.inference.fdr
        segmenting = Segment(fits, sides.train, seen.splits, null_maps, fdr, study.seed)
        return Outcome(condition, fits, add(segmenting, seen.size))

    def combine(
        self, add: Add, members: list[Seen], injection: Injection, results: list[Outcome]
    ) -> Outcome:
        if not (self.has_maps and self.analysis.has_group_maps):
            return Outcome(injection.condition, [], None)
        study = self.analysis.study
        segmenting = SegmentGroup(
            subjects=[result.maps for result in results if result.maps],
            splits=[member.splits for member in members],
            is_testable=members[0].decoder.is_testable,
            shared=self._segment_shared(add, members, injection),
            flips=study.inference.null_maps,
            fdr=study.inference.fdr,
            seed=study.seed,
        )
        return Outcome(injection.condition, [], add(segmenting, members[0].size))

    def _segment_shared(
        self, add: Add, members: list[Seen], injection: Injection
    ) -> SharedRegions | None:
        decoders = [member.decoder for member in members if member.decoder.is_testable]
        if not any(decoder.cohort or decoder.drifts for decoder in decoders):
            return None
        if injection.error and injection.error.scenario.applies_to == "test":
            injection = Injection()
        study = self.analysis.study
        segmenting = SegmentShared(
            samplers=[member.samplers[0] for member in members],
            splits=[member.splits for member in members],
            error=injection.error,
            filters=list(injection.filters),
            null_maps=study.inference.null_maps,
            fdr=study.inference.fdr,
            seed=study.seed,
        )
        return add(segmenting, max(member.size for member in members))

    def summarise(
        self, add: Add, seen: list[Seen], scope: Scope, results: list[Outcome]
    ) -> Summary:
        return add(Summarise(scope, self.analysis.classes, results, self._truth()), seen[0].size)

    def _truth(self) -> Simulation | None:
        """The planted regions, if the study decodes what they follow, on their own grid."""
        study = self.analysis.study
        return (
            None if study.preprocess.voxel_size else as_source(study.dataset).planted(self.target)
        )
