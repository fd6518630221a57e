"""A results folder, opened from Python."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from boldproof import open_results
from boldproof.errors import InputError
from boldproof.inference.scoring.held_out import HeldOut
from boldproof.results.tables import COLUMNS, SummaryRow, write_table
from boldproof.stages.summarise.scoring import FALSE_POSITIVE_RATES, describe_predictions


@pytest.fixture
def copied(planted, tmp_path):
    for path in [*planted.glob("*.tsv"), planted / "provenance.json"]:
        shutil.copy(path, tmp_path)
    return tmp_path


def test_tables_and_images_open_in_one_call(planted, table):
    results = open_results(str(planted))
    assert set(results.summary.subject) == {"01"}
    np.testing.assert_array_equal(results.scores.value, table(planted, "scores").value)
    assert np.count_nonzero(results.map("dseg").get_fdata()) == results.clusters.voxels.sum()
    corrupted = results.map(scenario="thermal", level=2.5, draw=2)
    assert corrupted.get_filename().endswith("level-2.5_draw-2_pattern.nii.gz")
    with pytest.raises(InputError, match="no sub-01_model-enet_scenario-thermal_pattern"):
        results.map(scenario="thermal")


def test_a_view_has_the_rows_and_files_of_one_analysis_roi_and_lag(planted, copied):
    provenance = json.loads((copied / "provenance.json").read_bytes())
    first = provenance["analyses"][0] | {"name": "faces", "is_listed": True}
    visual = first | {"name": "visual", "rois": ["ffa", "ppa"], "lags": [0, 2.5]}
    (copied / "provenance.json").write_text(json.dumps(provenance | {"analyses": [first, visual]}))
    places = [("faces", None, None), *(("visual", r, t) for r in ("ffa", "ppa") for t in (0, 2.5))]
    rows = [{"analysis": a, "roi": r, "lag": t, "mean": k} for k, (a, r, t) in enumerate(places)]
    write_table(copied / "summary.tsv", COLUMNS["summary"], rows)
    (copied / "maps").mkdir()
    name = "sub-01_analysis-visual_roi-ppa_lag-2.5_model-enet_scenario-clean_pattern.nii.gz"
    shutil.copy(open_results(planted).find_map(), copied / "maps" / name)

    results = open_results(copied)
    for k, place in enumerate(places):
        assert [row.mean for row in results.view(*place).rows(SummaryRow)] == [k]
    assert results.view().rows(SummaryRow)[0].roi is None
    assert results.view("visual").rows(SummaryRow)[0].mean == 1
    assert results.map(analysis="visual", roi="ppa", lag=2.5).get_filename().endswith(name)
    assert results.view("visual", "ppa", 2.5).find_map("pattern").name == name
    assert results.view("visual", "ffa", 2.5).find_map("pattern") is None
    with pytest.raises(InputError, match=r"no ROI 'v1'\. They have: ffa, ppa"):
        results.view("visual", "v1")


def test_the_folder_is_a_valid_bids_derivative(planted):
    if not (validator := shutil.which("bids-validator-deno", path=Path(sys.executable).parent)):
        pytest.skip("bids-validator-deno is not installed")
    result = subprocess.run([validator, planted, "--ignoreWarnings"], capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_features_on_no_grid_open_as_a_series(run_study, tmp_path):
    y, X = np.arange(40) % 2, np.random.default_rng(0).normal(size=(40, 5))
    X[y == 1, 3] += 4  # Of 0 and 1, the positive class is 1.
    np.savez(tmp_path / "rows.npz", X=X, y=y, groups=np.arange(40) // 10)
    dataset = {"kind": "arrays", "path": tmp_path / "rows.npz"}
    results = open_results(run_study(dataset=dataset, inference={"permutations": 0}))
    assert results.map().idxmax() == 3
    assert results.clusters.empty


def test_names_come_back_as_they_were_given(copied):
    names = ["=1+1", "'=1+1", "-3", "007", "1e3", "n/a", "NA", "True", 'a\t"b"', "c\nd", "é"]
    rows = [{"subject": name, "class": name, "x": -1.5, "cluster": 1} for name in names]
    write_table(copied / "clusters.tsv", COLUMNS["clusters"], rows)
    clusters = open_results(copied).clusters
    assert clusters.subject.tolist() == clusters["class"].tolist() == names
    assert clusters.model.isna().all()
    assert (clusters.x == -1.5).all()
    assert "\t'=1+1\t" in (copied / "clusters.tsv").read_text("utf-8")


def test_a_class_s_map_is_found_by_its_name(oddly_named, odd_names):
    results = open_results(oddly_named)
    for k, name in enumerate(odd_names):
        assert results.map(class_name=name).get_fdata().max(axis=(1, 2)).argmax() // 2 == k


def test_what_is_not_a_results_folder_is_refused(copied):
    with pytest.raises(InputError, match="holds no finished results"):
        open_results(copied / "nowhere")
    pd.read_csv(copied / "summary.tsv", sep="\t").to_csv(copied / "summary.tsv", sep=";")
    with pytest.raises(InputError, match=r"summary\.tsv is not as boldproof wrote it"):
        open_results(copied)
    (copied / "provenance.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match="is in format 3"):
        open_results(copied)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_confusions_and_roc_curves_agree_with_scikit_learn(n_classes):
    rng, outputs, folds = np.random.default_rng(0), n_classes if n_classes > 2 else 1, []
    for repeat, index in np.ndindex(2, 3):
        true = np.arange(60) % n_classes
        evidence = (np.eye(n_classes)[true] + rng.normal(size=(60, n_classes))).round()
        decisions = evidence[None, :, -outputs:]
        folds.append(
            HeldOut(repeat, index, true[None], evidence.argmax(1)[None], decisions, None, true)
        )
    found, first = describe_predictions(folds, n_classes), folds[:3]
    expected = sum(confusion_matrix(fold.targets[0], fold.predictions[0]) for fold in first)
    np.testing.assert_array_equal(found.confusion, expected)
    for k, curve in enumerate(found.roc):
        member = k if outputs > 1 else 1
        areas = [roc_auc_score(f.targets[0] == member, f.decisions[0, :, k]) for f in first]
        assert np.trapezoid(curve, FALSE_POSITIVE_RATES) == pytest.approx(np.mean(areas), abs=2e-3)


def test_the_manual_lists_every_column_and_key(planted):
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text("utf-8")
    results = open_results(planted)
    names = [column for columns in COLUMNS.values() for column in columns]
    names += [*results.provenance, *results.details("01", "enet"), *results.data("01")]
    names += [path.name.split("_")[-1].split(".")[0] for path in planted.glob("maps/*.gz")]
    names += [path.name for path in planted.glob("*.*") if not path.name.startswith(".")]
    assert {name for name in names if f"`{name}`" not in page} == set()
