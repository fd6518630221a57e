from dataclasses import replace

import numpy as np
import pytest

from boldproof.core.runs import by_subject
from boldproof.inference.permutations import choose_null, find_cohorts, match_orders, relabel

N = 40


def draw(kind, rng, runs=4):
    one = {
        "trials": lambda: rng.permutation(np.arange(32) % 2),
        "three classes": lambda: rng.permutation(np.arange(30) % 3),
        "blocks": lambda: rng.permutation(np.arange(8) % 2),
        "once each": lambda: rng.permutation(8),
        "alternating": lambda: (np.arange(8) + rng.integers(2)) % 2,
        "streaks": lambda: np.cumsum(rng.random(60) < 0.25) % 2,
        "values": lambda: rng.standard_normal(24),
        "walk": lambda: np.cumsum(rng.standard_normal(30)),
    }
    if kind == "one label a run":
        return rng.permutation(np.arange(10) % 2)[:, None]
    return np.array([one[kind]() for _ in range(8 if kind in ("alternating", "walk") else runs)])


KINDS = [
    *("trials", "three classes", "blocks", "once each", "alternating", "streaks"),
    *("one label a run", "values", "walk"),
]


@pytest.fixture
def make_group(make_run):
    def make(sessions, **options):
        return [
            make_run(values, f"sub-{s:02d}_run-{r}", f"{s:02d}", **options)
            for s, session in enumerate(sessions)
            for r, values in enumerate(session)
        ]

    return make


def relabel_group(designs, is_classes=True):
    """Each run's labellings, with its subject decoded alone, and the cohorts."""
    shared, found = match_orders(designs, is_classes), {}
    for own in by_subject(designs).values():
        null = choose_null(own, is_classes, shared)
        assert null.scheme
        found |= {run.run: relabel(null, [run], N, seed=0) for run in own}
    return found, find_cohorts(designs, shared)


def keep(run, kept):
    """The run with only some of its trials, numbered anew as an events table would."""
    count = np.arange(len(kept))
    fields = {name: getattr(run, name)[kept] for name in ("times", "onsets", "values")}
    return replace(run, **fields, true_values=fields["values"], trial=count, blocks=count)


@pytest.mark.parametrize("kind", KINDS)
def test_subjects_who_share_an_order_share_its_relabellings(make_group, kind):
    rng = np.random.default_rng(0)
    orders = draw(kind, rng), draw(kind, rng)
    designs = make_group([orders[s % 2] for s in range(12)])
    found, cohorts = relabel_group(designs, kind not in ("values", "walk"))
    for run in designs:
        first = f"{int(run.subject) % 2:02d}"
        assert np.array_equal(found[run.run], found[run.run.replace(run.subject, first, 1)])
        assert cohorts[run.subject] == cohorts[first]
    whole = np.hstack([found[run.run] for run in by_subject(designs)["00"]])
    assert len(np.unique(whole, axis=0)) > N / 2


@pytest.mark.parametrize("kind", KINDS)
def test_subjects_with_their_own_orders_share_nothing(make_group, kind):
    rng = np.random.default_rng(0)
    groups = [make_group([draw(kind, rng) for _ in range(12)]) for _ in range(5)]
    assert not any(match_orders(designs, kind not in ("values", "walk")) for designs in groups)


@pytest.mark.parametrize("kind", ["trials", "blocks", "once each", "values", "walk"])
def test_runs_are_matched_in_whatever_sequence_they_came(make_group, kind):
    order = draw(kind, np.random.default_rng(3))
    designs = make_group([np.roll(order, s, axis=0) for s in range(12)])
    found, _ = relabel_group(designs, kind not in ("values", "walk"))
    assert np.array_equal(found["sub-00_run-0"], found["sub-02_run-2"])
    assert not np.array_equal(found["sub-00_run-0"][1:], found["sub-00_run-1"][1:])


@pytest.mark.parametrize("kind", ["trials", "blocks", "alternating"])
def test_a_subject_who_misses_a_run_shares_the_others(make_group, kind):
    designs = make_group([draw(kind, np.random.default_rng(3))] * 8)
    found, _ = relabel_group([run for run in designs if run.run != "sub-01_run-0"])
    assert np.array_equal(found["sub-00_run-2"], found["sub-01_run-2"])


