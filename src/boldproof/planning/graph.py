"""The steps of a study, and which of them reads which."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from boldproof.conditions import Condition
from boldproof.config.simulation import Simulation
from boldproof.core.runs import Run
from boldproof.decoding.fold import n_outputs
from boldproof.errors import InputError
from boldproof.names import CONTROL, GROUP, MAIN
from boldproof.planning.provenance import describe_study
from boldproof.planning.record import users_code_stamps
from boldproof.planning.resolving.resolved import Resolved, ResolvedModel, ResolvedScenario, Unit
from boldproof.planning.steps import Batch, Steps
from boldproof.prepare.quality.likeness import RunImage
from boldproof.reading.files import on_disk
from boldproof.sources.samples import SampleSource
from boldproof.sources.source import as_source
from boldproof.stages.fit import COPIES_OF_MATRIX, Fit, Fitted, Fitting
from boldproof.stages.inject import Inject
from boldproof.stages.load import LoadRows, LoadRun, MakeMask
from boldproof.stages.prepare import Prepare, Survey, Surveyed
from boldproof.stages.publish import Publish
from boldproof.stages.report import Report
from boldproof.stages.samplers import Error, RowSampler, RunSampler, Sampler
from boldproof.stages.samples import Samples
from boldproof.stages.segment import Segment, Segmented
from boldproof.stages.segment_group import SegmentGroup, SegmentShared, SharedRegions
from boldproof.stages.split import Split, Splits
from boldproof.stages.stage import FLOAT, Size
from boldproof.stages.summarise import Summarise
from boldproof.stages.summarise.summary import Axis, Outcome, Summary

MOST_STEPS, MOST_MEMORY = 2_000_000, 1e12
# A job should be long enough to make up for starting it, and short enough to spread over cores.
# Many subjects spread by themselves, so their jobs may be longer.
JOB_SECONDS, JOB_SECONDS_PER_SUBJECT, LONGEST_JOB = 60, 6, 1800
# The bytes of samples that a batch of conditions holds on disk until they are fitted.
SMALLEST_BATCH, LARGEST_BATCH, FEWEST_BATCHES = 300e6, 4e9, 64


@dataclass(frozen=True)
class Subject:
    """Data that is corrupted and cleaned in one step: a subject's runs, or a unit's rows."""

    name: str
    sampler: Sampler
    size: Size
    clean: Samples
    survey: Surveyed


@dataclass(frozen=True)
class ConditionBatch:
    """Conditions of one scenario that share their jobs."""

    scenario: ResolvedScenario | None
    errors: dict[Condition, Error | None]
    number: int = 1

    def of(self, subject: str, model: str | None = None) -> Batch:
        scenario = next(iter(self.errors)).scenario
        decoder = {"analysis": MAIN, "model": model} if model else {}
        return Batch({"sub": subject, **decoder, "scenario": scenario}, self.number)


class Graph:
    """Builds `steps`, of which the last two publish the results and draw the report."""

    def __init__(self, resolved: Resolved) -> None:
        refuse_oversize(resolved)
        self.resolved, self.study = resolved, resolved.study
        seconds = min(max(JOB_SECONDS, JOB_SECONDS_PER_SUBJECT * len(resolved.units)), LONGEST_JOB)
        self.steps = Steps(self.study.output, resolved.stamps, seconds)
        self.add = self.steps.add
        self.runs: dict[str, list[Run]] = {}
        for run in resolved.runs:
            self.runs.setdefault(run.subject, []).append(run)
        self.batches = [ConditionBatch(None, {Condition(): None}), *self._batch_conditions()]
        self.fittings = {
            (model.name, is_clean): self._fitting(model, is_clean)
            for model in resolved.models
            for is_clean in (True, False)
        }
        self.axes = [Axis(**scenario.axis) for scenario in resolved.scenarios]
        self.surveys: dict[str, Surveyed] = {}
        self.files: dict[str, list[str]] = {}
        self.splits: dict[str, Splits] = {}
        self.outcomes: dict[str, list[dict[Condition, Outcome]]] = {
            model.name: [] for model in resolved.models
        }
        self.summaries: dict[str, list[Summary]] = {model.name: [] for model in resolved.models}

        self.members = [unit for unit in resolved.units if unit.in_group]
        self.subjects: dict[str, Subject] = {}

        for unit, subjects in self._load():
            self.subjects |= {subject.name: subject for subject in subjects}
            self._decode(unit, subjects)
        if len(resolved.units) > 1:
            for model in resolved.models:
                self._combine(model)
        self._publish()

    def _size(self, samples: int = 0, runs: list[Run] | None = None) -> Size:
        signals = tuple(FLOAT * math.prod(run.shape) * run.n_volumes for run in runs or ())
        outputs = n_outputs(len(self.resolved.classes))
        return Size(samples, self.resolved.n_features, outputs, signals)

    def _batch_conditions(self) -> Iterator[ConditionBatch]:
        """A draw's levels stay together where they can, since they share its noise."""
        matrices = [self._size(unit.n_samples).matrix for unit in self.resolved.units]
        total = sum(matrices) * _n_conditions(self.resolved)
        room = max(SMALLEST_BATCH, total / FEWEST_BATCHES)
        for scenario in self.resolved.scenarios:
            levels = list(zip(scenario.axis["levels"], scenario.at_levels, strict=True))
            errors: list[tuple[Condition, Error | None]] = [
                (Condition(at_level.name, level, draw), Error(at_level, draw, self.study.seed))
                for draw in range(1, scenario.draws + 1)
                for level, at_level in levels
            ]
            draws = max(1, int(min(room, LARGEST_BATCH) // (max(matrices) * len(levels))))
            size = min(draws * len(levels), max(1, int(LARGEST_BATCH // max(matrices))))
            for number, start in enumerate(range(0, len(errors), size), 1):
                yield ConditionBatch(scenario, dict(errors[start : start + size]), number)

    def _load(self) -> Iterator[tuple[Unit, list[Subject]]]:
        dataset, units = self.study.dataset, self.resolved.units
        if not isinstance(dataset, SampleSource):
            yield from ((unit, self._load_runs(unit)) for unit in units)
            return
        rows = self.add(
            LoadRows(dataset, self.study.target, self.resolved.files),
            self._size(sum(unit.n_samples for unit in units)),
            Batch({"sub": GROUP if len(units) > 1 else units[0].name}),
        )
        for unit in units:
            sampler = RowSampler(rows, unit.name if len(units) > 1 else None, dataset.ordered)
            files = on_disk(self.resolved.files) if unit is units[0] else []
            yield unit, [self._prepare(unit.name, sampler, self._size(unit.n_samples), files)]

    def _load_runs(self, unit: Unit) -> list[Subject]:
        preprocess = self.study.preprocess
        runs = [run for subject in unit.subjects for run in self.runs[subject]]
        signals = {
            run.name: self.add(
                LoadRun(run.image),
                self._size(runs=[run]),
                Batch({"sub": run.subject}),
                run=run.name,
            )
            for run in runs
        }
        masking = MakeMask(
            signals=list(signals.values()),
            runs=[RunImage(run.subject, run.name, run.image) for run in runs],
            masks=[run.mask for run in runs if run.mask],
            region=runs[0].region,
            settings=preprocess.mask,
            voxel_size=preprocess.voxel_size,
            space=runs[0].space,
            is_aligned="alignment" in runs[0].checked,
        )
        mask = self.add(masking, self._size(runs=runs), Batch({"sub": unit.name}))
        subjects = []
        for name in unit.subjects:
            own = self.runs[name]
            sampler = RunSampler(
                # The anatomy is only a backdrop, so a new one refits nothing.
                runs=[run.model_copy(update={"anatomy": None}) for run in own],
                signals=[signals[run.name] for run in own],
                mask=mask,
                preprocess=preprocess,
                target=self.study.target,
            )
            size = self._size(sum(run.n_samples for run in own), own)
            files = on_disk(file for run in own for file in run.files)
            subjects.append(self._prepare(name, sampler, size, files, own[0].anatomy))
        return subjects

    def _prepare(
        self,
        name: str,
        sampler: Sampler,
        size: Size,
        files: list[Path],
        anatomy: Path | None = None,
    ) -> Subject:
        batch = Batch({"sub": name})
        clean = self.add(Prepare(sampler), size, batch)
        self.surveys[name] = self.add(Survey(sampler, clean, anatomy, files), size, batch)
        self.files[name] = [str(file) for file in files]
        return Subject(name, sampler, size, clean, self.surveys[name])

    def _decode(self, unit: Unit, subjects: list[Subject]) -> None:
        clean = [subject.clean for subject in subjects]
        splitting = Split(
            clean,
            len(self.resolved.classes),
            unit.method,
            self.study.cv.repeats,
            self.study.seed,
            unit.shared,
        )
        size = self._size(unit.n_samples)
        self.splits[unit.name] = self.add(splitting, size, Batch({"sub": unit.name}))
        outcomes: dict[str, dict[Condition, Outcome]] = {name: {} for name in self.outcomes}
        for batch in self.batches:
            corrupted = {
                condition: self._inject(subjects, batch, condition) for condition in batch.errors
            }
            for model in self.resolved.models:
                for condition, samples in corrupted.items():
                    outcome = self._fit(unit, model, batch, condition, clean, samples)
                    outcomes[model.name][condition] = outcome
        for name, own in outcomes.items():
            self.outcomes[name].append(own)
            self.summaries[name].append(self._summarise(unit.name, name, own, []))

    def _inject(
        self, subjects: list[Subject], batch: ConditionBatch, condition: Condition
    ) -> list[Samples]:
        if not (error := batch.errors[condition]) or not (scenario := batch.scenario):
            return []
        surveys = [subject.survey for subject in subjects]
        return [
            self.add(
                Inject(subject.sampler, error, scenario.code, surveys, scenario.is_default_sweep),
                subject.size,
                batch.of(subject.name),
                **condition.entities,
            )
            for subject in subjects
        ]

    def _fit(
        self,
        unit: Unit,
        model: ResolvedModel,
        batch: ConditionBatch,
        condition: Condition,
        clean: list[Samples],
        corrupted: list[Samples],
    ) -> Outcome:
        error, splits = batch.errors[condition], self.splits[unit.name]
        hit = error.scenario.applies_to if error else "neither"
        train = corrupted if hit in ("train", "both") else clean
        test = corrupted if hit in ("test", "both") else clean
        fitting, size = self.fittings[model.name, not error], self._size(unit.n_samples)
        job, folds = batch.of(unit.name, model.name), list(range(unit.n_folds))

        def fit(folds: list[int]) -> Fit:
            return Fit(fitting, splits, folds, train, test, corrupted)

        jobs = math.ceil(fit(folds).cost(size).seconds / JOB_SECONDS) or 1
        each = self.study.folds_per_job or math.ceil(unit.n_folds / jobs)
        fits: list[Fitted] = [
            self.add(fit(folds[k : k + each]), size, job, each < len(folds), **condition.entities)
            for k in folds[::each]
        ]
        maps = None
        if model.name != CONTROL:
            inference, seed = self.study.inference, self.study.seed
            segmenting = Segment(fits, train, splits, inference.null_maps, inference.fdr, seed)
            maps = self.add(segmenting, size, job, **condition.entities)
        return Outcome(condition, fits, maps)

    def _fitting(self, model: ResolvedModel, is_clean: bool) -> Fitting:
        return Fitting(
            name=model.name,
            kind=model.kind,
            options=model.options,
            features="controls" if model.name == CONTROL else "X",
            permutations=model.permutations if is_clean else model.corrupted_permutations,
            save=model.save and is_clean,
            seed=self.study.seed,
            is_cheap=model.is_cheap,
            needs_tensorflow=model.needs_tensorflow,
            code=model.code,
        )

    def _combine(self, model: ResolvedModel) -> None:
        """The group's results, from subjects that were decoded one by one."""
        inference, outcomes = self.study.inference, {}
        in_group = [unit.in_group for unit in self.resolved.units]
        subjects = list(compress(self.outcomes[model.name], in_group))
        for batch in self.batches:
            for condition in batch.errors:
                maps: Segmented | None = None
                own = [subject[condition].maps for subject in subjects]
                if self.resolved.has_group_maps and model.name != CONTROL:
                    job = batch.of(GROUP, model.name)
                    segmenting = SegmentGroup(
                        subjects=list(filter(None, own)),
                        is_testable=self.members[0].is_testable,
                        shared=self._segment_shared(batch, condition, job),
                        flips=inference.null_maps,
                        fdr=inference.fdr,
                        seed=self.study.seed,
                    )
                    maps = self.add(segmenting, self._size(), job, **condition.entities)
                outcomes[condition] = Outcome(condition, [], maps)
        everyone = self.summaries[model.name]
        group = self._summarise(GROUP, model.name, outcomes, list(compress(everyone, in_group)))
        self.summaries[model.name] = [group, *everyone]

    def _segment_shared(
        self, batch: ConditionBatch, condition: Condition, job: Batch
    ) -> SharedRegions | None:
        if not any(unit.cohort and unit.is_testable for unit in self.members):
            return None
        error, inference = batch.errors[condition], self.study.inference
        if error and error.scenario.applies_to == "test":
            error = None
        subjects = [self.subjects[unit.name] for unit in self.members]
        segmenting = SegmentShared(
            samplers=[subject.sampler for subject in subjects],
            splits=[self.splits[unit.name] for unit in self.members],
            error=error,
            filters=batch.scenario.code if error and batch.scenario else [],
            null_maps=inference.null_maps,
            fdr=inference.fdr,
            seed=self.study.seed,
        )
        largest = max(subject.size for subject in subjects)
        return self.add(segmenting, largest, job, **condition.entities)

    def _summarise(
        self, subject: str, model: str, outcomes: dict[Condition, Outcome], members: list[Summary]
    ) -> Summary:
        places: dict[tuple[str, float | None], tuple[int, int]] = {
            (axis.scenario, level): (k, place)
            for k, axis in enumerate(self.axes)
            for place, level in enumerate(axis.levels)
        }
        clean, *corrupted = outcomes.values()
        corrupted.sort(key=lambda o: places[o.condition.scenario, o.condition.level])
        summarising = Summarise(
            subject=subject,
            model=model,
            classes=self.resolved.classes,
            metrics=self.study.metrics or [],
            conditions=[clean, *corrupted],
            axes=self.axes,
            truth=self._truth(),
            members=members,
            cohorts=[unit.cohort for unit in self.members if members],
            seed=self.study.seed,
        )
        batch = Batch({"sub": subject, "analysis": MAIN})
        return self.add(summarising, self._size(), batch, model=model)

    def _truth(self) -> Simulation | None:
        """The planted regions, if the study decodes what they follow, on their own grid."""
        planted = as_source(self.study.dataset).planted(self.study.target)
        return None if self.study.preprocess.voxel_size else planted

    def _publish(self) -> None:
        folder = self.study.output
        summaries = [summary for own in self.summaries.values() for summary in own]
        publishing = Publish(
            folder=folder,
            summaries=summaries,
            surveys={MAIN: self.surveys},
            files=self.files,
            code_stamps=list(users_code_stamps(self.resolved).values()),
            splits={MAIN: self.splits},
            provenance=describe_study(self.resolved),
        )
        results = self.add(publishing, self._size(), Batch({}))
        self.add(Report(folder, results, len(summaries)), self._size(), Batch({}))


def _n_conditions(resolved: Resolved) -> int:
    return 1 + sum(len(scenario.at_levels) * scenario.draws for scenario in resolved.scenarios)


def refuse_oversize(resolved: Resolved) -> None:
    """Judged beforehand, since building the steps of such a study would itself take long."""
    conditions = _n_conditions(resolved)
    subjects = sum(len(unit.subjects) for unit in resolved.units) if resolved.runs else 0
    each_unit = sum(1 if model.name == CONTROL else 2 for model in resolved.models)
    steps = conditions * (max(subjects, len(resolved.units)) + each_unit * len(resolved.units))
    if steps > MOST_STEPS:
        raise InputError(
            f"{conditions:,} conditions make {steps:,} steps or more, and the limit is "
            f"{MOST_STEPS:,}. Use fewer levels, draws or models, or split the study."
        )
    samples = max(unit.n_samples for unit in resolved.units)
    is_whole_brain = not resolved.study.preprocess.mask.region  # else the estimate is far too high
    if is_whole_brain and COPIES_OF_MATRIX * FLOAT * samples * resolved.n_features > MOST_MEMORY:
        raise InputError(
            f"One fit of {samples:,} samples × about {resolved.n_features:,} features would need "
            f"over {MOST_MEMORY / 1e12:g} TB of memory. Use one sample per block or trial "
            "(target.samples), a region, or a larger preprocess.voxel_size."
        )
