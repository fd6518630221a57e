"""The study as it must read for its samples to be made like a decoder's training samples."""

from typing import Any

from boldproof.config.base import Settings
from boldproof.config.inference import CrossValidation
from boldproof.config.preprocess import Preprocess
from boldproof.config.study import Study
from boldproof.config.target import Target
from boldproof.core.remarks import Remarks
from boldproof.errors import InputError, suggest
from boldproof.prepare.targets.labels import spelling_key
from boldproof.saved.file import DecoderFile
from boldproof.sources.samples import SampleSource

OF_THE_DATASET = ("confounds", "scrub")
"""They rest on the columns that a dataset's tables have, so a study may choose its own."""


def choose_analysis(study: Study, decoder: DecoderFile, name: str | None) -> Study:
    """By default the one that has the name of the decoder's, or else the first."""
    analyses = study.each_analysis()
    if name and name not in analyses:
        raise InputError(f"The study has no analysis '{name}'. {suggest(name, analyses)}")
    return analyses.get(name or decoder.description.analysis) or next(iter(analyses.values()))


def prepared_alike(study: Study, decoder: DecoderFile, remarks: Remarks) -> Study:
    """It keeps the study's data, labels and brain masks. Folds, models and errors have no part."""
    _refuse_unlike(study, decoder)
    about = decoder.description
    cleaning = dict(Preprocess.model_validate(about.preprocess))
    cleaning = {key: cleaning[key] for key in about.preprocess}
    for key in _differing(study.preprocess, cleaning):
        if key in OF_THE_DATASET and about.is_of_runs:
            remarks.note(
                f"preprocess.{key} is the study's, though the decoder was trained with "
                f"{about.preprocess[key] or 'none'}"
            )
            del cleaning[key]
        else:
            remarks.note(f"preprocess.{key} is the decoder's ({about.preprocess[key]})")
    region = {"region": None, "labels": (), "threshold": None}
    cleaning["mask"] = study.preprocess.mask.model_copy(update=region)

    trained = Target.model_validate(about.target)
    sampling = {key: getattr(trained, key) for key in about.target.keys() - {"classes"}}
    implied = "classes" if study.target.classes else study.target.behaviour and "continuous"
    if (study.target.kind or implied or trained.kind) != trained.kind:
        what = ", ".join(decoder.classes) or "a continuous value"
        raise InputError(f"The decoder predicts {what}, but the study's target is of another kind.")
    for key in _differing(study.target, sampling):
        remarks.note(f"target.{key} is the decoder's ({sampling[key]})")
    sampling["classes"] = _matched_classes(study.target, trained)
    changes = {
        "preprocess": study.preprocess.model_copy(update=cleaning),
        "target": study.target.model_copy(update=sampling),
        "cv": CrossValidation(hold_out=study.cv.hold_out),
    }
    return study.model_copy(update=changes)


def _refuse_unlike(study: Study, decoder: DecoderFile) -> None:
    kinds = ("finished maps or arrays", "fMRI runs")
    has_runs = not isinstance(study.dataset, SampleSource)
    if has_runs != decoder.description.is_of_runs:
        raise InputError(
            f"The decoder was trained on {kinds[not has_runs]}, but this dataset holds "
            f"{kinds[has_runs]}, whose values are in other units. Train a decoder on such data."
        )
    if study.cv.train or study.cv.test:
        raise InputError(
            "A saved decoder is tested on all that a study selects. Remove cv.train and cv.test, "
            "and select the samples with target.query or the dataset's filters."
        )
    if study.covariates:
        raise InputError("A saved decoder's score is not adjusted for `covariates`. Remove them.")


def _differing(settings: Settings, trained: dict[str, Any]) -> list[str]:
    """The keys that a study sets, and not to the decoder's values."""
    defaults = type(settings)()
    return sorted(
        key
        for key, value in trained.items()
        if getattr(settings, key) not in (value, getattr(defaults, key))
    )


def _matched_classes(target: Target, trained: Target) -> Any:
    """The study's classes in the decoder's order. Names match whatever their letter case."""
    if not (target.classes and trained.classes):
        return trained.classes
    own = {name: name for name in target.classes}
    alike = {spelling_key(name): name for name in target.classes}
    names = [own.get(name) or alike.get(spelling_key(name), "") for name in trained.classes]
    if sorted(names) != sorted(target.classes):
        example = ", ".join(f"{name}: [...]" for name in trained.classes)
        raise InputError(
            f"The decoder tells apart {', '.join(trained.classes)}, but the study lists "
            f"{', '.join(target.classes)}. Say which of its conditions belong to each of the "
            f"decoder's classes: `target: {{classes: {{{example}}}}}`."
        )
    if isinstance(target.classes, dict):
        return {name: target.classes[name] for name in names}
    return tuple(names)
