"""Fits `target.behaviour`. That is done while a study is planned, since its folds and its null rest
on the targets. The plan keeps the fit, and each step is named after the values that it takes."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from boldproof.behaviour import ChoiceModel, Fit, Trials, fit_choices
from boldproof.behaviour.hierarchy import find_reversed
from boldproof.config.behaviour import Behaviour
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Latent, Logged, RunFiles
from boldproof.errors import InputError
from boldproof.names import GROUP, digest
from boldproof.prepare.behaviour.codings import settle_coding
from boldproof.prepare.behaviour.fitted import (
    FitQuality,
    ParameterEstimate,
    RunTrials,
    StudyFit,
    SubjectFit,
    build_model,
    running_model,
)
from boldproof.prepare.behaviour.logs import Log, read_choices, settle_columns
from boldproof.sources.checking.run_order import find_episodes
from boldproof.types import Floats

Unused = Callable[[], Sequence[Logged]]
"""Lists runs of the same task that the study does not decode. It may repeat those that it does."""


def fit_behaviour(
    found: Sequence[RunFiles], unused: Unused, settings: Behaviour, remarks: Remarks
) -> tuple[StudyFit, dict[str, Latent]]:
    """The fit, and the targets of each run's events."""
    try:
        model = build_model(settings)
        logs = _read_logs(found, unused, settings, model, remarks)
        fit = _fit(logs, settings, model, remarks)
        targets = (own for subject in fit.subjects.values() for own in subject.targets().items())
        return fit, {run: tuple(map(_kept, values)) for run, values in targets}
    except InputError as error:
        raise InputError(f"target.behaviour: {error}") from error


def _read_logs(
    found: Sequence[RunFiles],
    unused: Unused,
    settings: Behaviour,
    model: ChoiceModel,
    remarks: Remarks,
) -> dict[str, list[list[Log]]]:
    """Each subject's episodes, each of which starts learning afresh."""
    if not model.learns and (settings.reset or settings.order):
        raise InputError("the model does not learn, so reset and order have no use. Remove them.")
    settings = settings if model.learns else settings.model_copy(update={"reset": "run"})
    used = [Logged(files.subject, files.name, files.events) for files in found]
    names = {run.name for run in used}
    others = [] if settings.reset == "run" else [run for run in unused() if run.name not in names]
    logs = {}
    for subject in dict.fromkeys(run.subject for run in used):
        own, more = ([run for run in runs if run.subject == subject] for runs in (used, others))
        logs[subject] = [
            [Log.read(run.name, run.events, settings) for run in episode]
            for episode in find_episodes(own, more, settings, remarks)
        ]
    return logs


def _fit(
    logs: dict[str, list[list[Log]]], settings: Behaviour, model: ChoiceModel, remarks: Remarks
) -> StudyFit:
    every = [log for episodes in logs.values() for episode in episodes for log in episode]
    settings = settle_columns(settings, model, every)
    logged = Counter(own for log in every for own in log.labels(settings.columns["choice"]) if own)
    settings = settle_coding(settings, model, logged)
    read = {name: read_choices(own, settings, model) for name, own in logs.items()}
    runs = {name: own for name, (own, columns) in read.items() if len(columns["choice"])}
    columns = [read[name][1] for name in runs]
    trials = Trials.of(columns, len(settings.choices or ()))
    with running_model(settings):
        if objection := model.objection(trials):
            raise InputError(objection)
        if len(model.choices) == 2:
            _refuse_reversed(list(compress(runs, find_reversed(model, trials))), settings)
        fit, parameters = fit_choices(model, trials), model.parameters(trials)
    subjects = {
        name: SubjectFit(
            subject=name,
            settings=settings,
            runs=runs[name],
            columns={key: list(map(_kept, column)) for key, column in columns[k].items()},
            estimates={
                key: _estimate(fit.estimates[key][k], fit.intervals[key][k], parameter.scale)
                for key, parameter in parameters.items()
            },
        )
        for k, name in enumerate(runs)
    }
    _note(list(runs), fit, remarks)
    return StudyFit(
        settings=settings,
        subjects=subjects,
        quality=_quality(runs, fit),
        is_hierarchical=fit.is_hierarchical,
        choices_digest=_digest(runs, columns),
    )


