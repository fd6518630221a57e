"""However an image is stored, its voxels keep their values and their places."""

import gzip
import struct
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

from boldproof.config.preprocess import Mask
from boldproof.errors import InputError
from boldproof.prepare.masking.regions import read_brain_mask, read_region, require_position
from boldproof.reading.files import on_disk
from boldproof.reading.nifti import open_image, read_volume
from boldproof.reading.signal import cache_signal, load_signal
from boldproof.sources.kinds.runs import ListedDataset
from boldproof.sources.source import Request
from boldproof.standalone.statistic_maps import read_statistic_map

AFFINE = np.array([[-3.0, 0, 0, 9], [0, 2, 0, -9], [0, 0, 4, -8], [0, 0, 0, 1]])
VALUES = np.random.default_rng(0).integers(-3000, 3000, (6, 7, 5, 40)).astype(np.int16)
NIBABELS_SAMPLES = Path(nib.__file__).parent / "tests" / "data"


def cached(path, folder):
    cache_signal(path, folder / "signal.npy")
    return np.moveaxis(load_signal(folder / "signal.npy"), 0, -1)


def save_brik(header, values, **more):
    to_dicom = np.diag([-1, -1, 1, 1]) @ AFFINE
    attributes = {
        "DATASET_RANK": [3, values.shape[3]],
        "DATASET_DIMENSIONS": values.shape[:3],
        "BRICK_TYPES": [1] * values.shape[3],
        "DELTA": to_dicom.diagonal()[:3],
        "IJK_TO_DICOM_REAL": to_dicom[:3].ravel(),
    }
    blocks = ["type = string-attribute\nname = BYTEORDER_STRING\ncount = 10\n'MSB_FIRST~"]
    for name, row in (attributes | more).items():
        kind = "integer" if np.array(row).dtype.kind == "i" else "float"
        numbers = " ".join(map(str, row))
        blocks.append(f"type = {kind}-attribute\nname = {name}\ncount = {len(row)}\n{numbers}")
    header.write_text("\n" + "\n\n".join(blocks) + "\n")
    header.with_suffix(".BRIK.gz").write_bytes(gzip.compress(values.astype(">i2").tobytes("F")))


@pytest.mark.parametrize("name", ["run+tlrc.HEAD", "run+tlrc.BRIK.gz", "run+tlrc", "run+tlrc."])
def test_an_afni_run_with_a_scale_for_each_volume(tmp_path, name):
    scales = np.linspace(0.5, 2, 40)
    timing = {"TAXIS_NUMS": [40, 0, 77001], "TAXIS_FLOATS": [0.0, 2500, 0, 0, 0]}
    save_brik(tmp_path / "run+tlrc.HEAD", VALUES, BRICK_FLOAT_FACS=scales, **timing)
    (tmp_path / "e.csv").write_text("onset,duration,trial_type\n10,6,a\n35,6,b\n60,6,a\n80,6,b")
    dataset = ListedDataset(path=tmp_path, runs=[{"image": name, "events": "e.csv"}])
    (run,) = dataset.take_inventory(Request()).runs
    assert (run.tr, np.array(run.affine).tolist()) == (2.5, AFFINE.tolist())
    np.testing.assert_allclose(cached(run.image, tmp_path), VALUES * scales, rtol=1e-6)
    assert {file.name for file in on_disk([run.image])} == {"run+tlrc.HEAD", "run+tlrc.BRIK.gz"}


@pytest.mark.parametrize("name", ["example4d+orig.HEAD", "scaled+tlrc.HEAD"])
def test_files_that_afni_wrote(tmp_path, name):
    if not (path := NIBABELS_SAMPLES / name).exists():
        pytest.skip("nibabel was installed without its samples")
    np.testing.assert_allclose(cached(path, tmp_path), nib.load(path).get_fdata(), rtol=1e-6)
    np.testing.assert_allclose(open_image(path).affine, nib.load(path).affine)


