"""What the jobs ask of a scheduler, and the order that they run in."""

import math
import re
import sys
from graphlib import TopologicalSorter
from importlib.util import find_spec

import pytest

from boldproof import open_results
from boldproof.errors import InputError
from boldproof.planning.graph import batches

SWEEP = {"error": "thermal_noise", "sweep": {"tsnr": [40, 20]}}


def test_samples_do_not_pile_up(project):
    noise = {"error": "gaussian_noise", "sweep": {"std": [1, 2]}}
    project.settings |= {"scenarios": [noise | {"name": name} for name in "ab"], "draws": 1}
    log = project.snakemake("--until", "fit").stderr
    assert re.findall(r"rule (inject|fit):", log) == ["fit", *["inject", "fit"] * 2]
    assert log.count("Removing temporary output") == 3


def test_a_batch_of_samples_is_bounded_and_changes_no_number(project, monkeypatch):
    project.settings |= {"scenarios": [{"error": "gaussian_noise", "sweep": {"std": [1, 2]}}]}
    whole = project.results(project.run_here(output="whole"))
    monkeypatch.setattr(batches, "LARGEST_BATCH", 4 * 48 * 5 * 2.5)
    assert [len(job.steps) for job in project.plan().jobs if job.rule == "inject"] == [2, 2, 2]
    assert project.results(project.run_here()) == whole


def test_a_subject_has_few_jobs_under_the_standard_battery(project, scans):
    project.settings |= {"dataset": {"path": str(scans)}, "scenarios": "standard"}
    assert sum(job.name.startswith("sub-01") for job in project.plan().jobs) < 15_000 / 201


PROBE = """
import numba, threadpoolctl
from boldproof.injection import Filter

class Probe(Filter):
    size: float

    def apply(self, data, rng):
        pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        print("threads", {numba.config.NUMBA_NUM_THREADS, *pools})
        return data
"""


def test_a_job_keeps_to_one_thread_however_many_cores_there_are(project, monkeypatch):
    project.run_here()
    for library in ("OMP", "OPENBLAS", "NUMBA"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "2")
    (project.path / "own.py").write_text(PROBE)
    project.settings |= {"scenarios": [{"error": "own.Probe", "sweep": {"size": 1}}], "draws": 1}
    project.snakemake("--cores", 2, "--until", "inject")
    (log,) = project.out.glob("logs/inject/*Probe*")
    assert set(re.findall("threads.*", log.read_text())) == {"threads {1}"}


def test_a_study_past_the_limits_is_refused(project):
    resolved = project.plan().resolved
    resolved.analyses[0].n_features = 2 * 10**9
    with pytest.raises(InputError, match="over 1 TB"):
        batches.refuse_oversize(resolved)
    noise = {"error": "gaussian_noise", "sweep": {"std": list(range(1, 201))}}
    models = [{"name": str(k)} for k in range(100)]
    with pytest.raises(InputError, match="20,001 conditions make 4,020,201 steps"):
        project.run_here(scenarios=[noise], draws=100, models=models)
    assert not project.out.exists()


def test_the_features_of_a_coarser_grid_are_counted(project, scans):
    project.settings |= {"dataset": {"path": str(scans), "subject": "01"}, "scenarios": []}
    project.settings["preprocess"] = {"voxel_size": 20}
    counted = project.plan().resolved.analyses[0].n_features
    assert counted == open_results(project.run_here()).map("mask").get_fdata().sum()


PARENT = """
import psutil
from sklearn.dummy import DummyClassifier

class Telling(DummyClassifier):
    def fit(self, X, y):
        print("started as", *psutil.Process().cmdline())
        return super().fit(X, y)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there are jobs forked")
@pytest.mark.parametrize("threads", [1, 2])
def test_local_jobs_of_one_thread_are_forks(project, threads):
    (project.path / "own.py").write_text(PARENT)
    project.settings["models"] = [{"kind": "own.Telling", "permutations": 0}]
    project.snakemake("--cores", 2, "--until", "fit", "--set-threads", f"fit={threads}")
    (log,) = project.out.glob("logs/fit/*")
    assert ("boldproof.jobs.forking" if threads == 1 else "run_job.py") in log.read_text()


def test_the_predicted_disk_is_near_what_a_study_takes(project, scans):
    project.settings |= {"dataset": {"path": str(scans)}, "scenarios": [SWEEP], "draws": 1}
    plan = project.plan()
    project.run_here()
    for rule in ("load", "fit"):
        steps = [step for step in plan.steps if step.job.rule == rule]
        taken = sum((plan.folder / step.output).stat().st_size for step in steps)
        assert 0.5 < sum(step.cost.disk for step in steps) / taken < 2


@pytest.mark.parametrize("subjects", ["within", "across"])
@pytest.mark.parametrize("applies_to", ["both", "test"])
def test_no_job_waits_for_itself(project, scans, subjects, applies_to):
    project.settings |= {"dataset": {"path": str(scans)}, "cv": {"subjects": subjects}}
    project.settings["scenarios"] = [SWEEP | {"applies_to": applies_to}]
    plan, jobs = project.plan(), TopologicalSorter()
    for step in plan.steps:
        jobs.add(step.job, *{source.job for source in step.inputs} - {step.job})
    assert len(list(jobs.static_order())) < len(plan.steps) / 2


def test_a_site_that_asks_for_memory_per_cpu_gets_the_estimate(project):
    def memory(*options):
        site = ("--default-resources", "mem_mb_per_cpu=7", "--set-threads", "fit=2", "-c2")
        text = project.boldproof("run", "study.yaml", "-n", *options, *site).stdout
        found = re.search(r"rule fit:.*?resources: (.*?)\n", text, re.S)[1]
        return {name: int(value) for name, value in re.findall(r"(mem_mb\w*)=(\d+)", found)}

    for needs in (memory(), memory("--attempt", "2")):
        assert needs["mem_mb_per_cpu"] == math.ceil(needs["mem_mb"] / 2) > 100


@pytest.mark.skipif(not find_spec("tensorflow"), reason="TensorFlow is not installed")
def test_a_gpu_that_is_granted_but_not_found_stops_the_run(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project.settings["models"] = ["mlp"]
    run = project.boldproof("run", "study.yaml", "--resources", "gpu=1", status=1)
    assert "TensorFlow finds none" in run.stderr


@pytest.mark.skipif(not find_spec("tensorflow"), reason="TensorFlow is not installed")
def test_only_networks_get_a_gpu_and_retries_get_more(project):

    project.settings["models"] = ["elasticnet", "mlp"]

    def needs(*options):
        text = project.boldproof("run", "study.yaml", "-n", *options).stdout
        jobs = re.findall(r"rule fit:.*?wildcards: .*?model=(\w+).*?resources: (.*?)\n", text, re.S)
        return {model: dict(re.findall(r"(\w+)=(\d+)", found)) for model, found in jobs}

    first, second = needs(), needs("--resources", "gpu=2", "--attempt", "2")
    assert [job["gpu"] for job in (first["mlp"], second["elasticnet"], second["mlp"])] == [*"001"]
    assert int(second["mlp"]["mem_mb"]) == 2 * int(first["mlp"]["mem_mb"])
    assert int(second["mlp"]["runtime"]) == 3 * int(first["mlp"]["runtime"])
