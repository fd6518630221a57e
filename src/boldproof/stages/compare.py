"""`summarise`: the difference between two scores on clean data, its interval and its test."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np

from boldproof.config.comparisons import Compared, Comparison
from boldproof.config.study import Study
from boldproof.inference.scoring.differences import (
    FEWEST_UNITS,
    Difference,
    corrected_t_test,
    holm,
    sign_flip_test,
)
from boldproof.inference.scoring.evaluation import SIGNIFICANCE, Evaluation
from boldproof.names import CONTROL, GROUP, MAIN
from boldproof.results.tables import DEFAULT, LISTED, ComparisonRow
from boldproof.stages.decoded import Decoded
from boldproof.stages.list_samples import SampleList
from boldproof.stages.stage import Contribution, Cost, Size, Stage
from boldproof.stages.summarise.summary import CLEAN_LEVEL, Summary


@dataclass(frozen=True)
class ScoreSource:
    """Where one side's scores are."""

    label: str
    which: Compared
    metrics: list[str]
    summaries: dict[str, Summary]
    """By subject, with the group's first."""
    samples: dict[str, SampleList]
    """By decoder. A group of subjects that were decoded one by one has none of its own."""
    members: list[str]
    """The subjects in such a group."""


@dataclass(frozen=True)
class _Result:
    difference: Difference
    units: int | None = None
    why_untested: str | None = None
    higher_is_better: bool = True


class Compare(Stage[Contribution]):
    """One family of comparisons. Each subject's, and the group's, are corrected on their own."""

    rule = "summarise"

    family: str
    pairs: list[tuple[ScoreSource, ScoreSource]]
    seed: int

    def run(self) -> Contribution:
        by_subject: dict[str, list[tuple[ComparisonRow, _Result]]] = {}
        for first, second in self.pairs:
            pair = _Pair(first, second, self.seed)
            for subject, result in pair.results():
                row = self._row(subject, pair, result)
                by_subject.setdefault(subject, []).append((row, result))
        _clean_scores.cache_clear()
        for own in by_subject.values():
            for (row, result), p in zip(own, holm([row.p_value for row, _ in own]), strict=True):
                row.p_corrected = float(p)
                if p <= SIGNIFICANCE:
                    leads = (row.difference > 0) == result.higher_is_better
                    row.better = row.first if leads else row.second
        rows = [row.cells() for own in by_subject.values() for row, _ in own]
        return Contribution({ComparisonRow.table: rows}, {})

    def _row(self, subject: str, pair: "_Pair", result: _Result) -> ComparisonRow:
        which, found = pair.first.which, asdict(result.difference)
        return ComparisonRow(
            analysis=which.analysis or MAIN,
            roi=which.roi,
            lag=np.nan if which.lag is None else which.lag,
            subject=subject,
            first=pair.first.label,
            second=pair.second.label,
            metric=pair.metric,
            difference=found.pop("value"),
            **found,
            family=self.family,
            units=result.units,
            not_tested_because=result.why_untested,
        )

    def cost(self, size: Size) -> Cost:
        n = sum(len(side.summaries) for pair in self.pairs for side in pair)
        return Cost(0.3 + 0.01 * n, 1e5 * n, 300 * n)