def _refuse_reversed(subjects: Sequence[str], settings: Behaviour) -> None:
    if subjects:
        (first, one), (second, other) = (settings.choices or {}).items()
        one_way, other_way = (f"[{', '.join(values)}]" for values in (one, other))
        raise InputError(
            f"the choices of sub-{', sub-'.join(subjects)} make sense only the other way round. "
            f"If that is everyone, check columns, or write `choices: {{{first}: {other_way}, "
            f"{second}: {one_way}}}`. If their buttons were swapped, correct the column "
            f"'{settings.columns['choice']}' in their events, or leave them out."
        )


def _note(subjects: Sequence[str], fit: Fit, remarks: Remarks) -> None:
    if fit.is_hierarchical:
        remarks.note(
            f"The model of choices is fitted to all {len(subjects)} subjects together, so adding "
            "or removing a subject changes everyone's targets"
        )
    else:
        remarks.note(
            "With so few subjects, the model of choices is fitted to each under a weak prior. "
            "Adding subjects will change everyone's targets"
        )
    for flag in dict.fromkeys(flag for own in fit.flags for flag in own):
        whose = (name for name, own in zip(subjects, fit.flags, strict=True) if flag in own)
        text = f"The model of choices gives uncertain targets for sub-{', sub-'.join(whose)}"
        remarks.note(f"{text}: {flag}", answer="decoding")


def _quality(runs: dict[str, list[RunTrials]], fit: Fit) -> dict[str, FitQuality]:
    n_choices = np.array([sum(len(run.places) for run in own) for own in runs.values()])
    n_missed = np.array([sum(run.n_missed for run in own) for own in runs.values()])

    def of(rows: slice, evidence: float, flags: Sequence[str] = ()) -> FitQuality:
        return FitQuality(
            choices=n_choices[rows].sum(),
            missed=n_missed[rows].sum(),
            predicted=_rounded(float(np.average(fit.predicted[rows], weights=n_choices[rows]))),
            log_likelihood=_rounded(fit.log_likelihood[rows].sum()),
            log_evidence=_rounded(evidence),
            log_guessing=_rounded(fit.log_guessing[rows].sum()),
            flags="; ".join(flags) or None,
        )

    own = {n: of(slice(k, k + 1), fit.log_evidence[k], fit.flags[k]) for k, n in enumerate(runs)}
    return ({GROUP: of(slice(None), fit.total_evidence)} if len(runs) > 1 else {}) | own


def _digest(runs: dict[str, list[RunTrials]], columns: Sequence[dict[str, Floats]]) -> str:
    """Of which trials were chosen alike, whatever a model calls the options."""
    chosen: dict[tuple[str, float], float] = {}
    for own, column in zip(runs.values(), columns, strict=True):
        trials = ((run.name, onset) for run in own for onset in run.onsets)
        chosen.update(zip(trials, column["choice"].tolist(), strict=True))
    numbers: dict[float, int] = {}
    return digest(str([(k, numbers.setdefault(chosen[k], len(numbers))) for k in sorted(chosen)]))


def _estimate(value: float, interval: Floats, scale: str) -> ParameterEstimate:
    numbers = zip(("value", "ci_low", "ci_high"), map(_rounded, (value, *interval)), strict=True)
    return ParameterEstimate.model_validate({**dict(numbers), "scale": scale})


def _rounded(value: float, digits: int = 6) -> float:
    """Another processor's last digits should not rename the steps, and so redo them."""
    return float(f"{value:.{digits}g}")


def _kept(value: float) -> float | None:
    return _rounded(value, 10) if np.isfinite(value) else None
