"""What breaks it first?"""

from collections.abc import Iterator

from boldproof.inference.robustness.breakpoints import Status
from boldproof.names import CLEAN
from boldproof.report.blocks import Answer
from boldproof.report.findings import Findings
from boldproof.report.sweeps import BROKEN, DICE, Sweep, find_sweeps, hardest_on_map
from boldproof.report.verdicts.decoding import is_tested
from boldproof.report.wording import capital, count, listing, sentences

QUESTION = "What breaks it first?"
SCORE_BREAKS = "the score lost half its margin over chance"


def what_breaks_it(findings: Findings) -> Answer:
    if not (sweeps := find_sweeps(findings)):
        text = "No errors were injected. To try some, list scenarios in the study file."
        return Answer(QUESTION, "Not tested.", text)
    cautions = list(_cautions(findings, sweeps))
    if all(sweep.status() == Status.UNSCORED for sweep in sweeps):
        return Answer(QUESTION, "Not tested.", "No level of any error could be scored.", cautions)
    text = sentences(_score(sweeps), _map(sweeps), _own_levels(sweeps), _tally(sweeps))
    return Answer(QUESTION, _verdict(sweeps), text, cautions)


def _verdict(sweeps: list[Sweep]) -> str:
    """`sweeps` are in order, the soonest to break the score first."""
    first, statuses = sweeps[0], {sweep.status() for sweep in sweeps}
    if first.status() in BROKEN:
        return capital(first.title) + (", the only error tried." if len(sweeps) == 1 else ".")
    if (worst := hardest_on_map(sweeps)).status(DICE) in BROKEN:
        but = ", but not the score" if Status.NEVER in statuses else ""
        return f"{capital(worst.title)} breaks the map{but}."
    return "There is nothing to break." if Status.NOTHING in statuses else "Nothing that was tried."


def _score(sweeps: list[Sweep]) -> str:
    if (first := sweeps[0]).status() in BROKEN:
        return f"With {first.title}, {SCORE_BREAKS} {first.where_broken()}."
    if any(sweep.status() == Status.NOTHING for sweep in sweeps):
        return "The clean score was not shown to beat chance, so it has no margin to lose."
    held = [sweep for sweep in sweeps if sweep.status() == Status.NEVER]
    under = f"at every scored level of {len(held)} errors"
    if len(held) == 1:
        under = f"with {held[0].title}, as far as {held[0].at(held[0].levels[-1])}"
    return f"The score kept more than half its margin over chance {under}."


def _map(sweeps: list[Sweep]) -> str:
    threshold = sweeps[0].findings.method.dice_threshold
    if (worst := hardest_on_map(sweeps)).status(DICE) in BROKEN:
        where = worst.where_broken(DICE)
        breaks = f"the regions’ Dice overlap with the clean ones fell to {threshold} {where}."
        is_named = worst is sweeps[0] and worst.status() in BROKEN
        return capital(breaks) if is_named else f"With {worst.title}, {breaks}"
    if held := [s for s in sweeps if s.reaches_map and s.status(DICE) == Status.NEVER]:
        return (
            f"With {listing(sweep.title for sweep in held)}, the regions kept a Dice overlap "
            f"above {threshold} with the clean ones at every scored level."
        )
    return ""


def _own_levels(sweeps: list[Sweep]) -> str:
    own = dict.fromkeys(sweep.own_in_words for sweep in sweeps if sweep.own_in_words)
    return f"This study’s own {' and its '.join(own)}." if own else ""


def _tally(sweeps: list[Sweep]) -> str:
    broken = sum(sweep.status() in BROKEN for sweep in sweeps)
    if not broken or len(sweeps) == 1:
        return ""
    tally = f"{broken} of the {len(sweeps)} errors tried broke the score"
    ranking = "errors have no common unit, so “first” means earliest in its own range of levels"
    return f"{tally}; {ranking}." if broken > 1 else f"{tally}."


def _cautions(findings: Findings, sweeps: list[Sweep]) -> Iterator[str]:
    clean = findings.score()
    if not is_tested(clean) and any(sweep.status() in BROKEN for sweep in sweeps):
        yield "The clean score was not tested, so the margin that it loses may itself be luck."
    if short := [sweep for sweep in sweeps if sweep.failed_levels]:
        n = sum(len(sweep.failed_levels) for sweep in short)
        yield (
            f"{count(n, 'level')} of {listing(sweep.title for sweep in short)} could not be "
            "scored. The reasons are under Robustness."
        )
    if rising := [sweep.title for sweep in sweeps if _rises(sweep)]:
        yield (
            f"The score rose with {listing(rising)}, so a high score alone does not show that "
            "the data is good."
        )
    if any(name != CLEAN for places in findings.warnings().values() for _, name in places):
        yield "Some fits to corrupted data gave warnings, which are listed under Decoding."
    if unsettled := findings.details().unconverged_maps:
        yield f"Belief propagation did not converge on {count(unsettled, 'map')}."


def _rises(sweep: Sweep) -> bool:
    """Whether some level's interval lies wholly on the better side of the clean one."""
    clean = sweep.findings.score()
    return any(
        row.ci_low > clean.ci_high if clean.greater_is_better else row.ci_high < clean.ci_low
        for row in sweep.curve()
    )
