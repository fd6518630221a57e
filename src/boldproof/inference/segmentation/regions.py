"""A map and its null maps in, labels out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError
from boldproof.inference.segmentation.field import Field, loudness_of, scores, upper_size
from boldproof.inference.segmentation.rates import Rates, count_from, fewest_nulls, whole_map_p
from boldproof.inference.segmentation.result import Segmentation
from boldproof.mrf.lattice import Lattice
from boldproof.mrf.potts import LANES
from boldproof.types import Bools, Floats

# Between these values of |z|, a correlation passes from its own voxel's SD to the median voxel's.
STANDING_OUT = (2.0, 3.0)


def segment(
    values: Floats,
    nulls: Floats,
    mask: Bools,
    voxel_size: ArrayLike,
    fdr: float,
    *,
    correlations: bool = False,
) -> Segmentation:
    """Label the voxels where a map is higher or lower than its null maps allow.

    Args:
        values: One value per true voxel of `mask`, in C order.
        nulls: Null maps × features, made in the same way as `values`.
        mask: The voxels that the features stand for.
        voxel_size: The length of a voxel along each axis.
        fdr: The expected share of labelled voxels that are false, and the chance that a map
            without signal gets any label.
        correlations: Whether the maps are correlations, as patterns are, so that voxels share
            a scale. Otherwise each voxel may have its own.
    """
    lattice = Lattice.of(mask, voxel_size=voxel_size)
    _check(values, nulls, lattice.size, fdr)
    z, spreads = _standardise(values, nulls)
    if correlations:
        _undo_widening(z, spreads)
    field = Field.fit(lattice, z)
    leaning = field.lean(z)
    scorer = _Scorer(field, z, leaning.log_odds, field.effect / (upper_size(leaning.log_odds) or 1))
    # Shared noise makes some null maps loud all over, and they would hide a focal effect. Turning
    # loud maps down would hide a widespread one. So the maps are read both ways.
    loudnesses = [np.ones(z.shape[1], np.float32), loudness_of(z)]
    readings = [Rates.of(scorer.scores(loudness), fdr) for loudness in loudnesses]
    p_value = whole_map_p(readings)
    rescaled = int(np.argmax([np.sum(rates.q_values() <= fdr) for rates in readings]))
    rates = readings[rescaled]
    q = np.maximum(rates.q_values(), p_value)
    if (first := q <= fdr).any():
        leaked = scorer.leakage(first, loudnesses[rescaled], rates.real)
        q = np.maximum(rates.q_values(leaked), p_value)
    found = q <= fdr
    details = {
        "p_value": p_value,
        "rescaled": float(rescaled),
        "effect": field.effect,
        "weight": field.weight,
        "coupling": field.coupling,
        "smoothness": field.smoothness,
        "nulls": float(len(nulls)),
        "nulls_converged": float(leaning.converged[1:].sum()),
    }
    if found.any():
        details["threshold"] = float(rates.real[found].min())
    return Segmentation(
        labels=(found * np.where(z[:, 0] > 0, 1, 2)).astype(np.uint8),
        probability=(1 - q).astype(np.float32),
        z=z[:, 0].copy(),
        converged=bool(leaning.converged[0]),
        history=leaning.history,
        details=details,
    )


@dataclass(frozen=True)
class _Scorer:
    field: Field
    z: Floats
    log_odds: Floats
    scale: float
    """Brings log-odds to the scale of z."""

    def scores(self, loudness: Floats, maps: slice = np.s_[:]) -> Floats:
        return scores(self.z[:, maps], self.scale * self.log_odds[:, maps], loudness[maps])

    def leakage(self, regions: Bools, loudness: Floats, thresholds: Floats) -> Floats:
        """How many more voxels pass each threshold because they lie beside real regions.

        Null maps have no regions to lift their neighbours, so the real ones are planted in some.
        """
        hosts = np.s_[1 : 1 + LANES]
        planted = self.z[:, hosts].copy()
        planted[regions] = self.z[regions, :1] * loudness[hosts] / loudness[0]
        lifted = scores(planted, self.scale * self.field.lean(planted).log_odds, loudness[hosts])
        after, before = (
            count_from(np.sort(maps[~regions], axis=None), thresholds)
            for maps in (lifted, self.scores(loudness, hosts))
        )
        return np.maximum(after - before, 0) / planted.shape[1]


def _check(values: Floats, nulls: Floats, features: int, fdr: float) -> None:
    if np.shape(values) != (features,) or np.shape(nulls)[1:] != (features,):
        raise InputError(
            f"The mask has {features} voxels, but the map has shape {np.shape(values)} and the "
            f"null maps {np.shape(nulls)}. Give one value per voxel of the mask."
        )
    if len(nulls) < fewest_nulls(fdr):
        raise InputError(
            f"{len(nulls)} null maps cannot show an error rate of {fdr:g}. "
            f"Use at least {fewest_nulls(fdr)} permutations, or a higher fdr."
        )
    if not (np.isfinite(values).all() and np.isfinite(nulls).all()):
        raise InputError(
            "The maps hold NaN or infinite values. Leave those voxels out of the mask."
        )


def _standardise(values: Floats, nulls: Floats) -> tuple[Floats, Floats]:
    """Voxels × maps, the real one first, and each voxel's SD, which all maps count towards."""
    z = np.empty((len(values), 1 + len(nulls)), np.float32)
    z[:, 0], z[:, 1:] = values, np.transpose(nulls)
    z -= z.mean(axis=1, keepdims=True, dtype=float).astype(np.float32)
    spread = np.sqrt(np.einsum("vm,vm->v", z, z, dtype=float) / z.shape[1])
    z /= np.where(spread > 0, spread, 1).astype(np.float32)[:, None]
    return z, spread


def _undo_widening(z: Floats, spreads: Floats) -> None:
    """Where a value stands out in a voxel that is wider than most, use the median voxel's SD.

    Permutations that partly agree with the real labels show part of the effect. A strong effect
    thus widens its voxels as fast as it grows, and its z would stall near 3. Ordinary values keep
    their own voxel's SD, so that voxels which are merely noisy hide nothing. Works in place.
    """
    if not spreads.any():
        return
    excess = np.maximum(spreads / np.median(spreads[spreads > 0]) - 1, 0)
    voxels, maps = np.nonzero(np.abs(z) > STANDING_OUT[0])
    z[voxels, maps] *= 1 + excess[voxels] * np.interp(np.abs(z[voxels, maps]), STANDING_OUT, (0, 1))