class _Pair:
    def __init__(self, first: ScoreSource, second: ScoreSource, seed: int) -> None:
        self.first, self.second, self.seed = first, second, seed
        shared = [metric for metric in first.metrics if metric in second.metrics]
        self.metric = (shared or first.metrics)[0]

    def results(self) -> Iterator[tuple[str, _Result]]:
        """The group's, if there is one, and then each subject's."""
        first, second = self.first, self.second
        subject, other = next(iter(first.summaries)), next(iter(second.summaries))
        if self.metric not in second.metrics:
            why = "the two have different metrics"
            yield subject, _Result(Difference(np.nan), why_untested=why)
        elif first.members and second.members:
            own = {s: self._of_decoders(s, s) for s in first.samples if s in second.samples}
            yield GROUP, self._of_group(own)
            yield from own.items()
        else:
            yield subject, self._of_decoders(subject, other)

    def _scores(self, subject: str, other: str) -> tuple[Evaluation, Evaluation] | None:
        a, b = _score(self.first, subject, self.metric), _score(self.second, other, self.metric)
        return (a, b) if a and b and np.isfinite(a.mean - b.mean) else None

    def _of_decoders(self, subject: str, other: str) -> _Result:
        if not (scores := self._scores(subject, other)):
            return _Result(Difference(np.nan), why_untested="one of the two has no score")
        a, b = scores
        difference = Difference(a.mean - b.mean)
        if why := self._mismatch(subject, other):
            return _Result(difference, why_untested=why)
        if not (a.left_out and b.left_out):
            why = "it takes six held-out runs or subjects, and scores with intervals over them"
            return _Result(difference, why_untested=why)
        if len(a.left_out) != len(b.left_out):  # A late lag may lose all of a run's samples.
            return _Result(difference, why_untested="the two have different folds")
        if (units := len(a.left_out)) < FEWEST_UNITS:
            why = f"it takes six held-out runs or subjects, and there are {units}"
            return _Result(difference, units, why)
        ratio = max(side.samples[subject].test_to_train for side in (self.first, self.second))
        tested = corrected_t_test(difference.value, np.subtract(a.left_out, b.left_out), ratio)
        return _Result(tested, units, higher_is_better=a.greater_is_better)

    def _of_group(self, own: dict[str, _Result]) -> _Result:
        """Of the subjects who are in both groups, and have both scores."""
        paired = [s for s in self.first.members if s in self.second.members and self._scores(s, s)]
        if not paired:
            return _Result(Difference(np.nan), 0, "no subject has both scores")
        values = np.array([own[subject].difference.value for subject in paired])
        why = next(filter(None, (self._mismatch(subject, subject) for subject in paired)), None)
        if not why and len(paired) < FEWEST_UNITS:
            why = f"it takes six subjects with both scores, and there are {len(paired)}"
        if why:
            return _Result(Difference(float(values.mean())), len(paired), why)
        scores = self._scores(paired[0], paired[0])
        assert scores
        tested = sign_flip_test(values, self.seed)
        return _Result(tested, len(paired), higher_is_better=scores[0].greater_is_better)

    def _mismatch(self, subject: str, other: str) -> str | None:
        """Why the two scores are not a pair, if they are not."""
        first, second, scores = self.first, self.second, self._scores(subject, other)
        assert scores
        if (first.which.analysis, first.which.lag) == (second.which.analysis, second.which.lag):
            return None  # For a metric such as F1, chance depends on the model.
        if not np.isclose(scores[0].chance, scores[1].chance):
            return "the two have different chance levels"
        a, b = first.samples.get(subject), second.samples.get(other)
        is_paired = subject == other and a and b and a.folds == b.folds
        return None if is_paired else "the two have different folds"


def _score(side: ScoreSource, subject: str, metric: str) -> Evaluation | None:
    return _clean_scores(side.summaries[subject].location).get((side.which.roi, metric))


@cache
def _clean_scores(path: str) -> dict[tuple[str | None, str], Evaluation]:
    """By ROI and metric. The other levels, with all their nulls, are not kept."""
    return {
        (scored.selection.roi, metric): score.overall
        for scored in Summary.at(path).scored
        for metric, score in dict(scored.levels).get(CLEAN_LEVEL, {}).items()
    }


def follow_up(study: Study, decoded: list[Decoded]) -> Iterator[Compare]:
    """The listed comparisons are one family, and each analysis's default ones are another."""
    found: dict[Compared, list[Decoded]] = {}
    for one in decoded:
        which = Compared.model_validate({**one.selection.columns, "model": one.model})
        found.setdefault(which, []).append(one)
    leading = {which.analysis: which.model for which in reversed(found)}

    def listed(a: Compared, b: Compared) -> tuple[ScoreSource, ScoreSource]:
        with_model = a.model != b.model or any(s.model != leading[s.analysis] for s in (a, b))
        first, second = (_side(found, s, s.label(bool(study.analyses), with_model)) for s in (a, b))
        return first, second

    if study.comparisons:
        yield Compare(LISTED, [listed(*pair) for pair in study.comparisons], study.seed)
    asked = set(map(frozenset, study.comparisons))
    for analysis in reversed(leading):
        scores = [s for s, own in found.items() if s.analysis == analysis and own[0].clean]
        pairs = [
            (_side(found, a, str(a.model)), _side(found, b, str(b.model)))
            for a, b in _default_pairs(scores)
            if frozenset((a, b)) not in asked
        ]
        if pairs:
            yield Compare(DEFAULT, pairs, study.seed)


def _side(found: dict[Compared, list[Decoded]], which: Compared, label: str) -> ScoreSource:
    own = found.get(which) or found[which.model_copy(update={"roi": None})]  # Parcels share one.
    own = sorted(own, key=lambda one: one.subject != GROUP)
    return ScoreSource(
        label=label,
        which=which,
        metrics=own[0].settings.metrics or [],
        summaries={one.subject: one.summary for one in own},
        samples={one.subject: one.samples for one in own if one.samples},
        members=[one.subject for one in own[1:] if one.in_group],
    )


def _default_pairs(scores: list[Compared]) -> Iterator[Comparison]:
    """Each model against the first and against the control, in each named ROI and at each lag."""
    models = [which for which in scores if which.model != CONTROL]
    for which in models:
        first = which.model_copy(update={"model": models[0].model})
        control = which.model_copy(update={"model": CONTROL, "roi": None})
        yield from ((which, other) for other in (first, control) if which != other in scores)
