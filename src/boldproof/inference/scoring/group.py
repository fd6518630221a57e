"""One score, test and interval for subjects that were decoded one by one."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.evaluation import Evaluation, nulls_by_kind, strictest
from boldproof.inference.scoring.intervals import Estimate, Interval, unbounded
from boldproof.inference.scoring.metrics import METRICS
from boldproof.seeds import derive_seed
from boldproof.types import Floats

GROUP_RELABELLINGS = 9999


def group_test(
    name: str, subjects: Sequence[Evaluation], seed: int, cohorts: Sequence[str | None] = ()
) -> Evaluation:
    """The subjects' mean on the metric `name`. `per_fold` holds their own means.

    `cohorts` has a name for each subject: the same for those who share their relabellings, and
    None for one with an order of their own. A subject with no score is left out.
    """
    means = np.array([subject.mean for subject in subjects])
    scored = [subject for subject in subjects if not np.isnan(subject.mean)]
    if not scored:
        return subjects[0]
    mean, greater_is_better = float(np.nanmean(means)), scored[0].greater_is_better
    drawn = draw_group_nulls(subjects, cohorts or [None] * len(subjects), seed, GROUP_RELABELLINGS)
    nulls = [np.sum(scores, axis=0) / len(scored) for scores in drawn]
    null, p = strictest(mean, nulls, greater_is_better) if len(nulls[0]) else (nulls[0], np.nan)
    low, high = _interval(name, scored)
    return Evaluation(
        per_fold=means,
        mean=mean,
        null=null,
        p_value=p,
        chance=float(np.mean([subject.chance for subject in scored])),
        ci_low=low,
        ci_high=high,
        greater_is_better=greater_is_better,
        nulls=nulls if len(nulls) > 1 else [],
    )


def draw_group_nulls(
    subjects: Sequence[Evaluation], cohorts: Sequence[str | None], seed: int, n: int
) -> list[list[Floats]]:
    """For each null that a group must pass: each subject's score in each of `n` null means.

    Renaming takes the subjects to be independent, so a cohort must pass its relabellings too.
    """
    renamed = [subject.renamed for subject in subjects if subject.renamed is not None]
    nulls = [_draw(subjects, renamed, [None] * len(subjects), seed, n)] if renamed else []
    if any(cohorts) or not renamed:
        nulls += [_draw(subjects, kind, cohorts, seed, n) for kind in nulls_by_kind(subjects)]
    return nulls


def _draw(
    subjects: Sequence[Evaluation],
    nulls: Sequence[Floats],
    cohorts: Sequence[str | None],
    seed: int,
    n: int,
) -> list[Floats]:
    """Each cohort takes one labelling for all its members. A single cohort takes each in turn."""
    # One with no score has zeros, so that the others' draws are the same in every ROI.
    scores = [
        np.zeros(1 + len(null)) if np.isnan(subject.mean) else np.r_[subject.mean, null]
        for subject, null in zip(subjects, nulls, strict=True)
    ]
    keys = [k if cohort is None else cohort for k, cohort in enumerate(cohorts)]
    sizes = dict(zip(keys, map(len, scores), strict=True))
    if len(sizes) == 1 or max(sizes.values()) == 1:
        return [own[1:] for own in scores]
    rng = np.random.default_rng(derive_seed(seed, "group"))
    drawn = {key: rng.choice(size, n) for key, size in sizes.items()}
    return [own[drawn[key]] for own, key in zip(scores, keys, strict=True)]


def _interval(name: str, subjects: Sequence[Evaluation]) -> Interval:
    means = np.array([subject.mean for subject in subjects])
    if len(means) < 2:
        return np.nan, np.nan
    if not np.ptp(means):
        # Subjects that tie, say at a perfect score, leave only the doubt within each.
        low, high = np.mean([(subject.ci_low, subject.ci_high) for subject in subjects], axis=0)
        return float(low), float(high)
    interval = METRICS[name].interval if name in METRICS else unbounded
    return interval(Estimate.of_mean(means))
