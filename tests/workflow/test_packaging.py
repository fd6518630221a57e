"""The workflow as it is installed and deployed."""

import os
import re
import subprocess
import sys
import tomllib

import jsonschema
import pytest
import yaml

from boldproof.config.reading import read_settings
from boldproof.config.schema import schema_text
from boldproof.planning.layers import WORKFLOW

PROJECT = tomllib.loads((WORKFLOW / "pyproject.toml").read_text())["project"]
CONDA_NAMES = {"isal": "python-isal", "matplotlib": "matplotlib-base"}
NOT_IN_JOBS = {"click", "snakemake"}
SCHEMA = WORKFLOW / "workflow/schemas/config.schema.yaml"


@pytest.mark.parametrize(("name", "extra"), [("base", None), ("networks", "networks")])
def test_the_conda_environments_follow_pyproject(name, extra):
    required = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"].get(extra, [])]
    parts = (re.fullmatch(r"([\w-]+)(.*)", requirement).groups() for requirement in required)
    wanted = {
        CONDA_NAMES.get(name, name) + bounds for name, bounds in parts if name not in NOT_IN_JOBS
    }
    found = yaml.safe_load((WORKFLOW / f"envs/{name}.yaml").read_text())["dependencies"]
    assert set(found) == {f"python{PROJECT['requires-python']}", *wanted}


def test_the_snakefile_asks_for_the_snakemake_of_pyproject():
    (version,) = re.findall(r'min_version\("(.*)"\)', (WORKFLOW / "Snakefile").read_text())
    assert f"snakemake>={version},<10" in PROJECT["dependencies"]


def test_the_cluster_profile_includes_the_default_one():
    default, slurm = (
        read_settings(WORKFLOW / f"profiles/{n}/config.yaml") for n in ("default", "slurm")
    )
    assert default.items() <= slurm.items()


def test_the_schema_follows_the_settings():
    assert SCHEMA.read_text() == schema_text(), "run `make schema`"


def test_the_schema_tells_good_studies_from_bad():
    validator = jsonschema.Draft202012Validator(yaml.safe_load(SCHEMA.read_text()))
    for file in (WORKFLOW / "config.yaml", *WORKFLOW.glob("examples/*.yaml")):
        validator.validate(read_settings(file))
    short = {"dataset": {"path": "x", "subject": 1}, "models": ["mlp"], "scenarios": "standard"}
    short["preprocess"] = {"mask": "region.nii.gz"}
    validator.validate(short)
    assert not validator.is_valid(short | {"sead": 1})
    assert not validator.is_valid(short | {"inference": {"fdr": 2}})


def test_the_catalogs_snakefile_passes_the_linter_and_runs_the_study(project):
    snakefile = project.checkout / "workflow/Snakefile"
    run = project.python("-m", "snakemake", "-s", snakefile, "--configfile", "study.yaml", "--lint")
    assert "Congratulations" in run.stderr
    run = project.python("-m", "snakemake", "-s", snakefile, "--configfile", "study.yaml", "-n")
    assert "rule fit:" in run.stdout


@pytest.mark.parametrize("source", os.environ.get("BOLDPROOF_INSTALL", "wheel").split())
def test_a_fresh_installation_finishes_haxby(tmp_path, real_data, source):
    clean = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    uv, installed = (sys.executable, "-m", "uv"), tmp_path / "the environment"
    run(*uv, "venv", "--python", sys.executable, installed)
    if source == "wheel":  # By way of the source distribution.
        run(*uv, "build", "--out-dir", "dist", WORKFLOW)
    package = next(tmp_path.glob("dist/*.whl"), f"git+{WORKFLOW.as_uri()}")
    run(*uv, "pip", "install", "--python", installed, package)
    assert not list(installed.glob("lib/*/site-packages/tensorflow"))

    (tmp_path / "study.yaml").write_text(
        f"dataset: {{path: {real_data / 'haxby_25mm'}}}\n"
        "target: {column: trial_type, classes: [face, house], lag: 0}\n"
    )
    lines = run(installed / "bin/boldproof", "run", "study.yaml").splitlines()
    assert lines[-1] == "results/study/report.html"
    assert "<h1" in (tmp_path / lines[-1]).read_text()
    assert sum("?" in line for line in lines) >= 3
