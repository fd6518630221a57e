"""What the results record of a resolved study. `publish` adds what only the jobs find out."""

from boldproof.imports import is_import_path
from boldproof.names import CONTROL, MAIN
from boldproof.planning.resolving.resolved import Resolved, ResolvedModel
from boldproof.results.methods import METHOD, describe_model, describe_tuning
from boldproof.results.provenance import (
    Analysis,
    Decoder,
    Dropped,
    Model,
    Note,
    Null,
    Provenance,
    Run,
    Scenario,
    Settings,
)
from boldproof.sources.source import as_source


def describe_study(resolved: Resolved) -> Provenance:
    dataset, runs = resolved.study.dataset, resolved.runs
    analyses = [describe_analysis(MAIN, resolved)]
    return Provenance(
        study=resolved.study.model_dump(mode="json"),
        dataset=dataset.kind,
        is_brain=as_source(dataset).is_brain,
        space=runs[0].space if runs else getattr(dataset, "space", None),
        analyses=analyses,
        method=METHOD,
        dropped=list(dict.fromkeys(item for one in analyses for item in one.dropped)),
        notes=list(dict.fromkeys(note.text for one in analyses for note in one.notes)),
        runs=[Run(**run.model_dump(mode="json")) for run in runs],
        files=[str(file) for file in resolved.files],
    )


def describe_analysis(name: str, resolved: Resolved) -> Analysis:
    settings = resolved.study.model_dump(mode="json", exclude={"dataset", "output"})
    scenarios = zip(settings["scenarios"], resolved.scenarios, strict=True)
    return Analysis(
        name=name,
        settings=Settings(**settings),
        confounds=list(dict.fromkeys(column for run in resolved.runs for column in run.regressors)),
        decoders=[
            Decoder(**unit.model_dump(exclude={"null", "shared"}), null=Null())
            for unit in resolved.units
        ],
        models=[_model(model, resolved.study.inference.null_maps) for model in resolved.models],
        scenarios=[Scenario(**given | found.axis, draws=found.draws) for given, found in scenarios],
        has_group_maps=resolved.has_group_maps,
        dropped=[Dropped(*item) for item in resolved.dropped],
        notes=[Note.model_validate(note) for note in resolved.notes],
    )


def _model(model: ResolvedModel, null_maps: int) -> Model:
    told = model.options if is_import_path(model.kind) else model.all_options
    return Model(
        name=model.name,
        kind=model.kind,
        options=model.all_options,
        permutations=model.permutations,
        null_maps=0 if model.name == CONTROL else null_maps,
        description=describe_model(model.kind, told),
        tuning=describe_tuning(model.kind, model.all_options),
    )
