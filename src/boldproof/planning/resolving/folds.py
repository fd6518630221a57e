"""Whether a decoder's samples allow the folds that its study asks for, and what those are."""

from collections.abc import Sequence

import numpy as np

from boldproof.config.inference import CrossValidation
from boldproof.core.design import RunDesign, sample_targets
from boldproof.core.roles import BOTH, TEST, TRAIN
from boldproof.core.runs import by_subject
from boldproof.errors import InputError
from boldproof.inference.folds import ONE_FIT, Folding


def parts_subjects(designs: Sequence[RunDesign]) -> bool:
    """Whether the queries or the held-out values tell subjects apart, and nothing within one."""
    subjects = by_subject(designs).values()
    sides = [{side for design in own for side in design.roles.sides} for own in subjects]
    held = [{value for design in own for value in design.roles.held} for own in subjects]
    return any(max(map(len, each)) == 1 < len(set().union(*each)) for each in (sides, held))


def check_roles(designs: Sequence[RunDesign], cv: CrossValidation) -> None:
    """Each trial needs one side, and a value to be held out by."""
    roles = designs[0].roles
    if ((cv.train or cv.test) and not roles.sides) or (cv.hold_out and not roles.held):
        raise InputError("This kind of dataset has no columns for cv to name. Use cv.method alone.")
    for design in designs:
        if n := design.roles.sides.count(BOTH):
            raise InputError(
                f"cv.train '{cv.train}' and cv.test '{cv.test}' both select {n} of the trials of "
                f"{design.run}. Write queries that exclude each other, or remove both to train "
                "and test on the same kind of trial."
            )
        if n := design.roles.held.count(""):
            raise InputError(
                f"cv.hold_out: {n} of the trials of {design.run} have no '{cv.hold_out}'. Give "
                "each a value, or leave them out."
            )


def check_sides(
    who: str, designs: Sequence[RunDesign], cv: CrossValidation, classes: Sequence[str]
) -> None:
    """Each side of a cross-decoding needs every class."""
    if not designs[0].roles.sides:
        return
    targets = sample_targets(designs)
    is_tested = np.concatenate([design.is_tested for design in designs])
    for side, query, own in ((TRAIN, cv.train, ~is_tested), (TEST, cv.test, is_tested)):
        which = f"cv.{side} '{query}'" if query else f"The rest, which is the {side} side,"
        if not own.any():
            raise InputError(
                f"{which} has no sample to decode in {who}. Check the query and the target, or "
                "leave that subject out."
            )
        if lacking := [name for k, name in enumerate(classes) if k not in targets[own]]:
            raise InputError(
                f"{which} has no sample of {', '.join(map(repr, lacking))} in {who}, but both "
                "sides need every class. If the sides name them differently, merge the names: "
                "`target: {classes: {face: [seen_face, imagined_face], ...}}`."
            )
        if not np.ptp(targets[own]):
            raise InputError(f"{which} has only one value of the target in {who}. Widen it.")


def check_folds(folding: Folding, designs: Sequence[RunDesign], cv: CrossValidation) -> None:
    targets = sample_targets(designs)
    for fold in folding.folds:
        if len(np.unique(targets[fold.split(designs)[0]])) > 1:
            continue
        if fold.values:
            raise InputError(
                f"Holding out {cv.hold_out} {', '.join(fold.values[:3])} leaves no two targets to "
                f"train on. Each class needs two values of '{cv.hold_out}' at least: add data, or "
                "choose another cv.hold_out."
            )
        raise InputError(
            f"With {folding.method}, holding out {', '.join(fold.runs[:3])} leaves training "
            "samples that all have the same target. Each class needs two runs, subjects or "
            "stretches of a run at least: add data, or choose other classes or another cv.method."
        )


def describe_folds(folding: Folding, designs: Sequence[RunDesign], cv: CrossValidation) -> str:
    """To follow `Models were scored by`. Empty where the method's name says it all."""
    unit = "subject" if len(by_subject(designs)) > 1 else "run"
    if folding.method == ONE_FIT:
        return f"a single split, as the two sides shared no {unit}"
    if not folding.value_folds:
        return ""
    text = f"{folding.value_folds}-fold cross-validation over whole values of “{cv.hold_out}”"
    if not folding.is_crossed:
        return text
    unit = "stretch of the run" if len(designs) == 1 else unit
    return f"{text}, with each tested {unit} left out of training too"
