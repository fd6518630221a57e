"""Whatever a user's own code reads or starts is followed."""

import json
import os
import shutil
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from boldproof import reads
from boldproof.errors import InputError
from boldproof.ledger import note_versions

# Only the first feature tells the classes apart, so the score says which column was used.
MODEL = """
import glob, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
{at_import}

def late():
    try:
        return int(open("late.txt").read())
    except OSError:
        return 0

def pick(X):
    with open("own.log", "a") as log:
        log.write("picked")
    return X[:, [{column}]]

def make():
    return make_pipeline(FunctionTransformer(pick), SVC())
"""
WAYS = {
    "file": ("", "int(open('column.txt').read())"),
    "library": ("", "int(np.loadtxt('column.txt'))"),
    "thread": ("", "int(ThreadPoolExecutor().submit(np.loadtxt, 'column.txt').result())"),
    "at import": ("COLUMN = int(open('column.txt').read())", "COLUMN"),
    "listing": ("", "len(glob.glob('columns/*'))"),
    "optional file": ("", "late()"),
    "sys.path": ("sys.path.insert(0, 'lib'); far = __import__('own_' + 'far')", "far.COLUMN"),
}


@pytest.fixture
def own(project, monkeypatch):
    rng, y = np.random.default_rng(0), np.tile([0, 1], 48)
    X = rng.normal(size=(96, 2)) + np.outer(y, [9, 0])
    np.savez("a.npz", X=X, y=y, groups=np.arange(96) // 32)
    project.settings["dataset"] = {"kind": "arrays", "path": "a.npz", "ordered": False}
    project.settings["models"] = [{"name": "m", "kind": "own_model.make", "permutations": 0}]
    for folder in ("lib", "columns"):
        Path(folder).mkdir()
    choose(0)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "path_importer_cache", {})
    yield project
    for name in ("own_model", "own_far"):
        sys.modules.pop(name, None)


def choose(column):
    Path("column.txt").write_text(str(column))
    Path("lib/own_far.py").write_text(f"COLUMN = {column}")
    if column:
        Path("columns/one").touch()
        Path("late.txt").write_text("1")


def write_model(at_import, column):
    Path("own_model.py").write_text(MODEL.format(at_import=at_import, column=column))
    os.utime("own_model.py", (1e9, 1e9))


def score(folder):
    return pd.read_csv(folder / "summary.tsv", sep="\t")["mean"][0]


@pytest.mark.parametrize("way", WAYS)
def test_a_change_in_what_the_code_reads_runs_it_again(own, way):
    write_model(*WAYS[way])
    assert score(own.run_here()) == 1
    assert not own.pending()
    choose(1)
    assert score(own.run_here()) < 0.7
    assert not own.pending()


def test_what_the_code_read_is_in_the_provenance(own):
    write_model(*WAYS["file"])
    provenance = json.loads((own.run_here() / "provenance.json").read_text())
    assert {Path(name).name for name in provenance["sha256"]} == {"a.npz", "column.txt"}


@pytest.mark.parametrize("damage", ["", "{}x", '{"column.txt": 1}'])
def test_a_damaged_note_of_reads_hides_no_change(own, damage):
    write_model(*WAYS["file"])
    for path in own.run_here().glob(".boldproof/reads/*/*"):
        path.write_text(damage)
    choose(1)
    assert score(own.run_here()) < 0.7
    assert not own.pending()


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_copied_project_follows_the_file_that_it_reads(own, monkeypatch, is_absolute):
    """That is the original's if it is named in full, and the copy's if it is named from there."""
    original, copy = own.path / "original/code", own.path / "copy/code"
    original.mkdir(parents=True)
    name = original / "column.txt" if is_absolute else Path("../column.txt")
    shutil.copy("a.npz", original)
    monkeypatch.chdir(original)
    write_model("", f"int(open('{name}').read())")
    name.write_text("0")
    own.run_here()
    shutil.copytree(original.parent, copy.parent)
    monkeypatch.chdir(copy)
    assert own.pending() == {"Publish": 1}
    name.write_text("1")
    assert score(own.run_here()) < 0.7


def test_two_jobs_may_not_read_two_versions_of_a_file(own):
    def job():
        reads.forget()
        with reads.watching(["numpy"]):
            np.loadtxt("column.txt")
        reads.note_reads(own.out, ["stamp"], ())

    job()
    choose(1)
    with pytest.raises(InputError, match=r"column\.txt changed during the run"):
        job()


def test_a_module_that_a_notebook_imported_before_an_edit_is_not_run(own):
    write_model("", 0)
    sys.path.append(str(own.path))
    import_module("own_model")
    write_model("", 1)
    assert score(own.run_here()) < 0.7


TARGET = """
def label(events):
    is_left_out = open(events.attrs["path"].name[:6] + ".txt").read() == "out"
    return [None] * len(events) if is_left_out else events.trial_type
"""


def test_a_file_that_left_a_subject_out_is_followed_though_no_job_reads_it(own, scans):
    Path("own_far.py").write_text(TARGET)
    Path("sub-01.txt").write_text("in")
    Path("sub-02.txt").write_text("out")
    own.settings = {"output": "out", "dataset": {"path": str(scans)}, "scenarios": []}
    own.settings["target"] = {"function": "own_far.label", "classes": ["face", "house"]}
    with own.plan().started():
        assert own.pending()["Prepare"] == 1
    Path("sub-02.txt").write_text("in")
    assert own.pending()["Prepare"] == 2


def test_stale_bytecode_is_not_run(own):
    write_model("", 0)
    own.python("-m", "py_compile", "own_model.py")
    write_model("", 1)
    assert list(Path("__pycache__").glob("own_model*"))
    assert score(own.run_here()) < 0.7


def test_after_a_forced_run_no_older_fit_comes_back(project):
    project.run_here(seed=1)
    plan = project.plan()
    plan.force(lambda job: job.rule == "fit")
    with plan.started():
        assert not list(project.out.glob("work/fit/*"))
    project.settings["seed"] = 1
    assert project.pending()["Fit"] == 1


def test_forcing_the_report_keeps_the_fits_of_earlier_settings(project):
    project.run_here(seed=1)
    plan = project.plan()
    plan.force(lambda job: job.rule == "report")
    with plan.started():
        assert list(project.out.glob("work/fit/*"))


def test_a_cache_of_other_versions_is_named(project):
    project.run_here()
    assert not project.plan().other_versions()
    note_versions(project.out, {"numpy": "1.0"})
    assert "numpy 1.0, " in project.boldproof("run", "study.yaml").stderr


WORKERS = """
import os, time
from joblib import Parallel, delayed
from sklearn.svm import SVC

def work():
    open(f"worker-{os.getpid()}", "w").close()
    time.sleep(60)

class Slow(SVC):
    def fit(self, X, y):
        Parallel(2)(delayed(work)() for _ in range(2))
"""


def test_an_estimators_workers_end_with_the_run(project):
    Path("own.py").write_text(WORKERS)
    project.settings["models"] = [{"kind": "own.Slow"}]
    run = project.start("-m", "boldproof", "run", "study.yaml")
    while len(files := list(project.path.glob("worker-*"))) < 2 and run.poll() is None:
        time.sleep(0.1)
    workers = [psutil.Process(int(file.name.removeprefix("worker-"))) for file in files]
    run.kill()
    run.communicate()
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert len(workers) == 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
