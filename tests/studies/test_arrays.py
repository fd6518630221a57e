import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from boldproof.errors import InputError
from boldproof.sources.kinds.arrays import ArraysDataset
from boldproof.sources.source import Request


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 160)
    X = rng.normal(size=(160, 12, 12)).astype(np.float32)
    X[y == 1, 2:6, 5:11] += 0.8
    return {"X": X, "y": y, "groups": rng.permutation(160) % 4}


@pytest.fixture
def decode(study, tmp_path):
    def run(arrays, ordered=True, **settings):
        np.savez(path := tmp_path / "data.npz", **arrays)
        return study(dataset={"kind": "arrays", "path": path, "ordered": ordered}, **settings)

    return run


def test_scores_equal_scikit_learns(decode, data):
    X = data["X"].reshape(160, -1)[:, 20:50]
    model = {"name": "ridge", "kind": "sklearn.linear_model.RidgeClassifier", "permutations": 0}
    results = decode(data | {"X": X}, models=[model])
    for metric, scoring in (("balanced_accuracy",) * 2, ("accuracy",) * 2, ("auc", "roc_auc")):
        expected = cross_val_score(
            RidgeClassifier(),
            X,
            data["y"],
            groups=data["groups"],
            cv=LeaveOneGroupOut(),
            scoring=scoring,
        )
        assert results.table("scores", metric=metric).value.to_numpy() == pytest.approx(expected)


def test_pictures_keep_their_grid(decode, data):
    labels = decode(data).map("dseg")[..., 0]
    assert (labels[2:6, 5:11] == 1).mean() > 0.9
    assert (labels > 0).sum() < 30


def test_features_get_a_pattern_and_no_regions(decode, data):
    results = decode(data | {"X": data["X"][:, 3]})
    path = results.path / "maps" / "sub-01_model-enet_scenario-clean_pattern.tsv"
    pattern = pd.read_csv(path, sep="\t").pattern
    assert set(pattern.nlargest(6).index) == set(range(5, 11))
    assert not list(results.path.glob("maps/sub-*dseg*"))


@pytest.mark.parametrize(
    ("convert", "target", "metric"),
    [
        (lambda y: y.astype(bool), {}, "balanced_accuracy"),
        (lambda y: np.array(["a", "b"])[y], {}, "balanced_accuracy"),
        (lambda y: y.astype(float), {}, "r"),
        (lambda y: y.astype(float), {"kind": "classes"}, "balanced_accuracy"),
        (lambda y: y, {"kind": "continuous"}, "r"),
    ],
)
def test_the_type_of_y_decides_the_kind_of_target(decode, data, convert, target, metric):
    assert decode(data | {"y": convert(data["y"])}, target=target).row(metric)["mean"] > 0.75


def test_text_that_stands_for_nothing_is_no_class(data, tmp_path):
    np.savez(path := tmp_path / "data.npz", **data | {"y": ["a", "nan", "b", "n/a"] * 40})
    labels = ArraysDataset(kind="arrays", path=path).find_rows(Request()).labels
    assert (labels.classes, labels.rows.tolist()) == (["a", "b"], list(range(0, 160, 2)))


def test_misnamed_subjects_are_not_taken_for_one(data, tmp_path):
    dataset = ArraysDataset(kind="arrays", path=tmp_path / "data.npz")
    np.savez(dataset.path, **data, subject=np.arange(160) // 40)
    with pytest.raises(InputError, match="'subject' is not read"):
        dataset.find_rows(Request())
    np.savez(dataset.path, **data, subject=data["groups"])  # Each is held out whole.
    assert len(set(dataset.find_rows(Request()).labels.runs)) == 4


def test_independent_rows_may_be_sorted_by_class(decode, data):
    order = np.argsort(data["y"])
    results = decode({name: values[order] for name, values in data.items()}, ordered=False)
    assert results.row().p_value == 1 / 40


def test_a_drift_common_to_the_runs_is_not_taken_for_the_classes(decode):
    time = np.arange(160) % 20
    X = np.random.default_rng(0).normal(size=(160, 30)) + time[:, None] / 10
    row = decode({"X": X, "y": time // 10, "groups": np.arange(160) // 20}).row()
    assert row["mean"] > 0.75
    assert np.isnan(row.p_value)


def test_texts_are_corrupted_before_they_become_features(decode, data):
    texts = np.array(["the quick brown fox", "a lazy sleeping dog"])[data["y"]]
    shouting = {"name": "caps", "error": "upper_case", "sweep": {"p": [1]}}
    results = decode(data | {"X": texts}, scenarios=[shouting | {"applies_to": "test"}], draws=1)
    assert results.row()["mean"] == 1
    assert results.row(scenario="caps")["mean"] != 1


def test_names_stay_text_in_tables_and_safe_in_paths(decode, data):
    results = decode(data, models=[{"name": "=1+1/../x"}])
    assert set(results.table("summary").model) == {"'=1+1/../x"}
    assert len(list(results.path.glob("maps/sub-01_model-11x*_dseg.nii.gz"))) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": None}, "has no 'groups'"),
        ({"y": np.zeros(7)}, r"y has shape \(7,\), but X has 160"),
        ({"y": np.zeros(160, int)}, "never varies"),
        ({"y": np.array([{}] * 160)}, "unpickled"),
        ({"X": np.full((160, 2), np.inf)}, "infinite"),
        ({"X": np.full((160, 2), 1e40)}, "huge"),
        ({"X": np.full((160, 2), "1.5")}, "one text a sample"),
        ({"X": np.full(160, b"text")}, r"X\.astype\(str\)"),
        ({"groups": np.r_[1, 2, np.nan, np.ones(157)]}, r"groups\[2\] is missing"),
        ({"y": 20 + np.arange(160) % 50}, "50 different values"),
        ({"y": np.arange(160) % 4 == 0, "groups": np.arange(160) % 4}, "all have the same target"),
    ],
)
def test_bad_arrays_are_named(decode, data, change, message):
    arrays = {name: values for name, values in (data | change).items() if values is not None}
    with pytest.raises(InputError, match=message):
        decode(arrays)


def test_settings_that_would_do_nothing_are_refused(decode, data):
    with pytest.raises(InputError, match=r"target\.lag, preprocess\.smoothing"):
        decode(data, target={"lag": 2}, preprocess={"smoothing": 4})


def test_an_absurd_header_is_refused_unread(study, data, tmp_path):
    np.savez(path := tmp_path / "data.npz", y=data["y"], groups=data["groups"])
    with zipfile.ZipFile(path, "a") as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "<f4", "fortran_order": False, "shape": (160, 10**12)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match="X has shape"):
        study(dataset={"kind": "arrays", "path": path})


def test_a_cut_off_file_is_named(study, data, tmp_path):
    np.savez(path := tmp_path / "data.npz", **data)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"data\.npz is cut off"):
        study(dataset={"kind": "arrays", "path": path})
