"""The steps that read a study's files: `load`, `mask` and `survey`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boldproof.config.rows import ArraysDataset, ImagesDataset
from boldproof.datasets.inputs import on_disk
from boldproof.names import file_stem
from boldproof.planning.resolving.resolved import Resolved, Unit
from boldproof.planning.steps.step import Step

SUFFIXES = {"publish": ".json", "report": ".json"}


class StepMaker:
    """Makes a study's steps, and keeps them in the order that they were made."""

    def __init__(self, resolved: Resolved) -> None:
        self.steps: list[Step] = []
        self._work, self._stamps = resolved.study.output / "work", resolved.stamps

    def __call__(
        self, rule: str, stem: str, reads: Iterable[Path | str | None] = (), /, **arguments: Any
    ) -> Step:
        """`reads` are the user's files and import paths that the step depends on."""
        stamps = {str(name): self._stamps[str(name)] for name in (rule, *reads) if name}
        is_signal = rule == "load" and isinstance(arguments["source"], Path)
        suffix = ".npy" if is_signal else SUFFIXES.get(rule, ".npz")
        self.steps.append(Step(self._work, rule, stem, suffix, arguments, stamps))
        return self.steps[-1]


@dataclass(frozen=True)
class Origin:
    """Data that is corrupted and cleaned in one job: a subject's runs, or a unit's rows."""

    name: str
    source: dict[str, Any]
    reads: list[Path | str | None]
    survey: Step


def plan_origins(resolved: Resolved, add: StepMaker) -> Iterator[tuple[Unit, list[Origin]]]:
    dataset = resolved.study.dataset
    if not isinstance(dataset, ArraysDataset | ImagesDataset):
        for unit in resolved.units:
            yield unit, _subjects(unit, resolved, add)
        return
    rows = add("load", dataset.kind, resolved.files, source=dataset, target=resolved.study.target)
    for unit in resolved.units:
        subject = unit.name if len(resolved.units) > 1 else None
        source = {"rows": rows, "subject": subject, "ordered": dataset.ordered}
        files = on_disk(resolved.files) if unit is resolved.units[0] else []
        survey = add("survey", file_stem(sub=unit.name), source=source, files=files)
        yield unit, [Origin(unit.name, source, [], survey)]


def _subjects(unit: Unit, resolved: Resolved, add: StepMaker) -> list[Origin]:
    preprocess, target = resolved.study.preprocess, resolved.study.target
    runs = [run for run in resolved.runs if run.subject in unit.subjects]
    signals = {run.name: add("load", run.name, [run.image], source=run.image) for run in runs}
    masks = [run.mask for run in runs if run.mask]
    mask = add(
        "mask",
        file_stem(sub=unit.name),
        [*masks, runs[0].region],
        signals=list(signals.values()),
        reference=runs[0].image,
        masks=masks,
        region=runs[0].region,
        settings=preprocess.mask,
        voxel_size=preprocess.voxel_size,
        space=runs[0].space,
    )
    origins = []
    for subject in unit.subjects:
        own = [run for run in runs if run.subject == subject]
        source = {
            "runs": [run.model_dump(mode="json") for run in own],
            "signals": [signals[run.name] for run in own],
            "mask": mask,
            "preprocess": preprocess.model_dump(mode="json"),
            "target": target.model_dump(mode="json"),
        }
        reads = [*(table for run in own for table in run.tables), target.function]
        files = on_disk(file for run in own for file in run.files)
        shown = [*reads, own[0].anatomy]
        survey = add("survey", file_stem(sub=subject), shown, source=source, files=files)
        origins.append(Origin(subject, source, list(reads), survey))
    return origins
