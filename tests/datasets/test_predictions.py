"""predictions.tsv joins the user's own files, and gives the summary's scores again."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from boldproof import open_results
from boldproof.errors import InputError


@pytest.fixture
def run(run_study):
    def run(dataset, **settings):
        quick = {"scenarios": [], "inference": {"permutations": 0, "null_maps": 20}}
        return open_results(run_study(dataset=dataset, **quick | settings))

    return run


def joined(results):
    files = {run.name: pd.read_csv(run.events, sep="\t") for run in results.record.runs}
    events = pd.concat(files, names=["run", "event"])
    return results.predictions.merge(events, on=["run", "event"], suffixes=("", "_logged")), events


def assert_scores_again(results, analysis, scorers):
    held_out = results.predictions.query("analysis == @analysis and fold.notna()")
    summary = results.summary.query("analysis == @analysis").set_index(["model", "metric"])
    for model, own in held_out.groupby("model"):
        for metric, score in scorers.items():
            again = np.mean([score(fold) for _, fold in own.groupby(["repeat", "fold"])])
            assert again == pytest.approx(summary["mean"][model, metric], rel=1e-5, abs=1e-6)


def test_each_selected_gamble_has_one_row_a_repeat(bids, real_data, run):
    files = sorted((real_data / "bids_events/ds005").glob("sub-0[12]/func/*_events.tsv"))
    for number, file in enumerate(files[:4], 1):
        stem = f"sub-01_task-t_run-{number}"
        shutil.copy(file, bids.path(f"{stem}_events.tsv"))
        bids.image(f"{stem}_bold.nii.gz", bids.noise(240))
    choice = {"column": "respcat", "classes": [1, 0]}
    results = run(
        {"path": bids.root},
        target={"column": "gain", "samples": "trial", "query": "response_time > 1.2"},
        cv={"method": "2-fold", "repeats": 2},
        analyses=[{"name": "gain"}, {"name": "choice", "target": choice}],
    )
    rows, events = joined(results)
    assert len(rows) == len(results.predictions)
    assert (rows.groupby(["analysis", "model", "repeat", "run", "event"]).size() == 1).all()
    assert (rows.groupby(["analysis", "model", "repeat"]).size() == len(events)).all()
    assert (rows.onset == rows.onset_logged).all()
    is_selected = rows.response_time > 1.2
    assert (is_selected == (rows.dropped_because != "target.query leaves it out")).all()
    assert (rows.fold.isna() == rows.dropped_because.notna()).all()
    assert rows[is_selected].fold.notna().mean() > 0.95
    gain, choice = (own for _, own in rows[rows.fold.notna()].groupby("analysis", sort=False))
    assert (gain.true == gain.gain).all()
    centred = gain.gain - gain.groupby("run").gain.transform("mean")
    np.testing.assert_allclose(gain.true_centred, centred, atol=1e-4)
    assert (choice.true == choice.respcat.astype(str)).all()
    assert_scores_again(
        results,
        "gain",
        {
            "r": lambda f: np.corrcoef(f.true_centred, f.decision)[0, 1],
            "r2": lambda f: metrics.r2_score(f.true_centred, f.predicted),
            "mse": lambda f: metrics.mean_squared_error(f.true_centred, f.predicted),
        },
    )
    assert_scores_again(
        results,
        "choice",
        {
            "balanced_accuracy": lambda f: metrics.balanced_accuracy_score(
                [*f.true], [*f.predicted]
            ),
            "auc": lambda f: metrics.roc_auc_score(f.true == "1", f.decision),
        },
    )


def test_rows_are_the_file_s_own_whatever_was_sorted_shifted_or_dropped(bids, run):
    lines = [
        "onset\tduration\ttrial_type\tvalue",
        *("70\t4\t=b\t1", "\t\t\t", "10\t4\t-a\t2", "", "n/a\t4\t-a\t3", "30\t4\t=b\t4"),
        *("50\t4\t-a\t5", "90\t4\trest\t6", "116\t2\t-a\t7", "100\t4\tn/a\t8", "50\t4\t-a\t5"),
    ]
    for number in (1, 2):
        stem = f"sub-01_task-t_run-{number}"
        bids.run(stem)
        bids.path(f"{stem}_events.tsv").write_text("\n".join(lines))
    amounts = {"column": "value", "kind": "continuous"}
    results = run(
        {"path": bids.root},
        target={"classes": ["-a", "=b"], "onset_shift": 1},
        preprocess={"dummy_volumes": 3},
        analyses=[
            {"name": "volumes"},
            {"name": "convolved", "target": amounts},
            {"name": "lags", "lags": [4, 6]},
            {"name": "listed", "lags": [4, 6], "predictions": True},
            {"name": "off", "predictions": False},
        ],
    )
    assert set(results.predictions.analysis) == {"volumes", "convolved", "listed"}
    rows = joined(results)[0].query("model == 'enet' and run.str.endswith('1')")
    np.testing.assert_array_equal(rows.onset, rows.onset_logged)
    assert set(rows.query("analysis == 'listed' and onset == 10").time) == {16, 18, 20}
    rows = rows.query("analysis == 'volumes'")
    held_out = rows[rows.fold.notna()]
    assert (held_out.true == held_out.trial_type).all()
    assert (held_out.time - held_out.onset).tolist() == 4 * [6, 8]
    assert rows.dropna(subset="dropped_because").set_index("event").dropped_because.to_dict() == {
        3: "it has no onset",
        6: "it is of another class",
        7: "its response falls on no usable volume",
        8: "it has no target",
        9: "another event has the same onset and duration",
    }
    volumes = results.predictions.query("analysis == 'convolved' and fold.notna()")
    assert volumes.event.isna().all()
    assert len(volumes) == 2 * 2 * 57
    mse = {"mse": lambda f: metrics.mean_squared_error(f.true_centred, f.predicted)}
    assert_scores_again(results, "convolved", mse)
    text = (results.folder / "predictions.tsv").read_text("utf-8")
    assert "\t'=b\t" in text
    assert "\t=b" not in text


def test_noise_does_not_seem_to_predict_the_runs_means_and_no_run_is_missing(bids, run):
    onsets = np.arange(10, 100, 8)
    for number in range(1, 6):
        value = 10 * number + bids.rng.normal(size=len(onsets)) * (number < 5)
        bids.run(f"sub-01_task-t_run-{number}", onset=onsets, duration=2, value=value)
    target = {"column": "value", "samples": "trial", "query": "onset > 10"}
    rows = run({"path": bids.root}, target=target).predictions.query("model == 'enet'")
    assert abs(rows.true.corr(rows.predicted)) < 0.3
    assert len(rows) == 5 * len(onsets)
    last = rows[rows.run.str.endswith("5")]
    assert set(last.true[1:]) == {50}
    first, *others = last.dropped_because
    assert first == "target.query leaves it out"
    assert all(why.startswith("its run was left out: its value never changes") for why in others)


def test_an_event_of_a_condition_s_file_has_its_row_there(bids, run):
    bids.image("bold.nii.gz")
    (bids.root / "a.txt").write_text("85 6 1\n20 6 0\n10 6 1\n")
    (bids.root / "b.txt").write_text("35 6 1\n60 6 1\n")
    events = {name: bids.root / f"{name}.txt" for name in "ab"}
    runs = [{"image": bids.image(f"{k}.nii.gz"), "events": events} for k in range(2)]
    rows = run({"kind": "runs", "runs": runs}, target={"samples": "block"}).predictions
    found = set(zip(rows.true, rows.event, rows.onset, strict=True))
    assert found == {("a", 0, 85), ("a", 2, 10), ("b", 0, 35), ("b", 1, 60)}


@pytest.mark.parametrize("subjects", ["within", "across"])
def test_shuffled_rows_of_arrays_keep_their_numbers(run, tmp_path, subjects):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        np.ndindex(2, 3, 2, 4, 2), columns=["subjects", "groups", "side", "y", "turn"]
    ).sample(frac=1, random_state=0, ignore_index=True)
    rows.loc[len(rows)] = 7, 0, 0, 3, 0
    X = rng.normal(size=(len(rows), 6)) + np.eye(6)[rows.y]
    np.savez(tmp_path / "rows.npz", X=X, **rows)
    results = run(
        {"kind": "arrays", "path": tmp_path / "rows.npz", "ordered": False},
        target={"classes": [0, 1, 2]},
        cv={"train": "side == 0", "subjects": subjects},
    )
    found = results.predictions.merge(rows, left_on="event", right_index=True)
    assert sorted(found.event) == list(rows.index)
    assert (found.subject == found.subjects.astype(str)).all()
    why = np.select(
        [found.y == 3, found.side == 0], ["it is of another class", "it is only trained on"], ""
    )
    assert found.dropped_because.fillna("").tolist() == why.tolist()
    held_out = found[found.fold.notna()]
    assert (held_out.true == held_out.y.astype(str)).all()
    folds = held_out.groupby(["subject", "fold"])
    areas = [
        metrics.roc_auc_score(f.y == k, f[f"decision_{k}"]) for _, f in folds for k in range(3)
    ]
    auc = results.summary.query("subject == 'group' and metric == 'auc'")["mean"].item()
    assert np.mean(areas) == pytest.approx(auc)


def test_a_table_of_maps_is_joined_by_its_index(bids, run):
    lines = ["image,age"]
    for k in range(8):
        bids.image(f"{k}.nii", bids.noise()[..., 0])
        lines += [f"{k}.nii,{'n/a' if k == 5 else 60 - 4.5 * k}", *[","] * (k == 2)]
    (bids.root / "maps.csv").write_text("\n".join(lines))
    dataset = {"kind": "images", "path": bids.root, "table": "maps.csv"}
    rows = run(dataset, target={"column": "age"}).predictions
    rows = rows.merge(pd.read_csv(bids.root / "maps.csv"), left_on="event", right_index=True)
    assert sorted(rows.image) == [f"{k}.nii" for k in range(8)]
    np.testing.assert_array_equal(rows.true, rows.age)
    assert rows.set_index("image").dropped_because.dropna().to_dict() == {
        "5.nii": "it has no target"
    }


def test_parcels_cannot_list_their_predictions(bids, run):
    for number in (1, 2):
        bids.run(f"sub-01_task-t_run-{number}")
    atlas = bids.image("atlas.nii", 1 + np.indices(bids.shape, np.int16)[0] // 3)
    with pytest.raises(InputError, match="but not their predictions"):
        run({"path": bids.root}, atlas={"image": atlas}, rois="atlas", predictions=True)
