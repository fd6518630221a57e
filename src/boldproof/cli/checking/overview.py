"""What a study would use, drop, run and need."""

import os
import shutil
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from boldproof import ledger
from boldproof.cli.wording import count, duration, shown, size
from boldproof.files import absolute
from boldproof.names import CONTROL
from boldproof.planning.cache import tidy
from boldproof.planning.layers import read_layers
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.resolving.data import generated_folder
from boldproof.planning.resolving.resolved import Resolved
from boldproof.planning.schedule import Schedule


def check_study(file: Path | None) -> str:
    study, origin = read_layers([file] if file else [])
    folder = absolute(study.output)
    ledger.refuse_foreign_folder(folder)
    with tempfile.TemporaryDirectory() as scratch:
        if (generated := generated_folder(study)) and not generated.exists():
            study = study.model_copy(update={"output": Path(scratch)})
        plan = plan_study(study, origin, hurry=True)
        sections = {
            "Data": _data(plan.resolved),
            "Left out": (f"{name}: {why}" for name, why in plan.resolved.dropped),
            "Target": _target(plan.resolved),
            "Folds": _folds(plan.resolved),
            "Null": _nulls(plan.resolved),
            "Models": _models(plan.resolved),
            "Errors": _errors(plan.resolved),
            "Notes": map(str, plan.resolved.notes),
            **_needs(plan, folder),
        }
        return "\n".join(line for item in sections.items() for line in _lay_out(*item))


def _lay_out(title: str, entries: Iterable[str]) -> Iterator[str]:
    width = min(shutil.get_terminal_size((100, 0)).columns, 120)
    for position, entry in enumerate(entries):
        yield textwrap.fill(
            entry,
            width,
            initial_indent=f"{'' if position else title:10}",
            subsequent_indent=" " * 12,
            break_long_words=False,
            break_on_hyphens=False,
        )


def _data(resolved: Resolved) -> Iterator[str]:
    subjects = {subject for unit in resolved.units for subject in unit.subjects}
    samples = count(sum(unit.n_samples for unit in resolved.units), "sample")
    runs = f"{count(len(resolved.runs), 'run')}, " if resolved.runs else ""
    features = f"{'' if resolved.is_counted else 'about '}{resolved.n_features:,} features"
    yield f"{count(len(subjects), 'subject')}, {runs}{samples} of {features}"
    for run in resolved.runs:
        grid = f"{' × '.join(map(str, run.shape))} in {run.space or 'native'} space"
        yield (
            f"{run.name}: {run.n_volumes} volumes, TR {run.tr:g} s, "
            f"{count(run.n_samples, 'sample')}, {count(len(run.regressors), 'confound')}"
        ) + (f", {grid}" if run is resolved.runs[0] or run.shape != resolved.runs[0].shape else "")


def _target(resolved: Resolved) -> Iterator[str]:
    target = resolved.study.target
    what = f"classes {', '.join(resolved.classes)}" if resolved.classes else "continuous"
    yield f"{name}: {what}" if (name := target.function or target.column) else what
    if resolved.runs:
        unsaid = {"column", "classes", "kind", "mask"} | ({"centre"} if resolved.classes else set())
        for part in (target, resolved.study.preprocess):
            settings = part.model_dump(mode="json", exclude_none=True, exclude=unsaid)
            yield ", ".join(f"{key}: {value}" for key, value in settings.items() if value != [])


def _folds(resolved: Resolved) -> Iterator[str]:
    kinds = Counter((unit.method, unit.n_folds, len(unit.subjects)) for unit in resolved.units)
    for (method, n_folds, n_subjects), n in kinds.items():
        where = (
            f"across {n_subjects} subjects" if n_subjects > 1 else f"within {count(n, 'subject')}"
        )
        yield f"{method}: {count(n_folds, 'fold')} {where}"


def _nulls(resolved: Resolved) -> Iterator[str]:
    nulls = Counter(unit.null for unit in resolved.units)
    for null, n in nulls.items():
        yield f"{null} ({count(n, 'subject')})" if len(nulls) > 1 else null


def _models(resolved: Resolved) -> Iterator[str]:
    for model in resolved.models:
        kind = "the confounds alone" if model.name == CONTROL else model.kind
        line = f"{model.name} ({kind}): {count(model.permutations, 'permutation')} of clean data"
        if resolved.scenarios:
            line += f", {model.corrupted_permutations or 'none'} of corrupted data"
        yield line


def _errors(resolved: Resolved) -> Iterator[str]:
    for sweep in resolved.scenarios:
        levels = ", ".join(f"{level:g}" for level in sweep.axis["levels"])
        draws = count(sweep.draws, "draw")
        yield f"{sweep.axis['scenario']}: {sweep.axis['parameter']} {levels}; {draws}"


def _needs(plan: Plan, folder: Path) -> dict[str, Iterable[str]]:
    due, pending = plan.due(), set(Schedule.of(plan, write_jobs=False).pending())
    costs = {job: job.cost(steps) for job, steps in due.items() if job.listing in pending}
    stale = tidy.size_of(plan.stale())
    advice = [f"`boldproof clean --stale` would free {size(stale)}"] if stale > 1e6 else []
    if not pending:
        return {"Jobs": ["none: the results are up to date"], "Disk": advice}
    jobs, cores = Counter(job.rule for job in costs), os.cpu_count() or 1
    by_rule = ", ".join(f"{n:,} {rule}" for rule, n in jobs.items())
    largest = max(costs, key=lambda job: costs[job].memory)
    # Each running job has a batch of samples on disk, besides the clean ones.
    batches = sorted(sum(s.cost.disk for s in due[job] if s.stage.is_temporary) for job in costs)
    at_once = (cores + 1) * max(len(unit.subjects) for unit in plan.resolved.units)
    peak = sum(cost.disk for cost in costs.values()) - sum(batches[:-at_once])
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    disk = f"about {size(peak)} at the peak, with {count(cores, 'job')} at once"
    disk += f"; {'ONLY ' if peak > free else ''}{size(free)} is free for {shown(folder)}"
    return {
        "Jobs": [f"{len(pending):,} to run: {by_rule}"],
        "Time": [f"roughly {duration(sum(cost.seconds for cost in costs.values()))} on one core"],
        "Memory": [f"about {size(costs[largest].memory)} for the largest job ({largest.rule})"],
        "Disk": [disk, *advice],
    }
