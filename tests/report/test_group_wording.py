import json

import numpy as np

from boldproof import open_results
from boldproof.report import write_report


def test_the_report_says_who_shared_an_order_and_who_was_left_out(run_study, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.permuted(np.tile(np.arange(24) % 2, (7, 2, 1)), axis=2)
    y[0], y[2:5] = np.arange(24) // 12, y[1]
    subjects, runs, _ = np.indices(y.shape).reshape(3, -1)
    X = rng.normal(size=(y.size, 5, 5))
    X[:, :2, :2] += 2 * y.reshape(-1, 1, 1)
    np.savez(path := tmp_path / "a.npz", X=X, y=y.ravel(), groups=runs, subjects=subjects)
    folder = run_study(dataset={"kind": "arrays", "path": path}, inference={"permutations": 39})

    decoders = json.loads((folder / "provenance.json").read_text())["analyses"][0]["decoders"]
    assert [decoder["cohort"] for decoder in decoders] == [None, *"1111", None, None]
    assert [decoder["in_group"] for decoder in decoders] == [False] + 6 * [True]
    write_report(folder)
    page = " ".join((folder / "report.html").read_text().split())
    assert "336 samples over all subjects, each with 25 features" in page
    assert "within each of 6 subjects" in page
    assert "1 subject (0) had no valid permutation test. They are left out" in page
    assert "Of the subjects, 4 saw the trials in an order that others saw too" in page
    assert "leave out 1 subject (0) whose design" in page
    assert "t maps under those permutations" in page


def test_a_drift_that_all_share_is_no_region_of_a_rising_target(run_study, tmp_path):
    rng, time = np.random.default_rng(0), np.linspace(0, 2, 20)
    y = time + 0.3 * rng.normal(size=(8, 4, 20)).cumsum(axis=2)
    subjects, runs, trials = np.indices(y.shape).reshape(3, -1)
    X = rng.normal(size=(y.size, 9, 9))
    X[:, :3, :3] += time[trials, None, None]
    X[:, -3:, -3:] += y.reshape(-1, 1, 1)
    np.savez(path := tmp_path / "a.npz", X=X, y=y.ravel(), groups=runs, subjects=subjects)
    folder = run_study(dataset={"kind": "arrays", "path": path}, inference={"permutations": 19})

    decoders = json.loads((folder / "provenance.json").read_text())["analyses"][0]["decoders"]
    assert not any(decoder["cohort"] for decoder in decoders)
    found = np.reshape(open_results(folder).map("dseg").dataobj, (9, 9))
    assert not found[:3, :3].any()
    assert found[-3:, -3:].all()
    write_report(folder)
    assert "centred on their mean over the permutations" in (folder / "report.html").read_text()
