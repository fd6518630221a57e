import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from boldproof.config.study import parse_study
from boldproof.planning.layers import WORKFLOW, Origin
from boldproof.planning.plan import plan_study, run_plan
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

# Drawing the page takes longer than all the rest of a tiny study, and has tests of its own.
PLAIN_REPORT = """
def write_report(folder):
    from boldproof.files import atomic

    with atomic(folder / "report.html") as page:
        page.write_text((folder / "summary.tsv").read_text())

def answers(folder):
    return ["Real? [b]Yes[/b].", "Where? There.", "What breaks it? Noise."]
"""


class Project:
    """A working directory with a study file."""

    def __init__(self, path, checkout, **settings):
        self.path, self.checkout = path, checkout
        self.settings = {"output": "out", "inference": {"permutations": 19}, **settings}

    @property
    def out(self):
        return self.path / self.settings["output"]

    def plan(self, **changes):
        """As if its study file had been edited."""
        return plan_study(parse_study(self.settings | changes), Origin(self.path / "study.yaml"))

    def pending(self):
        """How many steps of each stage are left, but for the page."""
        stages = (type(step.stage).__name__ for step in self.plan().pending())
        return Counter(stage for stage in stages if stage != "Report")

    def run_here(self, **changes):
        run_plan(plan := self.plan(**changes), report=False)
        return plan.folder

    def start(self, *arguments, **options):
        (self.path / "study.yaml").write_text(json.dumps(self.settings))
        folders = filter(None, [str(self.checkout / "src"), os.environ.get("PYTHONPATH")])
        defaults = {"cwd": self.path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(folders), "PYTHONDONTWRITEBYTECODE": ""},
            text=True,
            # Tests that run in the background would pass on their deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **defaults | options,
        )

    def python(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=600)
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def boldproof(self, *arguments, **options):
        return self.python("-m", "boldproof", *arguments, **options)

    def snakemake(self, *arguments, **options):
        start = ("-m", "snakemake", "-s", self.checkout / "Snakefile", "--configfile", "study.yaml")
        return self.python(*start, "--cores", 1, *arguments, **options)

    def results(self, folder=None):
        folder = folder or self.out
        files = [*folder.glob("*.tsv"), *folder.glob("maps/*")]
        assert folder / "summary.tsv" in files
        details = {file.name: b"" for file in folder.glob("details/*.npz")}
        return details | {file.name: file.read_bytes() for file in files}

    def dates(self, folder=None):
        return {path: path.lstat().st_ctime_ns for path in (folder or self.path).rglob("*")}


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A copy of the code, which tests may edit."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("src", "workflow", "scripts", "envs", "profiles"):
        shutil.copytree(WORKFLOW / name, copy / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(WORKFLOW / name, copy)
    (copy / "src/boldproof/report/__init__.py").write_text(PLAIN_REPORT)
    return copy


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans") / "bids"
    simulate(
        SimulatedDataset(subjects=2, runs=3, volumes=60, shape=(10, 10, 10), effect=2), 0, folder
    )
    return folder


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    """The dataset with the fewest jobs."""
    rng, y = np.random.default_rng(0), np.tile([0, 1], 24)
    path = tmp_path_factory.mktemp("rows") / "rows.npz"
    np.savez(path, X=rng.normal(size=(48, 5)) + y[:, None], y=y, groups=np.arange(48) // 16)
    return {"kind": "arrays", "path": str(path), "ordered": False}


@pytest.fixture(scope="session")
def new_project(checkout):
    return lambda path, **settings: Project(path, checkout, **settings)


@pytest.fixture
def project(tmp_path, monkeypatch, new_project, rows):
    monkeypatch.chdir(tmp_path)
    return new_project(Path.cwd(), dataset=rows)


@pytest.fixture
def demo(tmp_path):
    """Runs the whole demo, its report included, and returns the results folder."""

    def run(*options):
        command = [sys.executable, "-m", "boldproof", "run", *options]
        lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
        assert "<h1" in (tmp_path / lines[-1]).read_text()
        return (tmp_path / lines[-1]).parent

    return run
