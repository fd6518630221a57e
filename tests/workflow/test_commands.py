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
from boldproof.files import atomic
from boldproof.ledger import publishing
from boldproof.planning.invocation import apply_flags, forced_by, forced_whole_by
from boldproof.planning.layers import read_layers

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
    assert "0 of 8 jobs" in first.stderr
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
    assert 'label = "prepare"' in project.snakemake("--rulegraph").stdout
    assert job_table(project.boldproof("run", "study.yaml", "-nF").stdout)["total"] == 9

    fitted = {path: path.stat().st_ctime_ns for path in project.out.glob("work/fit/*")}
    project.settings["models"].append({"name": "new", "n_lambdas": 3})
    rerun = dict.fromkeys(["prepare", "fit", "segment", "publish", "report", "all"], 1)
    rerun |= {"summarise": 3, "total": 9}  # The scores, the comparisons and the predictions.
    assert job_table(project.boldproof("run", "-n", "study.yaml").stdout) == rerun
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
    fits = set(project.run_here().glob("work/fit/*.npz"))
    (project.path / "own.py").write_text(BROKEN.format(line))
    project.settings["models"] = [{"kind": "own.Broken", "permutations": 0}]
    run = project.boldproof("run", "study.yaml", status=1)
    assert cause in run.stderr
    assert len(run.stderr.splitlines()) < 15
    assert Path(re.search(r"Log: (.*/fit/.*)", run.stderr)[1]).exists()
    assert set(project.out.glob("work/fit/*.npz")) == fits
    assert "fit failed for sub-01_analysis-main_model-Broken_scenario-clean" in run.stderr


def test_a_dry_run_of_many_subjects_prints_the_table_alone(project):
    rows = {
        key: np.concatenate([a] * 6)
        for key, a in np.load(project.settings["dataset"]["path"]).items()
    }
    np.savez("six.npz", **rows, subjects=np.repeat(range(6), 48))
    project.settings["dataset"] = {"kind": "arrays", "path": "six.npz"}
    text = project.boldproof("run", "study.yaml", "--dry-run").stdout
    assert job_table(text)["total"] == len(project.plan().jobs) + 1
    assert "rule fit:" not in text
    assert not project.out.exists()


def test_an_unknown_option_is_explained(project):
    assert "--coers" in project.boldproof("run", "study.yaml", "--coers", status=1).stderr


def test_touch_passes_nothing_off_as_finished(project):
    before = project.pending()
    project.snakemake("--touch")
    assert project.pending() == before


def test_the_workflow_is_a_module(project):
    (project.path / "Snakefile").write_text(
        f"module decoding:\n    snakefile: {str(project.checkout / 'Snakefile')!r}\n"
        f"    config: {project.settings!r}\n"
        "use rule * from decoding exclude fit as decoding_*\n"
        "use rule fit from decoding as decoding_fit with:\n    threads: 1\n"
        "rule plot_fit:\n    shell: 'true'\n"
    )
    project.python("-m", "snakemake", "--cores", 1, "decoding_all")
    assert project.results() == project.results(project.run_here(output="scratch"))

    def jobs_forced_by(rule):
        return job_table(project.python("-m", "snakemake", "decoding_all", "-nR", rule).stdout)

    assert jobs_forced_by("plot_fit") == {"plot_fit": 1, "total": 1}
    assert "decoding_prepare" in jobs_forced_by("decoding_fit")
    second = (project.path / "Snakefile").read_text().replace("False", "True")
    (project.path / "second.smk").write_text(second)
    run = project.python("-m", "snakemake", "-s", "second.smk", "-n", "decoding_all", status=1)
    assert "holds the results of" in run.stderr


def test_check_lists_the_study_and_writes_nothing(project, scans):
    project.settings["dataset"] = {"path": str(scans), "exclude": "sub-02_run-03"}
    text = " ".join(invoke(project, "check").split())
    assert [path.name for path in project.path.iterdir()] == ["study.yaml"]
    assert "2 subjects, 5 runs" in text
    assert re.search(r"Left out sub-02\S*run-03\S*: .*exclude", text)
    assert "3 folds within 1 subject" in text
    assert f"{len(project.plan().jobs)} to run: 2 load" in text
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
    assert {path.name for path in project.out.glob("work/*")} == {"publish", "published.json"}
    assert project.results() == results
    assert not project.pending()


def test_settings_on_the_command_line_are_read_as_in_a_file(tmp_path):
    (file := tmp_path / "a.yaml").write_text("dataset: {path: data, task: x}\nscenarios: []")
    study, _ = read_layers([file], ["dataset={subject: 010}", "models=[{tol: 1e-3}]", "output=1_0"])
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


@pytest.mark.parametrize(
    "typed", ["-n", "-nc1", "--executor dryrun", "--dryrun", "--dag", "--lint", "--report r.html"]
)
def test_options_that_run_nothing_are_known_however_they_are_spelt(typed):
    assert not parse_options(typed.split()).executes


@pytest.mark.parametrize("typed", ["-call", "-Rsegment", "-F", "--notemp", "--sdm conda"])
def test_other_options_run(typed):
    assert parse_options(typed.split()).executes


