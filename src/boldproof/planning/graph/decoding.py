"""The steps of one analysis: its parts, through its decoders, conditions and models."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from boldproof.analyses.analysis import Analysis, Decoder, ResolvedModel
from boldproof.analyses.part import Add, Part, Seen, Sides
from boldproof.analyses.whole_mask import controls_of, parts_of
from boldproof.conditions import Condition
from boldproof.config.study import Study
from boldproof.names import CLEAN, CONTROL, GROUP
from boldproof.planning.graph.batches import ConditionBatch, batch_conditions, size_of
from boldproof.planning.graph.loading import Loading, Subject
from boldproof.planning.steps import Batch, Steps
from boldproof.sources.source import as_source
from boldproof.stages.correct import Correct
from boldproof.stages.decoded import Decoded
from boldproof.stages.fit import Fit, Fitting
from boldproof.stages.inject import Inject
from boldproof.stages.list_samples import ListSamples, SampleList
from boldproof.stages.samples import Samples
from boldproof.stages.save import Save
from boldproof.stages.split import Split, Splits
from boldproof.stages.stage import Contribution
from boldproof.stages.summarise.scope import Scope
from boldproof.stages.summarise.summary import Axis, Outcome, Summary


@dataclass
class Track:
    """One part on one decoder, or on the group, as far as it has been planned."""

    part: Part[Any]
    seen: list[Seen]
    """The decoder's data, or that of each of the group's members."""
    subjects: list[Subject] = field(default_factory=list)
    clean: list[Samples] = field(default_factory=list)
    listed: SampleList | None = None
    results: dict[str, dict[Condition, Any]] = field(default_factory=lambda: defaultdict(dict))
    summaries: dict[str, Summary] = field(default_factory=dict)
    """These two are by model."""


class Decoding:
    def __init__(self, analysis: Analysis, steps: Steps) -> None:
        self.analysis, self.loading = analysis, Loading(analysis, steps)
        self.decoders = {decoder.name: decoder for decoder in analysis.decoders}
        self.splits: dict[str, Splits] = {}
        self.decoded: list[Decoded] = []
        self._steps, self._batches = steps, list(batch_conditions(analysis))
        self._tracks: dict[str, list[Track]] = {}
        self._descriptions: list[Contribution] = []
        self._published: dict[tuple[str, str], list[Contribution]] = {}

        parts = parts_of(analysis)
        models = [model for model in analysis.models if model.name != CONTROL]
        self._models = dict.fromkeys(parts, models)
        if control := analysis.models[len(models) :]:
            self._models |= dict.fromkeys(controls_of(parts), control)
        self._is_family = len(parts) > 1 or parts[0].selections != [analysis.selection]
        self._fittings = {
            (model.name, is_clean): _fitting(model, is_clean, analysis.study)
            for model in analysis.models
            for is_clean in (True, False)
        }
        self._by_level = [Condition(), *_by_level(analysis, self._batches[1:])]

    def decode(self, name: str) -> Iterator[None]:
        """Plans one decoder. It pauses after each batch of conditions."""
        self._tracks[name] = tracks = self._start(self.decoders[name])
        for batch in self._batches:
            injected: dict[Samples, list[Samples]] = {}
            for track in tracks:
                # Parts with the same clean samples have the same corrupted ones.
                if (key := track.subjects[0].clean) not in injected:
                    injected[key] = self._inject(track, batch)
                self._fit(track, batch, injected[key])
            yield
        self._summarise(name, tracks, [])

    def finish(self) -> list[Contribution]:
        """Plans the group, if there is one, and returns all that is to be published."""
        names = list(self.decoders)
        if len(names) > 1:
            names.insert(0, GROUP)
            members = (self._tracks[member.name] for member in self.analysis.members)
            by_part = [list(tracks) for tracks in zip(*members, strict=True)]
            self._summarise(GROUP, [self._combine(tracks) for tracks in by_part], by_part)
        models = [model.name for model in self.analysis.models]
        published = (self._published[name, model] for model in models for name in names)
        return [*(one for some in published for one in some), *dict.fromkeys(self._descriptions)]

    def _start(self, decoder: Decoder) -> list[Track]:
        """All parts have the same folds and null, so that their scores can be compared."""
        study, subjects = self.analysis.study, self.loading.subjects(decoder)
        splitting = Split(
            clean=[subject.clean for subject in subjects],
            n_classes=len(self.analysis.classes),
            method=decoder.method,
            repeats=decoder.repeats,
            seed=study.seed,
            shared=decoder.shared,
        )
        signals = max(subject.size for subject in subjects).signals
        size = size_of(self.analysis, decoder.n_samples)._replace(signals=signals)
        batch = Batch({"sub": decoder.name})
        self.splits[decoder.name] = splits = self._steps.add(splitting, size, batch)
        # A subject who has no sample at all is listed with the first decoder.
        owners = {subject: one for one in self.analysis.decoders for subject in one.subjects}
        undecoded = [
            (run, why)
            for run, why in self.analysis.undecoded
            if owners.get(run.subject, self.analysis.decoders[0]).name == decoder.name
        ]
        tracks = []
        for part in self._models:
            add = self._adder(part, batch)
            own = [self.loading.resampled(subject, part.target) for subject in subjects]
            seen = part.locate(add, Seen(decoder, [one.sampler for one in own], splits, size))
            clean = [part.select(add, seen, subject.clean, is_clean=True) for subject in own]
            listing = ListSamples(seen.samplers, [one.clean for one in own], splits, undecoded)
            tracks.append(Track(part, [seen], own, clean, add(listing, size)))
        return tracks

    def _inject(self, track: Track, batch: ConditionBatch) -> list[Samples]:
        """The samples of each condition and, within it, of each subject."""
        surveys = [subject.survey for subject in track.subjects]
        return [
            self._steps.add(
                Inject(subject.sampler, error, list(filters), surveys, batch.may_skip),
                subject.size,
                self._job(subject.name, track.part, batch),
                **condition.entities,
            )
            for condition, error, filters in batch.injections
            for subject in track.subjects
            if error
        ]

    def _fit(self, track: Track, batch: ConditionBatch, injected: list[Samples]) -> None:
        part, (seen,), n = track.part, track.seen, len(track.subjects)
        name = seen.decoder.name
        add = self._adder(part, self._job(name, part, batch))
        selected = [part.select(add, seen, samples, is_clean=False) for samples in injected]
        for model in self._models[part]:
            job = self._job(name, part, batch, model.name)
            for k, (condition, error, _) in enumerate(batch.injections):
                corrupted = selected[k * n : (k + 1) * n]
                hit = error.scenario.applies_to if error else "neither"
                train = corrupted if hit in ("train", "both") else track.clean
                test = corrupted if hit in ("test", "both") else track.clean
                track.results[model.name][condition] = part.fit(
                    self._adder(part, job, **condition.entities),
                    seen,
                    self._fittings[model.name, not error],
                    condition,
                    Sides(train, test, corrupted),
                )
                if model.save and not model.needs_tensorflow and not error:
                    self._save(track, model.name, job)

    def _save(self, track: Track, model: str, job: Batch) -> None:
        """A network is saved by each fold's own fit."""
        part, (seen,), analysis = track.part, track.seen, self.analysis
        fitting = replace(self._fittings[model, True], permutations=0)
        folds = list(range(seen.decoder.n_folds))
        has_maps = not analysis.runs and as_source(analysis.study.dataset).is_brain
        saving = Save(
            fit=Fit(fitting, seen.splits, folds, track.clean, track.clean, []),
            folds=track.results[model][Condition()].fits,
            samplers=seen.samplers,
            subject=seen.decoder.name,
            selection=part.selection,
            preprocess=analysis.study.preprocess,
            target=part.target,
            first_map=analysis.files[0] if has_maps else None,
        )
        self._descriptions.append(self._adder(part, job)(saving, seen.size))

    def _combine(self, members: list[Track]) -> Track:
        part = members[0].part
        group = Track(part, [member.seen[0] for member in members])
        for model in (model.name for model in self._models[part]):
            for batch in self._batches:
                job = self._job(GROUP, part, batch, model)
                for injection in batch.injections:
                    condition = injection.condition
                    add = self._adder(part, job, **condition.entities)
                    own = [member.results[model][condition] for member in members]
                    group.results[model][condition] = part.combine(add, group.seen, injection, own)
        return group

    def _summarise(self, subject: str, tracks: list[Track], members: list[list[Track]]) -> None:
        analysis = self.analysis
        batch = Batch({"sub": subject, "analysis": analysis.name})
        for k, track in enumerate(tracks):
            part = track.part
            if not members:
                self._descriptions += part.describe(self._adder(part, batch), track.seen[0])
            for model, by_condition in track.results.items():
                results = [by_condition[condition] for condition in self._by_level]
                own = [member.summaries[model] for member in members[k]] if members else []
                add = self._adder(part, batch, model=model)
                scope = self._scope(subject, model, track, own)
                track.summaries[model] = part.summarise(add, track.seen, scope, results)
        for each in analysis.models:
            fitted = [track for track in tracks if each.name in track.summaries]
            published = self._correct(subject, each.name, fitted, batch)
            self._published[subject, each.name] = published
            self.decoded += (self._decoded(subject, each, one, published[0]) for one in fitted)

    def _scope(self, subject: str, model: str, track: Track, members: list[Summary]) -> Scope:
        return Scope(
            subject=subject,
            model=model,
            selection=track.part.selection,
            metrics=self.analysis.metrics,
            axes=[Axis(**scenario.axis) for scenario in self.analysis.scenarios],
            members=members,
            cohorts=[member.decoder.cohort for member in track.seen if members],
            seed=self.analysis.study.seed,
        )

    def _decoded(
        self, subject: str, model: ResolvedModel, track: Track, scores: Contribution
    ) -> Decoded:
        clean, decoder = track.results[model.name][Condition()], self.decoders.get(subject)
        return Decoded(
            selection=track.part.selection,
            subject=subject,
            model=model.name,
            settings=self.analysis.study,
            summary=track.summaries[model.name],
            clean=clean if isinstance(clean, Outcome) else None,
            splits=track.seen[0].splits if decoder else None,
            samples=track.listed,
            scores=scores,
            permutations=model.permutations,
            in_group=not decoder or decoder.in_group,
        )

    def _correct(
        self, subject: str, model: str, tracks: list[Track], batch: Batch
    ) -> list[Contribution]:
        """The parts' summaries as one, and what the parts draw from that."""
        summaries = [track.summaries[model] for track in tracks]
        scores: Contribution = summaries[0]
        if self._is_family:
            scores = self._steps.add(Correct(summaries), size_of(self.analysis), batch, model=model)
        published = [scores]
        for track in tracks:
            add = self._adder(track.part, batch, model=model)
            published += track.part.draw(add, track.seen, subject, model, scores)
        return published

    def _job(self, subject: str, part: Part[Any], batch: ConditionBatch, model: str = "") -> Batch:
        """Corrupted samples that differ go in different jobs, which bounds the disk they take."""
        decoder = {"analysis": self.analysis.name, "model": model} if model else {}
        lag = None if batch.scenario == CLEAN else part.selection.lag
        key = self.analysis.name, lag, batch.number
        return Batch({"sub": subject, **decoder, "scenario": batch.scenario}, key)

    def _adder(self, part: Part[Any], batch: Batch, **entities: Any) -> Add:
        roi, lag = part.selection.roi, part.selection.lag
        return partial(self._steps.add, batch=batch, roi=roi, lag=lag, **entities)


def _by_level(analysis: Analysis, batches: list[ConditionBatch]) -> list[Condition]:
    """The corrupted conditions, with each level's draws together."""
    levels = [(s.axis["scenario"], level) for s in analysis.scenarios for level in s.axis["levels"]]
    places = {level: place for place, level in enumerate(levels)}
    conditions = (one.condition for batch in batches for one in batch.injections)
    return sorted(conditions, key=lambda c: places[c.scenario, c.level])


def _fitting(model: ResolvedModel, is_clean: bool, study: Study) -> Fitting:
    return Fitting(
        name=model.name,
        kind=model.kind,
        options=model.options,
        features="controls" if model.name == CONTROL else "X",
        permutations=model.permutations if is_clean else model.corrupted_permutations,
        save=model.save and model.needs_tensorflow and is_clean,
        seed=study.seed,
        is_cheap=model.is_cheap,
        needs_tensorflow=model.needs_tensorflow,
        code=model.code,
        has_covariates=bool(study.covariates),
    )
