"""Which subjects each decoder sees, and whether its folds can be fitted."""

from collections.abc import Sequence

import numpy as np

from boldproof.config.study import Study
from boldproof.datasets.runs import Run, require_one_grid
from boldproof.errors import InputError
from boldproof.inference.design import RunDesign
from boldproof.inference.folds import LEAVE_ONE_RUN_OUT, RunInfo, parse_method, plan_folds
from boldproof.inference.permutations import choose_null
from boldproof.names import GROUP
from boldproof.planning.data import Data
from boldproof.planning.resolved import Unit

MOST_LEFT_OUT_SINGLY = 16
OWN_SPACES = {"native", "T1w", "T2w", "anat", "func", "orig", "run", "session", "boldref", "sbref"}


def plan_units(study: Study, data: Data) -> list[Unit]:
    subjects: dict[str, list[RunDesign]] = {}
    for design in data.designs:
        subjects.setdefault(design.subject, []).append(design)
    if len(subjects) > 1 and GROUP in subjects:
        raise InputError(f"A subject is called '{GROUP}', which stands for all of them. Rename it.")
    if not _is_across(study, data, len(subjects)):
        return [_plan_unit(name, designs, study, data) for name, designs in subjects.items()]
    if len(subjects) < 2:
        raise InputError(
            "Decoding across subjects needs two or more, but there is one. "
            "Remove cv.subjects, and use leave-one-run-out or N-fold."
        )
    if data.runs:
        require_one_grid(data.runs)
    if len({run.region for run in data.runs}) > 1:
        raise InputError(
            "One decoder across subjects needs one region. Remove {subject} from preprocess.mask."
        )
    return [_plan_unit(GROUP, data.designs, study, data)]


def shares_a_space(runs: Sequence[Run]) -> bool:
    """Whether the subjects' maps can be compared voxel by voxel."""
    try:
        require_one_grid(runs)
    except InputError:
        return False
    return (runs[0].space or "native") not in OWN_SPACES


def _is_across(study: Study, data: Data, n_subjects: int) -> bool:
    leaves_subjects_out = bool(study.cv.method) and parse_method(study.cv.method or "")[0] == "lnso"
    if study.cv.subjects == "within" and leaves_subjects_out:
        raise InputError(f"cv: {study.cv.method} decodes across subjects. Remove cv.subjects.")
    if study.cv.subjects:
        return study.cv.subjects == "across"
    values: dict[str, set[float]] = {}
    for design in data.designs:
        values.setdefault(design.subject, set()).update(design.values.tolist())
    is_between_subjects = n_subjects > 1 and all(len(own) <= 1 for own in values.values())
    return leaves_subjects_out or is_between_subjects


def _plan_unit(name: str, designs: list[RunDesign], study: Study, data: Data) -> Unit:
    subjects = list(dict.fromkeys(design.subject for design in designs))
    method = study.cv.method or _default_method(len(subjects), len(designs))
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
    return Unit(
        name=name,
        subjects=subjects,
        method=method,
        n_folds=len(folds),
        n_samples=len(targets),
        null=choose_null(designs, data.target.kind == "classes").description,
    )


def _default_method(n_subjects: int, n_runs: int) -> str:
    if n_subjects > 1:
        return "1-lnso" if n_subjects <= MOST_LEFT_OUT_SINGLY else "5-fold"
    return LEAVE_ONE_RUN_OUT if 1 < n_runs <= MOST_LEFT_OUT_SINGLY else "5-fold"
