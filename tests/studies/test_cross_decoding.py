import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from boldproof.errors import InputError

RIDGE = {"name": "enet", "kind": "sklearn.linear_model.RidgeClassifier", "permutations": 0}
HANDS = {"train": "hand == 'left'", "test": "hand == 'right'"}


@pytest.fixture
def rows():
    """Six runs in three sessions. Each shows four conditions twice to each hand."""
    rng = np.random.default_rng(0)
    kinds = rng.permuted(np.tile(np.arange(16), (6, 1)), axis=1).ravel()
    y, groups = kinds % 2, np.repeat(np.arange(6), 16)
    return {
        "X": (rng.normal(size=(96, 10)) + 0.7 * y[:, None]).astype(np.float32),
        "y": y,
        "groups": groups,
        "session": groups // 2 + 1,
        "hand": np.where(kinds < 8, "left", "right"),
        "picture": kinds % 4,
    }


@pytest.fixture
def decode(study, tmp_path):
    def run(arrays, **settings):
        np.savez(path := tmp_path / "data.npz", **arrays)
        return study(dataset={"kind": "arrays", "path": path}, **settings)

    return run


def scikit_learns(rows, train, test):
    X, y = rows["X"], rows["y"]
    predicted = RidgeClassifier().fit(X[train], y[train]).predict(X[test])
    return balanced_accuracy_score(y[test], predicted)


def fold_scores(results):
    return results.table("scores", metric="balanced_accuracy", scenario="clean").value.tolist()


@pytest.mark.parametrize("cv", [HANDS, {"train": "hand == 'left'"}, {"test": "Hand != 'left'"}])
def test_sides_that_share_runs_still_hold_a_run_out(decode, rows, cv):
    is_left, runs = rows["hand"] == "left", rows["groups"]
    expected = [
        scikit_learns(rows, is_left & (runs != k), ~is_left & (runs == k)) for k in range(6)
    ]
    assert fold_scores(decode(rows, cv=cv, models=[RIDGE])) == pytest.approx(expected)


@pytest.mark.parametrize("train", ["session == 1", "session in ['1']", "run < 2"])
def test_sides_that_share_no_run_are_one_fit(decode, rows, train):
    results = decode(rows, cv={"train": train, "test": "session == 3"}, models=[RIDGE])
    expected = scikit_learns(rows, rows["session"] == 1, rows["session"] == 3)
    assert fold_scores(results) == pytest.approx([expected])


def test_whole_sessions_are_held_out(decode, rows):
    X, y, cv = rows["X"], rows["y"], LeaveOneGroupOut()
    expected = cross_val_score(RidgeClassifier(), X, y, groups=rows["session"], cv=cv)
    results = decode(rows, cv={"hold_out": "session"}, models=[RIDGE])
    assert fold_scores(results) == pytest.approx(expected)


def test_a_value_that_cuts_through_runs_is_held_out_with_the_run(decode, rows):
    hands, runs = rows["hand"], rows["groups"]
    expected = [
        scikit_learns(rows, (hands != hand) & (runs != k), (hands == hand) & (runs == k))
        for k in range(6)
        for hand in ("left", "right")
    ]
    results = decode(rows, cv={"hold_out": "hand"}, models=[RIDGE])
    assert fold_scores(results) == pytest.approx(expected)


def test_merged_classes_score_as_the_same_classes_named_in_the_file(decode, rows):
    merged = {"classes": {"odd": [1, 3], "even": [0, 2]}}
    results = decode(rows | {"y": rows["picture"]}, target=merged)
    assert fold_scores(results) == fold_scores(decode(rows))
    assert results.row().p_value == 1 / 40


def test_an_error_on_one_side_leaves_the_other_alone(decode, rows):
    """With every label wrong on one side the score is mirrored, and on both it is restored."""
    scenarios = [
        {"name": side, "error": "wrong_labels", "sweep": {"p": [1]}, "applies_to": side}
        for side in ("train", "test", "both")
    ]
    results = decode(rows, cv=HANDS, models=[RIDGE], scenarios=scenarios, draws=1)
    clean = results.row()["mean"]
    found = [results.row(scenario=side)["mean"] for side in ("train", "test", "both")]
    assert clean > 0.7
    assert found == pytest.approx([1 - clean, 1 - clean, clean])


