"""The example study, from the command line, on real data."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "haxby.yaml"


@pytest.fixture(scope="module")
def haxby(real_data, tmp_path_factory, opened):
    folder = tmp_path_factory.mktemp("haxby")
    (folder / "data").symlink_to(real_data)
    command = [Path(sys.executable).with_name("boldproof"), "run", EXAMPLE, "--cores", "2"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert (folder / finished.stdout.splitlines()[-1]).samefile(
        folder / "results/haxby/report.html"
    )
    return opened(folder / "results" / "haxby")


def test_faces_are_told_from_houses(haxby):
    assert haxby.row()["mean"] >= 0.94
    assert haxby.row().p_value < 0.01


def test_the_mean_is_that_of_the_twelve_folds(haxby):
    folds = haxby.table("scores", model="enet", scenario="clean", metric="balanced_accuracy")
    assert folds.fold.tolist() == list(range(1, 13))
    assert folds.value.mean() == pytest.approx(haxby.row()["mean"])


def test_the_clusters_are_the_regions(haxby):
    labels, clusters = haxby.map("dseg"), haxby.table("clusters", model="enet")
    assert labels.any()
    for label, sign in ((1, "positive"), (2, "negative")):
        assert clusters[clusters.sign == sign].voxels.sum() == (labels == label).sum()


def test_thermal_noise_breaks_it(haxby):
    assert haxby.row(scenario="thermal", level=5)["mean"] < 0.65
    achieved = haxby.table("conditions", model="enet", scenario="thermal")
    assert achieved.tsnr.to_numpy() == pytest.approx(achieved.level.to_numpy(), rel=0.05)


def test_eight_classes(real_data, study):
    results = study(
        dataset={"path": real_data / "haxby_slice"},
        preprocess={"high_pass": None, "confounds": "none"},
        target={"lag": 0},
    )
    assert results.row()["mean"] >= 0.62
    assert results.row().chance == 0.125
    assert results.map("dseg", condition="clean_class-house").any()
