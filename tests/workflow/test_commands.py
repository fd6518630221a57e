"""`boldproof run`, `check` and `clean` as users meet them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from boldproof.cli import main
from boldproof.cli.running.options import parse_options
from boldproof.planning.layers import only_looks, read_layers

ODD = "ré sults {name} 'a' \"b\" $HOME <logs>"
BROKEN = """
from sklearn.dummy import DummyClassifier

class Broken(DummyClassifier):
    def fit(self, X, y):
        {}
        return super().fit(X, y)
"""


def job_table(text):
    return {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", text, re.MULTILINE)}


def invoke(project, *arguments):
    Path("study.yaml").write_text(json.dumps(project.settings))
    result = CliRunner().invoke(main, [*arguments, "study.yaml"])
    assert result.exit_code == 0, result.output
    return result.output


def test_a_study_from_its_first_run_to_a_new_model(project):
    project.settings |= {"output": ODD, "models": [{"name": ODD}]}
    first = project.boldproof("run", "study.yaml")
    assert first.stdout.splitlines()[-1] == f"{ODD}/report.html"
    assert "Real? [b]Yes[/b]." in first.stdout
    assert "0 of 9 jobs" in first.stderr
    assert "rule fit:" not in first.stdout + first.stderr
    assert "rule fit:" in (project.out / "logs/snakemake.log").read_text()
    assert not list(project.out.glob("work/inject/*"))
    provenance = json.loads((project.out / "provenance.json").read_text())
    assert {"boldproof", "snakemake", "python", "numpy"} <= provenance["versions"].keys()
    assert list(provenance["sha256"]) == [project.settings["dataset"]["path"]]

    again = project.boldproof("run", "study.yaml")
    assert "Nothing to be done" in again.stderr
    assert again.stdout == first.stdout
    assert "Nothing to be done" in project.snakemake().stderr
    assert 'label = "inject"' in project.snakemake("--rulegraph").stdout
    assert job_table(project.boldproof("run", "study.yaml", "-nF").stdout)["total"] == 10

    fitted = project.dates(project.out / "work/fit")
    project.settings["models"].append({"name": "new", "n_lambdas": 3})
    rerun = dict.fromkeys(["inject", "fit", "segment", "summarise", "publish", "report", "all"], 1)
    assert job_table(project.boldproof("run", "-n", "study.yaml").stdout) == rerun | {"total": 7}
    project.snakemake()
    assert fitted.items() < project.dates(project.out / "work/fit").items()
    assert project.results() == project.results(project.run_here(output="scratch"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("raise KeyError('no such voxel')", "no such voxel"),
        ("import os; os.kill(os.getpid(), 9)", "killed for lack of memory"),
        ("open(__file__, 'a').write('# edited')", "own.py changed during the run"),
    ],
)
def test_a_failed_job_gives_its_cause_and_its_log(project, line, cause):
    project.run_here()
    (project.path / "own.py").write_text(BROKEN.format(line))
    project.settings["models"] = [{"kind": "own.Broken", "permutations": 0}]
    run = project.boldproof("run", "study.yaml", status=1)
    assert cause in run.stderr
    assert len(run.stderr.splitlines()) < 15
    assert Path(re.search(r"Log: (.*/fit/.*)", run.stderr)[1]).exists()
    assert not list(project.out.glob("work/fit/*Broken*"))


def test_a_dry_run_of_many_subjects_prints_the_table_alone(project):
    rows = {
        key: np.concatenate([a] * 6)
        for key, a in np.load(project.settings["dataset"]["path"]).items()
    }
    np.savez("six.npz", **rows, subjects=np.repeat(range(6), 48))
    project.settings["dataset"] = {"kind": "arrays", "path": "six.npz"}
    text = project.boldproof("run", "study.yaml", "--dry-run").stdout
    assert job_table(text)["total"] == len(project.plan().pending()) + 1
    assert "rule fit:" not in text
    assert not project.out.exists()


def test_an_unknown_option_is_explained(project):
    assert "--coers" in project.boldproof("run", "study.yaml", "--coers", status=1).stderr


def test_touch_passes_nothing_off_as_finished(project):
    project.snakemake("--touch")
    assert len(project.plan().pending()) == 9


def test_the_workflow_is_a_module(project):
    (project.path / "Snakefile").write_text(
        f"module decoding:\n    snakefile: {str(project.checkout / 'Snakefile')!r}\n"
        f"    config: {project.settings!r}\n"
        "use rule * from decoding exclude fit as decoding_*\n"
        "use rule fit from decoding as decoding_fit with:\n    threads: 1\n"
    )
    project.python("-m", "snakemake", "--cores", 1, "decoding_all")
    assert project.results() == project.results(project.run_here(output="scratch"))


def test_check_lists_the_study_and_writes_nothing(project, scans):
    project.settings["dataset"] = {"path": str(scans), "exclude": "sub-02_run-03"}
    text = " ".join(invoke(project, "check").split())
    assert [path.name for path in project.path.iterdir()] == ["study.yaml"]
    assert "2 subjects, 5 runs" in text
    assert re.search(r"Left out sub-02\S*run-03\S*: .*exclude", text)
    assert "3 folds within 1 subject" in text
    assert f"{len(project.plan().pending())} to run: 5 load" in text
    assert re.search(r"Memory about \d+ MB .* Disk about \d+ MB", text)


def test_check_leaves_no_simulation_behind(project):
    project.settings["dataset"] = {"kind": "simulated", "runs": 2, "volumes": 60, "shape": [8] * 3}
    assert "2 runs" in invoke(project, "check")
    assert not project.out.exists()


def test_clean_keeps_the_results_and_leaves_nothing_to_do(project):
    project.settings["dataset"] = {"kind": "simulated", "runs": 2, "volumes": 60, "shape": [8] * 3}
    project.settings["scenarios"] = []
    project.run_here(seed=1)
    results = project.results(project.run_here())
    assert len(list(project.out.glob("work/fit/*"))) == 4
    invoke(project, "clean", "--stale")
    assert len(list(project.out.glob("work/fit/*"))) == 2
    assert len(list(project.out.glob("work/simulated/*"))) == 1
    invoke(project, "clean")
    assert [path.name for path in project.out.glob("work/*")] == ["publish"]
    assert project.results() == results
    assert [step.rule for step in project.plan().pending()] == ["report"]


def test_settings_on_the_command_line_are_read_as_in_a_file(tmp_path):
    (file := tmp_path / "a.yaml").write_text("dataset: {path: data, task: x}\nscenarios: []")
    study = read_layers([file], ["dataset={subject: 010}", "models=[{tol: 1e-3}]", "output=1_0"])
    assert (study.dataset.subject, study.dataset.task) == (("010",), ("x",))
    assert (study.models[0].options, study.output) == ({"tol": 0.001}, Path("1_0"))
    assert study.inference.permutations == 1000  # not the demo's


@pytest.mark.parametrize(
    ("typed", "files", "others"),
    [
        ("a.yaml -c 2", "a.yaml", "-c 2"),
        ("-c 2 a.yaml", "a.yaml", "-c 2"),
        ("-n --configfile a.yaml b.yaml", "a.yaml b.yaml", "-n"),
        ("--profile site.yaml", "", "--profile site.yaml"),
        ("a.yaml --config seed=1 -call", "a.yaml", "-call"),
    ],
)
def test_the_study_is_found_among_the_options(typed, files, others):
    options = parse_options(typed.split())
    assert ([*map(str, options.files)], options.others) == (files.split(), others.split())


def test_only_options_that_run_nothing_go_without_the_lock():
    assert all(only_looks([option]) for option in ("-n", "-np", "--dry-run", "--dag", "--lint"))
    assert not only_looks(["-call", "-Rsegment", "-F", "--touch", "--notemp", "--sdm", "conda"])


def test_help_imports_no_numerical_library():
    code = "import sys, boldproof.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "rich"} & set(loaded)
