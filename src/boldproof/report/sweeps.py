"""One scenario's curves and breaking points, and the words for them."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boldproof.inference.robustness.breakpoints import Scale, Status
from boldproof.names import CLEAN
from boldproof.prose import quoted
from boldproof.report import wording
from boldproof.report.family import Family, Place, place_of
from boldproof.report.findings import Findings
from boldproof.results.provenance import Scenario
from boldproof.results.tables import BreakpointRow, SummaryRow
from boldproof.types import Bools, Floats

DICE = "dice_clean"
BROKEN = (Status.CROSSED, Status.ALREADY)
MEASURES = {"tsnr": ("tSNR", ""), "fd": ("mean FD", " mm")}
UNBROKEN = {
    Status.NEVER: "holds",
    Status.NOTHING: "nothing to lose",
    Status.UNSCORED: wording.UNKNOWN,
}
SIDES = {"train": " in the training data", "test": " in the test data", "both": ""}


def is_level(level: float, levels: Floats | float) -> Bools:
    """Which of `levels` are `level`. The tables round them, and the other files do not."""
    return np.isclose(levels, level, rtol=1e-8, atol=0)


@dataclass(frozen=True, eq=False)
class Sweep:
    """A scenario's rows for the leading subject."""

    findings: Findings
    scenario: Scenario
    title: str
    clean: list[SummaryRow]
    summary: list[SummaryRow]
    breakpoints: list[BreakpointRow]
    """Of every model and subject."""

    @property
    def name(self) -> str:
        return self.scenario.name

    @property
    def draws(self) -> int:
        return self.scenario.draws

    @property
    def reaches_map(self) -> bool:
        """A pattern comes from the training data, which an error in the test data leaves alone."""
        return self.scenario.applies_to != "test" or bool(self.findings.searchlight)

    @property
    def is_absolute(self) -> bool:
        """Whether a level is the data's quality, as tSNR is, and not an amount added to it."""
        return bool(self.scenario.measure) and self.scenario.neutral is None

    def curve(self, metric: str = "", model: str = "") -> list[SummaryRow]:
        """One row for each level that has the metric, the mildest first."""
        wanted = metric or self.findings.metric, model or self.findings.model
        return [r for r in self.summary if (r.metric, r.model) == wanted and not np.isnan(r.mean)]

    def point(self, metric: str = "", model: str = "") -> BreakpointRow | None:
        findings = self.findings
        wanted = findings.subject, metric or findings.metric, model or findings.model
        return next((r for r in self.breakpoints if (r.subject, r.metric, r.model) == wanted), None)

    def status(self, metric: str = "", model: str = "") -> Status:
        point = self.point(metric, model)
        return Status.UNSCORED if point is None else Status(point.status)

    def subjects_broken(self, metric: str = "", model: str = "") -> tuple[int, int]:
        """In how many of a group's subjects it broke, and how many had something to lose."""
        findings = self.findings
        members = set(findings.members) - set(findings.left_out)
        wanted = metric or findings.metric, model or findings.model
        own = [
            r for r in self.breakpoints if r.subject in members and (r.metric, r.model) == wanted
        ]
        broken = sum(row.status in BROKEN for row in own)
        return broken, broken + sum(row.status == Status.NEVER for row in own)

    @cached_property
    def levels(self) -> Floats:
        """Those that could be scored."""
        return np.array([row.level for row in self.curve()])

    @property
    def failed_levels(self) -> list[float]:
        """Those that could not be scored, except any that the clean data was already past."""
        levels = self.scenario.levels
        is_scored = [is_level(level, self.levels).any() for level in levels]
        first = int(np.argmax(is_scored)) if self.is_absolute else 0
        return [levels[k] for k in range(first, len(levels)) if not is_scored[k]]

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(np.array(self.scenario.levels, float))

    @property
    def own_level(self) -> float:
        return np.nan if (point := self.point()) is None else point.own_level

    @cached_property
    def start(self) -> float:
        """The level at which the data is clean, or NaN if that is not on the way to the others."""
        start = self.own_level if self.scenario.neutral is None else self.scenario.neutral
        first, last = self.scenario.levels[0], self.scenario.levels[-1]
        is_before = len(self.levels) and (self.levels[0] - start) * (last - first) >= 0
        return start if is_before and start != self.levels[0] else np.nan

    def progress(self, level: float) -> float:
        """How far into the sweep a level lies: 0 is clean and 1 the harshest level."""
        steps = np.linspace(0, 1, len(self.levels) + 1)
        places = self.scale.place(np.r_[self.start, self.levels])
        known = np.flatnonzero(np.isfinite(places))
        order = known[np.argsort(places[known])]
        return float(np.interp(self.scale.place(np.array(level)), places[order], steps[order]))

    def reach(self, metric: str = "") -> float:
        """The `progress` at which the score or the map breaks; infinite if it does not."""
        point, status = self.point(metric), self.status(metric)
        if point is None or status not in BROKEN:
            return np.inf
        return self.progress(point.level) if status == Status.CROSSED else 0.0

    def at(self, level: float) -> str:
        name, unit = wording.name_and_unit(self.scenario.label)
        return f"{name} = {wording.number(level)}{unit}"

    def where_broken(self, metric: str = "") -> str:
        """For a score or a map that breaks: at which level."""
        point = self.point(metric)
        if point is None or point.status == Status.ALREADY:
            return f"already at {self.at(self.levels[0])}, the mildest level scored"
        if doubt := doubt_of(point):
            if np.isnan(point.ci_low + point.ci_high):
                doubt += ", as its other end lies beyond the levels tried"
            return f"at {self.at(point.level)} (95% CI over draws: {doubt})"
        return f"at {self.at(point.level)}"

    def breaks_at(self, metric: str = "", model: str = "") -> str:
        """For a table: the level with its interval, or why there is none."""
        point, status = self.point(metric, model), self.status(metric, model)
        if metric == DICE and point is not None and not self.reaches_map:
            return "not affected"
        if point is None or status in UNBROKEN:
            return UNBROKEN[status]
        if status == Status.ALREADY:
            return f"{wording.number(self.curve(metric, model)[0].level)} or milder"
        level, doubt = wording.number(point.level), doubt_of(point)
        return f"{level} ({doubt})" if doubt else level

    @property
    def own_in_words(self) -> str:
        """The study's own level, such as `tSNR is 80`, or nothing if it was not measured."""
        if self.scenario.measure is None or np.isnan(self.own_level):
            return ""
        name, unit = MEASURES[self.scenario.measure]
        added = "" if self.is_absolute else ", to which the error’s is added"
        return f"{name} is {wording.number(self.own_level)}{unit}{added}"


