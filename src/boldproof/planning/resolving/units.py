"""Which subjects each decoder sees, and whether its folds can be fitted."""

from collections.abc import Sequence

import numpy as np

from boldproof.config.study import Study
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run, is_template, require_one_grid
from boldproof.errors import InputError
from boldproof.inference.folds import LEAVE_ONE_RUN_OUT, RunInfo, plan_folds
from boldproof.inference.permutations import Place, choose_null, find_cohorts, match_orders
from boldproof.inference.permutations.sharing import by_subject
from boldproof.names import GROUP
from boldproof.planning.resolving.data import Data, asks_across
from boldproof.planning.resolving.resolved import Unit
from boldproof.sources.checking.masks import check_voxels
from boldproof.types import AnyArray

MOST_LEFT_OUT_SINGLY = 16


def plan_units(study: Study, data: Data) -> list[Unit]:
    subjects = by_subject(data.designs)
    if len(subjects) > 1 and GROUP in subjects:
        raise InputError(f"A subject is called '{GROUP}', which stands for all of them. Rename it.")
    if not _is_across(study, data):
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
    return [_plan_unit(GROUP, data.designs, {}, study, data)]


def shares_a_space(runs: Sequence[Run]) -> bool:
    """Whether the subjects' maps can be compared voxel by voxel."""
    try:
        require_one_grid(runs)
    except InputError:
        return False
    return is_template(runs[0].space)


def _is_across(study: Study, data: Data) -> bool:
    if asks_across(study) or study.cv.subjects:
        return asks_across(study)
    values: dict[str, list[float]] = {}
    for design in data.designs:
        values.setdefault(design.subject, []).extend(design.values.tolist())
    distinct = [len(set(own)) for own in values.values()]
    is_between_subjects = max(distinct) == 1
    is_paired = data.target.kind == "classes" and distinct == list(map(len, values.values()))
    return len(values) > 1 and (is_between_subjects or is_paired)


def _plan_subjects(subjects: dict[str, list[RunDesign]], study: Study, data: Data) -> list[Unit]:
    """Without a null, a score may come from drift alone, so it stays out of the group's."""
    shared = match_orders(data.designs, data.target.kind == "classes")
    cohorts = find_cohorts(data.designs, shared)
    remarks = Remarks()
    planned = (remarks.attempt(_plan_unit, *own, shared, study, data) for own in subjects.items())
    units = list(filter(None, planned))
    remarks.raise_problems()
    can_test = any(unit.is_testable for unit in units)
    for unit in units:
        unit.cohort, unit.in_group = cohorts.get(unit.name), unit.is_testable or not can_test
    return units


def _plan_unit(
    name: str, designs: list[RunDesign], shared: dict[str, Place], study: Study, data: Data
) -> Unit:
    subjects = list(dict.fromkeys(design.subject for design in designs))
    method = study.cv.method or _default_method(designs)
    runs = [RunInfo(design.subject, design.run) for design in designs]
    folds = plan_folds(runs, method, study.cv.repeats, study.seed)
    targets = np.concatenate([design.targets(design.values) for design in designs])
    for fold in folds:
        if len(np.unique(targets[fold.split(designs)[0]])) < 2:
            raise InputError(
                f"With {method}, holding out {', '.join(fold.runs[:3])} leaves training samples "
                "that all have the same target. Each class needs two runs, subjects or stretches "
                "of a run at least: add data, or choose other classes or another cv.method."
            )
    _require_every_class(name, targets, data)
    null = choose_null(designs, data.target.kind == "classes", shared)
    return Unit(
        name=name,
        subjects=subjects,
        method=method,
        n_folds=len(folds),
        n_samples=len(targets),
        null=null.description,
        is_testable=null.scheme is not None,
        shared={design.run: shared[design.run] for design in designs if design.run in shared},
    )


def _require_every_class(name: str, targets: AnyArray, data: Data) -> None:
    classes = data.target.classes or ()
    if lacking := [label for index, label in enumerate(classes) if index not in targets]:
        others = ", ".join(label for label in classes if label not in lacking)
        leaving = f"`dataset: {{exclude: [sub-{name}]}}` or " if data.runs and name != GROUP else ""
        raise InputError(
            f"sub-{name} has no sample of {', '.join(map(repr, lacking))}, so its score would be "
            f"held against the wrong chance level. Write {leaving}"
            f"`target: {{classes: [{others}]}}`."
        )


def _default_method(designs: list[RunDesign]) -> str:
    n_subjects = len({design.subject for design in designs})
    n_units = n_subjects if n_subjects > 1 else len(designs)
    if not 1 < n_units <= MOST_LEFT_OUT_SINGLY:
        return "5-fold"
    return "1-lnso" if n_subjects > 1 else LEAVE_ONE_RUN_OUT
