"""Which subjects each decoder sees, and whether its folds can be fitted."""

import numpy as np

from boldproof.analyses.analysis import Decoder
from boldproof.config.study import Study
from boldproof.core.design import RunDesign, as_randomised, sample_targets
from boldproof.core.remarks import Remarks
from boldproof.core.runs import by_subject
from boldproof.errors import InputError
from boldproof.inference.folds import plan_folding
from boldproof.inference.permutations import Place, choose_null, find_cohorts, match_orders
from boldproof.names import GROUP, SHARED_VALUES
from boldproof.planning.resolving.covariates import (
    check_terms,
    check_values,
    require_variation,
    untrained,
)
from boldproof.planning.resolving.data import asks_across
from boldproof.planning.resolving.folds import (
    check_folds,
    check_roles,
    check_sides,
    describe_folds,
    parts_subjects,
)
from boldproof.sources.checking.masks import check_voxels
from boldproof.sources.source import Inventory
from boldproof.types import AnyArray


def plan_decoders(study: Study, data: Inventory) -> list[Decoder]:
    check_values(study.covariates, data.designs, bool(data.runs))
    decoders = _plan_all(study, data)
    terms = [term for decoder in decoders for term in decoder.covariates]
    require_variation(study.covariates, terms, len(decoders))
    return decoders


def _plan_all(study: Study, data: Inventory) -> list[Decoder]:
    subjects = by_subject(data.designs)
    if len(subjects) > 1 and GROUP in subjects:
        raise InputError(f"A subject is called '{GROUP}', which stands for all of them. Rename it.")
    check_roles(data.designs, study.cv)
    if not is_across(study, data):
        return _plan_subjects(subjects, study, data)
    if len(subjects) < 2:
        raise InputError(
            "Decoding across subjects needs two or more, but there is one. "
            "Remove cv.subjects, and use leave-one-run-out or N-fold."
        )
    if data.runs and not asks_across(study):
        remarks = Remarks()
        check_voxels(data.runs, data.preprocess, True, remarks)
        remarks.raise_problems()
    if len({run.region for run in data.runs}) > 1:
        raise InputError(
            "One decoder across subjects needs one region. Remove {subject} from preprocess.mask."
        )
    return [_plan_decoder(GROUP, data.designs, {}, study, data)]


def is_across(study: Study, data: Inventory) -> bool:
    if asks_across(study) or study.cv.subjects:
        return asks_across(study)
    subjects = by_subject(data.designs).values()
    is_between_subjects = not any(
        np.ptp(np.concatenate([d.values for d in own])) for own in subjects
    )
    is_paired = data.target.kind == "classes" and all(map(_has_no_repeats, subjects))
    return len(subjects) > 1 and (is_between_subjects or is_paired or parts_subjects(data.designs))


def _has_no_repeats(designs: list[RunDesign]) -> bool:
    """Whether each condition has one trial, or one on each side of a cross-decoding."""
    trials = [
        (side, value)
        for design in designs
        for side, part in design.by_side().items()
        for value in part.unmerged().values.tolist()
    ]
    return len(set(trials)) == len(trials)


def _plan_subjects(
    subjects: dict[str, list[RunDesign]], study: Study, data: Inventory
) -> list[Decoder]:
    """Without a null, a score may come from drift alone, so it stays out of the group's."""
    shared = match_orders(data.designs, data.target.kind == "classes")
    cohorts = find_cohorts(data.designs, shared)
    remarks = Remarks()
    planned = (
        remarks.attempt(_plan_decoder, *own, shared, study, data) for own in subjects.items()
    )
    decoders = list(filter(None, planned))
    remarks.raise_problems()
    can_test = any(decoder.is_testable for decoder in decoders)
    for decoder in decoders:
        decoder.cohort = decoder.cohort or cohorts.get(decoder.name)
        decoder.in_group = decoder.is_testable or not can_test
    return decoders


def _plan_decoder(
    name: str, designs: list[RunDesign], shared: dict[str, Place], study: Study, data: Inventory
) -> Decoder:
    subjects = list(dict.fromkeys(design.subject for design in designs))
    check_sides(f"sub-{name}", designs, study.cv, list(data.target.classes or ()))
    folding = plan_folding(designs, study.cv.method, study.cv.repeats, study.seed)
    check_folds(folding, designs, study.cv)
    targets = sample_targets(designs)
    _require_every_class(name, targets, data)
    is_classes = data.target.kind == "classes"
    terms = check_terms("the study" if name == GROUP else f"sub-{name}", designs, is_classes)
    null = choose_null(designs, is_classes, shared)
    return Decoder(
        name=name,
        subjects=subjects,
        method=folding.method,
        folding=describe_folds(folding, designs, study.cv),
        repeats=folding.repeats,
        n_folds=len(folding.folds),
        n_samples=len(targets),
        n_tested=sum(int(design.is_tested.sum()) for design in designs),
        null=null.description,
        is_testable=null.scheme is not None,
        drifts=null.drifts,
        # The same stimuli can be alike by chance in everyone.
        cohort=SHARED_VALUES if null.by_value and name != GROUP else None,
        shared={d.run: shared[d.run] for d in as_randomised(designs) if d.run in shared},
        covariates=terms,
        untrained=untrained(terms, designs, folding),
    )


def _require_every_class(name: str, targets: AnyArray, data: Inventory) -> None:
    classes = data.target.classes or ()
    if lacking := [label for index, label in enumerate(classes) if index not in targets]:
        others = ", ".join(label for label in classes if label not in lacking)
        leaving = f"`dataset: {{exclude: [sub-{name}]}}` or " if data.runs and name != GROUP else ""
        raise InputError(
            f"sub-{name} has no sample of {', '.join(map(repr, lacking))}, so its score would be "
            f"held against the wrong chance level. Write {leaving}"
            f"`target: {{classes: [{others}]}}`."
        )
