import gzip

import nibabel as nib
import numpy as np
import pytest
from nilearn.image import resample_img

from boldproof.errors import InputError
from boldproof.reading.signal import cache_signal, load_signal

# Other voxel sizes, swapped axes and a flip, with no voxel boundary on a centre of the runs' grid.
OTHER_GRID = np.array([[0, 1.7, 0, -12.2], [-1.3, 0, 0, 14.1], [0, 0, 2.1, -11.3], [0, 0, 0, 1]])


def features(bids, **mask):
    return bids.load({"mask": mask}).brain.space.mask


def by_nilearn(bids, path, interpolation):
    image = resample_img(path, bids.affine, bids.shape, interpolation=interpolation)
    return image.get_fdata()


@pytest.mark.parametrize(
    ("kind", "dtype", "name"),
    [
        (nib.Nifti1Image, "<i2", "a.nii.gz"),
        (nib.Nifti1Image, ">f8", "a.nii"),
        (nib.Nifti2Image, "<f4", "a.nii.gz"),
        (nib.Nifti1Pair, "u1", "a.hdr"),
    ],
)
def test_the_cached_signal_is_what_nibabel_reads(bids, kind, dtype, name):
    image = kind(
        bids.noise(7), bids.affine, kind.header_class(endianness=dtype[0].replace("u", "<"))
    )
    image.set_data_dtype(dtype)
    image.to_filename(bids.path(name))
    cache_signal(bids.path(name), bids.cache / "a.npy")
    expected = np.moveaxis(nib.load(bids.path(name)).get_fdata(), 3, 0).astype(np.float32)
    np.testing.assert_array_equal(load_signal(bids.cache / "a.npy"), expected)


def test_an_image_compressed_in_pieces_is_not_taken_for_cut_off(bids):
    image = bids.run()
    content = gzip.decompress(image.read_bytes())
    image.write_bytes(gzip.compress(content[:9000]) + gzip.compress(content[9000:]))
    assert bids.load().scans[0].signal.shape == (60, *bids.shape)


def test_supplied_masks_are_intersected_with_the_voxels_that_vary(bids):
    masks = bids.rng.random((2, *bids.shape)) < 0.95
    for number, mask in enumerate(masks):
        values = bids.noise()
        values[number, :5] = [7, np.nan][number]
        bids.run(f"sub-0{number}_task-t", values)
        bids.image(f"sub-0{number}_task-t_desc-brain_mask.nii.gz", mask.astype("u1"))
    expected = masks.all(axis=0)
    expected[:2, :5] = False
    np.testing.assert_array_equal(features(bids), expected)


@pytest.mark.parametrize("background", ["noise", "zero", "nan", "zero round a centred brain"])
def test_a_computed_mask_finds_the_head_even_in_two_pieces(bids, background):
    head = np.zeros(bids.shape, bool)
    head[:2, 1:6, 1:4] = head[4:, 2:4, 2] = True
    values = bids.noise() - 1000 * background.endswith("brain")
    values[~head] = {"noise": abs(values[~head] - 1000), "nan": np.nan}.get(background, 0)
    bids.run(values=values)
    np.testing.assert_array_equal(features(bids), head)


def test_regions_on_any_grid_agree_with_nilearn(bids):
    bids.run()
    labels = bids.rng.integers(0, 5, (22, 16, 12)).astype("i2")
    atlas = bids.image("atlas.nii", labels, affine=OTHER_GRID)
    chances = bids.image("map.nii", bids.rng.random(labels.shape), affine=OTHER_GRID)
    nearest = by_nilearn(bids, atlas, "nearest")
    np.testing.assert_array_equal(features(bids, region=atlas), nearest > 0)
    np.testing.assert_array_equal(
        features(bids, region=atlas, labels=[2, 4]), np.isin(nearest, [2, 4])
    )
    np.testing.assert_array_equal(
        features(bids, region=chances, threshold=0.6), by_nilearn(bids, chances, "linear") >= 0.6
    )
    assert "preprocess.mask.threshold" in bids.refusal({"mask": str(chances)})
    assert "no voxel labelled 9" in bids.refusal({"mask": {"region": atlas, "labels": [2, 9]}})
    assert "empty mask" in bids.refusal({"mask": {"region": chances, "threshold": 50}})


