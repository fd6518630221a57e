import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

from benchmarks.calibration.segmentation import smooth_noise
from boldproof.cli import main
from boldproof.inference.segmentation import segment_z_map, t_to_z
from boldproof.inference.segmentation.noise import Noise
from boldproof.standalone.statistic_maps import read_picture, read_statistic_map

AFFINE = np.array([[-3.0, 0, 0, 30], [0, 3, 0, -30], [0, 0, 4, -20], [0, 0, 0, 1]])


def field(shape, fwhm, seed=0):
    mask = np.ones(shape, bool)
    return smooth_noise(1, fwhm, np.random.default_rng(seed), mask).reshape(shape)


def z_map():
    z = field((20, 18, 12), 1.5)
    z[3:8, 3:8, 3:8] += 6
    z[5, 6, 7] = 12
    z[:, :, 0], z[:, 0] = 0, np.nan
    return z


def saved(path, values):
    nib.save(nib.Nifti1Image(values, AFFINE), path)
    return path


def run(image, *options):
    arguments = ["segment", image, "--out", image.parent / "out", *options]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_null_maps_follow_a_heavy_tailed_autocorrelation():
    shape = (300, 300, 1)
    z = np.sqrt(0.6) * field(shape, 2) + np.sqrt(0.4) * field(shape, 9, seed=1)
    mask = np.ones(shape, bool)
    nulls = Noise.fit(z, mask).draw(mask, 20, np.random.default_rng(0)).reshape(-1, *shape)
    for lag in (1, 2, 4, 8):
        true = 0.6 * 4 ** -((lag / 2) ** 2) + 0.4 * 4 ** -((lag / 9) ** 2)
        assert np.mean(nulls[:, lag:] * nulls[:, :-lag]) == pytest.approx(true, abs=0.07)


def test_signal_does_not_inflate_the_noise():
    z, mask = field((90, 90, 1), 2), np.ones((90, 90, 1), bool)
    z[10:45, 10:45] += 4
    details = segment_z_map(z, mask, (1, 1, 1), 0.05).details
    assert details["smoothness"] == pytest.approx(2, abs=0.2)
    assert details["local_variance"] == pytest.approx(1, abs=0.15)


def test_pure_noise_seldom_gets_a_region():
    mask = np.ones((30, 30, 1), bool)
    results = (
        segment_z_map(field(mask.shape, 2, seed), mask, (1, 1, 1), 0.05, seed, nulls=59)
        for seed in range(100)
    )
    assert sum(result.labels.any() for result in results) <= 8


@pytest.mark.parametrize(("dtype", "outside"), [("int16", 0), ("uint8", 0), ("float32", 1e-9)])
def test_a_background_that_is_nearly_zero_stays_outside(tmp_path, dtype, outside):
    z = np.pad(field((20, 18, 12), 1.5), 2, constant_values=outside)
    nib.save(nib.Nifti1Image(z, AFFINE, dtype=dtype), path := tmp_path / "z.nii")
    assert nib.load(path).dataobj[0, 0, 0] != 0
    mask = read_statistic_map(path, None, None).space.mask
    assert mask.sum() == mask[2:-2, 2:-2, 2:-2].sum() > 0.98 * 20 * 18 * 12


@pytest.mark.parametrize(
    ("kind", "affine", "name", "placed"),
    [
        (nib.Nifti1Image, AFFINE, "z.nii", True),
        (nib.Nifti1Image, None, "z.nii", False),
        (nib.Spm99AnalyzeImage, AFFINE, "z.img", True),
        (nib.AnalyzeImage, AFFINE, "z.hdr", False),
    ],
)
def test_coordinates_are_right_or_called_a_guess(tmp_path, kind, affine, name, placed):
    nib.save(kind(z_map(), affine), tmp_path / name)
    assert ("are a guess" not in run(tmp_path / name, "--fdr", 0.1).output) == placed
    top = pd.read_table(tmp_path / "out" / "clusters.tsv").iloc[0]
    assert ((top.x, top.y, top.z) == (15, -12, 8)) == placed


@pytest.mark.parametrize("df", ["nan", "0"])
def test_impossible_degrees_of_freedom_are_refused(tmp_path, df):
    assert f"--df is {df}" in run(saved(tmp_path / "z.nii", z_map()), "--df", df).output


def test_t_becomes_the_z_of_equal_probability():
    t = np.array([-40, -2, 0, 1, 7.25])
    assert_allclose(t_to_z(t, 29), np.sign(t) * stats.norm.isf(stats.t.sf(abs(t), 29)))
    assert np.isfinite(t_to_z(np.array([1e6]), 500))


