"""The null of one decoder, given what its study merges, holds out, and trains and tests on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from boldproof.core.design import RunDesign
from boldproof.core.roles import TEST, TRAIN
from boldproof.inference.permutations import counting
from boldproof.inference.permutations.conditioning import given_covariates, ignoring_covariates
from boldproof.inference.permutations.counting import Pool
from boldproof.inference.permutations.nulls import Null, find_twins, if_enough, null_of_orders
from boldproof.inference.permutations.sharing import Place

Shared = Mapping[str, Place] | None

EACH_SIDE = (
    "The labels were permuted on the training side alone, on the test side alone and on both, and "
    "the largest of the three p-values was kept."
)
SECOND_NULL = "A second test followed the order of the trials, and the larger p-value was kept."


def choose_null(designs: Sequence[RunDesign], is_classes: bool, shared: Shared = None) -> Null:
    """The null that mirrors how the clean runs of one subject, or of a group, were randomised.

    For one subject among others, `shared` is what `match_orders` found in all their runs.
    """
    designs = [design for design in designs if len(design.true_values)]
    null = _of_values_and_orders(designs, is_classes, shared)
    if not designs[0].roles.covariates:
        return null
    plain = _of_values_and_orders(_without_covariates(designs), is_classes, shared)
    return replace(null, plain=plain)


def _without_covariates(designs: Sequence[RunDesign]) -> list[RunDesign]:
    return [replace(design, roles=replace(design.roles, covariates=())) for design in designs]


def _of_values_and_orders(designs: Sequence[RunDesign], is_classes: bool, shared: Shared) -> Null:
    null = _of_sides(designs, is_classes, shared)
    if not (null.by_value and null.scheme):
        return null
    # Shuffling stimuli forgets the order of the trials, as shuffling trials forgets the stimuli.
    unheld = [replace(design, roles=replace(design.roles, held=())) for design in designs]
    also = _of_sides(unheld, is_classes, shared)
    if also.scheme is None:
        return also
    return replace(
        null,
        description=f"{null.description} {SECOND_NULL} {also.description}",
        distinct=min(null.distinct, also.distinct),
        also=also,
        ignores_covariates=null.ignores_covariates and also.ignores_covariates,
    )


def _of_sides(designs: Sequence[RunDesign], is_classes: bool, shared: Shared) -> Null:
    if not designs[0].roles.sides:
        return _of_one_side(designs, is_classes, shared)
    parts = [design.by_side() for design in designs]
    sides = {side: [own[side] for own in parts if side in own] for side in (TRAIN, TEST)}
    train, test = (_of_one_side(own, is_classes, shared) for own in sides.values())
    for name, null in (("training", train), ("test", test)):
        if null.scheme is None:
            return replace(
                null, description=f"The {name} side cannot be tested. {null.description}"
            )
    test = _in_step(test, train, sides)
    if (train.swaps or test.swaps) and (test.twins or test.shared):
        plain = _of_sides(_without_covariates(designs), is_classes, shared)
        return ignoring_covariates(plain, "the two sides shared one order of trials")
    how = train.description
    if how != test.description:
        how = f"On the training side: {how} On the test side: {test.description}"
    return Null(
        scheme=test.scheme if test.scheme == "rename" else train.scheme,
        description=f"{how} {EACH_SIDE}",
        distinct=min(train.distinct, test.distinct),
        n_classes=train.n_classes,
        drifts=train.drifts,
        by_value=train.by_value or test.by_value,
        ignores_covariates=train.ignores_covariates or test.ignores_covariates,
        sides={TRAIN: train, TEST: test},
    )


def _in_step(test: Null, train: Null, sides: dict[str, list[RunDesign]]) -> Null:
    """Whatever is locked to time transfers between runs in one order, so it must in the null."""
    parts = [*sides[TRAIN], *sides[TEST]]
    twins = find_twins({part.run: part.unmerged().block_labels for part in parts})
    trained = {part.run for part in sides[TRAIN]}
    across = {run: first for run, first in twins.items() if first in trained}
    return replace(test, twins=test.twins | across, shared=test.shared | train.shared)


def _of_one_side(designs: Sequence[RunDesign], is_classes: bool, shared: Shared) -> Null:
    return given_covariates(_of_design(designs, is_classes, shared), designs)


def _of_design(designs: Sequence[RunDesign], is_classes: bool, shared: Shared) -> Null:
    null = null_of_orders(designs, is_classes, shared)
    if designs[0].roles.held and (of_values := _of_held_values(designs, null)):
        return if_enough(of_values)
    # Any other scheme means that the order of the merged classes was itself not left to chance.
    if designs[0].roles.conditions and null.scheme == "shuffle":
        return _of_conditions(designs, null, shared)
    return null


def _of_conditions(designs: Sequence[RunDesign], merged: Null, shared: Shared) -> Null:
    """Merging can hide a rule in the order of the conditions, or that two runs share one."""
    null = null_of_orders([design.unmerged() for design in designs], True, shared)
    if null.scheme is None:
        return null
    classes = [0.0] * null.n_classes
    for design in designs:
        for condition, value in zip(design.roles.conditions, design.true_values, strict=True):
            classes[condition] = float(value)
    return replace(
        null,
        description=f"{null.description} Conditions were permuted first, and merged afterwards.",
        distinct=min(null.distinct, merged.distinct),
        n_classes=merged.n_classes,
        classes=classes,
    )


def _of_held_values(designs: Sequence[RunDesign], null: Null) -> Null | None:
    """The null that `cv.hold_out` calls for, if `null` would not do."""
    labels: dict[str, set[float]] = defaultdict(set)
    blocks: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for design in designs:
        for value, label, block in zip(
            design.roles.held, design.true_values.tolist(), design.blocks.tolist(), strict=True
        ):
            labels[value].add(label)
            blocks[value].add((design.run, block))
    if max(map(len, blocks.values())) == 1:
        return None
    by_value = max(map(len, labels.values())) == 1
    pools: dict[str, Pool] = defaultdict(dict)
    if by_value and null.scheme:
        # Two stimuli can be alike by chance, and every repetition would count that again.
        for value, own in blocks.items():
            runs = {run for run, _ in own}
            is_in_one_run = len(runs) == 1 and null.scheme != "exchange"
            pools[min(runs) if is_in_one_run else ""][value] = list(labels[value])
        description = "Each held-out value has one label, and the labels were shuffled among them."
    elif null.by_subject and all(len(set(design.roles.held)) == 1 for design in designs):
        sites = {d.subject: (d.roles.held[0], [float(d.true_values[0])]) for d in designs}
        for subject, (site, label) in sites.items():
            pools[site][subject] = label
        description = (
            "Each subject has one label, and the labels were shuffled among the subjects who were "
            "held out under one value."
        )
    else:
        return None
    return Null(
        "exchange",
        description,
        counting.count_exchanges(list(pools.values()), null.n_classes),
        null.n_classes,
        pools=list(pools.values()),
        by_subject=not by_value,
        by_value=by_value,
    )
