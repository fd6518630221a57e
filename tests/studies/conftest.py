import nibabel as nib
import numpy as np
import pandas as pd
import pytest


class Folder:
    """A results folder, read with nothing of boldproof's."""

    def __init__(self, path):
        self.path = path

    def table(self, name, **wanted):
        table = pd.read_csv(self.path / f"{name}.tsv", sep="\t", dtype={"subject": str})
        for column, value in wanted.items():
            table = table[table[column] == value]
        return table

    def row(self, metric="balanced_accuracy", model="enet", scenario="clean", **wanted):
        rows = self.table("summary", metric=metric, model=model, scenario=scenario, **wanted)
        assert len(rows) == 1
        return rows.iloc[0]

    def map(self, kind, subject="01", model="enet", condition="clean"):
        name = f"sub-{subject}_model-{model}_scenario-{condition}_{kind}.nii.gz"
        return np.asarray(nib.load(self.path / "maps" / name).dataobj)

    def contents(self):
        files = [*self.path.glob("*.tsv"), *self.path.glob("maps/*")]
        return {file.name: file.read_bytes() for file in files}


@pytest.fixture(scope="session")
def opened():
    return Folder


@pytest.fixture(scope="session")
def study(run_study):
    def run(**settings):
        return Folder(run_study(**{"scenarios": [], "inference": {"permutations": 39}, **settings}))

    return run


@pytest.fixture(scope="session")
def tiny():
    """A small simulated dataset with a strong effect."""
    return {"kind": "simulated", "runs": 4, "volumes": 80, "shape": [12, 14, 12], "effect": 4}