@pytest.mark.parametrize("kind", ["trials", "three classes", "blocks", "alternating"])
def test_swapped_classes_stay_swapped_in_every_relabelling(make_group, kind):
    order = draw(kind, np.random.default_rng(0))
    k = order.max() + 1
    found, _ = relabel_group(make_group([(order + s) % k for s in range(12)]))
    assert np.array_equal((found["sub-00_run-1"] + 1) % k, found["sub-01_run-1"])


@pytest.mark.parametrize("clue", ["onsets", "rows", "labels alone"])
@pytest.mark.parametrize("kind", ["trials", "three classes", "values"])
def test_runs_that_miss_trials_share_the_rest(make_group, kind, clue):
    rng = np.random.default_rng(0)
    designs, kept = make_group([draw(kind, rng)] * 8, timed=clue == "onsets"), {}
    for k, run in enumerate(designs):
        # Only the labels' own sequence needs a subject who has all the trials.
        missed = 0 if clue == "labels alone" and run.subject == "00" else 2
        kept[run.run] = rows = np.sort(rng.permutation(len(run.values))[missed:])
        designs[k] = replace(keep(run, rows), rows=rows if clue == "rows" else None)
    found, cohorts = relabel_group(designs, kind != "values")
    assert list(cohorts.values()) == ["00"] * 8
    likeness = []
    for run in designs[4:]:
        first = run.run.replace(run.subject, "00", 1)
        _, own, theirs = np.intersect1d(kept[run.run], kept[first], return_indices=True)
        pairs = found[run.run][1:, own].ravel(), found[first][1:, theirs].ravel()
        likeness.append(np.corrcoef(pairs)[0, 1])
    assert np.mean(likeness) > (0.8 if clue == "labels alone" else 0.99)


def test_runs_that_miss_trials_of_one_class_keep_their_counts_for_scores(make_group):
    rng = np.random.default_rng(0)
    designs = [
        keep(run, np.delete(np.arange(32), rng.permutation(np.flatnonzero(run.values))[:3]))
        for run in make_group([draw("trials", rng)] * 8)
    ]
    found, cohorts = relabel_group(designs)
    assert len(cohorts) == 8
    assert all(np.all(labels.sum(axis=1) == 13) for labels in found.values())


def test_ratings_of_the_same_stimuli_are_as_alike_in_every_relabelling(make_group):
    rng = np.random.default_rng(0)
    stimuli = rng.standard_normal((3, 40))
    designs = make_group(stimuli + 0.6 * rng.standard_normal((12, 3, 40)))
    found, _ = relabel_group(designs, is_classes=False)
    products = np.sum(found["sub-00_run-1"] * found["sub-01_run-1"], axis=1)
    assert products == pytest.approx(products[0])


def test_rows_that_are_only_listed_alike_share_nothing(make_group):
    for listed in (np.arange(12) % 3, np.arange(12)):
        assert not match_orders(make_group([[listed] * 4] * 8, timed=False), True)


@pytest.mark.parametrize("kind", KINDS)
def test_one_decoder_across_subjects_relabels_them_alike(make_group, kind):
    order = draw(kind, np.random.default_rng(0))
    designs, is_classes = make_group([order] * 8), kind not in ("values", "walk")
    null = choose_null(designs, is_classes)
    assert null.distinct == choose_null(designs[: len(order)], is_classes).distinct
    subjects = relabel(null, designs, N, seed=0).reshape(1 + N, 8, -1)
    assert np.all(subjects == subjects[:, :1])
    assert len(np.unique(subjects, axis=0)) > N / 2


def test_one_decoder_needs_counterbalanced_subjects_if_each_has_one_fixed_run(make_group):
    order = np.arange(8) % 2
    assert choose_null(make_group([[order]] * 16), True).scheme is None
    assert choose_null(make_group([[order], [1 - order]] * 8), True).distinct == 2**15
