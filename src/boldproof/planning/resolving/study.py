"""Check a study against its data and its code, and make every choice that it leaves open."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from boldproof.analyses.analysis import Analysis, ResolvedModel, ResolvedScenario
from boldproof.analyses.masks import resolve_atlas
from boldproof.config.models import ModelSettings
from boldproof.config.scenarios import Scenario, resolve
from boldproof.config.study import Study
from boldproof.core.remarks import Note
from boldproof.core.runs import shares_a_space
from boldproof.decoding.models import Model
from boldproof.errors import InputError
from boldproof.imports import refusing_exit
from boldproof.inference.scoring.evaluation import (
    SIGNIFICANCE,
    check_metrics,
    default_metrics,
    needs_probabilities,
)
from boldproof.inference.segmentation import fewest_nulls
from boldproof.names import CONTROL
from boldproof.planning.resolving.comparisons import check_predictions, resolve_comparisons
from boldproof.planning.resolving.covariates import describe_covariates
from boldproof.planning.resolving.data import find_data
from boldproof.planning.resolving.decoders import plan_decoders
from boldproof.planning.resolving.resolved import Resolved
from boldproof.planning.resolving.saving import check_saving
from boldproof.prepare.corruption import check_data_kind
from boldproof.results.descriptions.errors import describe_error
from boldproof.sources.source import Inventory, UnsoundData

DEFAULT_SCENARIO = Scenario(name="thermal", error="thermal_noise")


@refusing_exit()
def resolve_study(study: Study) -> Resolved:
    """The resolved study, or one error that lists all that is wrong with it."""
    analyses, found = [], dict[str, Inventory]()
    problems: dict[str, list[str]] = {}
    for name, own in study.each_analysis().items():
        try:
            # Analyses that differ only in their models or features need one look at the data.
            key = own.model_dump_json(include={"preprocess", "target", "cv", "covariates"})
            if key not in found:
                found[key] = _find_sound_data(own)
            analyses.append(_resolve_analysis(name, bool(study.analyses), own, found[key]))
        except InputError as error:
            if not study.analyses:
                raise
            problems.setdefault(str(error), []).append(f"'{name}'")
    if problems:
        raise InputError("\n".join(f"In {', '.join(of)}: {text}" for text, of in problems.items()))
    comparisons = resolve_comparisons(study.comparisons, analyses)
    study = study if study.analyses else analyses[0].study
    return Resolved(study=study.model_copy(update={"comparisons": comparisons}), analyses=analyses)


def _find_sound_data(study: Study) -> Inventory:
    """A problem with the data does not hide those with the folds, models and metrics."""
    try:
        return find_data(study)
    except InputError as error:
        problems = _Problems([str(error)])
        if isinstance(error, UnsoundData):
            with problems.noted():
                _resolve_analysis("", False, study, error.inventory)
        else:
            problems += _problems_without_data(study)
        raise InputError("\n".join(problems)) from error


def _problems_without_data(study: Study) -> list[str]:
    """Those that arise whether the target turns out to be continuous, or two classes or more."""
    found = []
    for n_classes in [len(study.target.classes)] if study.target.classes else [2, 3, 0]:
        found.append(_Problems())
        _resolve_models(study, n_classes, found[-1], notes=[])
    return found[0] if all(found) else []


def _resolve_analysis(name: str, is_listed: bool, study: Study, data: Inventory) -> Analysis:
    n_classes = len(data.target.classes or ())
    scenarios = study.scenarios
    if scenarios is None:
        scenarios = (DEFAULT_SCENARIO,) if data.runs else ()
    metrics = study.metrics or default_metrics(n_classes)
    notes, problems = list(data.notes), _Problems()
    decoders, sweeps = [], []

    with problems.noted():
        decoders = plan_decoders(study, data)
    models = _resolve_models(study, n_classes, problems, notes)
    for scenario in scenarios:
        with problems.noted():
            sweeps.append(_resolve_scenario(scenario, study, data))
    problems.raise_if_any()
    if not models:
        raise InputError(notes[-1].text)
    if data.runs or study.covariates:
        models.append(_resolve_model(_control(metrics, n_classes), study, n_classes))

    has_group_maps = len(decoders) > 1 and (
        shares_a_space(data.runs) if data.runs else data.has_grid
    )
    if len(decoders) > 1 and data.runs and not has_group_maps:
        text = "There are no group maps: the subjects are not on one grid in a shared space."
        notes.append(Note(text, "regions"))
    cv = study.cv.model_copy(update={"repeats": max(decoder.repeats for decoder in decoders)})
    chosen = {"preprocess": data.preprocess, "target": data.target, "cv": cv}
    analysis = Analysis(
        name=name,
        is_listed=is_listed,
        study=study.model_copy(update={**chosen, "metrics": metrics, "scenarios": scenarios}),
        runs=data.runs,
        undecoded=data.undecoded,
        files=data.files,
        dropped=data.dropped,
        notes=notes,
        n_features=data.n_features,
        is_counted=data.is_counted,
        has_grid=data.has_grid,
        grid=data.grid,
        decoders=decoders,
        has_group_maps=has_group_maps,
        models=models,
        scenarios=sweeps,
        covariates=describe_covariates(study.covariates, decoders, data.designs, n_classes),
        behaviour=data.behaviour,
    )
    resolve_atlas(analysis)
    for key, kind in study.kinds.items():
        settled = kind.resolve(analysis).model_dump(mode="json")[key]
        analysis.study = analysis.study.model_copy(update={key: settled})
    check_predictions(analysis)
    return analysis


class _Problems(list[str]):
    @contextmanager
    def noted(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append(f"{prefix}{error}")

    def raise_if_any(self) -> None:
        if self:
            raise InputError("\n".join(self))


def _resolve_models(
    study: Study, n_classes: int, problems: _Problems, notes: list[Note]
) -> list[ResolvedModel]:
    """Their metrics are checked too."""
    models = []
    with problems.noted("metrics: "):
        check_metrics(study.metrics or default_metrics(n_classes), n_classes)
    for settings in study.models:
        model = Model(settings.kind, settings.options, n_classes)
        if settings.optional and model.is_network and not find_spec("tensorflow"):
            text = (
                f"The model '{settings.name}' was left out, because TensorFlow is not installed: "
                'pip install ".[networks]".'
            )
            notes.append(Note(text, "decoding"))
            continue
        with problems.noted(f"Model '{settings.name}': "):
            models.append(_resolve_model(settings, study, n_classes))
    return models


def _control(metrics: Iterable[str], n_classes: int) -> ModelSettings:
    """It is scored by the study's metrics, and only the logistic loss gives probabilities."""
    options = {"loss": "logistic"} if needs_probabilities(metrics, n_classes) else {}
    return ModelSettings.model_validate({"name": CONTROL, **options})


