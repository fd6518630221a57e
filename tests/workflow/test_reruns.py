"""For each change: the jobs that run again, and results equal to those of a run from scratch."""

import copy
import json
import os
import shutil
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pytest

FILTER = """
from boldproof.injection import Filter
from own_helper import GAIN

class Hum(Filter):
    size: float

    def apply(self, data, rng):
        return data + GAIN * self.size * rng.normal(size=data.shape)
"""
SETTINGS = {
    "dataset": {"path": "bids"},
    "target": {"column": "trial_type"},
    "models": [{"name": "a", "n_lambdas": 5}, {"name": "b", "n_lambdas": 3}],
    "scenarios": [
        {"name": "spikes", "error": "spikes", "sweep": {"share": [0.05]}},
        {"name": "hum", "error": "own_filter.Hum", "sweep": {"size": [5]}},
    ],
    "draws": 1,
}
# Two subjects, three conditions, and two models besides the control. The group has maps too.
EVERYTHING = {
    **{"LoadRun": 6, "MakeMask": 2, "Prepare": 2, "Survey": 2, "Split": 2, "Inject": 4},
    **{"Fit": 18, "Segment": 12, "SegmentGroup": 6, "Summarise": 9},
    **{"ListSamples": 2, "ListPredictions": 2, "Compare": 1, "EstimatePrevalence": 3},
}
RUN = """
import json
from pathlib import Path
from boldproof.config.study import read_study
from boldproof.planning.plan import plan_study, run_in_process

study = read_study(Path("study.yaml"))
print(json.dumps([type(step.stage).__name__ for step in plan_study(study).pending()]))
run_in_process(study, report=False)
"""


def events(project):
    return sorted(project.path.glob("bids/sub-02/func/*_events.tsv"))[0]


def append(path, text):
    path.write_text(path.read_text() + text)


def nothing(project):
    pass


def touch_every_input(project):
    for path in [*project.path.glob("bids/**/*.*"), *project.path.glob("*.py")]:
        os.utime(path)


def comment_on_the_filter(project):
    append(project.path / "own_filter.py", "# A comment.\n")


def change_fdr(project):
    project.settings["inference"]["fdr"] = 0.2


def add_a_level(project):
    project.settings["scenarios"][0]["sweep"]["share"].append(0.2)


def add_a_model(project):
    project.settings["models"].append({"name": "c", "n_lambdas": 4})


def change_an_option(project):
    project.settings["models"][0]["l1_ratio"] = 0.01


def swap_two_options(project):
    a, b = project.settings["models"]
    a["n_lambdas"], b["n_lambdas"] = b["n_lambdas"], a["n_lambdas"]


def replace_events_by_an_older_file(project):
    text = events(project).read_text()
    events(project).write_text(
        text.replace("face", "#").replace("house", "face").replace("#", "house")
    )
    os.utime(events(project), (1e9, 1e9))


def edit_the_filter(project):
    (project.path / "own_filter.py").write_text(FILTER.replace("data + ", "data + 30 * "))


def edit_what_the_filter_imports(project):
    (project.path / "own_helper.py").write_text("GAIN = 1000\n")


def remove_a_model(project):
    del project.settings["models"][1]


def remove_a_scenario(project):
    del project.settings["scenarios"][1]


def remove_a_subject(project):
    shutil.rmtree(project.path / "bids/sub-02")
    for folder in project.path.glob("bids/derivatives/*/sub-02"):
        shutil.rmtree(folder)


def move_the_dataset(project):
    (project.path / "bids").rename(project.path / "elsewhere")
    project.settings["dataset"]["path"] = str(project.path / "elsewhere")


SAMPLES = {"Prepare": 2, "Inject": 4}
MAPS = {"Segment": 12, "SegmentGroup": 6}
LISTS = {"ListPredictions": 2}


def summaries(models):
    return {"Summarise": 3 * models, "EstimatePrevalence": models, "Compare": 1}


