"""A saved decoder's scores on new data, each against the relabellings that its design allows.

The decoder is fixed, so a relabelling needs no fit: the same predictions meet other labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boldproof.applying.decided import Decided
from boldproof.config.study import Study
from boldproof.core.design import RunDesign
from boldproof.core.remarks import Remarks
from boldproof.core.runs import by_subject
from boldproof.decoding.fold import towards_first
from boldproof.decoding.linear.model import predictions_from, probabilities_from
from boldproof.errors import InputError
from boldproof.inference.folds import tuning_groups
from boldproof.inference.permutations import (
    Null,
    choose_null,
    find_cohorts,
    match_orders,
    relabel_each,
)
from boldproof.inference.scoring.evaluation import Evaluation, default_metrics, evaluate
from boldproof.inference.scoring.group import group_test
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.names import GROUP, SHARED_VALUES
from boldproof.prose import first_few
from boldproof.saved.file import DecoderFile
from boldproof.saved.fingerprints import repeats_orders
from boldproof.types import Floats

COLUMNS = ("subject", "metric", "mean", "ci_low", "ci_high", "chance", "p_value", "samples")
MOST_NAMED = 5
SAME_ORDER = (
    "There is no p-value: the labels came in the same order as in the decoder's training runs, so "
    "anything that follows the time in a run could have been decoded in their place."
)


def refuse_trained(parts: Sequence[Decided], has_runs: bool) -> None:
    if not (seen := [name for part in parts for name in part.trained_on]):
        return
    remedy = "Leave them out with dataset.exclude" if has_runs else "Remove those samples"
    raise InputError(
        f"The decoder was trained on {first_few(seen, MOST_NAMED)}, or on copies of them, so a "
        f"score would say nothing of new data. {remedy}, or add --no-labels for predictions alone."
    )


def score(
    decoder: DecoderFile, parts: Sequence[Decided], study: Study, across: bool, remarks: Remarks
) -> Iterator[dict[str, Any]]:
    """The summary's rows: the group's and each subject's or, `across` subjects, one score."""
    designs = [design for part in parts for design in part.designs]
    ends = np.cumsum([len(design.times) for design in designs])[:-1]
    decisions = np.split(np.concatenate([part.decisions for part in parts]), ends)
    of_run = {design.run: own for design, own in zip(designs, decisions, strict=True)}
    n_classes = len(decoder.classes)
    shared = {} if across else match_orders(designs, n_classes > 0)
    cohorts = dict(find_cohorts(designs, shared)) if shared else {}

    held_out, tested = {}, []
    for name, own in ({GROUP: designs} if across else by_subject(designs)).items():
        null = _choose_null(decoder, own, shared)
        remarks.note(null.description.removesuffix("."), *([] if across else [f"sub-{name}"]))
        targets = relabel_each(null, own, study.inference.permutations, study.seed)
        _require_every_class(name, targets[0], decoder.classes)
        found = np.concatenate([of_run[design.run] for design in own])
        held_out[name] = replace(_held_out(decoder, found, targets, own), n_nulls=len(null.kinds))
        tested += [name] if null.scheme else []
        cohorts |= {name: SHARED_VALUES} if null.by_value else {}
    members = tested or list(held_out)
    if left_out := [f"sub-{name}" for name in held_out if name not in members]:
        remarks.note("Subjects with no p-value are left out of the group's score", *left_out)

    for metric in study.metrics or default_metrics(n_classes):
        scores = {name: evaluate(metric, [fold], n_classes) for name, fold in held_out.items()}
        if len(scores) > 1:
            own_cohorts = [cohorts.get(name) for name in members]
            group = group_test(metric, [scores[name] for name in members], study.seed, own_cohorts)
            yield _row(GROUP, metric, group, sum(len(held_out[name].units) for name in members))
        yield from (_row(name, metric, scores[name], len(held_out[name].units)) for name in scores)


def _choose_null(decoder: DecoderFile, designs: list[RunDesign], shared: Any) -> Null:
    null = choose_null(designs, bool(decoder.classes), shared)
    # Renaming is for orders that were never left to chance, and treats all runs as the study did.
    is_random = null.scheme not in (None, "rename")
    if is_random and repeats_orders(designs, decoder.description.orders):
        return Null(None, SAME_ORDER)
    return null


def _require_every_class(name: str, targets: Floats, classes: list[str]) -> None:
    if lacking := [label for index, label in enumerate(classes) if index not in targets]:
        raise InputError(
            f"sub-{name} has no sample of {', '.join(map(repr, lacking))}, so its score would be "
            "held against the wrong chance level. Leave that subject out, or add --no-labels."
        )


def _held_out(
    decoder: DecoderFile, decisions: Floats, targets: Floats, designs: list[RunDesign]
) -> HeldOut:
    def repeated(values: Floats) -> Floats:
        return np.broadcast_to(values, (len(targets), *values.shape))

    n_classes = len(decoder.classes)
    decisions = towards_first(n_classes) * decisions
    is_logistic = decoder.description.is_logistic
    return HeldOut(
        repeat=0,
        index=0,
        targets=targets.astype(int) if n_classes else targets,
        predictions=repeated(predictions_from(decisions, n_classes)),
        decisions=repeated(decisions),
        probabilities=repeated(probabilities_from(decisions)) if is_logistic else None,
        units=tuning_groups(designs),
    )


def _row(subject: str, metric: str, found: Evaluation, n_samples: int) -> dict[str, Any]:
    numbers = (found.mean, found.ci_low, found.ci_high, found.chance, found.p_value)
    return dict(zip(COLUMNS, (subject, metric, *numbers, n_samples), strict=True))
