"""What breaks it first?"""

from collections.abc import Iterator

from boldproof.inference.robustness.breakpoints import DICE_THRESHOLD, Status
from boldproof.names import CLEAN
from boldproof.report.findings import Findings
from boldproof.report.sweeps import BROKEN, DICE, Sweep, find_sweeps
from boldproof.report.verdicts.answer import Answer
from boldproof.report.verdicts.decoding import is_tested
from boldproof.report.wording import capital, count, listing, sentences

QUESTION = "What breaks it first?"
SCORE_BREAKS = "the score lost half its margin over chance"
MAP_BREAKS = f"the regions’ Dice overlap with the clean ones fell to {DICE_THRESHOLD}"


def what_breaks_it(findings: Findings) -> Answer:
    if not (sweeps := find_sweeps(findings)):
        text = "No errors were injected. To try some, list scenarios in the study file."
        return Answer(QUESTION, "Not tested.", text)
    cautions = list(_cautions(findings, sweeps))
    score, regions = sweeps[0], min(sweeps, key=lambda sweep: sweep.reach(DICE))
    statuses = {sweep.status() for sweep in sweeps}
    if score.status() in BROKEN:
        verdict = capital(score.title) + (", the only error tried." if len(sweeps) == 1 else ".")
        text = f"With {score.title}, {SCORE_BREAKS} {score.where_broken()}."
    elif Status.NOTHING in statuses:
        verdict = "There is nothing to break."
        text = "The clean score was not shown to beat chance, so it has no margin to lose."
    elif Status.NEVER in statuses:
        verdict, text = "Nothing that was tried.", _held(sweeps)
    else:
        return Answer(QUESTION, "Not tested.", "No level of any error could be scored.", cautions)
    score_broke = score.status() in BROKEN
    if regions.status(DICE) in BROKEN:
        if not score_broke:
            but = ", but not the score" * (Status.NEVER in statuses)
            verdict = f"{capital(regions.title)} breaks the map{but}."
        breaks = f"{MAP_BREAKS} {regions.where_broken(DICE)}."
        is_named = score_broke and regions is score
        text += f" {capital(breaks)}" if is_named else f" With {regions.title}, {breaks}"
    elif held := [s for s in sweeps if s.reaches_map and s.status(DICE) == Status.NEVER]:
        text += (
            f" With {listing(sweep.title for sweep in held)}, the regions kept a Dice overlap "
            f"above {DICE_THRESHOLD} with the clean ones at every scored level."
        )
    own = dict.fromkeys(sweep.own for sweep in sweeps if sweep.own)
    own_level = f"This study’s own {' and its '.join(own)}." if own else ""
    return Answer(QUESTION, verdict, sentences(text, own_level, _tally(sweeps)), cautions)


def _held(sweeps: list[Sweep]) -> str:
    held = [sweep for sweep in sweeps if sweep.status() == Status.NEVER]
    under = f"at every scored level of {len(held)} errors"
    if len(held) == 1:
        under = f"with {held[0].title}, as far as {held[0].at(held[0].levels[-1])}"
    return f"The score kept more than half its margin over chance {under}."


def _tally(sweeps: list[Sweep]) -> str:
    broken = sum(sweep.status() in BROKEN for sweep in sweeps)
    if not broken or len(sweeps) == 1:
        return ""
    tally = f"{broken} of the {len(sweeps)} errors tried broke the score"
    ranking = "; errors have no common unit, so “first” means earliest in its own range of levels"
    return f"{tally}{ranking * (broken > 1)}."


def _cautions(findings: Findings, sweeps: list[Sweep]) -> Iterator[str]:
    clean = findings.evaluation()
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
    if unsettled := findings.details("unconverged_maps"):
        yield f"Belief propagation did not converge on {count(unsettled, 'map')}."


def _rises(sweep: Sweep) -> bool:
    """Whether some level's interval lies wholly on the better side of the clean one."""
    clean, curve = sweep.findings.evaluation(), sweep.curve()
    is_better = (
        curve.ci_low > clean.ci_high if clean.greater_is_better else curve.ci_high < clean.ci_low
    )
    return bool(is_better.any())
