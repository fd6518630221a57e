"""Signals of known kinds, planted in simulated noise or in a real run with no task.

A study has one fold: six runs to train on, and held-out noise that is tested once with each label.
That is a quarter of the work of four folds, and scores more precisely. The brain's shape, the
noise's smoothness and the regions' sizes, shapes and places differ from study to study.
"""

from functools import cache, lru_cache

import nibabel as nib
import numpy as np
from scipy.ndimage import gaussian_filter

from benchmarks.accuracy.problem import Problem
from benchmarks.accuracy.recorded import cleaned, data_folder

TRAINING_RUNS = 6
SHARED_NOISE = 0.3
BRAIN_MM3 = 1.88e6
FWHM_PER_SD = 2.355


def smooth_fields(rng, mask, fwhm, count=1):
    fields = rng.standard_normal((count, *mask.shape), np.float32)
    fields = gaussian_filter(fields, fwhm / FWHM_PER_SD, axes=(1, 2, 3), mode="wrap")[:, mask]
    return fields / fields.std()


def two_regions(rng, mask):
    """Each voxel's squared distance from two centres, where 1 is the edge of an ellipsoid."""
    places = np.argwhere(mask)
    inner = places[gaussian_filter(mask.astype(float), 1.5, mode="constant")[mask] > 0.9]
    centres = rng.choice(inner, 2, replace=False)
    radii = rng.uniform(2.6, 3.6, (2, 1, 1)) * rng.uniform(0.75, 1.3, (2, 1, 3))
    return np.square((places - centres[:, None]) / radii).sum(axis=2)


def smooth_blobs(rng, mask):
    return [1, -1] @ np.exp(-two_regions(rng, mask))


def fine_grained_regions(rng, mask):
    return (two_regions(rng, mask) <= 1).any(axis=0) * rng.standard_normal(mask.sum())


def scattered_voxels(rng, mask):
    return (rng.permutation(mask.sum()) < 10) * rng.choice([-1, 1], mask.sum())


def smooth_everywhere(rng, mask):
    return smooth_fields(rng, mask, rng.uniform(4, 7))[0]


def fine_grained_everywhere(rng, mask):
    return rng.standard_normal(mask.sum())


@lru_cache(1)
def simulated_noise(seed, number):
    """Independent trials in about 9,800 voxels: 144 to train on and 160 to test."""
    rng = np.random.default_rng([seed, number])
    radii = np.array([12.5, 15.5, 12]) * rng.uniform(0.9, 1.1, 3)
    axes = np.meshgrid(*(np.arange(-int(r), int(r) + 1) / r for r in radii), indexing="ij")
    mask = np.square(axes).sum(axis=0) <= 1
    local = smooth_fields(rng, mask, rng.uniform(1, 2), 304)
    networks = np.vstack([np.ones(mask.sum()), smooth_fields(rng, mask, 8, 4)])
    shared = rng.standard_normal((len(local), 5)) @ networks / np.sqrt(5)
    noise = np.sqrt(1 - SHARED_NOISE) * local + np.sqrt(SHARED_NOISE) * shared
    return noise[:144], noise[144:], mask, 1


@cache
def rest_run():
    folder = data_folder("rest_volume")
    mask = nib.load(folder / "mask.nii.gz").get_fdata() > 0
    series = np.asarray(nib.load(folder / "bold.nii.gz").dataobj)[mask].T[4:]
    return cleaned(series, tr=1.5, high_pass=1 / 128), mask


@lru_cache(1)
def real_noise(seed, number):
    """Eight slices of the run: 192 volumes to train on, in blocks of 4, and 64 to test."""
    series, brain = rest_run()
    lowest = np.random.default_rng([seed, number]).integers(5, 15)
    slices = np.nonzero(brain)[2]
    series = series[:, (slices >= lowest) & (slices < lowest + 8)]
    held_out = np.arange(len(series)) // 64 == number % 4
    return series[~held_out], series[held_out], brain[..., lowest : lowest + 8], 4


# Effects are differences between the classes in SDs of the noise. They were set on seed 1, from the
# scores of ridge and of a screened SVC alone.
KINDS = {
    "blobs": (simulated_noise, smooth_blobs, 0.9),
    "fine-regions": (simulated_noise, fine_grained_regions, 0.31),
    "scattered": (simulated_noise, scattered_voxels, 1.25),
    "smooth-everywhere": (simulated_noise, smooth_everywhere, 0.13),
    "fine-everywhere": (simulated_noise, fine_grained_everywhere, 0.077),
    "rest-fine-regions": (real_noise, fine_grained_regions, 0.28),
    "rest-blobs": (real_noise, smooth_blobs, 0.72),
}


def planted(kind, number, seed):
    noise, pattern, effect = KINDS[kind]
    training, held_out, mask, block = noise(seed, number)
    rng = np.random.default_rng([seed, number, *kind.encode()])
    n_train, n_test = len(training), 2 * len(held_out)
    blocks = np.tile([0, 1], (TRAINING_RUNS, n_train // TRAINING_RUNS // block // 2))
    y = np.r_[rng.permuted(blocks, axis=1).repeat(block), np.repeat([0, 1], len(held_out))]
    X = np.vstack([training, held_out, held_out], dtype=np.float32)
    X += np.outer(np.float32(y - 0.5), np.float32(effect * pattern(rng, mask)))
    runs = np.minimum(np.arange(len(y)) // (n_train // TRAINING_RUNS), TRAINING_RUNS)
    fold = np.arange(n_train), n_train + np.arange(n_test)
    # The mask stands for a whole brain. In a smaller one, nilearn would switch its screening off.
    return Problem(X, y, runs, [fold], mask, voxel_size=(BRAIN_MM3 / mask.sum()) ** (1 / 3))