def _resolve_model(settings: ModelSettings, study: Study, n_classes: int) -> ResolvedModel:
    model = Model(settings.kind, settings.options, n_classes)
    model.check()
    if settings.save:
        check_saving(model, study)
    permutations = study.inference.permutations
    if not model.cheap_permutations:
        permutations = min(permutations, fewest_nulls(SIGNIFICANCE))
    if settings.permutations is not None:
        permutations = settings.permutations
    permutes_all = settings.permute == "all" if settings.permute else model.cheap_permutations
    return ResolvedModel(
        name=settings.name,
        kind=settings.kind,
        options=settings.options,
        all_options=model.resolved_options(),
        permutations=permutations,
        corrupted_permutations=min(permutations, study.inference.null_maps) if permutes_all else 0,
        is_cheap=model.cheap_permutations,
        needs_tensorflow=model.is_network,
        save=settings.save,
        code=model.import_paths,
    )


def _resolve_scenario(scenario: Scenario, study: Study, data: Inventory) -> ResolvedScenario:
    check_data_kind(resolve(scenario), has_scans=bool(data.runs), has_model=bool(data.behaviour))
    shared = ("parameter", "levels", "measure", "neutral", "caveat")
    return ResolvedScenario(
        axis={
            "scenario": scenario.name,
            "label": scenario.axis_label,
            **{key: getattr(scenario, key) for key in shared},
        },
        description=describe_error(scenario),
        at_levels=[scenario.at(level) for level in scenario.levels],
        draws=study.draws if scenario.is_random else 1,
        is_default_sweep=scenario.is_default_sweep,
        code=sorted({*scenario.import_paths, *(type(f).__module__ for f in scenario.filters)}),
    )
