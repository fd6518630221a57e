import nibabel as nib
import numpy as np
import pytest

from boldproof import open_results

GRID = (8, 8, 4)
AFFINE = np.diag([2.0, 2.0, 2.0, 1.0])


@pytest.fixture(scope="session")
def run(run_study):
    def run(**settings):
        quick = {"scenarios": [], "inference": {"permutations": 39, "null_maps": 20}}
        return open_results(run_study(**quick | settings))

    return run


@pytest.fixture(scope="session")
def scans():
    return {"kind": "simulated", "runs": 3, "volumes": 80, "shape": [12, 14, 12], "effect": 4}


@pytest.fixture
def maps(tmp_path):
    """Three subjects' maps, whose classes differ where x < 4, with masks and an atlas."""

    class Maps:
        folder = tmp_path / "data"
        parcels = np.indices(GRID)[0] // 2 + 1

        def save(self, name, values):
            nib.save(nib.Nifti1Image(np.asarray(values, np.float32), AFFINE), self.folder / name)
            return str(self.folder / name)

    made, rng = Maps(), np.random.default_rng(0)
    made.folder.mkdir()
    lines = ["image\tsubject\trun\tkind"]
    for subject in "abc":
        for run, repeat, kind in np.ndindex(3, 4, 2):
            values = rng.normal(size=GRID) + 0.5 * kind * (made.parcels <= 2)
            name = f"{subject}{run}{repeat}{kind}.nii"
            made.save(name, values)
            lines.append(f"{name}\t{subject}\t{run}\t{'xy'[kind]}")
    (made.folder / "maps.tsv").write_text("\n".join(lines))
    made.dataset = {"kind": "images", "path": made.folder, "table": "maps.tsv"}
    made.study = {"dataset": made.dataset, "target": {"column": "kind"}}
    return made
