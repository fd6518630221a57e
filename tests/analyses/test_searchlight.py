"""A searchlight in a study, against scikit-learn and planted truth."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boldproof.analyses.kinds import searchlight as kind
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.plan import plan_study
from boldproof.report import write_report
from boldproof.report.brains import Brain
from boldproof.report.charts.slices import pattern_mosaic
from boldproof.report.findings import Findings
from boldproof.report.layers import layers_of

SHAPE, RUNS, EACH = (4, 3, 2), 4, 12
VOXELS = np.argwhere(np.ones(SHAPE, bool))
N_TRAIN = (RUNS - 1) * EACH


def standardised_ridge(alpha):
    return make_pipeline(StandardScaler(), RidgeClassifier(alpha, fit_intercept=False))


def save_arrays(folder, n_classes, subjects=1, **columns):
    rng, n = np.random.default_rng(0), subjects * RUNS * EACH
    y = rng.normal(size=n)
    if n_classes:
        y = np.concatenate([rng.permutation(EACH) % n_classes for _ in range(subjects * RUNS)])
    X = rng.normal(size=(n, *SHAPE))
    X[:, 0] += np.multiply.outer(y, rng.normal(size=SHAPE[1:]))
    X = (100 + X * rng.uniform(1, 9, SHAPE)).astype(np.float32)
    groups, names = np.arange(n) // EACH % RUNS, np.arange(n) // (RUNS * EACH)
    np.savez(folder / "data.npz", X=X, y=y, groups=groups, subjects=names, **columns)
    dataset = {"kind": "arrays", "path": folder / "data.npz", "ordered": False}
    return dataset, X.reshape(n, -1).astype(float), y, groups


@pytest.mark.parametrize(
    ("n_classes", "metric", "scoring"),
    [
        (2, "balanced_accuracy", "balanced_accuracy"),
        (2, "auc", "roc_auc"),
        (3, "accuracy", "accuracy"),
        (3, "f1_macro", "f1_macro"),
        (0, "r2", "r2"),
        (0, "mse", "neg_mean_squared_error"),
    ],
)
def test_each_sphere_scores_as_in_scikit_learn(run, tmp_path, n_classes, metric, scoring):
    dataset, X, y, groups = save_arrays(tmp_path, n_classes)
    inference = {"permutations": 0 if metric == "f1_macro" else 39}
    sphere = {"radius": 1.5, "penalty": 0.5}
    results = run(dataset=dataset, searchlight=sphere, metrics=[metric], inference=inference)
    model = make_pipeline(StandardScaler(), (RidgeClassifier if n_classes else Ridge)(N_TRAIN / 2))
    spheres = (np.linalg.norm(VOXELS - centre, axis=1) <= 1.5 for centre in VOXELS)
    how = {"groups": groups, "cv": LeaveOneGroupOut(), "scoring": scoring}
    expected = np.array([cross_val_score(model, X[:, own], y, **how).mean() for own in spheres])
    expected *= -1 if metric == "mse" else 1
    np.testing.assert_allclose(results.map("score").get_fdata().ravel(), expected, atol=1e-5)
    assert results.summary.query("metric == @metric")["mean"].item() == pytest.approx(
        expected.mean(), abs=1e-5
    )
    if metric == "mse":  # Lower is better, so the regions are where the error is small.
        p = results.map("p_corrected").get_fdata().ravel()
        assert p[expected.argmin()] == pytest.approx(1 / 40)
        assert p[expected.argmax()] > 0.5
        assert results.clusters.peak_value.min() == pytest.approx(expected.min(), abs=1e-5)


def test_an_imported_estimator_gets_the_same_nulls_in_a_cross_decoding(run, tmp_path):
    side = np.tile(np.arange(RUNS * EACH) // EACH // 2, 2)
    dataset, *_ = save_arrays(tmp_path, 2, subjects=2, side=side)
    slow = {"name": "slow", "kind": f"{__name__}.standardised_ridge", "alpha": 2 * EACH}
    results = run(
        dataset=dataset,
        searchlight=1,
        cv={"train": "side == 0"},
        models=[{"name": "fast"}, slow],
        inference={"permutations": 4, "null_maps": 9},
    )
    for subject in ("0", "1", "group"):
        for name in ("score", "p_corrected"):
            fast, slow = (results.map(name, subject=subject, model=m) for m in ("fast", "slow"))
            np.testing.assert_allclose(fast.get_fdata(), slow.get_fdata(), atol=1e-6)
    write_report(results.folder)


def test_splitting_the_spheres_over_jobs_changes_no_number(run, maps, monkeypatch):
    study = maps.study | {"searchlight": {"radius": 4}, "metrics": ["auc"]}
    whole = run(**study)
    monkeypatch.setattr(kind, "SHARE_SECONDS", 1e-9)
    monkeypatch.setattr(kind, "MOST_JOBS", 5)  # One more than there are blocks.
    split = run(**study)
    assert len(list(split.folder.glob("work/fit/FitSpheres*"))) == 3 * 5
    assert whole.summary.equals(split.summary)
    for name in ("score", "p_corrected", "probseg"):
        assert (whole.map(name).get_fdata() == split.map(name).get_fdata()).all()


def test_a_group_is_mapped_tested_broken_and_reported(run, maps):
    noise = {"error": "gaussian_noise", "sweep": {"std": [0.2, 30]}}
    inference = {"null_maps": 99}
    results = run(**maps.study, searchlight=2, scenarios=[noise], draws=1, inference=inference)
    subjects = [results.map("score", subject=name).get_fdata() for name in "abc"]
    np.testing.assert_allclose(results.map("score").get_fdata(), np.mean(subjects, 0), atol=1e-6)
    found = results.map("dseg").get_fdata()
    assert (found[:4] == 1).mean() > 0.7
    assert (found[5:] > 0).mean() < 0.05
    group = results.summary.query("subject == 'group' and metric == 'balanced_accuracy'")
    assert list(group.p_corrected <= 0.05) == [True, True, False]
    points = results.breakpoints.query("subject == 'group'")
    assert set(points.metric) == {"balanced_accuracy", "dice_clean"}
    assert points.level.between(0.2, 30).all()

    layers = {one.kind: one for one in layers_of(Brain.leading(Findings(results)), "enet", None)}
    significant = results.map("p_corrected").get_fdata() < 0.0501
    assert layers["significant"].shown.sum() == significant.sum() > 0

    write_report(results.folder)
    page = (results.folder / "report.html").read_text()
    for words in ("Yes, in at least one subject", "information within 2 mm", "Kriegeskorte"):
        assert words in page


def test_one_decoder_across_subjects_is_mapped(run, maps):
    results = run(**maps.study, searchlight=2, cv={"subjects": "across"})
    scores = results.map("score").get_fdata()
    assert scores[:3].mean() > 0.65
    assert scores[5:].mean() == pytest.approx(0.5, abs=0.03)


def test_subjects_in_their_own_spaces_are_tested_by_their_best_spheres(run, scans, monkeypatch):
    monkeypatch.setattr("boldproof.planning.resolving.study.shares_a_space", lambda runs: False)
    results = run(dataset=scans | {"subjects": 2, "shape": [8, 9, 8]}, searchlight=22)
    assert results.find_map("score") is None
    peaks = [results.map("score", subject=name).get_fdata().max() for name in ("01", "02")]
    best = results.view().details().best_sphere["balanced_accuracy"]
    assert best.mean == pytest.approx(np.mean(peaks))
    group = results.summary.query("subject == 'group' and model == 'enet'")
    assert group.p_corrected.item() == pytest.approx(best.p_value)
    assert best.p_value < 0.02
    write_report(results.folder)
    assert "Mapped subject by subject" in (results.folder / "report.html").read_text()


RIDGE = "sklearn.linear_model.RidgeClassifier"


@pytest.mark.parametrize(
    ("model", "inference", "clean", "corrupted", "is_told"),
    [
        ({}, {}, 200, 200, False),
        ({}, {"permutations": 1000}, 200, 200, True),
        ({"permutations": 500}, {}, 200, 200, True),
        ({}, {"permutations": 1000, "null_maps": 1000}, 1000, 1000, False),
        ({"kind": RIDGE}, {}, 39, 0, False),
        ({"kind": RIDGE, "permute": "all"}, {"fdr": 0.02}, 99, 99, False),
        ({"kind": RIDGE, "permutations": 19}, {}, 19, 0, False),
        ({"kind": RIDGE}, {"permutations": 0}, 0, 0, False),
    ],
)
def test_null_maps_suffice_for_a_wide_region_and_a_cut_is_told(
    maps, tmp_path, model, inference, clean, corrupted, is_told
):
    settings = {"searchlight": 4, "models": [model], "inference": inference}
    plan = plan_study(parse_study({"output": tmp_path / "out", **maps.study, **settings}))
    (analysis,) = plan.record.resolved.analyses
    assert analysis.models[0].permutations == clean
    assert analysis.models[0].corrupted_permutations == corrupted
    assert any("raise inference.null_maps" in str(remark) for remark in plan.remarks()) == is_told


def test_noise_stays_faint_whatever_the_units_of_an_error(run, tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(48) // 12
    X, y = rng.normal(size=(48, 6, 5, 2)), rng.normal(600, 100, 48)
    np.savez(tmp_path / "data.npz", X=X, y=y, groups=groups)
    dataset = {"kind": "arrays", "path": tmp_path / "data.npz", "ordered": False}
    findings = Findings(run(dataset=dataset, searchlight=1, metrics=["mse"]))
    brain, chance = Brain.leading(findings), findings.score().chance
    assert not brain.labels().any()
    assert next(layers_of(brain, findings.model, None)).limits == (0, chance)
    assert pattern_mosaic(brain, 1).limits == (0, chance)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"searchlight": {"radius": 4, "penalty": 9}, "models": [{"l1_ratio": 1}]}, "is for the"),
        ({"searchlight": 1.9}, "holds only its centre"),
        ({"searchlight": 4, "metrics": ["neg_log_loss"]}, "needs probabilities"),
        ({"searchlight": 4, "rois": {"a": "a.nii"}}, "cannot be combined with `rois`"),
    ],
)
def test_what_a_searchlight_cannot_do_is_refused_before_any_fit(maps, tmp_path, settings, message):
    if "rois" in settings:
        settings = settings | {"rois": {"a": maps.save("a.nii", maps.parcels == 1)}}
    with pytest.raises(InputError, match=message):
        plan_study(parse_study({"output": tmp_path / "out", **maps.study, **settings}))