def test_an_afni_t_map_keeps_its_small_values_and_its_degrees_of_freedom(tmp_path):
    stated = {"BRICK_FLOAT_FACS": [0.001], "BRICK_STATAUX": [0.0, 3, 1, 12]}
    save_brik(tmp_path / "t+tlrc.HEAD", VALUES[..., :1], **stated)
    found = read_statistic_map(tmp_path / "t+tlrc.HEAD", None, None)
    assert found.kind == "t map with 12 degrees of freedom"
    np.testing.assert_allclose(found.space.background, VALUES[..., 0] / 1000)


def test_a_series_on_the_fifth_axis(tmp_path):
    nib.save(nib.Nifti1Image(VALUES[:, :, :, None], AFFINE), tmp_path / "a.nii.gz")
    assert open_image(tmp_path / "a.nii.gz").shape == VALUES.shape
    np.testing.assert_array_equal(cached(tmp_path / "a.nii.gz", tmp_path), VALUES)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_voxels_follow_the_header_when_vox_offset_is_zero(tmp_path, name):
    content = bytearray(nib.Nifti1Image(VALUES[..., :1], AFFINE).to_bytes())
    content[108:120] = struct.pack("=3f", 0, 2, 10)  # vox_offset, scl_slope and scl_inter
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    np.testing.assert_array_equal(read_volume(tmp_path / name)[0], 2 * VALUES[..., 0] + 10)
    np.testing.assert_array_equal(cached(tmp_path / name, tmp_path), 2 * VALUES[..., :1] + 10)


@pytest.mark.parametrize("form", ["sform", "qform"])
@pytest.mark.parametrize(
    ("unit", "per_mm"), [("meter", 1e-3), ("micron", 1e3), ("meter", 1), ("micron", 1)]
)
def test_positions_are_in_millimetres_unless_the_unit_is_absurd(tmp_path, unit, per_mm, form):
    image = nib.Nifti1Image(VALUES, None)
    getattr(image, f"set_{form}")(np.diag([per_mm] * 3 + [1]) @ AFFINE, "scanner")
    image.header.set_xyzt_units(unit, "msec")
    nib.save(image, tmp_path / "a.nii")
    opened = open_image(tmp_path / "a.nii")
    np.testing.assert_allclose(opened.affine, AFFINE, atol=1e-5)
    assert opened.header.get_xyzt_units()[1] == "msec"


@pytest.mark.parametrize(("inside", "outside"), [(1, 1e-16), (0.5, 1e-16), (1, np.nan), (255, 0)])
def test_a_mask_is_the_same_wherever_it_is_used(tmp_path, inside, outside):
    truth = np.zeros((6, 7, 5), bool)
    truth[1:5, 2:6, 1:4] = True
    values = np.where(truth, inside, outside * np.sign(VALUES[..., 0])).astype(float)
    nib.save(nib.Nifti1Image(values, AFFINE), path := tmp_path / "roi.nii")
    np.testing.assert_array_equal(read_brain_mask(path, truth.shape, AFFINE), truth)
    np.testing.assert_array_equal(read_region(path, Mask(), truth.shape, AFFINE), truth)


def test_a_probability_map_is_no_brain_mask(tmp_path):
    nib.save(nib.Nifti1Image(np.abs(VALUES[..., 0]) / 3000, AFFINE), tmp_path / "grey.nii")
    with pytest.raises(InputError, match="holds fractions"):
        read_brain_mask(tmp_path / "grey.nii", (6, 7, 5), AFFINE)


def test_a_mask_is_not_laid_over_an_image_that_has_no_position(tmp_path):
    nib.save(nib.Nifti1Image(VALUES, np.eye(4)), tmp_path / "run.nii")
    nib.save(nib.Nifti1Image(VALUES[..., 0], AFFINE), tmp_path / "roi.nii")
    with pytest.raises(InputError, match=r"run\.nii does not say where it lies"):
        require_position(tmp_path / "run.nii", tmp_path / "roi.nii")


@pytest.mark.parametrize("name", ["tstat1.nii.gz", "spmT_0001.nii", "sub-1_stat-t_statmap.nii"])
def test_a_t_map_is_not_taken_for_a_z_map(tmp_path, name):
    nib.save(nib.Nifti1Image(VALUES[..., 0] / 1000, AFFINE), tmp_path / name)
    with pytest.raises(InputError, match="Give --df"):
        read_statistic_map(tmp_path / name, None, None)
