"""What a study would use, drop, run and need."""

import os
import shutil
import tempfile
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from boldproof import ledger
from boldproof.analyses.analysis import Analysis
from boldproof.analyses.whole_mask import rois_and_lags
from boldproof.cli.terminal import duration, shown, size
from boldproof.core.runs import Run
from boldproof.files import absolute
from boldproof.names import CONTROL
from boldproof.planning.cache import tidy
from boldproof.planning.layers import read_layers
from boldproof.planning.plan import Plan, plan_study
from boldproof.planning.resolving.data import generated_folder
from boldproof.prepare.behaviour.fitted import StudyFit
from boldproof.prose import count, first_few

MOST_ROIS_NAMED = 8

Sections = dict[str, Iterable[str]]
"""The lines under each title."""


def check_study(file: Path | None) -> str:
    study, origin = read_layers([file] if file else [])
    folder = absolute(study.output)
    ledger.refuse_foreign_folder(folder)
    with tempfile.TemporaryDirectory() as scratch:
        if (generated := generated_folder(study)) and not generated.exists():
            study = study.model_copy(update={"output": Path(scratch)})
        plan = plan_study(study, origin, hurry=True)
        analyses = plan.resolved.analyses
        if study.analyses:
            seconds = _seconds_by_analysis(plan)
            blocks: list[Sections] = [{"Data": _data(analyses[0])}]
            blocks += [_describe_listed(one, analyses[0], seconds[one.name]) for one in analyses]
        else:
            blocks = [{"Data": _data(analyses[0]), **_describe(analyses[0])}]
        blocks.append({"Compare": _comparisons(plan), **_needs(plan, folder)})
        texts = ("\n".join(line for item in b.items() for line in _lay_out(*item)) for b in blocks)
        return ("\n\n" if study.analyses else "\n").join(texts)


def _describe(analysis: Analysis) -> Sections:
    return {
        "Left out": [f"{name}: {why}" for name, why in analysis.dropped],
        "Target": list(_target(analysis)),
        "Adjusted": list(_covariates(analysis)),
        **_parts(analysis),
        "Folds": list(_folds(analysis)),
        "Null": list(_nulls(analysis)),
        "Models": list(_models(analysis)),
        "Errors": list(_errors(analysis)),
        "Notes": list(map(str, analysis.notes)),
    }


def _describe_listed(analysis: Analysis, first: Analysis, seconds: float) -> Sections:
    """Besides its ROIs, lags or spheres, only the details in which it differs from the first."""
    samples = count(sum(decoder.n_samples for decoder in analysis.decoders), "sample")
    folds = " to ".join(
        map(str, sorted({f(d.n_folds for d in analysis.decoders) for f in (min, max)}))
    )
    cost = f"roughly {duration(seconds)} to run" if seconds else "nothing to run"
    sections, usual = _describe(analysis), _describe(first)
    if analysis is not first:
        sections = {
            title: [line for line in lines if line not in usual.get(title, ())]
            for title, lines in sections.items()
        }
        known = {run.name for run in first.runs}
        more = [_run(run) for run in analysis.runs if run.name not in known]
        sections = {"More runs": more, **sections, **_parts(analysis)}
        if first.scenarios and not analysis.scenarios:
            sections["Errors"] = ["none"]
    folds += " fold" if folds == "1" else " folds"
    return {"Analysis": [f"{analysis.name}: {samples}, {folds}, {cost}"], **sections}


def _seconds_by_analysis(plan: Plan) -> dict[str, float]:
    """Of the fits, maps and summaries. What analyses share counts for the first that needs it."""
    seconds: dict[str, float] = defaultdict(float)
    for step in plan.pending():
        seconds[step.job.wildcards.get("analysis", "")] += step.cost.seconds
    return seconds


def _parts(analysis: Analysis) -> Sections:
    rois, lags = rois_and_lags(analysis)
    return {
        "ROIs": [first_few(rois, MOST_ROIS_NAMED)] if rois else [],
        "Spheres": [f"up to {analysis.sphere_voxels:,} voxels"] if analysis.sphere_voxels else [],
        "Lags": [", ".join(f"{lag:g}" for lag in lags) + " s"] if lags else [],
    }


def _comparisons(plan: Plan) -> Iterator[str]:
    study = plan.resolved.study
    for pair in study.comparisons:
        yield " against ".join(f"[{side.label(bool(study.analyses), True)}]" for side in pair)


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


def _data(analysis: Analysis) -> Iterator[str]:
    subjects = {subject for decoder in analysis.decoders for subject in decoder.subjects}
    samples = count(sum(decoder.n_samples for decoder in analysis.decoders), "sample")
    runs = f"{count(len(analysis.runs), 'run')}, " if analysis.runs else ""
    features = f"{'' if analysis.is_counted else 'about '}{analysis.n_features:,} features"
    yield f"{count(len(subjects), 'subject')}, {runs}{samples} of {features}"
    for run in analysis.runs:
        grid = f"{' × '.join(map(str, run.shape))} in {run.space or 'native'} space"
        is_new = run is analysis.runs[0] or run.shape != analysis.runs[0].shape
        yield _run(run) + (f", {grid}" if is_new else "")


def _run(run: Run) -> str:
    return (
        f"{run.name}: {run.n_volumes} volumes, TR {run.tr:g} s, "
        f"{count(run.n_samples, 'sample')}, {count(len(run.regressors), 'confound')}"
    )


