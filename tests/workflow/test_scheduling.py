"""What the jobs ask of a scheduler, and the order that they run in."""

import math
import re
from graphlib import TopologicalSorter
from importlib.util import find_spec

import pytest
from boldproof.planning.scheduling.groups import group_steps
from boldproof.planning.steps.costs import Costs, refuse_oversize

from boldproof.errors import InputError

SWEEP = {"error": "thermal_noise", "sweep": {"tsnr": [40, 20]}}


def test_matrices_do_not_pile_up(project):
    noise = {"error": "gaussian_noise", "sweep": {"std": [1, 2]}}
    project.settings |= {"scenarios": [noise], "draws": 1}
    log = project.snakemake("--until", "fit").stderr
    assert re.findall(r"rule (inject|fit):", log) == ["inject", "fit"] * 3
    assert log.count("Removing temporary output") == 3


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
    assert set(log.read_text().splitlines()) == {"threads {1}"}


def test_a_study_past_the_limits_is_refused(project):
    resolved = project.plan().resolved
    with pytest.raises(InputError, match="over 1 TB"):
        refuse_oversize(resolved.model_copy(update={"n_features": 2 * 10**9}))
    noise = {"error": "gaussian_noise", "sweep": {"std": list(range(1, 201))}}
    models = [{"name": str(k)} for k in range(100)]
    with pytest.raises(InputError, match="20,001 conditions make 2,020,101 jobs"):
        project.run_here(scenarios=[noise], draws=100, models=models)
    assert not project.out.exists()


def test_a_coarser_grid_lowers_the_estimate(project, scans):
    project.settings |= {"dataset": {"path": str(scans), "subject": "01"}, "scenarios": []}
    resolved = project.plan().resolved
    sides = [abs(resolved.runs[0].affine[k][k]) for k in range(3)]
    project.settings["preprocess"] = {"voxel_size": 20}
    expected = resolved.n_features * math.prod(sides) / 20**3
    assert project.plan().resolved.n_features == pytest.approx(expected, abs=1)


def test_the_predicted_disk_is_near_what_a_study_takes(project, scans):
    project.settings |= {"dataset": {"path": str(scans)}, "scenarios": [SWEEP], "draws": 1}
    plan = project.plan()
    project.run_here()
    costs = Costs(plan.resolved, plan.steps)
    for rule in ("load", "fit"):
        steps = [step for step in plan.steps if step.rule == rule]
        taken = sum(step.output.stat().st_size for step in steps)
        assert 0.5 < sum(costs[step].disk for step in steps) / taken < 2


@pytest.mark.parametrize("subjects", ["within", "across"])
@pytest.mark.parametrize("applies_to", ["both", "test"])
def test_no_group_waits_for_itself(project, scans, subjects, applies_to):

    project.settings |= {"dataset": {"path": str(scans)}, "cv": {"subjects": subjects}}
    project.settings["scenarios"] = [SWEEP | {"applies_to": applies_to}]
    plan = project.plan()
    groups = group_steps(plan.steps, Costs(plan.resolved, plan.steps))
    jobs = TopologicalSorter()
    for step in plan.steps:
        job = groups.get(step, step)
        jobs.add(job, *{groups.get(source, source) for source in step.inputs} - {job})
    assert len(list(jobs.static_order())) < len(plan.steps) / (3 if subjects == "within" else 1)


@pytest.mark.skipif(not find_spec("tensorflow"), reason="TensorFlow is not installed")
def test_only_networks_get_a_gpu_and_retries_get_more(project):

    project.settings["models"] = ["elasticnet", "mlp"]

    def needs(*options):
        text = project.boldproof("run", "study.yaml", "-n", *options).stdout
        jobs = re.findall(r"rule fit:.*?name=\S*model-(\w+?)_.*?resources: (.*?)\n", text, re.S)
        return {model: dict(re.findall(r"(\w+)=(\d+)", found)) for model, found in jobs}

    first, second = needs(), needs("--resources", "gpu=2", "--attempt", "2")
    assert [job["gpu"] for job in (first["mlp"], second["elasticnet"], second["mlp"])] == [*"001"]
    assert int(second["mlp"]["mem_mb"]) == 2 * int(first["mlp"]["mem_mb"])
    assert int(second["mlp"]["runtime"]) == 3 * int(first["mlp"]["runtime"])
