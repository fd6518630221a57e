"""One score, test and interval for subjects that were decoded one by one."""

from collections.abc import Sequence

import numpy as np

from boldproof.inference.scoring.evaluation import Evaluation, p_value
from boldproof.inference.scoring.intervals import Estimate, Interval, unbounded
from boldproof.inference.scoring.metrics import METRICS
from boldproof.seeds import derive_seed

GROUP_RELABELLINGS = 9999

GROUP_METHOD = (
    "The group's mean score was compared with means of one labelling drawn at random from each "
    "subject's real and permuted ones. A small p-value shows an effect in at least one subject, "
    "not in most. The interval is over subjects, and speaks of the population's mean score."
)


def group_test(name: str, subjects: Sequence[Evaluation], seed: int) -> Evaluation:
    """The subjects' mean on the metric `name`. `per_fold` holds their own means.

    A subject with no score is left out. One with no null counts in the mean, but adds the same
    to every relabelling, so it is no evidence either way.
    """
    means = np.array([subject.mean for subject in subjects])
    scored = [subject for subject in subjects if not np.isnan(subject.mean)]
    if not scored:
        return subjects[0]
    rng = np.random.default_rng(derive_seed(seed, "group"))
    n = GROUP_RELABELLINGS if any(len(subject.null) for subject in scored) else 0
    null = np.mean([rng.choice(np.r_[s.mean, s.null], n) for s in scored], axis=0)
    mean = float(np.nanmean(means))
    low, high = _interval(name, scored)
    greater_is_better = scored[0].greater_is_better
    return Evaluation(
        per_fold=means,
        mean=mean,
        null=null,
        p_value=p_value(mean, null, greater_is_better),
        chance=float(np.mean([subject.chance for subject in scored])),
        ci_low=low,
        ci_high=high,
        greater_is_better=greater_is_better,
    )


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