@pytest.mark.parametrize("front", ["boldproof", "snakemake"])
def test_a_dry_run_deletes_nothing(project, scans, front):
    project.settings |= {"dataset": {"path": str(scans), "subject": "01"}, "scenarios": []}
    project.run_here()
    project.settings["preprocess"] = {"mask": "all"}
    before = project.dates(project.out)
    if front == "boldproof":
        assert "load" in job_table(project.boldproof("run", "study.yaml", "-nc1").stdout)
    else:
        assert "load" in job_table(project.snakemake("--executor", "dryrun", "-F").stderr)
    assert project.dates(project.out) == before


def test_a_profiles_cores_are_not_overruled(project):
    (project.path / "site").mkdir()
    (project.path / "site/config.yaml").write_text("cores: 1\n")
    project.boldproof("run", "study.yaml", "--profile", "site", "--until", "load")
    assert "Provided cores: 1 " in (project.out / "logs/snakemake.log").read_text()


@pytest.mark.parametrize("edit", ["", "config['seed'] = 7"])
def test_a_snakefile_that_includes_the_workflow_runs_its_own_study(project, edit):
    (project.path / "Snakefile").write_text(
        f"configfile: 'study.yaml'\n{edit}\ninclude: {str(project.checkout / 'Snakefile')!r}\n"
    )
    project.python("-m", "snakemake", "--cores", 1, "all", "--until", "load")
    assert not (project.path / "results").exists()
    study = json.loads((project.out / ".boldproof/plan.json").read_text())["resolved"]["study"]
    assert (study["dataset"]["kind"], study["seed"]) == ("arrays", 7 if edit else 0)


def test_one_subjects_fits_and_one_map_can_be_asked_for_by_path(project, scans):
    project.settings |= {"dataset": {"path": str(scans)}, "scenarios": []}
    fits = "out/work/fit/sub-02_analysis-main_model-enet_scenario-clean.json"
    assert job_table(project.snakemake(fits).stderr) == {
        **dict.fromkeys(["load", "prepare", "fit"], 1),
        "total": 3,
    }
    (output,) = json.loads((project.path / fits).read_text()).values()
    assert (project.out / output).exists()

    name = "maps/sub-02_model-enet_scenario-clean_pattern.nii.gz"
    project.boldproof("run", "study.yaml", f"out/{name}")
    assert not list(project.out.glob("work/*/sub-01*.json"))
    assert (project.out / name).read_bytes() == (project.run_here(output="a") / name).read_bytes()


def test_a_map_of_new_settings_never_lies_among_old_results(project):
    old = project.results(project.run_here())
    project.settings["models"] = [{"name": "enet", "kind": "sklearn.svm.LinearSVC"}]
    project.snakemake("out/maps/sub-01_model-enet_scenario-clean_pattern.tsv")
    assert old != project.results() == project.results(project.run_here(output="scratch"))


def test_a_single_map_does_not_outlast_its_settings(project):
    path = project.out / "maps/sub-01_model-enet_scenario-clean_pattern.tsv"
    with project.plan().started(), publishing(project.out, "map"), atomic(path) as partial:
        partial.touch()
    for seed, stays in ((0, True), (1, False)):
        project.settings["seed"] = seed
        with project.plan().started():
            assert path.exists() == stays


@pytest.mark.parametrize(
    "target",
    [
        "work/fit/sub-02_analysis-main_model-enet_scenario-clean.json",
        "maps/sub-02_model-enet_scenario-clean_pattern.nii.gz",
    ],
)
def test_forcing_all_of_one_target_spares_the_other_subjects(project, scans, target):
    project.settings |= {"dataset": {"path": str(scans)}, "scenarios": []}
    project.run_here()
    plan = project.plan()
    flags = parse_options(["study.yaml", f"out/{target}", "-F"]).parsed
    apply_flags(plan, forced_by(flags), forced_whole_by(flags), uses_conda=False)
    with plan.started():
        due = {(job.rule, job.wildcards.get("sub")) for job in plan.due()}
    assert {("load", "02"), ("fit", "02"), ("publish", None)} <= due
    assert not {("load", "01"), ("fit", "01")} & due


def test_a_table_and_a_map_can_be_forced_by_path(project):
    project.snakemake()
    before, path = project.results(), "out/maps/sub-01_model-enet_scenario-clean_pattern.tsv"
    for target, rule in ((path, "map"), ("out/summary.tsv", "publish")):
        assert job_table(project.snakemake("--force", target).stderr) == {rule: 1, "total": 1}
    assert project.results() == before


def test_snakemake_describes_a_finished_study(project):
    project.snakemake()
    graph = project.snakemake("--dag").stdout
    assert "model: enet" in graph
    assert graph.count("dashed") == len(project.plan().jobs)
    assert "Missing metadata" not in project.snakemake("--report", "r.html").stderr
    assert "summary.tsv" in (project.path / "r.html").read_text()


def test_help_imports_no_numerical_library():
    code = "import sys, boldproof.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "rich"} & set(loaded)
