import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from scipy.ndimage import gaussian_filter

from boldproof.cli import main
from boldproof.config.simulation import Simulation
from boldproof.sources.simulation import simulate

MNI = "MNI152NLin2009cAsym"
QUICK = {"scenarios": [], "inference": {"permutations": 0, "null_maps": 1}}


class Applied:
    """What `boldproof apply` printed and wrote."""

    def __init__(self, result, output):
        self.text, self.failed = result.output, result.exit_code != 0
        assert isinstance(result.exception, SystemExit | None), result.exc_info
        self.folder = next(output.glob("applied/*"), None)

    def table(self, name):
        assert not self.failed, self.text
        return pd.read_csv(self.folder / f"{name}.tsv", sep="\t", dtype={"subject": str})

    def score(self, subject="group"):
        return self.table("summary").query("subject == @subject").iloc[0]


@pytest.fixture(scope="session")
def apply(tmp_path_factory):
    def run(decoder, *options, **study):
        folder = tmp_path_factory.mktemp("applied")
        study = {"output": str(folder / "out"), "inference": {"permutations": 99}, **study}
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        arguments = ["apply", str(decoder), str(folder / "study.yaml"), *options]
        return Applied(CliRunner().invoke(main, arguments), folder / "out")

    return run


@pytest.fixture(scope="session")
def train(run_study):
    """Runs a study that saves its model, and returns the first decoder's path."""

    def run(model=None, **settings):
        folder = run_study(**{**QUICK, "models": [{**(model or {}), "save": True}], **settings})
        return min(folder.glob("models/*_decoder.npz"))

    return run


@pytest.fixture(scope="session")
def bids(tmp_path_factory):
    """Four simulated subjects."""
    folder = tmp_path_factory.mktemp("simulated") / "bids"
    simulate(Simulation(subjects=4, runs=2, volumes=80, shape=(12, 14, 12), effect=2.5), 1, folder)
    return folder


@pytest.fixture(scope="session")
def halves(bids):
    return [{"path": str(bids), "subject": own} for own in (["01", "02"], ["03", "04"])]


@pytest.fixture(scope="session")
def run_decoder(train, halves):
    return train(dataset=halves[0], cv={"subjects": "across"})


@pytest.fixture(scope="session")
def write_maps():
    """Smooth maps on a baseline of 10, with a score that shows in one corner."""

    def write(folder, seed, n=24, effect=1.0):
        rng = np.random.default_rng(seed)
        folder.mkdir(exist_ok=True)
        score = rng.normal(size=n)
        volumes = 10 + 6 * gaussian_filter(rng.normal(size=(n, 12, 12, 10)), (0, 1, 1, 1))
        volumes[:, 2:6, 2:6, 2:6] += effect * score[:, None, None, None]
        affine = nib.affines.from_matvec(3 * np.eye(3), [-18, -18, -12])
        names = [f"map{k}.nii" for k in range(n)]
        for name, volume in zip(names, volumes, strict=True):
            nib.save(nib.Nifti1Image(volume.astype(np.float32), affine), folder / name)
        kind = np.where(score > 0, "high", "low")
        pd.DataFrame({"image": names, "score": score, "kind": kind}).to_csv(
            folder / "maps.csv", index=False
        )
        dataset = {"kind": "images", "path": str(folder), "table": "maps.csv", "space": MNI}
        return dataset | {"columns": {"ignore": ["kind"]}}

    return write
