"""`make test-conda`: the demo in the environments of envs/."""

import json
import os
from pathlib import Path

import pandas as pd

from boldproof.planning.layers import WORKFLOW

ENVIRONMENTS = Path(os.environ.get("SNAKEMAKE_CONDA_PREFIX", WORKFLOW / ".snakemake/conda"))
OUTSIDE = """
import os, sys
from boldproof.injection import Filter

class Probe(Filter):
    size: float

    def apply(self, data, rng):
        assert sys.prefix == os.environ["CONDA_PREFIX"]
        assert all(path.startswith((sys.prefix, os.getcwd())) for path in sys.path), sys.path
        return data
"""


def test_no_job_sees_a_package_of_the_host(project):
    (project.path / "own.py").write_text(OUTSIDE)
    project.settings |= {"scenarios": [{"error": "own.Probe", "sweep": {"size": 1}}], "draws": 1}
    project.boldproof("run", "study.yaml", "--sdm", "conda", "--conda-prefix", ENVIRONMENTS)


def test_the_demo(demo):
    results = demo("--sdm", "conda", "--conda-prefix", ENVIRONMENTS)
    summary = pd.read_csv(results / "summary.tsv", sep="\t")
    clean = summary.query("scenario == 'clean' and metric == 'balanced_accuracy'").set_index(
        "model"
    )
    assert (clean.loc[["enet", "mlp"], "p_value"] <= 0.05).all()

    (package,) = ENVIRONMENTS.glob("*/conda-meta/tensorflow-[0-9]*.json")
    versions = json.loads((results / "provenance.json").read_text())["versions"]
    assert versions["tensorflow"] == json.loads(package.read_text())["version"]