def test_maps_are_of_the_training_side(study, rows, tmp_path):
    """The left hand has its signal in one corner, and the right hand in another."""
    volumes = np.random.default_rng(1).normal(size=(8, 8, 4, 96)).astype(np.float32)
    is_left = rows["hand"] == "left"
    volumes[:3, :3, :, is_left & (rows["y"] == 1)] += 3
    volumes[5:, 5:, :, ~is_left & (rows["y"] == 1)] += 3
    nib.save(nib.Nifti1Image(volumes, np.eye(4)), tmp_path / "betas.nii")
    table = pd.DataFrame({"y": rows["y"], "run": rows["groups"], "hand": rows["hand"]})
    table.to_csv(tmp_path / "betas.csv", index=False)
    dataset = {"kind": "images", "path": tmp_path, "table": "betas.csv", "images": "betas.nii"}
    results = study(dataset=dataset, target={"column": "y"}, cv=HANDS)
    expected = np.corrcoef(volumes[6, 6, 0, is_left], rows["y"][is_left])[0, 1]
    assert results.map("correlation")[6, 6, 0] == pytest.approx(expected, abs=1e-3)
    assert results.map("dseg")[:3, :3].all()
    assert not results.map("dseg")[5:, 5:].any()
    assert results.row().p_value > 0.05


@pytest.mark.parametrize("cv", [{"hold_out": "site"}, {"train": "site == 'a'"}])
def test_sites_are_decoded_across_subjects(study, rows, tmp_path, cv):
    nib.save(nib.Nifti1Image(rows["X"].T.reshape(5, 2, 1, 96), np.eye(4)), tmp_path / "maps.nii")
    sites = np.repeat(list("abc"), 32)
    table = pd.DataFrame({"id": np.arange(96), "y": rows["y"], "site": sites})
    table.to_csv(tmp_path / "people.csv", index=False)
    dataset = {"kind": "images", "path": tmp_path, "table": "people.csv", "images": "maps.nii"}
    results = study(dataset=dataset, target={"column": "y"}, cv=cv, models=[RIDGE])
    tests = [sites == site for site in "abc"] if "hold_out" in cv else [sites != "a"]
    assert fold_scores(results) == pytest.approx([scikit_learns(rows, ~own, own) for own in tests])


def test_bids_runs_with_merged_classes_and_entities(study, real_data):
    results = study(
        dataset={"path": real_data / "haxby_slice"},
        target={"lag": 0, "classes": {"one": ["face", "cat"], "two": ["house", "chair"]}},
        cv={
            "train": "run <= 6 and trial_type in ['face', 'house']",
            "test": "run > 6 and trial_type in ['face', 'house']",
        },
    )
    assert len(results.table("scores", model="enet", metric="accuracy")) == 1
    assert results.row()["mean"] > 0.85
    assert results.row().ci_low > 0.5
    assert results.row(model="control")["mean"] < results.row()["mean"]


def test_a_single_run_is_still_cut_into_stretches(study, real_data):
    """Hearing against seeing, learnt from sums and tested on sentences."""
    classes = {"heard": ["calculaudio", "phraseaudio"], "seen": ["calculvideo", "phrasevideo"]}
    results = study(
        dataset={"path": real_data / "localizer"},
        target={"classes": classes},
        cv={"train": "trial_type.str.startswith('calcul')"},
    )
    assert len(results.table("scores", model="enet", metric="accuracy")) == 5
    assert results.row()["mean"] > 0.75


def test_fingers_transfer_to_the_weaker_hand_as_well_as_with_scikit_learn(decode, real_data):
    """Class boundaries that fit the stronger hand cost 0.05 here."""
    files = [np.load(file) for file in sorted((real_data / "two_hands").glob("*.npz"))]
    rows = {
        name: np.concatenate([file[name] for file in files]) for name in ("y", "groups", "hand")
    }
    padded = [np.pad(file["X"], [(0, 0), (0, 375 - file["X"].shape[1])]) for file in files]
    rows |= {"X": np.concatenate(padded), "subjects": np.repeat(np.arange(12), 80)}
    found = decode(rows, cv={"train": "hand == 'first'"}).row(subject="group")
    assert found["mean"] > 0.400 - 0.03
    assert found.p_value < 0.001


@pytest.mark.parametrize(
    ("cv", "cause"),
    [
        ({"train": "hand == 'Left'"}, "selects nothing .* hand is 'left', 'right'"),
        ({"train": "foot == 1"}, "failed on .* Its columns are"),
        ({"train": "session"}, "not a condition"),
        ({"train": "session < 3", "test": "session > 1"}, "both select 16 of the trials"),
        ({"train": "hand == 'left'", "test": "hand == 'right' and y == 1"}, "no sample of '0'"),
        ({"train": "session > 0"}, "The rest, which is the test side, has no sample"),
        ({"hold_out": "sesion"}, "no 'sesion' .*session"),
        ({"hold_out": "y"}, "leaves no two targets to train on"),
        ({"hold_out": "session", "method": "4-fold"}, "only 3 values"),
    ],
)
def test_what_cannot_be_decoded_stops_with_the_cause(decode, rows, cv, cause):
    with pytest.raises(InputError, match=cause):
        decode(rows, cv=cv)
