"""Group maps, with null maps from flipping the signs of whole subjects."""

import numpy as np

from boldproof.errors import InputError
from boldproof.inference.segmentation.rates import fewest_nulls
from boldproof.types import Floats


def fewest_subjects(fdr: float) -> int:
    """How many subjects it takes for sign flipping to reach `fdr`."""
    return max(fewest_nulls(fdr).bit_length() + 1, 2)


def sign_flip_maps(
    maps: Floats, n_flips: int, seed: int, fdr: float = 0.05
) -> tuple[Floats, Floats]:
    """The one-sample t map of subjects × features, and null t maps for `segment`.

    Flipping every sign only mirrors a map, so n subjects have 2^(n−1) − 1 distinct null maps.
    If that is fewer than `n_flips`, all of them are returned.
    """
    subjects = len(maps)
    if subjects < fewest_subjects(fdr):
        raise InputError(
            f"A group map at an error rate of {fdr:g} needs at least {fewest_subjects(fdr)} "
            f"subjects. With {subjects}, sign flipping cannot give a p-value below "
            f"{2.0 ** (1 - subjects):.3g}."
        )
    data = np.asarray(maps, float)
    means = _signs(subjects, n_flips, np.random.default_rng(seed)) @ data / subjects
    squares = np.mean(data**2, axis=0)
    # The floor keeps t finite where every subject has the same value.
    variances = np.maximum(squares - means**2, 1e-12 * squares + np.finfo(float).tiny)
    t = (means * np.sqrt(subjects - 1) / np.sqrt(variances)).astype(np.float32)
    return t[0], t[1:]


def _signs(subjects: int, n_flips: int, rng: np.random.Generator) -> Floats:
    """Rows of ±1, the first all +1, no two of them equal or opposite."""
    rows = {(1,) * subjects: np.ones(subjects)}
    while len(rows) < min(1 + n_flips, 2 ** (subjects - 1)):
        signs = rng.choice([-1.0, 1.0], subjects)
        rows.setdefault(tuple(signs * signs[0]), signs)
    return np.array(list(rows.values()))
