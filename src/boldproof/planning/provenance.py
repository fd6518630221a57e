"""What the results record of a resolved study. `publish` adds what only the jobs find out."""

from boldproof.analyses import analysis as planned
from boldproof.analyses.whole_mask import parts_of, rois_and_lags
from boldproof.imports import is_import_path
from boldproof.names import CONTROL
from boldproof.planning.resolving.resolved import Resolved
from boldproof.results.descriptions.engines import METHOD
from boldproof.results.descriptions.models import describe_model, describe_tuning
from boldproof.results.provenance import (
    Analysis,
    ChoiceFit,
    Decoder,
    Dropped,
    Model,
    Note,
    Null,
    Provenance,
    Run,
    Scenario,
    Searchlight,
    Settings,
)
from boldproof.sources.source import as_source


def provenance_of(resolved: Resolved) -> Provenance:
    dataset, runs = resolved.study.dataset, resolved.runs
    analyses = list(map(describe_analysis, resolved.analyses))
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


def describe_analysis(analysis: planned.Analysis) -> Analysis:
    rois, lags = rois_and_lags(analysis)
    has_maps = any(part.has_maps for part in parts_of(analysis))
    null_maps = analysis.study.inference.null_maps if has_maps else 0
    of_the_study = {"dataset", "output", "analyses", "comparisons"}
    settings = analysis.study.model_dump(mode="json", exclude=of_the_study)
    scenarios = zip(settings["scenarios"], analysis.scenarios, strict=True)
    sphere = settings.get("searchlight")
    is_classes = analysis.study.target.kind == "classes"
    return Analysis(
        name=analysis.name,
        is_listed=analysis.is_listed,
        rois=rois,
        has_parcels=bool(analysis.parcels),
        lags=lags,
        searchlight=sphere and Searchlight(**sphere, voxels=analysis.sphere_voxels),
        settings=Settings(**settings),
        confounds=list(dict.fromkeys(column for run in analysis.runs for column in run.regressors)),
        decoders=[
            Decoder(**decoder.model_dump(exclude={"repeats", "null", "shared"}), null=Null())
            for decoder in analysis.decoders
        ],
        models=[
            _model(model, model.permutations if sphere else null_maps, is_classes)
            for model in analysis.models
        ],
        scenarios=[
            Scenario(**given | found.axis, draws=found.draws, description=found.description)
            for given, found in scenarios
        ],
        covariates=analysis.covariates,
        has_group_maps=analysis.has_group_maps,
        dropped=[Dropped(*item) for item in analysis.dropped],
        notes=[Note.model_validate(note) for note in analysis.notes],
        behaviour=ChoiceFit.model_validate(analysis.behaviour) if analysis.behaviour else None,
    )


def _model(model: planned.ResolvedModel, null_maps: int, is_classes: bool) -> Model:
    told = model.options if is_import_path(model.kind) else model.all_options
    return Model(
        name=model.name,
        kind=model.kind,
        options=model.all_options,
        permutations=model.permutations,
        null_maps=0 if model.name == CONTROL else null_maps,
        description=describe_model(model.kind, told),
        tuning=describe_tuning(model.kind, model.all_options, is_classes),
    )
