"""Comparisons and prevalence in whole studies."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from scipy import stats

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.inference.scoring.prevalence import estimate_prevalence
from boldproof.planning.resolving.study import resolve_study

RIDGE = {"name": "ridge", "adapt": False}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Seven subjects of six runs. The signal is in the front half."""
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    subjects, groups, y, turn = np.array(list(np.ndindex(7, 6, 4, 3))).T
    parcels = np.indices((4, 4, 2), np.int16)[0] // 2 + 1
    X = rng.normal(size=(len(y), 4, 4, 2)) + 0.7 * np.multiply.outer(y % 2, parcels == 1)
    np.savez(folder / "rows.npz", X=X, y=y, groups=groups, subjects=subjects, turn=turn)
    nib.save(nib.Nifti1Image(parcels, np.eye(4)), atlas := folder / "atlas.nii")
    rois = {"front": {"region": atlas, "labels": 1}, "back": {"region": atlas, "labels": 2}}
    return {
        "dataset": {"kind": "arrays", "path": folder / "rows.npz", "ordered": False},
        "target": {"classes": [0, 1]},
        "atlas": {"image": atlas},
        "models": [RIDGE],
        "metrics": ["balanced_accuracy"],
        "analyses": [
            {"name": "all", "models": [RIDGE, {"name": "other"}]},
            {"name": "halves", "rois": rois},
            {"name": "parcels", "rois": "atlas"},
            {"name": "coarse", "cv": {"method": "3-fold"}},
            {"name": "later", "target": {"classes": [2, 3]}},
            {"name": "three", "target": {"classes": [0, 1, 2]}},
            {"name": "area", "metrics": ["auc"]},
            {"name": "across", "cv": {"subjects": "across"}},
        ],
    }


@pytest.fixture(scope="module")
def results(run, study):
    listed = [
        [{"analysis": "halves", "roi": "front"}, {"analysis": "halves", "roi": "back"}],
        [{"analysis": "parcels", "roi": "2"}, {}],
        *([{}, {"analysis": name}] for name in ("coarse", "later", "three", "area", "across")),
    ]
    results = run(**study, comparisons=listed, inference={"permutations": 30, "null_maps": 5})
    scores = {
        name: results.tables[name].query("metric != 'map_r'") for name in ("summary", "scores")
    }
    return replace(results, tables=results.tables | scores)


def test_a_group_s_difference_is_tested_by_flipping_its_subjects(results):
    means = results.summary.query("analysis == 'halves' and subject != 'group'")
    own = means.pivot(index="subject", columns="roi", values="mean").eval("front - back")
    rows = results.comparisons.query("first == 'halves, front'").set_index("subject")
    np.testing.assert_allclose(rows.difference[own.index], own)
    exact = stats.permutation_test((own,), np.mean, permutation_type="samples").pvalue
    group = rows.loc["group"]
    assert (group.difference, group.p_value) == pytest.approx((own.mean(), exact))
    # The family is the three listed comparisons that could be tested.
    assert group.p_corrected == pytest.approx(3 * exact)
    assert (group.better, group.units) == ("halves, front", 7)
    assert results.comparisons.query("first == 'parcels, 2'").better.iloc[0] == "all"


def test_a_subject_s_difference_gets_the_corrected_t_test(results):
    folds = results.scores.query("analysis == 'halves' and subject == '3'")
    own = folds.pivot(index="fold", columns="roi", values="value").eval("front - back")
    t = own.mean() / np.sqrt((1 / 6 + 1 / 5) * own.var())
    row = results.comparisons.query("first == 'halves, front' and subject == '3'").iloc[0]
    assert row.p_value == pytest.approx(2 * stats.t.sf(abs(t), 5))


def test_scores_that_are_no_pair_get_their_difference_and_the_reason(results):
    rows = results.comparisons.query("first == 'all' and subject == 'group'").set_index("second")
    rows = rows.drop("later")
    assert rows.not_tested_because.str.removeprefix("the two have different ").to_dict() == {
        "coarse": "folds",
        "three": "chance levels",
        "area": "metrics",
        "across": "folds",
    }
    assert rows[["p_value", "p_corrected", "ci_low", "better"]].isna().all(axis=None)
    means = results.summary.query("subject == 'group' and model == 'ridge'").set_index("analysis")
    expected = (means["mean"]["all"] - means["mean"][rows.index]).mask(rows.index == "area")
    np.testing.assert_allclose(rows.difference, expected, atol=1e-8)


def test_other_classes_in_the_same_runs_are_a_pair(results):
    folds = results.scores.query("model == 'ridge' and subject == '3' and roi.isna()")
    own = folds.query("analysis in ['all', 'later']").pivot(
        index="fold", columns="analysis", values="value"
    )
    own = own["all"] - own["later"]
    t = own.mean() / np.sqrt((1 / 6 + 1 / 5) * own.var())
    rows = results.comparisons.query("second == 'later'").set_index("subject")
    assert rows.p_value["3"] == pytest.approx(2 * stats.t.sf(abs(t), 5))
    assert rows.p_value.notna().all()


def test_models_are_compared_with_the_first_and_the_control_by_default(run, scans):
    results = run(dataset=scans, models=[RIDGE, {"name": "enet"}], lags=[0, 4])
    rows = results.comparisons
    pairs = [("ridge", "control"), ("enet", "ridge"), ("enet", "control")]
    found = zip(rows.lag, rows["first"], rows.second, strict=True)
    assert set(found) == {(lag, *pair) for lag in (0, 4) for pair in pairs}
    assert rows.p_value.isna().all()
    assert rows.not_tested_because.str.endswith("there are 3").all()
    assert results.prevalence.empty


def test_prevalence_counts_corrected_p_values_at_their_real_rate(results):
    rows = results.prevalence.query("model == 'ridge'").fillna({"roi": ""})
    assert "across" not in set(rows.analysis)
    assert len(rows) == 9
    own = results.summary.query("model == 'ridge' and subject != 'group'").fillna({"roi": ""})
    for row in rows.itertuples():
        tests = own.query("analysis == @row.analysis and roi == @row.roi")
        significant = int((tests["p_corrected" if row.roi else "p_value"] <= 0.05).sum())
        assert (row.significant, row.subjects) == (significant, 7)
        expected = estimate_prevalence(significant, 7, 1 / 31)
        assert row.lower_bound == pytest.approx(expected.lower_bound)


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ([{"analysis": "halfs"}, {}], "no analysis 'halfs'. Did you mean 'halves'?"),
        ([{"model": "rigde"}, {}], "'all' has no model 'rigde'. Did you mean 'ridge'?"),
        ([{"analysis": "halves", "roi": "frnt"}, {}], "Did you mean 'front'?"),
        ([{"analysis": "halves"}, {}], "Add `roi`, one of: front, back."),
        ([{"lag": 4}, {}], "has no `lags`"),
        ([{"model": "control"}, {}], "has no control decoder"),
        ([{"model": "ridge"}, {}], "both sides are the same score"),
        ([{"modle": "ridge"}, {}], "Did you mean 'model'?"),
        (["ridge", "other"], "write each comparison as a pair"),
        ({"model": "ridge"}, "write each comparison as a pair"),
    ],
)
def test_a_comparison_of_what_is_not_there_is_refused_before_any_fit(study, pair, message):
    given = study | {"analyses": study["analyses"][:2], "comparisons": [pair]}
    with pytest.raises(InputError) as error:
        resolve_study(parse_study(given))
    assert "comparisons[1]" in str(error.value)
    assert message in str(error.value)
