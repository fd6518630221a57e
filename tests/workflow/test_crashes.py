"""However a run ends, the same command finishes the study."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

KILLS = int(os.environ.get("BOLDPROOF_KILLS", "3"))
WAYS = [
    (os.killpg, signal.SIGKILL),
    (os.kill, signal.SIGKILL),
    (os.killpg, signal.SIGINT),
    (os.kill, signal.SIGTERM),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory, scans):
    folder = shutil.copytree(scans, tmp_path_factory.mktemp("read-only") / "bids")
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    yield {
        "dataset": {"path": str(folder), "subject": "01", "run": [1, 2]},
        "scenarios": [{"error": "thermal_noise", "sweep": {"tsnr": [20]}}],
        "draws": 1,
    }
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_run_resumes(project, study, seed):
    project.settings |= study
    dataset = project.path / study["dataset"]["path"]
    before, rng = project.dates(dataset), random.Random(seed)
    jobs_started = rng.randrange(len(project.plan().jobs))
    send, number = WAYS[seed % len(WAYS)]

    run = project.start("-m", "boldproof", "run", "study.yaml", "-c2", start_new_session=True)
    while len(list(project.out.glob("logs/*/*.log"))) < jobs_started and run.poll() is None:
        time.sleep(0.01)
    time.sleep(rng.uniform(0, 0.3))
    send(run.pid, number)
    run.communicate()
    assert run.returncode in (-number, 130, 1)

    project.boldproof("run", "study.yaml", "-c2")
    assert project.results() == project.results(project.run_here(output="uninterrupted"))
    assert not [*project.out.rglob(".partial-*"), *project.out.glob("work/*/*.tmp/*")]
    assert project.dates(dataset) == before


def test_a_publication_that_was_cut_short_leaves_only_the_users_files(project):
    cut_short = (
        "import os, pathlib; from boldproof.ledger import publishing, write_json\n"
        "with publishing(pathlib.Path('out'), 'publish', ['report', 'publish']):\n"
        "    write_json(pathlib.Path('out/details/sub-01_model-gone.npz'), {}); os._exit(0)"
    )
    results = project.results(project.run_here())
    project.python("-c", cut_short)
    (mine := project.out / "maps" / "drawn_after_the_crash.nii").write_text("mine")
    folder = project.run_here()
    assert mine.read_text() == "mine"
    mine.unlink()
    assert not (folder / "details" / "sub-01_model-gone.npz").exists()
    assert project.results(folder) == results


@pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.call(["unshare", "-m", "true"]) != 0,
    reason="mounting a small disk needs root on Linux",
)
def test_a_run_that_fills_its_disk_says_so_and_resumes(project, study):
    project.settings |= study | {"output": "disk/out", "scenarios": []}
    run = f"{shlex.quote(sys.executable)} -m boldproof run study.yaml"
    script = f"""mkdir disk; mount -t tmpfs -o size=400k none disk; {run} 2> full.txt
        mount -o remount,size=50m disk; {run} && cp -r disk/out copy"""
    project.python("-c", "import os, sys; os.execvp('unshare', sys.argv)", "-m", "sh", "-c", script)
    message = (project.path / "full.txt").read_text()
    assert "filled up" in message
    assert "Traceback" not in message
    assert project.results(project.path / "copy") == project.results(project.run_here(output="a"))