ONE_CONDITION = {"Inject": 2, "Fit": 6, "Segment": 4, "SegmentGroup": 2} | summaries(3)
ONE_MODEL = SAMPLES | LISTS | {"Fit": 6, "Segment": 6, "SegmentGroup": 3} | summaries(1)
CHANGES = {
    nothing: None,
    touch_every_input: None,
    comment_on_the_filter: None,
    change_fdr: SAMPLES | MAPS | summaries(2),
    add_a_level: ONE_CONDITION,
    add_a_model: ONE_MODEL,
    change_an_option: ONE_MODEL,
    swap_two_options: SAMPLES | MAPS | LISTS | {"Fit": 12} | summaries(2),
    replace_events_by_an_older_file: {
        **{"Prepare": 1, "Survey": 1, "Split": 1, "Inject": 2},
        **{"Fit": 9, "Segment": 6, "SegmentGroup": 6, "Summarise": 6},
        **{"ListSamples": 1, "ListPredictions": 1, "Compare": 1, "EstimatePrevalence": 3},
    },
    edit_the_filter: ONE_CONDITION,
    edit_what_the_filter_imports: ONE_CONDITION,
    remove_a_model: LISTS | {"Compare": 1},
    remove_a_scenario: summaries(3),
    remove_a_subject: {"Compare": 1},
    move_the_dataset: {},
}
EDITS = [
    ("decoding/kinds/elasticnet.py", '# A comment.\n"""And a docstring."""\n', None),
    ("decoding/networks/graph/training.py", "EDITED = True\n", None),
    ("injection/generic/weather.py", "EDITED = True\n", None),
    (
        "decoding/kinds/elasticnet.py",
        "EDITED = 1\n",
        SAMPLES | MAPS | LISTS | {"Fit": 18} | summaries(3),
    ),
    ("mrf/lattice.py", "EDITED = True\n", SAMPLES | MAPS | LISTS | summaries(3)),
]


def count(stages):
    return Counter(stage for stage in stages if stage != "Report")


def expected(steps):
    return Counter() if steps is None else Counter(Publish=1, **steps)


def forget_own_modules():
    for name in ("own_filter", "own_helper"):
        sys.modules.pop(name, None)
    shutil.rmtree("__pycache__", ignore_errors=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory, new_project, scans):
    project = new_project(tmp_path_factory.mktemp("reruns") / "project", **SETTINGS)
    shutil.copytree(scans, project.path / "bids")
    (project.path / "own_filter.py").write_text(FILTER)
    (project.path / "own_helper.py").write_text("GAIN = 1\n")
    with chdir(project.path):
        assert project.pending() == expected(EVERYTHING)
        project.run_here()
    project.path.rename(project.path.with_name("saved"))
    return project


@pytest.fixture
def finished(saved):
    project = copy.deepcopy(saved)
    shutil.copytree(project.path.with_name("saved"), project.path)
    with chdir(project.path):
        forget_own_modules()
        yield project
    shutil.rmtree(project.path)


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_study(finished, change):
    before = finished.results()
    change(finished)
    assert finished.pending() == expected(CHANGES[change])
    finished.run_here()
    if CHANGES[change] is None:
        assert finished.results() == before
    else:
        assert finished.results() == finished.results(finished.run_here(output="scratch"))
        assert finished.results() != before or change in (change_fdr, move_the_dataset)


@pytest.mark.parametrize(("module", "addition", "jobs"), EDITS)
def test_an_edit_to_the_package(finished, module, addition, jobs):
    before, path = finished.results(), finished.checkout / "src/boldproof" / module
    original = path.read_text()
    append(path, addition)
    try:
        assert count(json.loads(finished.python("-c", RUN).stdout)) == expected(jobs)
    finally:
        path.write_text(original)
    assert finished.results() == before


def test_listed_runs_can_move(project, scans):
    def list_runs(folder):
        images = sorted(Path(folder).glob("*_bold.nii.gz"))
        runs = [{"image": i, "events": str(i).replace("bold.nii.gz", "events.tsv")} for i in images]
        project.settings |= {"dataset": {"kind": "runs", "runs": runs}, "scenarios": []}

    list_runs(shutil.copytree(scans / "sub-01/func", "here"))
    project.run_here()
    list_runs(Path("here").rename("there"))
    assert project.pending() == expected({})


def test_going_back_to_earlier_settings_fits_nothing(finished):
    before = finished.results()
    finished.run_here(models=[{"name": "c", "n_lambdas": 2}])
    assert finished.pending() == expected({})
    assert finished.results(finished.run_here()) == before


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("maps/*_dseg.nii.gz", Path.unlink),
        ("summary.tsv", lambda path: path.write_text("")),
        ("summary.tsv", lambda path: path.write_text(path.read_text().replace("5", "9"))),
        (".boldproof/published.json", lambda path: path.write_text("")),
        ("work/publish/*.npz", lambda path: path.write_text("")),
    ],
)
def test_damaged_results_are_published_again(finished, name, damage):
    before = finished.results()
    damage(next(finished.out.glob(name)))
    assert finished.pending() == expected({})
    assert finished.results(finished.run_here()) == before


def test_an_edited_environment_reruns_the_jobs_that_use_it(finished):
    def pending_after(edited):
        plan = finished.plan()
        plan.use_conda()
        plan.record.environments[edited] = "before the edit"
        plan.use_conda()
        return count(type(step.stage).__name__ for step in plan.pending())

    assert pending_after("networks") == expected(None)
    assert pending_after("base") == expected(EVERYTHING)
