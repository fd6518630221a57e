"""The methods text on a model of choices."""

from collections.abc import Iterator
from statistics import median

from boldproof.prose import count, listing, quoted
from boldproof.report.findings import Findings
from boldproof.report.methods.passages import passage
from boldproof.report.topics.behaviour import Choices, in_words
from boldproof.report.wording import MOST_IN_METHODS, number

RESETS = {
    "run": "Learning started afresh in each run.",
    "session": "Learning carried on across runs, and started afresh in each session.",
    "never": "Learning carried on across all runs.",
}


@passage("Model of choices", place=22, otherwise="No model of choices was used.")
def behaviour(findings: Findings) -> Iterator[str]:
    if not (own := Choices.of(findings.results, findings.analysis)):
        return
    settings, overall = own.settings, own.overall
    yield from _model(own)
    yield "A softmax function turned the options’ values into probabilities of choice."
    yield RESETS.get(settings.reset or "", "")
    if settings.query:
        yield f"Only the trials that met the condition {quoted(settings.query)} were modelled."
    if overall.missed:
        yield f"Trials with no choice ({overall.missed:,}) were neither modelled nor decoded."
    if own.fit.is_hierarchical:
        yield (
            f"The model was fitted to the {count(overall.choices, 'choice')} of all "
            f"{len(own.subjects)} subjects by empirical Bayes (Huys et al., 2011): each subject’s "
            "parameters were the posterior mode under a normal group prior, whose means and "
            "variances were estimated, under weak priors of their own, by expectation-maximisation "
            "with Laplace’s approximation."
        )
    else:
        yield "Each subject’s parameters were the posterior mode under a weak normal prior."
    yield "Bounded parameters were fitted on a log or logit scale."
    estimates = (
        f"{number(median(row.value for row in rows))} for the {in_words(name)}"
        for name, rows in own.parameters.items()
    )
    which = "median estimates" if own.subjects[1:] else "estimates"
    yield f"The {which} were {listing(estimates, MOST_IN_METHODS)}."
    yield f"The model predicted {overall.predicted:.0%} of the choices that it was fitted to."
    if own.flagged:
        whose = listing((f"{row.subject} ({row.flags})" for row in own.flagged), MOST_IN_METHODS)
        who = "subjects" if own.flagged[1:] else "subject"
        yield f"The fit was doubtful for {who} {whose}, who stayed in the analysis."
    yield f"The target was {own.variable}, computed from each subject’s own parameters."


def _model(own: Choices) -> Iterator[str]:
    model, options, columns = own.settings.model, own.settings.options, own.settings.columns
    if model == "delta":
        yield (
            "Choices were modelled by the delta rule (Rescorla and Wagner, 1972): the chosen "
            "option’s value moved towards its outcome by the learning rate times the prediction "
            f"error, from an initial value of {options.get('initial_value', 0)}."
        )
        if isinstance(cue := columns["cue"], str):
            yield f"Values were learnt separately for each cue (the column {quoted(cue)})."
    elif model == "prospect":
        utility = "a power function" if "curvature" in own.parameters else "a linear function"
        losses = ", losses were multiplied by the loss aversion," * (
            "loss_aversion" in own.parameters
        )
        yield (
            "Choices were modelled by prospect theory (Kahneman and Tversky, 1979): utility was "
            f"{utility} of the amount{losses} and probabilities were not weighted."
        )
        if not isinstance(chance := columns["probability"], str):
            yield f"Every gamble was taken to be won with a probability of {chance:g}."
        if not isinstance(amount := columns["certain"], str):
            yield f"Rejecting a gamble was taken to bring a certain amount of {amount:g}."
    elif model == "hyperbolic":
        yield (
            "Choices were modelled by hyperbolic discounting (Mazur, 1987): an option was worth "
            "its amount divided by 1 + k × delay, where k is the discount rate."
        )
    else:
        given = listing((f"{key} = {value}" for key, value in options.items()), MOST_IN_METHODS)
        yield f"Choices were modelled by {own.model}{f', with {given}' if given else ''}."
        return
    if "bias" in own.parameters:
        yield "An intercept, the bias, allowed for a constant preference for one option."