def test_an_empty_mask(bids):
    values = bids.noise()
    values[0] = 0
    bids.run(values=values)
    far = bids.affine + np.outer([500, 0, 0, 0], [0, 0, 0, 1])
    elsewhere = bids.image("far.nii", np.ones(bids.shape), affine=far)
    assert "far.nii gives an empty mask" in bids.refusal({"mask": str(elsewhere)})
    outside = bids.image("outside.nii", 1.0 * (values[..., 0] == 0))
    with pytest.raises(InputError, match=r"outside\.nii lies outside the brain"):
        features(bids, region=outside)


@pytest.mark.parametrize("size", [6, 7.3])
def test_a_coarser_grid_keeps_every_place_in_the_world(bids, size):
    shape = (20, 20, 15)
    world = nib.affines.apply_affine(bids.affine, np.moveaxis(np.indices(shape), 0, -1))
    ramp = 1000 + world @ [1.0, 2.0, 3.0]
    bids.run(values=(ramp[..., None] + np.resize([1, -1], 60)).astype(np.float32))
    space = bids.load({"voxel_size": size}).brain.space
    inner = np.moveaxis(np.indices(space.mask.shape), 0, -1)[:-1, :-1, :-1]
    expected = 1000 + nib.affines.apply_affine(space.affine, inner) @ [1.0, 2.0, 3.0]
    np.testing.assert_allclose(space.voxel_size, size)
    np.testing.assert_allclose(space.background[:-1, :-1, :-1], expected, atol=1.5)


def test_coarse_voxels_are_means_of_fine_ones(bids):
    values = bids.noise(shape=(4, 4, 4))
    bids.events()
    bids.image("sub-01_task-t_bold.nii.gz", values, affine=np.diag([2.0, 2, 2, 1]))
    plain = {"standardize": False}
    fine, coarse = (bids.load(plain | more).samples().X for more in ({}, {"voxel_size": 4}))
    means = fine.reshape(-1, 2, 2, 2, 2, 2, 2).mean(axis=(2, 4, 6)).reshape(-1, 8)
    np.testing.assert_allclose(coarse, means, atol=1e-3)


@pytest.mark.parametrize("affine", [None, np.eye(4)], ids=["unset", "identity"])
def test_a_region_that_was_saved_without_its_affine(bids, affine):
    bids.run()
    region = bids.image("region.nii", np.ones(bids.shape), affine=affine)
    assert "region.nii does not say where it lies" in bids.refusal({"mask": str(region)})


def test_a_region_whose_name_gives_another_space(bids):
    bids.events()
    bids.image("sub-01_task-t_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz")
    bids.confounds()
    own = bids.image("space-T1w_mask.nii", np.ones(bids.shape))
    assert "is in T1w space" in bids.refusal({"mask": str(own)})
    atlas = bids.image("tpl-MNI152NLin6Asym_dseg.nii", np.ones(bids.shape))
    assert features(bids, region=atlas).all()


def test_a_cut_off_brain_mask_is_found_before_any_job(bids):
    bids.run()
    mask = bids.image("sub-01_task-t_desc-brain_mask.nii", np.ones(bids.shape))
    mask.write_bytes(mask.read_bytes()[:-100])
    assert "desc-brain_mask.nii is cut off" in bids.refusal()


def test_masks_that_leave_no_voxel_are_found_before_any_job(bids):
    left = np.zeros(bids.shape)
    left[0] = 1
    for run in (1, 2):
        bids.run(f"sub-01_task-t_run-{run}")
        bids.image(f"sub-01_task-t_run-{run}_desc-brain_mask.nii.gz", left)
    right = bids.image("right.nii", 1 - left)
    assert "right.nii lies outside the brain" in bids.refusal({"mask": str(right)})
    assert "empty on the coarser grid" in bids.refusal({"voxel_size": 12})
    second = "sub-01_task-t_run-2_desc-brain_mask.nii.gz"
    bids.image(second, 1 - left)
    assert "no voxel is in the brain" in bids.refusal({"mask": {"min_coverage": 0}})
    bids.image(second, 0 * left)
    assert f"{second} gives an empty mask" in bids.refusal()
    assert features(bids, brain="computed").all()