def doubt_of(point: BreakpointRow) -> str:
    """A breaking point's interval, an end of which may lie beyond the levels tried."""
    low, high = wording.number(point.ci_low), wording.number(point.ci_high)
    if np.isnan(point.ci_low):
        return "" if np.isnan(point.ci_high) else f"{high} or less"
    return f"{low} or more" if np.isnan(point.ci_high) else f"{low} to {high}"


def find_sweeps(findings: Findings) -> list[Sweep]:
    """Every scenario, the one that breaks the score soonest first."""
    scenarios, sweeps = findings.analysis.scenarios, []
    clean = findings.rows(SummaryRow, subject=findings.subject, scenario=CLEAN)
    for scenario, title in zip(scenarios, _titles(scenarios), strict=True):
        summary = findings.rows(SummaryRow, subject=findings.subject, scenario=scenario.name)
        points = findings.rows(BreakpointRow, scenario=scenario.name)
        sweeps.append(Sweep(findings, scenario, title, clean, summary, points))
    sign = findings.score().sign

    def nearness(sweep: Sweep) -> tuple[float, float, float]:
        worst = np.min([sign * row.mean for row in sweep.curve()], initial=np.inf)
        return sweep.reach(), sweep.reach(DICE), worst

    return sorted(sweeps, key=nearness)


def find_races(findings: Findings, family: Family) -> list[dict[Place, Sweep]]:
    """For each scenario, the sweep of each ROI and lag with a margin. The soonest come first."""
    races = []
    for sweep in find_sweeps(findings) if family.with_margin else []:
        race = {
            place_of(row): replace(sweep, clean=[row], summary=[], breakpoints=[])
            for row in family.with_margin
        }
        own = {"subject": findings.subject, "model": findings.model}
        for row in family.rows(SummaryRow, **own, scenario=sweep.name):
            if place_of(row) in race:
                race[place_of(row)].summary.append(row)
        for point in family.rows(BreakpointRow, **own, scenario=sweep.name):
            if place_of(point) in race:
                race[place_of(point)].breakpoints.append(point)
        races.append(dict(sorted(race.items(), key=lambda item: item[1].reach())))
    return sorted(races, key=lambda race: min(sweep.reach() for sweep in race.values()))


def hardest_on_map(sweeps: list[Sweep]) -> Sweep:
    """The one that breaks the map soonest, or the first if none does."""
    return min(sweeps, key=lambda sweep: sweep.reach(DICE))


def is_built_in(error: object) -> bool:
    """Whether a scenario's error is a plain name, and not an import path or a list of steps."""
    return isinstance(error, str) and error.isidentifier()


def _titles(scenarios: list[Scenario]) -> list[str]:
    """A built-in error goes by its own name, with the scenario's where that is not enough."""
    titles = []
    for scenario in scenarios:
        error = scenario.error
        title = wording.error(error) if is_built_in(error) else quoted(scenario.name)
        titles.append(title + SIDES[scenario.applies_to])
    uses = Counter(titles)
    return [
        title if uses[title] == 1 else f"{title} ({scenario.name})"
        for title, scenario in zip(titles, scenarios, strict=True)
    ]