def _target(analysis: Analysis) -> Iterator[str]:
    target = analysis.study.target
    classes = analysis.classes
    if isinstance(target.classes, dict):
        classes = [f"{name} ({' + '.join(own)})" for name, own in target.classes.items()]
    what = f"classes {', '.join(classes)}" if classes else "continuous"
    yield f"{name}: {what}" if (name := target.name) else what
    if analysis.behaviour:
        yield from _behaviour(analysis.behaviour)
    if analysis.runs:
        unsaid = {"column", "behaviour", "classes", "kind", "mask"}
        unsaid |= {"centre"} if analysis.classes else set()
        unsaid |= {"lag"} if "lags" in analysis.study.kinds else set()
        for part in (target, analysis.study.preprocess):
            settings = part.model_dump(mode="json", exclude_none=True, exclude=unsaid)
            yield ", ".join(f"{key}: {value}" for key, value in settings.items() if value != [])


def _covariates(analysis: Analysis) -> Iterator[str]:
    for one in analysis.covariates:
        how = "a number, as a curve" if one.columns > 1 else "a number, as a straight line"
        yield f"for {one.name}: {f'{len(one.groups)} categories' if one.is_category else how}"


def _behaviour(fit: StudyFit) -> Iterator[str]:
    settings, overall = fit.settings, next(iter(fit.quality.values()))
    yield (
        f"the model {settings.model} predicts {overall.predicted:.0%} of "
        f"{count(overall.choices, 'choice')}; {count(overall.missed, 'trial')} missed"
    )
    coding = {**(settings.choices or {}), "missed": ("n/a", *settings.missed)}
    yield "choices: " + ", ".join(f"{name} = {' or '.join(own)}" for name, own in coding.items())
    yield "columns: " + ", ".join(f"{name} = {own}" for name, own in settings.columns.items())


def _folds(analysis: Analysis) -> Iterator[str]:
    cv, decoders = analysis.study.cv, analysis.decoders
    if cv.train or cv.test:
        n_tested = sum(decoder.n_tested for decoder in decoders)
        n_trained = sum(decoder.n_samples for decoder in decoders) - n_tested
        yield (
            f"train on {cv.train or 'the rest'} ({count(n_trained, 'sample')}), "
            f"test on {cv.test or 'the rest'} ({n_tested:,})"
        )
    kinds = Counter((one.folding or one.method, one.n_folds, len(one.subjects)) for one in decoders)
    for (method, n_folds, n_subjects), n in kinds.items():
        where = (
            f"across {n_subjects} subjects" if n_subjects > 1 else f"within {count(n, 'subject')}"
        )
        yield f"{method}: {count(n_folds, 'fold')} {where}"


def _nulls(analysis: Analysis) -> Iterator[str]:
    nulls = Counter(decoder.null for decoder in analysis.decoders)
    for null, n in nulls.items():
        yield f"{null} ({count(n, 'subject')})" if len(nulls) > 1 else null


def _models(analysis: Analysis) -> Iterator[str]:
    for model in analysis.models:
        kind = "the confounds alone" if model.name == CONTROL else model.kind
        line = f"{model.name} ({kind}): {count(model.permutations, 'permutation')} of clean data"
        if analysis.scenarios:
            line += f", {model.corrupted_permutations or 'none'} of corrupted data"
        yield line


def _errors(analysis: Analysis) -> Iterator[str]:
    for sweep in analysis.scenarios:
        levels = ", ".join(f"{level:g}" for level in sweep.axis["levels"])
        draws = count(sweep.draws, "draw")
        yield f"{sweep.axis['scenario']}: {sweep.axis['parameter']} {levels}; {draws}"


def _needs(plan: Plan, folder: Path) -> Sections:
    due = plan.due()
    costs = {job: job.cost(due[job]) for job in plan.jobs_to_run(due)}
    stale = tidy.size_of(plan.stale())
    advice = [f"`boldproof clean --stale` would free {size(stale)}"] if stale > 1e6 else []
    if not costs:
        return {"Jobs": ["none: the results are up to date"], "Disk": advice}
    jobs, cores = Counter(job.rule for job in costs), os.cpu_count() or 1
    by_rule = ", ".join(f"{n:,} {rule}" for rule, n in jobs.items())
    largest = max(costs, key=lambda job: costs[job].memory)
    # Each running job has a batch of samples on disk, besides the clean ones.
    batches = sorted(sum(s.cost.disk for s in due[job] if s.stage.is_temporary) for job in costs)
    at_once = (cores + 1) * max(len(d.subjects) for a in plan.resolved.analyses for d in a.decoders)
    peak = sum(cost.disk for cost in costs.values()) - sum(batches[:-at_once])
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    disk = f"about {size(peak)} at the peak, with {count(cores, 'job')} at once"
    disk += f"; {'ONLY ' if peak > free else ''}{size(free)} is free for {shown(folder)}"
    return {
        "Jobs": [f"{len(costs):,} to run: {by_rule}"],
        "Time": [f"roughly {duration(sum(cost.seconds for cost in costs.values()))} on one core"],
        "Memory": [f"about {size(costs[largest].memory)} for the largest job ({largest.rule})"],
        "Disk": [disk, *advice],
    }
