"""The steps of a study, and which of them reads which."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boldproof.config.scenarios import Scenario
from boldproof.config.simulation import SimulatedDataset
from boldproof.imports import is_import_path
from boldproof.names import CLEAN, CONTROL, GROUP, file_stem
from boldproof.planning.resolving.resolved import Resolved, ResolvedModel, ResolvedScenario, Unit
from boldproof.planning.steps.origins import Origin, StepMaker, plan_origins
from boldproof.planning.steps.step import Step

# Samples × features × labellings × folds that take a job about a minute: long enough to make up
# for starting it, and short enough to spread over cores.
WORK_PER_JOB = {"cheap": 3e11, "costly": 3e8}


@dataclass(frozen=True, eq=False)
class Condition:
    sweep: ResolvedScenario | None = None
    at_level: Scenario | None = None
    level: float | None = None
    draw: int | None = None

    @property
    def scenario(self) -> str:
        return self.at_level.name if self.at_level else CLEAN

    @property
    def entities(self) -> dict[str, Any]:
        return {"scenario": self.scenario, "level": self.level, "draw": self.draw}


@dataclass(frozen=True)
class Outcome:
    """The steps that give one model's results in one condition."""

    condition: Condition
    fits: list[Step]
    maps: Step | None


class Graph:
    """Builds `steps`, in which each step comes after its inputs and the report is last."""

    def __init__(self, resolved: Resolved) -> None:
        self.resolved, self.study = resolved, resolved.study
        self.add = StepMaker(resolved)
        self.conditions = [Condition(), *self._corrupted()]
        self.splits: dict[str, Step] = {}
        self.surveys: dict[str, Step] = {}
        self.outcomes: dict[str, list[list[Outcome]]] = {m.name: [] for m in resolved.models}
        self.summaries: dict[str, list[Step]] = {m.name: [] for m in resolved.models}

        for unit, origins in plan_origins(resolved, self.add):
            self._decode(unit, origins)
        if len(resolved.units) > 1:
            for model in resolved.models:
                self._combine(model)
        self._publish()
        self.steps = self.add.steps

    def _corrupted(self) -> Iterator[Condition]:
        for sweep in self.resolved.scenarios:
            for scenario, level in zip(sweep.at_levels, sweep.axis["levels"], strict=True):
                for draw in range(1, sweep.draws + 1):
                    yield Condition(sweep, scenario, level, draw)

    def _decode(self, unit: Unit, origins: list[Origin]) -> None:
        self.surveys |= {origin.name: origin.survey for origin in origins}
        self.splits[unit.name] = self.add(
            "split",
            file_stem(sub=unit.name),
            surveys=[origin.survey for origin in origins],
            n_classes=len(self.resolved.classes),
            method=unit.method,
            repeats=self.study.cv.repeats,
            seed=self.study.seed,
        )
        outcomes: dict[str, list[Outcome]] = {name: [] for name in self.outcomes}
        clean = [self._inject(origin, origins, self.conditions[0]) for origin in origins]
        for condition in self.conditions:
            corrupted = [self._inject(o, origins, condition) for o in origins if condition.sweep]
            for model in self.resolved.models:
                outcomes[model.name].append(self._fit(unit, model, condition, clean, corrupted))
        for name, own in outcomes.items():
            self.outcomes[name].append(own)
            self.summaries[name].append(self._summarise(unit.name, name, own, []))

    def _inject(self, origin: Origin, origins: list[Origin], condition: Condition) -> Step:
        stem = file_stem(sub=origin.name, **condition.entities)
        if condition.sweep is None:
            return self.add("inject", stem, origin.reads, source=origin.source)
        return self.add(
            "inject",
            stem,
            [*origin.reads, *condition.sweep.code],
            source=origin.source,
            error={"scenario": condition.at_level, "draw": condition.draw, "seed": self.study.seed},
            surveys=[other.survey for other in origins],
            may_skip=condition.sweep.is_default_sweep,
        )

    def _fit(
        self,
        unit: Unit,
        model: ResolvedModel,
        condition: Condition,
        clean: list[Step],
        corrupted: list[Step],
    ) -> Outcome:
        stem = file_stem(sub=unit.name, model=model.name, **condition.entities)
        hit = condition.at_level.applies_to if condition.at_level else "neither"
        fitting = self._fitting(model, is_clean=not corrupted)
        fits = [
            self.add(
                "fit",
                f"{stem}_fold-{folds[0] + 1}",
                model.code,
                fitting=fitting,
                splits=self.splits[unit.name],
                folds=folds,
                train=corrupted if hit in ("train", "both") else clean,
                test=corrupted if hit in ("test", "both") else clean,
                corrupted=corrupted,
            )
            for folds in self._batches(unit, model, 1 + fitting["permutations"])
        ]
        if model.name == CONTROL:
            return Outcome(condition, fits, None)
        splits = self.splits[unit.name]
        maps = self.add("segment", stem, fdr=self.study.inference.fdr, splits=splits, fits=fits)
        return Outcome(condition, fits, maps)

    def _fitting(self, model: ResolvedModel, is_clean: bool) -> dict[str, Any]:
        nulls = model.null_maps if is_clean or model.permutes_all else 0
        return {
            "name": model.name,
            "kind": model.kind,
            "options": model.options,
            "features": "controls" if model.name == CONTROL else "X",
            "permutations": model.permutations if is_clean else nulls,
            "null_maps": 0 if model.name == CONTROL else nulls,
            "save": model.save and is_clean,
            "seed": self.study.seed,
        }

    def _batches(self, unit: Unit, model: ResolvedModel, labellings: int) -> list[list[int]]:
        features = 1 if model.name == CONTROL else self.resolved.n_features
        work = unit.n_samples * features * labellings * unit.n_folds
        jobs = math.ceil(work / WORK_PER_JOB["cheap" if model.is_cheap else "costly"])
        size = self.study.folds_per_job or math.ceil(unit.n_folds / jobs)
        folds = list(range(unit.n_folds))
        return [folds[start : start + size] for start in folds[::size]]

    def _combine(self, model: ResolvedModel) -> None:
        """The group's results, from subjects that were decoded one by one."""
        outcomes = []
        for own in zip(*self.outcomes[model.name], strict=True):
            condition, maps = own[0].condition, None
            if self.resolved.has_group_maps and model.name != CONTROL:
                maps = self.add(
                    "segment",
                    file_stem(sub=GROUP, model=model.name, **condition.entities),
                    fdr=self.study.inference.fdr,
                    subjects=[outcome.maps for outcome in own],
                    flips=self.study.inference.null_maps,
                    seed=self.study.seed,
                )
            outcomes.append(Outcome(condition, [], maps))
        members = self.summaries[model.name]
        self.summaries[model.name] = [
            self._summarise(GROUP, model.name, outcomes, members),
            *members,
        ]

    def _summarise(
        self, subject: str, model: str, outcomes: Iterable[Outcome], members: list[Step]
    ) -> Step:
        metrics = self.study.metrics or []
        return self.add(
            "summarise",
            file_stem(sub=subject, model=model),
            [metric for metric in metrics if is_import_path(metric)],
            subject=subject,
            model=model,
            classes=self.resolved.classes,
            metrics=metrics,
            conditions=[
                {**outcome.condition.entities, "fits": outcome.fits, "maps": outcome.maps}
                for outcome in outcomes
            ],
            axes=[sweep.axis for sweep in self.resolved.scenarios],
            truth=self._truth(),
            members=members,
            seed=self.study.seed,
        )

    def _truth(self) -> dict[str, Any] | None:
        """The planted regions, if the study decodes what they follow, on their own grid."""
        dataset, column = self.study.dataset, self.study.target.column
        if not isinstance(dataset, SimulatedDataset) or column != dataset.effect_of:
            return None
        if self.study.preprocess.voxel_size:
            return None
        return {"dataset": dataset, "is_reversed": self.resolved.classes[:1] == ["house"]}

    def _publish(self) -> None:
        folder: Path = self.study.output
        published = self.add(
            "publish",
            "results",
            folder=folder,
            summaries=[step for steps in self.summaries.values() for step in steps],
            surveys=self.surveys,
            splits=self.splits,
            about=self.resolved.model_dump(mode="json", exclude={"stamps"}),
        )
        self.add("report", "report", folder=folder, published=published)
