import nibabel as nib
import numpy as np
import pytest
from nilearn.image import smooth_img

from boldproof.config.scenarios import Scenario, resolve
from boldproof.config.target import Target
from boldproof.core.space import Space
from boldproof.prepare.masking.grids import smooth_within
from boldproof.prepare.rows import label_rows
from boldproof.stages.load import Rows
from boldproof.stages.samplers import Error, RowSampler

AFFINE = np.diag([-2.0, 3, 4, 1])
SHAPE = (14, 12, 10)


def by_nilearn(volume):
    return smooth_img(nib.Nifti1Image(volume.astype(float), AFFINE), 6).get_fdata()


def space_of(mask):
    return Space(mask, AFFINE, mask.astype(float))


@pytest.fixture
def volume():
    return np.random.default_rng(0).normal(5, size=SHAPE).astype(np.float32)


def test_a_whole_image_is_smoothed_as_nilearn_does(volume):
    (found,) = smooth_within(space_of(np.ones(SHAPE, bool)), volume.reshape(1, -1), 6)
    assert found == pytest.approx(by_nilearn(volume).ravel(), abs=1e-5)


def test_gaps_and_the_masks_edge_do_not_shrink_their_neighbours(volume):
    mask = np.zeros(SHAPE, bool)
    mask[2:9, 1:, :7] = True
    volume[4, 4, 4], volume[5, 8, 2] = np.nan, np.inf
    known = mask & np.isfinite(volume)
    maps = np.array([volume[mask], np.where(known, 7, np.nan)[mask], np.nan * volume[mask]])
    found, constant, empty = smooth_within(space_of(mask), maps, 6)
    expected = by_nilearn(np.where(known, volume, 0))[mask] / by_nilearn(known)[mask]
    assert found == pytest.approx(expected, abs=1e-5)
    assert constant == pytest.approx(7)
    assert np.isnan(empty).all()


def test_injected_noise_is_smoothed_too():
    space = space_of(np.ones(SHAPE, bool))
    labels = label_rows(np.arange(4.0), np.arange(4), np.zeros(4), Target(), "y")
    rows = Rows(np.zeros((4, space.mask.size), np.float32), labels, space)
    noise = Scenario(name="noise", error="gaussian_noise", sweep={"std": [1]})
    error = Error(resolve(noise).at(1), draw=1, seed=0)
    plain, smoothed = (RowSampler(rows, None, True, fwhm).draw(error).X for fwhm in (None, 6))
    assert plain.std() == pytest.approx(1, abs=0.05)
    assert smoothed[2] == pytest.approx(by_nilearn(plain[2].reshape(SHAPE)).ravel(), abs=1e-5)
