"""Which samples a study's regions rest on."""

import nibabel as nib
import numpy as np

from boldproof import open_results
from boldproof.sources.simulation.anatomy import make_anatomy

SMALL = {"kind": "simulated", "runs": 4, "volumes": 80, "shape": (12, 14, 12), "effect": 4}
UNPERMUTED = {"permutations": 0, "null_maps": 99}


def test_regions_follow_the_training_side_of_an_error(run_study):
    noise = {"error": "thermal_noise", "sweep": {"tsnr": [2]}}
    scenarios = [noise | {"name": side, "applies_to": side} for side in ("train", "test")]
    folder = run_study(dataset=SMALL, scenarios=scenarios, draws=1, inference=UNPERMUTED)
    dice = open_results(folder).summary.query("metric == 'dice_clean'").set_index("scenario")
    assert dice["mean"]["test"] == 1
    assert dice["mean"]["train"] < 0.2


def test_a_model_that_ignores_the_voxels_has_no_regions(run_study):
    models = [
        {"name": "enet", "l1_ratio": 0.5},
        {"name": "dummy", "kind": "sklearn.dummy.DummyClassifier"},
    ]
    folder = run_study(dataset=SMALL, models=models, scenarios=[], inference=UNPERMUTED)
    results = open_results(folder)
    assert set(results.clusters.model) == {"enet"}
    enet, dummy = (results.map("correlation", model=m["name"]).get_fdata() for m in models)
    np.testing.assert_array_equal(dummy, enet)


def test_an_roi_that_is_all_signal_is_all_regions(run_study, tmp_path):
    """Its map is wide all over, so the reading that turns wide maps down sees nothing in it."""
    head = make_anatomy(SMALL["shape"])
    nib.save(nib.Nifti1Image(np.uint8(head.labels == 1), head.affine), roi := tmp_path / "roi.nii")
    folder = run_study(
        dataset=SMALL, rois={"full": roi}, scenarios=[], inference={"permutations": 0}
    )
    results = open_results(folder)
    np.testing.assert_array_equal(results.map("dseg", roi="full").get_fdata(), head.labels == 1)
    assert (results.clusters.p_cluster <= 0.05).all()
