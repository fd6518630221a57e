"""Commands on awkward machines, and with users' code that ends the process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from click.testing import CliRunner

import boldproof
from boldproof.cli import main
from boldproof.errors import InputError
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

QUITTERS = """
import sys
from sklearn.linear_model import RidgeClassifier
from boldproof.injection import ScanFilter

def target(events):
    sys.exit()

def metric(y_true, y_pred):
    sys.exit()

def factory():
    sys.exit()

class Estimator(RidgeClassifier):
    def fit(self, X, y):
        sys.exit()

class Error(ScanFilter):
    level: float

    def apply(self, scan, rng):
        return 1 / 0 if self.level else sys.exit()
"""
OWN_ERROR = {"scenarios": [{"error": "quitters.Error", "sweep": {"level": [0]}}]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "bids"
    simulate(SimulatedDataset(runs=2, volumes=60, shape=(8, 8, 8)), 0, folder)
    return {"dataset": {"path": str(folder)}, "scenarios": [], "inference": {"permutations": 0}}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch, study):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("quitters.py").write_text(QUITTERS)
    Path("a_script.py").write_text("import sys\nsys.exit(2)\n")
    Path("study.json").write_text(json.dumps(study | OWN_ERROR))


def refusal(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 1
    return result.output


@pytest.mark.parametrize(
    ("settings", "place"),
    [
        ({"target": {"function": "quitters.target"}}, r"quitters.py, line 7, in target"),
        ({"metrics": ["quitters.metric"]}, "in metric"),
        ({"models": ["quitters.factory"]}, "in factory"),
        ({"models": ["quitters.Estimator"]}, "in fit"),
        ({**OWN_ERROR, "draws": 1}, "in apply"),
        ({"metrics": ["a_script.score"]}, "a_script.py, line 2, in <module>"),
    ],
)
def test_code_that_exits_fails_the_study(run_study, study, settings, place):
    with pytest.raises(InputError, match=rf"{place}: sys.exit\(2?\) was called"):
        run_study(**study | settings)


@pytest.mark.parametrize(("level", "cause"), [(0, "sys.exit()"), (1, "ZeroDivisionError")])
def test_corrupt_names_the_line_of_a_filter_that_fails(level, cause):
    said = refusal(f"corrupt study.json --scenario Error --level {level} --out copy")
    assert f"quitters.py, line 23, in apply: {cause}" in said
    assert not Path("copy").exists()


@pytest.mark.parametrize(
    "command",
    [
        "run ~typo/study.yaml",
        "run --directory ~typo/here",
        "check ~typo/study.yaml",
        "check away.json",
        "clean away.json",
        "init ~typo/data",
        "init . --derivatives ~typo/fmriprep",
        "segment z.nii --out ~typo/out",
        "corrupt study.json --scenario drift --level 1 --out ~typo/out",
    ],
)
def test_nobodys_home_is_named(study, command):
    Path("away.json").write_text(json.dumps(study | {"output": "~typo/out"}))
    assert "'~typo' is nobody's home folder" in refusal(command)


def test_a_latin_1_terminal_gets_signs_spelt_out():
    script = "from boldproof.cli import main; main(['--version'], standalone_mode=False)\n"
    script += "print('r = \\u22120.2, p \\u2264 0.05, \\xe9, \\u732b')"
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    said = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert said.endswith(b"r = -0.2, p <= 0.05, \xe9, \\u732b\n")


@pytest.mark.parametrize(
    "command",
    ["segment z.nii --out out", "corrupt study.json --scenario head_motion --level 1 --out out"],
)
def test_an_install_and_a_home_that_cannot_be_written_to(tmp_path, command):
    """Files stand where the caches' folders would be, which stops even root."""
    package = tmp_path / "site" / "boldproof"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(boldproof.__file__).parent, package, ignore=caches)
    for folder in list(package.glob("**/")):
        (folder / "__pycache__").touch()
    z = np.random.default_rng(0).normal(size=(12, 12, 12))
    nib.save(nib.Nifti1Image(z, np.eye(4)), "z.nii")
    environment = {"HOME": str(tmp_path / "z.nii" / "home"), "PYTHONPATH": str(package.parent)}
    done = subprocess.run(
        [sys.executable, "-m", "boldproof", *command.split()], env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    assert any(Path("out").iterdir())
