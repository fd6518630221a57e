"""The model of choices behind the targets: its fit, its parameters and its rivals."""

from collections.abc import Iterator, Sequence
from functools import partial

from boldproof.behaviour.hierarchy import STRONG_EVIDENCE
from boldproof.prose import count, listing, quoted
from boldproof.report.blocks import NARROW, WIDE, Block, Caution, Chart, Folded, Table, Text
from boldproof.report.charts.behaviour import draw_estimates, draw_predicted
from boldproof.report.findings import Findings
from boldproof.report.topics.behaviour import Choices, in_words
from boldproof.report.wording import capital, number
from boldproof.results.tables import ChoiceFitRow

TITLE, PLACE = "Behaviour", 35
PANELS_IN_A_ROW = 4
FEW_SUBJECTS = 12


def blocks(findings: Findings) -> Iterator[Block]:
    results = findings.results
    if not (own := Choices.of(results, findings.analysis)):
        return
    fits = filter(None, (Choices.of(results, one) for one in findings.provenance.analyses))
    rivals: list[Choices] = []
    for one in (one for one in fits if one.fit.choices_digest == own.fit.choices_digest):
        rivals += [] if any(one.kind == rival.kind for rival in rivals) else [one]
    first = next(rival for rival in rivals if rival.kind == own.kind)
    if first.analysis != own.analysis:
        yield Text(f"The target is {own.variable}, from the same fit as {quoted(first.analysis)}.")
        return
    yield from _fit(own)
    yield from _parameters(own)
    yield Folded("Each subject’s fit and parameters", [_subjects(own)])
    if len(rivals) > 1:
        yield from _compared(rivals)


def _fit(own: Choices) -> Iterator[Block]:
    overall, n_options = own.overall, len(own.settings.choices)
    verdict = "beats" if _gain(overall) > STRONG_EVIDENCE else "does not clearly beat"
    yield Text(
        f"The target is {own.variable}, according to {own.model}. The model predicts "
        f"{overall.predicted:.0%} of the {count(overall.choices, 'choice')} that it was fitted to, "
        f"where guessing would get {1 / n_options:.0%}. It {verdict} guessing: the difference in "
        f"log evidence is {_evidence(_gain(overall))}. Evidence is the probability of the choices "
        "under a model, with allowance for its free parameters, and a difference of "
        f"{STRONG_EVIDENCE:g} in its logarithm is strong."
    )
    if own.flagged:
        whose = listing((f"{row.subject} ({row.flags})" for row in own.flagged), most=10)
        yield Caution(
            f"Flagged: {whose}. Their targets deserve less trust. They are still decoded: leave "
            "them out of the dataset to see whether that matters."
        )
    if len(own.subjects) > 1:
        yield Chart(
            name="choices",
            title="Choices that the model predicts.",
            caption="The share of each subject’s choices that were the model’s likeliest option.",
            alt="The share of choices predicted for each subject, against guessing.",
            panels=[partial(draw_predicted, fits=own.subjects, n_options=n_options)],
            width=NARROW if len(own.subjects) <= FEW_SUBJECTS else WIDE,
            height=2.2,
        )


def _parameters(own: Choices) -> Iterator[Block]:
    names, flagged = list(own.parameters), {row.subject for row in own.flagged}
    for start in range(0, len(names), PANELS_IN_A_ROW):
        shown = names[start : start + PANELS_IN_A_ROW]
        yield Chart(
            name=f"parameters_{start + 1}" if start else "parameters",
            title="The model’s parameters.",
            caption="Each subject’s estimate, with its 95% credible interval."
            + " Crosses mark flagged subjects." * bool(flagged),
            alt=f"Each subject’s {listing(map(in_words, shown))}.",
            panels=[
                partial(draw_estimates, rows=own.parameters[n], flagged=flagged) for n in shown
            ],
            headings=[capital(in_words(name)) for name in shown],
            width=WIDE if shown[1:] else NARROW,
            height=2.3,
        )


def _subjects(own: Choices) -> Table:
    rows = [
        {
            "Subject": fit.subject,
            "Choices": f"{fit.choices:,}",
            "Missed": f"{fit.missed:,}",
            "Predicted": f"{fit.predicted:.0%}",
            "Log evidence over guessing": _evidence(_gain(fit)),
            **{capital(in_words(n)): number(of[k].value) for n, of in own.parameters.items()},
            **({"Flags": fit.flags or ""} if own.flagged else {}),
        }
        for k, fit in enumerate(own.subjects)
    ]
    caption = "behaviour.tsv has the intervals, and behaviour_trials.tsv each trial’s variables."
    return Table("behaviour", caption, rows, words=["Flags"])


def _compared(rivals: Sequence[Choices]) -> Iterator[Block]:
    ranked = sorted(rivals, key=lambda one: -one.overall.log_evidence)
    best, second = ranked[:2]
    lead = best.overall.log_evidence - second.overall.log_evidence
    yield Text(
        f"{len(ranked)} models were fitted to these same choices. That of {quoted(best.analysis)} "
        f"has the most evidence, and leads that of {quoted(second.analysis)} by {_evidence(lead)}"
        + ("." if lead >= STRONG_EVIDENCE else ", which is too little to choose between them.")
    )
    by_subject = zip(*([fit.log_evidence for fit in one.subjects] for one in ranked), strict=True)
    winners = [evidence.index(max(evidence)) for evidence in by_subject]
    rows = [
        {
            "Analysis": one.analysis,
            "Model": capital(one.model.removeprefix("the model ")),
            "Parameters": ", ".join(map(in_words, one.parameters)),
            "Predicted": f"{one.overall.predicted:.1%}",
            "Log evidence, less the best": _evidence(
                one.overall.log_evidence - best.overall.log_evidence
            ),
            "Best in": count(winners.count(place), "subject"),
        }
        for place, one in enumerate(ranked)
    ]
    caption = "The models by their evidence, which rests on the choices and not on the images."
    yield Table("evidence", caption, rows, words=["Model", "Parameters"])


def _gain(fit: ChoiceFitRow) -> float:
    return fit.log_evidence - fit.log_guessing


def _evidence(difference: float) -> str:
    return f"{round(difference, 1) + 0.0:,.1f}".replace("-", "−")
