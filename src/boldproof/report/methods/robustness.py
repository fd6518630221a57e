"""Which errors were injected, and what counted as breaking."""

from collections.abc import Iterator
from typing import Any

from boldproof.injection.specs import split
from boldproof.prose import listing
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.sweeps import DICE, Sweep, find_sweeps, is_built_in
from boldproof.report.wording import MOST_IN_METHODS, capital

HEADING = "Robustness"
SIDES = {
    "both": "the training and the test data",
    "train": "only the training data of each fold",
    "test": "only the test data of each fold",
}


def _scored(findings: Findings) -> list[Sweep]:
    """In the study file's order, which does not depend on the results."""
    sweeps = {sweep.name: sweep for sweep in find_sweeps(findings) if len(sweep.levels)}
    return [sweeps[one.name] for one in findings.analysis.scenarios if one.name in sweeps]


@passage(HEADING, place=70, otherwise="No errors were injected.")
def errors(findings: Findings) -> Iterator[str]:
    if sweeps := _scored(findings):
        when = "before preprocessing" if findings.runs else "before fitting"
        yield (
            f"To assess robustness, simulated errors were injected into the data {when}, and the "
            "analysis was repeated on the same folds at each level of severity."
        )
    for sweep in sweeps:
        draws = f", with {sweep.draws} random draws at each level" if sweep.draws > 1 else ""
        title = (
            capital(sweep.title) if is_built_in(sweep.scenario.error) else f"Error {sweep.title}"
        )
        yield f"{title}: {_description(sweep)}."
        yield f"This error affected {SIDES[sweep.scenario.applies_to]}{draws}."
    if failed := [sweep.title for sweep in find_sweeps(findings) if not len(sweep.levels)]:
        which = listing(failed, MOST_IN_METHODS)
        yield f"No score could be computed at any level tried of {which}."


@passage(HEADING, place=71)
def breaking_points(findings: Findings) -> Iterator[str]:
    if not (sweeps := _scored(findings)):
        return
    yield (
        "The score’s breaking point was the level at which it had fallen halfway from its value "
        "without errors to chance, interpolated between the levels tried."
    )
    if any(len(sweep.curve(DICE)) for sweep in sweeps):
        yield (
            "The map’s breaking point was the level at which the overlap (Dice, 1945) of its "
            f"regions with those found without errors fell to {findings.method.dice_threshold}."
        )
    if any(sweep.draws > 1 for sweep in sweeps):
        yield (
            "Curves were averaged over the draws. A breaking point’s 95% confidence interval "
            "reflects only the variation between draws, on these data."
        )


def _description(sweep: Sweep) -> str:
    scenario = sweep.scenario
    levels = listing((wording.number(level, 6) for level in sweep.levels), MOST_IN_METHODS, "or")
    if scenario.description:
        return sweep.findings.fill_in(scenario.description, levels=levels)
    name, unit = wording.name_and_unit(scenario.label)  # Format 1 stored only the settings.
    fixed = "".join(f", with {key} = {value}" for key, value in scenario.parameters.items())
    return f"{_steps(scenario.error)}the {name} was {levels}{unit}{fixed}"


def _steps(errors: Any) -> str:
    """What a scenario that goes by a name of its own is made of."""
    if errors is None or is_built_in(errors):
        return ""
    return ", then ".join(map(_step, errors if isinstance(errors, list) else [errors])) + "; "


def _step(error: str | dict[str, Any]) -> str:
    name, given = split(error)
    fixed = listing((f"{key} = {value}" for key, value in given.items()), MOST_IN_METHODS)
    name = wording.error(name) if is_built_in(name) else name
    return f"{name} with {fixed}" if fixed else name
