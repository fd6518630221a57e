"""One seed gives one set of files, however the work is divided."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
THERMAL = {"name": "thermal", "error": "thermal_noise", "sweep": {"tsnr": [20]}}


@pytest.fixture(scope="module")
def settings(tiny):
    return {"dataset": tiny, "scenarios": [THERMAL], "draws": 1, "inference": {"permutations": 39}}


@pytest.fixture(scope="module")
def reference(study, settings):
    return study(**settings).contents()


def test_on_one_core_and_on_two(settings, tmp_path, opened):
    contents = []
    for cores in ("1", "2"):
        (tmp_path / "study.json").write_text(json.dumps({**settings, "output": cores}))
        command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "--cores", cores]
        subprocess.run([*command, "--configfile", "study.json"], cwd=tmp_path, check=True)
        contents.append(opened(tmp_path / cores).contents())
    assert "sub-01_model-enet_scenario-clean_dseg.nii.gz" in contents[0]
    assert contents[0] == contents[1]


@pytest.mark.parametrize("folds_per_job", [1, 3])
def test_in_batches_of_any_size(study, settings, reference, folds_per_job):
    assert study(**settings, folds_per_job=folds_per_job).contents() == reference


def test_another_seed_gives_other_results(study, settings, reference):
    assert study(**settings, seed=1).contents()["scores.tsv"] != reference["scores.tsv"]
