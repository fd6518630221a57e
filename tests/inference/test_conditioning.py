from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from sklearn.linear_model import LinearRegression

from boldproof.config.target import Target
from boldproof.core.roles import Roles
from boldproof.inference.covariates import Term, choose_terms, sample_regressors
from boldproof.inference.permutations import choose_null, relabel
from boldproof.inference.permutations.swaps import Swaps
from boldproof.inference.segmentation import target_maps
from boldproof.prepare.rows import gather_runs, label_rows


def designs_of(y, subjects=None, runs=None, target=None, roles=None, **covariates):
    rows = zip(*(np.asarray(own).tolist() for own in covariates.values()), strict=True)
    values = tuple(dict(zip(covariates, row, strict=True)) for row in rows)
    subjects = np.arange(100, 100 + len(y)) if subjects is None else subjects
    runs = np.ones(len(y), int) if runs is None else runs
    target = Target(**target or ({"classes": ["0", "1"]} if y.dtype.kind == "i" else {}))
    labels = label_rows(y, subjects, runs, target, "y", Roles(covariates=values, **roles or {}))
    return gather_runs(labels.values, labels, labels.order(True))[1]


def labellings(designs, n=200, is_classes=True):
    return relabel(choose_null(designs, is_classes), designs, n, 0)


@pytest.fixture
def trials():
    """One subject's four runs, in which class 1 is slower."""
    rng = np.random.default_rng(1)
    y = rng.permuted(np.tile([0, 1], (4, 15)), axis=1).ravel()
    runs = {"subjects": np.ones(120, int), "runs": np.arange(120) // 30}
    return y, rng.normal(y, 1), runs


@pytest.mark.parametrize("is_classes", [True, False])
def test_swaps_follow_the_enumerated_conditional_distribution(is_classes):
    labels = np.arange(4.0)
    leanings = 0.7 * np.random.default_rng(0).normal(size=(4, 4 if is_classes else 1))
    orders = np.array(list(permutations(range(4))))
    scores = np.eye(4)[orders] if is_classes else orders[..., None] / labels.std()
    odds = np.exp((scores * leanings).sum(axis=(1, 2)))
    drawn = Swaps(labels, np.zeros(4, int), leanings, False).draw(20_000, 0)
    shares = (drawn[:, None] == orders).all(axis=2).mean(axis=0)
    assert shares == pytest.approx(odds / odds.sum(), abs=0.012)


def test_the_leanings_recover_a_planted_slope_whatever_each_stratums_level():
    rng = np.random.default_rng(0)
    strata, x = np.arange(4000) // 2, rng.normal(size=4000)
    log_odds = 1.5 * x + rng.normal(size=2000)[strata]
    y = (rng.logistic(size=4000) < log_odds).astype(float)
    lead = np.diff(Swaps.fit(y, strata, x[:, None], True).leanings, axis=1)[:, 0]
    assert np.polyfit(x[::2] - x[1::2], lead[::2] - lead[1::2], 1)[0] == pytest.approx(1.5, abs=0.2)


def test_every_site_keeps_its_patients_and_the_controls_null_does_not():
    site, y = np.repeat(["a", "b"], 15), np.r_[np.arange(15) < 12, np.arange(15) < 3].astype(int)
    designs = designs_of(y, site=site)
    drawn = labellings(designs)
    assert (drawn[:, :15].sum(axis=1) == 12).all()
    assert len(np.unique(drawn, axis=0)) > 190
    assert np.array_equal(labellings(designs, 20), drawn[:21])
    plain = relabel(choose_null(designs, True).unconditional, designs, 200, 0)
    assert plain[1:, :15].sum(axis=1).mean() == pytest.approx(7.5, abs=0.4)


def test_a_score_keeps_its_curved_relation_to_age():
    rng = np.random.default_rng(0)
    age = rng.uniform(-2, 2, 80)
    drawn = labellings(designs_of(age**2 + rng.normal(size=80), age=age), is_classes=False)
    r = np.corrcoef(age**2, drawn)[0, 1:]
    assert r[1:].mean() == pytest.approx(r[0], abs=0.04)
    assert np.array_equal(np.sort(drawn[7]), np.sort(drawn[0]))


def test_draws_follow_many_covariates_no_more_closely_than_the_real_labels_do():
    rng = np.random.default_rng(0)
    C = rng.normal(size=(60, 10))
    y = (rng.logistic(size=60) < 1.5 * C[:, 0]).astype(float)
    drawn = Swaps.fit(y, np.zeros(60, int), C, True).draw(300, 1).T
    real, null = (LinearRegression().fit(C, own).score(C, own) for own in (y, drawn))
    assert null == pytest.approx(real, rel=0.08)


def test_trials_keep_their_runs_and_their_response_times(trials):
    y, seconds, runs = trials
    drawn = labellings(designs_of(y, **runs, rt=seconds))
    assert (drawn.reshape(-1, 4, 30).sum(axis=2) == 15).all()
    r = np.corrcoef(seconds, drawn)[0, 1:]
    assert r[1:].mean() == pytest.approx(r[0], abs=0.04)


def test_merged_classes_and_both_sides_of_a_transfer_keep_them_too(trials):
    y, seconds, runs = trials
    conditions = 2 * y + np.random.default_rng(0).integers(2, size=120)
    merged = {"classes": {"fast": ["0", "1"], "slow": ["2", "3"]}}
    sides = {"sides": ("train",) * 60 + ("test",) * 60}
    drawn = labellings(designs_of(conditions, **runs, target=merged, roles=sides, rt=seconds))
    assert np.array_equal(drawn[0], y)
    for side in np.split(np.arange(120), 2):
        r = np.corrcoef(seconds[side], drawn[:, side])[0, 1:]
        assert r[1:].mean() == pytest.approx(r[0], abs=0.06)
        assert (drawn[1:, side] != y[side]).mean() > 0.2


def test_a_covariate_of_whole_runs_leaves_a_shuffle_within_runs_as_it_is(trials):
    y, _, runs = trials
    with_motion = labellings(designs_of(y, **runs, fd=0.1 * runs["runs"]))
    assert np.array_equal(with_motion, labellings(designs_of(y, **runs)))


def test_pairs_keep_the_order_of_their_sessions_on_average():
    is_first = np.arange(24) < 19
    y, session = np.c_[is_first, ~is_first].ravel().astype(int), np.tile(["1", "2"], 24)
    drawn = labellings(designs_of(y, 100 + np.arange(48) // 2, session, session=session))
    assert (drawn[:, ::2] != drawn[:, 1::2]).all()
    assert drawn[1:, ::2].sum(axis=1).mean() == pytest.approx(19, abs=0.6)


@pytest.mark.parametrize("roles", [{}, {"sides": ("train",) * 60 + ("test",) * 60}])
def test_a_repeated_order_keeps_its_own_null_and_says_so(trials, roles):
    y, seconds, runs = trials
    design = {"y": np.tile(y[:60], 2), **runs, "roles": roles}
    null = choose_null(designs := designs_of(**design, rt=seconds), True)
    assert null.ignores_covariates
    assert "shared one order of trials" in null.description
    assert np.array_equal(labellings(designs), labellings(designs_of(**design)))


def test_subjects_who_saw_the_same_stimuli_still_relabel_them_alike():
    shown, runs = np.tile(np.random.default_rng(0).permutation(16), 2), np.arange(32) // 16
    drawn = [
        labellings(
            designs_of(
                shown % 2,
                np.full(32, subject),
                runs,
                roles={"held": tuple(map(str, shown))},
                rt=np.random.default_rng(subject).normal(size=32),
            )
        )
        for subject in (1, 2)
    ]
    assert len(np.unique(drawn[0], axis=0)) > 100
    assert np.array_equal(*drawn)


def test_the_curve_spans_the_natural_cubic_splines():
    knots, x = [20, 30, 55, 80], np.linspace(20, 80, 50)
    curve = CubicSpline(knots, [1, -2, 4, 0], bc_type="natural")(x)
    columns = Term("age", knots=knots).columns([{"age": value} for value in x])
    assert columns.shape[1] == 3
    assert LinearRegression().fit(columns, curve).predict(columns) == pytest.approx(curve)


def test_volumes_take_their_trials_covariates_and_a_block_its_mean():
    (run,) = designs_of(np.array([0, 0, 1, 1]), np.ones(4, int), rt=[1.0, 2.0, 3.0, 5.0])
    terms, blocks = choose_terms([run]), np.array([0, 0, 1, 1])
    volumes = replace(run, times=np.arange(5.0), trial=np.array([0, 0, 1, 2, 3]), blocks=blocks)
    means = replace(volumes, times=np.arange(2.0), trial=np.array([0, 2]))
    assert 4 * sample_regressors(terms, [volumes])[:, 0] + 2.4 == pytest.approx([1, 1, 2, 3, 5])
    assert 4 * sample_regressors(terms, [means])[:, 0] + 2.75 == pytest.approx([1.5, 4])


def test_the_maps_are_partial_correlations():
    rng = np.random.default_rng(0)
    C = rng.normal(size=(30, 2))
    X, y = rng.normal(size=(30, 5)) + C[:, :1], (rng.normal(size=30) < C[:, 0]).astype(int)
    (maps,) = target_maps([X], y[None], 2, C)
    both = np.c_[y == 0, X]
    expected = np.corrcoef((both - LinearRegression().fit(C, both).predict(C)).T)[0, 1:]
    assert maps[0] == pytest.approx(expected, abs=1e-5)
