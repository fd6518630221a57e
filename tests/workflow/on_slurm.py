"""`make test-slurm`: the demo on a cluster with no network, and a read-only home and package."""

import os
import signal
import subprocess
import time
from pathlib import Path

from boldproof.planning.cache.code import PACKAGE

# The test cluster has two cores and no accounting database, and its jobs start at once.
CLUSTER = ["--workflow-profile", "slurm", "--cores", "2", "--slurm-status-command", "squeue"]
CLUSTER += [
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
]
ENDLESS = """
import time
from boldproof.injection import Filter

class Endless(Filter):
    size: float

    def apply(self, data, rng):
        time.sleep(600)
"""


def submitted():
    return subprocess.check_output(["squeue", "-h", "-t", "all", "-o", "%T"], text=True).split()


def test_a_job_keeps_to_the_plan_that_submitted_it(project):
    assert not os.access(Path.home(), os.W_OK)
    assert not os.access(PACKAGE, os.W_OK)
    project.settings["output"] = "ré sults {x} 'a' \"b\""
    snakefile, before = project.checkout / "Snakefile", len(submitted())
    run = project.start("-m", "snakemake", "-s", snakefile, "--configfile", "study.yaml", *CLUSTER)
    for line in run.stderr:
        if "has been submitted" in line:
            break
    study = project.path / "study.yaml"
    study.write_text(study.read_text().replace('"permutations": 19', '"permutations": 5'))
    log = run.communicate()[1]
    assert run.returncode == 0, log
    assert len(submitted()) - before == len(project.plan().jobs)
    assert project.results() == project.results(project.run_here(output="local"))


def test_the_demo_gives_the_local_numbers(demo, project):
    before = len(submitted())
    on_cluster = demo(*CLUSTER)
    jobs = submitted()
    assert jobs.count("COMPLETED") == len(jobs)
    assert len(jobs) - before == len(list(on_cluster.glob("logs/*/*.log")))
    local = demo("--config", "output=local")
    assert project.results(on_cluster) == project.results(local)
    assert any("model-mlp" in name for name in project.results(local))


def test_ctrl_c_cancels_the_jobs(project):
    project.run_here()
    (project.path / "own.py").write_text(ENDLESS)
    project.settings |= {"scenarios": [{"error": "own.Endless", "sweep": {"size": 1}}], "draws": 1}
    run = project.start("-m", "boldproof", "run", "study.yaml", *CLUSTER, start_new_session=True)
    while not list(project.out.glob("logs/inject/*Endless*")) and run.poll() is None:
        time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)
    assert "Stopped" in run.communicate()[1]
    assert not {"RUNNING", "PENDING"} & set(submitted())