def test_a_z_map_gives_maps_clusters_and_a_figure(tmp_path):
    assert run(saved(tmp_path / "z.nii.gz", z_map())).exit_code == 0
    dseg, probseg = (nib.load(tmp_path / "out" / f"{kind}.nii.gz") for kind in ("dseg", "probseg"))
    assert_allclose(dseg.affine, AFFINE)
    assert np.mean(dseg.get_fdata()[3:8, 3:8, 3:8] == 1) > 0.95
    assert_array_equal(dseg.get_fdata() > 0, probseg.get_fdata(dtype=np.float32) >= 0.95)
    top = pd.read_table(tmp_path / "out" / "clusters.tsv").iloc[0]
    assert (top.sign, top.peak_value, top.x, top.y, top.z) == ("positive", 12, 15, -12, 8)
    assert top.volume_mm3 == pytest.approx(36 * top.voxels)
    assert top.p_cluster == pytest.approx(1 / 201)
    assert json.loads((tmp_path / "out" / "segmentation.json").read_text())["converged"]
    assert Image.open(tmp_path / "out" / "segmentation.png").width > 500


def test_degrees_of_freedom_come_from_the_option_or_the_header(tmp_path):
    spm = nib.AnalyzeImage(z_map()[..., None], AFFINE)
    spm.header["descrip"] = "SPM{T_[12.0]} - contrast 1"
    nib.save(spm, tmp_path / "spm.img")
    intent = nib.Nifti1Image(z_map(), AFFINE)
    intent.header.set_intent("t test", (12,))
    nib.save(intent, tmp_path / "intent.nii")
    saved(tmp_path / "plain.nii", z_map())
    for name, df in {"spm.img": None, "intent.nii": None, "plain.nii": 12}.items():
        z = read_statistic_map(tmp_path / name, None, df).z
        assert z[5, 6, 7] == pytest.approx(stats.norm.isf(stats.t.sf(12, 12)))


@pytest.mark.parametrize(("name", "noise"), [("a.png", 10), ("a.JPG", 10), ("drawing.png", 0)])
def test_a_picture_is_split_into_bright_and_dark(tmp_path, name, noise):
    grey = np.random.default_rng(0).normal(128, noise, (40, 60))
    grey[5:15, 40:55] += 50
    grey[25:35, 5:15] -= 50
    Image.fromarray(grey.astype(np.uint8)).convert("RGB").save(tmp_path / name)
    assert run(tmp_path / name).exit_code == 0
    labels = nib.load(tmp_path / "out" / "dseg.nii.gz").get_fdata()[..., 0].T
    assert np.mean(labels[5:15, 40:55] == 1) > 0.9
    assert np.mean(labels[25:35, 5:15] == 2) > 0.9
    assert np.count_nonzero(labels) < 280


def test_a_large_picture_is_averaged_down_and_keeps_its_coordinates(tmp_path):
    Image.new("I;16", (1500, 1000), 40000).save(tmp_path / "large.png")
    space = read_picture(tmp_path / "large.png", None).space
    assert space.mask.shape == (750, 500, 1)
    assert_allclose(space.affine @ [749, 0, 0, 1], [1498.5, 0.5, 0, 1])
    assert_allclose(space.background, 40000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda z: np.stack([z, z], -1), "single 3-D volume"),
        (lambda z: 0 * z, "mask is empty"),
        (lambda z: z * (abs(z) > 2), "thresholded"),
        (lambda z: z / 100, "map of effects"),
        (lambda z: z**2, "no negative value"),
        (lambda z: np.minimum(z, 0), "no positive value"),
        (lambda z: np.where(z == 12, np.inf, z), "infinite in 1 of"),
        (lambda z: z[10:13, 10:13, 5:7], "too few"),
    ],
)
def test_what_is_no_whole_statistic_map_is_refused(tmp_path, change, message):
    result = run(saved(tmp_path / "z.nii", change(z_map())))
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_a_mask_limits_the_regions_and_may_not_be_empty(tmp_path):
    image, mask = saved(tmp_path / "z.nii", z_map()), np.zeros((20, 18, 12), np.uint8)
    assert "empty" in run(image, "--mask", saved(tmp_path / "mask.nii", mask)).output
    mask[6:] = 1
    run(image, "--mask", saved(tmp_path / "mask.nii", mask))
    labels = nib.load(tmp_path / "out" / "dseg.nii.gz").get_fdata()
    assert labels[6:].any()
    assert not labels[:6].any()


def test_a_cut_off_picture_is_refused(tmp_path):
    Image.effect_noise((50, 50), 20).save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:500])
    assert "cannot be read as a PNG or JPEG" in run(path).output


def test_a_studys_table_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "clusters.tsv").write_text("kept")
    assert "another --out" in run(saved(tmp_path / "z.nii", z_map())).output
    assert (tmp_path / "out" / "clusters.tsv").read_text() == "kept"
