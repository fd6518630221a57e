"""What breaks it first?"""

from collections.abc import Iterator

from boldproof.inference.robustness.breakpoints import Status
from boldproof.names import CLEAN
from boldproof.prose import count, listing, quoted, sentences
from boldproof.report.blocks import Answer, linked
from boldproof.report.findings import Findings
from boldproof.report.sweeps import BROKEN, DICE, Sweep, find_sweeps, hardest_on_map
from boldproof.report.verdicts.decoding import is_tested
from boldproof.report.wording import capital

QUESTION = "What breaks it first?"
LOSES = "lost half its margin over chance"
RANKING = "Errors have no common unit, so “first” means earliest in its own range of levels."
MOST_ERRORS = 6


def what_breaks_it(findings: Findings) -> Answer:
    if not (sweeps := find_sweeps(findings)):
        where = "this analysis" if findings.analysis.is_listed else "the study file"
        text = f"No errors were injected. To try some, list scenarios in {where}."
        return Answer(QUESTION, "Not tested.", text)
    cautions = list(_cautions(findings, sweeps))
    if all(sweep.status() == Status.UNSCORED for sweep in sweeps):
        return Answer(QUESTION, "Not tested.", "No level of any error could be scored.", cautions)
    text = sentences(
        _score(sweeps),
        _tally(sweeps),
        _map(findings, sweeps),
        subjects(sweeps),
        _other_models(findings, sweeps),
        own_levels(sweeps),
    )
    return Answer(QUESTION, _verdict(sweeps), text, cautions)


def _verdict(sweeps: list[Sweep]) -> str:
    """`sweeps` are in order, the soonest to break the score first."""
    first, statuses = sweeps[0], {sweep.status() for sweep in sweeps}
    if first.status() in BROKEN:
        return capital(first.title) + (", the only error tried." if len(sweeps) == 1 else ".")
    if (worst := hardest_on_map(sweeps)).status(DICE) in BROKEN:
        but = ", but not the score" if Status.NEVER in statuses else ""
        return f"{capital(worst.title)} breaks the map{but}."
    for metric, what in ((DICE, "maps"), ("", "scores")):
        worst = max(sweeps, key=lambda sweep: sweep.subjects_broken(metric))
        if worst.subjects_broken(metric)[0]:
            return f"{capital(worst.title)} breaks single subjects’ {what}."
    return "There is nothing to break." if Status.NOTHING in statuses else "Nothing that was tried."


def _score(sweeps: list[Sweep]) -> str:
    score = "the group’s mean score" if sweeps[0].findings.members else "the score"
    if is_searchlight := sweeps[0].findings.searchlight:
        score = "the mean score over all spheres"
    if (first := sweeps[0]).status() in BROKEN:
        return f"With {first.title}, {score} {LOSES} {first.where_broken()}."
    if any(sweep.status() == Status.NOTHING for sweep in sweeps):
        clean = capital(score) if is_searchlight else "The clean score"
        return f"{clean} was not shown to beat chance, so it has no margin to lose."
    held = [sweep for sweep in sweeps if sweep.status() == Status.NEVER]
    under = f"at every scored level of {_titles(held)}"
    if len(held) == 1:
        under = f"with {held[0].title}, as far as {held[0].at(held[0].levels[-1])}"
    return f"{capital(score)} kept more than half its margin over chance {under}."


def _tally(sweeps: list[Sweep]) -> str:
    """What the other errors did to a score that the first one broke."""
    if len(sweeps) == 1 or sweeps[0].status() not in BROKEN:
        return ""
    broken = [sweep for sweep in sweeps[1:] if sweep.status() in BROKEN]
    held = [sweep for sweep in sweeps if sweep.status() == Status.NEVER]
    return sentences(
        f"It also broke with {_titles(broken)}. {RANKING}" if broken else "",
        f"It held with {_titles(held)}." if held else "",
    )


def _map(findings: Findings, sweeps: list[Sweep]) -> str:
    regions = "the group’s regions" if findings.members else "the regions"
    threshold = findings.method.dice_threshold
    exposed = sorted((s for s in sweeps if s.reaches_map), key=lambda sweep: sweep.reach(DICE))
    broken = [sweep for sweep in exposed if sweep.status(DICE) in BROKEN]
    held = [sweep for sweep in exposed if sweep.status(DICE) == Status.NEVER]
    if broken:
        return sentences(
            f"With {broken[0].title}, {regions}’ Dice overlap with the clean ones fell to "
            f"{threshold} {broken[0].where_broken(DICE)}.",
            f"They also broke with {_titles(broken[1:])}." if broken[1:] else "",
            f"They held with {_titles(held)}." if held else "",
        )
    if held:
        return (
            f"With {_titles(held)}, {regions} kept a Dice overlap above {threshold} with the "
            "clean ones at every scored level."
        )
    return ""


def subjects(sweeps: list[Sweep]) -> str:
    """A group's mean and map can hold where every subject's own has broken."""
    found = []
    for metric, what in (("", "score"), (DICE, "map")):
        tallies = ((*sweep.subjects_broken(metric), sweep.title) for sweep in sweeps)
        parts = [f"{n} of {of} with {title}" for n, of, title in sorted(tallies, reverse=True) if n]
        if parts:
            found.append(f"Subjects’ own {what}s broke in {listing(parts)}.")
    return sentences(*found)


def _other_models(findings: Findings, sweeps: list[Sweep]) -> str:
    if len(findings.models) == 1:
        return ""
    others = (
        f"{quoted(model)} with {_titles(broken) or 'none of the errors'}"
        for model in findings.models[1:]
        for broken in [[sweep for sweep in sweeps if sweep.status(model=model) in BROKEN]]
    )
    return f"That is for {quoted(findings.model)}. The score broke for {'; for '.join(others)}."


def own_levels(sweeps: list[Sweep]) -> str:
    own = dict.fromkeys(sweep.own_in_words for sweep in sweeps if sweep.own_in_words)
    return f"This study’s own {'. Its '.join(own)}." if own else ""


def _titles(sweeps: list[Sweep]) -> str:
    return listing((sweep.title for sweep in sweeps), MOST_ERRORS)


def _cautions(findings: Findings, sweeps: list[Sweep]) -> Iterator[str]:
    clean = findings.score()
    if not is_tested(clean) and any(sweep.status() in BROKEN for sweep in sweeps):
        text = "The clean score was not tested, so the margin that it loses may itself be luck."
        yield from linked("table-scores", [text])
    if short := [sweep for sweep in sweeps if sweep.failed_levels]:
        n = sum(len(sweep.failed_levels) for sweep in short)
        yield (
            f"{count(n, 'level')} of {listing(sweep.title for sweep in short)} could not be scored."
        )
    if rising := [sweep.title for sweep in sweeps if _rises(sweep)]:
        yield (
            f"The score rose with {listing(rising)}, so a high score alone does not show that "
            "the data is good."
        )
    if any(name != CLEAN for places in findings.warnings().values() for _, name in places):
        yield from linked("decoding", ["Some fits to corrupted data gave warnings."])
    if unsettled := findings.details().unconverged_maps:
        yield f"Belief propagation did not converge on {count(unsettled, 'map')}."


def _rises(sweep: Sweep) -> bool:
    """Whether some level's interval lies wholly on the better side of the clean one."""
    clean = sweep.findings.score()
    return any(
        row.ci_low > clean.ci_high if clean.greater_is_better else row.ci_high < clean.ci_low
        for row in sweep.curve()
    )
