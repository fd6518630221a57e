import copy
import gc
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import boldproof
from boldproof.errors import InputError


@pytest.fixture
def study(trials, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", X=trials.X, y=trials.y, groups=trials.runs, other=trials.X[:, 0] > 0)
    dataset, inference = {"kind": "arrays", "path": "data.npz"}, {"permutations": 39}
    return {"output": "out", "dataset": dataset, "inference": inference}


def test_a_file_a_dict_and_arrays_give_the_same_numbers(study, trials, tmp_path):
    (tmp_path / "study.yaml").write_text(json.dumps(study | {"output": "other"}))
    expected = boldproof.run("study.yaml", report=False)
    for results in (
        boldproof.run(study, report=False),
        boldproof.decode(trials.X, trials.y, trials.runs, inference=study["inference"]),
    ):
        assert type(results) is type(boldproof.open_results("other"))
        pd.testing.assert_frame_equal(results.summary, expected.summary)
        pd.testing.assert_series_equal(results.map(), expected.map())


def test_a_second_dict_may_not_replace_the_first(study):
    first = boldproof.run(study, report=False)
    with pytest.raises(InputError, match="holds the results of a study run from Python"):
        boldproof.run(study | {"target": {"column": "other"}}, report=False)
    assert boldproof.open_results("out").summary.equals(first.summary)
    assert boldproof.run(study | {"seed": 1}, report=False).provenance["study"]["seed"] == 1


def test_code_whose_changes_would_go_unseen_is_not_cached(study, monkeypatch):
    from sklearn.linear_model import RidgeClassifier

    monkeypatch.setattr("__main__.model", RidgeClassifier(), raising=False)
    with pytest.raises(InputError, match="Move it to a file"):
        boldproof.run(study | {"models": ["__main__.model"]})


def test_only_long_work_shows_progress(study, monkeypatch, capsys):
    monkeypatch.setattr("boldproof.api.running.QUIET_SECONDS", 1e6)
    boldproof.run(study, report=False)
    monkeypatch.setattr("boldproof.api.running.QUIET_SECONDS", 0)
    boldproof.run(study | {"seed": 1}, report=False, progress=False)
    assert capsys.readouterr() == ("", "")
    boldproof.run(study | {"seed": 2}, report=False)
    assert "step 1 of" in capsys.readouterr().err


def test_results_show_their_answers_and_keep_names_as_text(decode, trials):
    results = decode(trials.X, np.char.add("<i>", trials.y), trials.runs)
    assert "Is the decoding real? Yes." in repr(results)
    page = results._repr_html_()
    assert "<b>Yes.</b>" in page
    assert "&lt;i&gt;face" in page
    assert "<i>" not in page


def test_temporary_results_last_as_long_as_whatever_needs_them(results):
    twin = pickle.loads(pickle.dumps(results))
    folder, view, image = twin.folder, copy.copy(twin).view(), twin.map()
    folders = [folder, view.results.folder]
    del twin
    gc.collect()
    assert len(view.stored_score("accuracy").null) == 39
    del view
    gc.collect()
    assert not any(folder.exists() for folder in folders)
    assert np.array_equal(image.get_fdata(), results.map().get_fdata())


def test_saved_results_open_and_replace_nothing_unasked(results, decode, trials, study, tmp_path):
    results.save("out")
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert boldproof.open_results("out").clusters.equals(results.clusters)
    flat = decode(trials.X, trials.y, trials.runs)
    for attempt, message in (
        (lambda: flat.save("out"), "already holds results"),
        (lambda: decode(trials.X, trials.y, trials.runs, output="out"), "already holds results"),
        (lambda: flat.save(".", overwrite=True), "files that boldproof did not write"),
        (lambda: boldproof.run(study), "holds the results of an earlier study"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
    assert flat.save("out", overwrite=True).find_map("dseg") is None
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_the_report_is_one_file(results, tmp_path):
    page = results.write_report(tmp_path / "faces.html").read_text("utf-8")
    assert "Decoding face against house" in page
    assert str(results.folder.parent) not in page
    assert [path.name for path in tmp_path.iterdir()] == ["faces.html"]
    with pytest.raises(InputError, match="Name the report's file"):
        results.write_report()
