import numpy as np
import pytest
from scipy import stats

SUBJECTS, RUNS, TRIALS, SHAPE = 8, 3, 32, (6, 6, 6)
NOISE = {"name": "noise", "error": {"gaussian_noise": {}}, "sweep": {"std": [0.5]}}


def save(path, X, y):
    """From subjects × runs × trials."""
    subjects, runs, _ = np.indices(y.shape).reshape(3, -1)
    np.savez(path, X=X.reshape(y.size, *SHAPE), y=y.ravel(), groups=runs, subjects=subjects)
    return {"kind": "arrays", "path": path}


def draw_orders(rng, count):
    return rng.permuted(np.tile(np.arange(TRIALS) % 2, (count, RUNS, 1)), axis=2)


def test_a_response_that_all_share_is_no_effect_of_their_one_order(study, tmp_path):
    rng = np.random.default_rng(0)
    y = draw_orders(rng, 1).repeat(SUBJECTS, axis=0)
    X = rng.normal(size=(*y.shape, *SHAPE)) + 2 * rng.normal(size=(TRIALS, *SHAPE))
    dataset = save(tmp_path / "null.npz", X, y)
    results = study(dataset=dataset, scenarios=[NOISE], draws=1)
    patterns = [results.map("pattern", str(subject)) for subject in range(SUBJECTS)]
    assert np.mean(stats.ttest_1samp(patterns, 0).pvalue < 0.001) > 0.2
    assert not results.map("dseg", "group").any()
    assert not results.map("dseg", "group", condition="noise_level-0.5_draw-1").any()
    p = results.row(subject="group").p_value
    assert p > 0.05
    assert 40 * p == pytest.approx(round(40 * p))

    X[..., :3, :3, :3] += 4 * y[..., None, None, None]
    results = study(dataset=save(tmp_path / "effect.npz", X, y))
    assert results.row(subject="group").p_value == pytest.approx(1 / 40)
    found = results.map("dseg", "group") > 0
    assert found[:3, :3, :3].mean() > 0.9
    assert found.sum() <= 30


def test_a_subject_with_no_valid_null_changes_nothing_of_the_groups(study, tmp_path):
    rng = np.random.default_rng(0)
    y = draw_orders(rng, SUBJECTS)
    y[-1] = np.arange(TRIALS) >= TRIALS / 2
    X = rng.normal(size=(*y.shape, *SHAPE)) + np.linspace(-1, 1, TRIALS)[:, None, None, None]
    X[..., :3, :3, :3] += 0.5 * y[..., None, None, None]
    settings = {"scenarios": [NOISE], "draws": 1}
    everyone = study(dataset=save(tmp_path / "all.npz", X, y), **settings)
    others = study(dataset=save(tmp_path / "others.npz", X[:-1], y[:-1]), **settings)
    assert np.isnan(everyone.row(subject=str(SUBJECTS - 1)).p_value)
    for name in ("summary", "breakpoints", "clusters"):
        tables = (results.table(name, subject="group") for results in (everyone, others))
        assert len({table.to_csv(index=False) for table in tables}) == 1
    for kind in ("pattern", "dseg"):
        assert others.map(kind, "group").any()
        assert np.array_equal(everyone.map(kind, "group"), others.map(kind, "group"))


def test_a_group_with_no_valid_null_has_no_regions(study, tmp_path):
    y = np.tile(np.arange(TRIALS) // (TRIALS // 2), (SUBJECTS, RUNS, 1))
    X = np.random.default_rng(0).normal(size=(*y.shape, *SHAPE))
    X[..., :3, :3, :3] += np.linspace(-2, 2, TRIALS)[:, None, None, None]
    results = study(dataset=save(tmp_path / "drift.npz", X, y))
    assert results.row(subject="group")["mean"] > 0.7
    assert np.isnan(results.row(subject="group").p_value)
    assert results.table("clusters").empty
