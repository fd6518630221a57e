"""A map and its null maps in, labels out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError
from boldproof.inference.segmentation.field import Field, noise_level_of, upper_size
from boldproof.inference.segmentation.masses import at_peaks, cluster_p_values
from boldproof.inference.segmentation.rates import claims, fewest_nulls, p_values, q_values
from boldproof.inference.segmentation.result import Segmentation
from boldproof.inference.segmentation.scores import STEPS_PER_Z, capped, score, tally
from boldproof.inference.segmentation.standardising import standardise
from boldproof.mrf.lattice import Lattice
from boldproof.types import Bools, Floats, Ints

# The null maps in which the real regions are planted, to count what they lift around them.
HOSTS = np.s_[1:33]


def segment(
    values: Floats,
    nulls: Floats,
    mask: Bools,
    voxel_size: ArrayLike,
    fdr: float,
    *,
    correlations: bool = False,
    one_sided: bool = False,
    cap: Floats | None = None,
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
        one_sided: Look only for high values, as in a map of accuracies.
        cap: A second map in the units of `values`, such as a decoder's pattern, that must agree
            with a voxel for it to be labelled. It only lowers scores, so it needs no null maps.
    """
    lattice = Lattice.of(mask, voxel_size=voxel_size)
    _check([values] if cap is None else [values, cap], nulls, lattice.size, fdr)
    z, scale = standardise(values, nulls, correlations)
    field = Field.fit(lattice, z)
    posterior = field.infer(z)
    scorer = _Scorer(field, field.effect / (upper_size(posterior.log_odds) or 1), one_sided)
    # Shared noise makes some null maps noisy all over, and they would hide a focal effect. Turning
    # noisy maps down would hide a widespread one. So the maps are read both ways.
    noise_levels = [np.ones(z.shape[1], np.float32), noise_level_of(z)]
    readings = [scorer.scores(z, posterior.log_odds, noise_level) for noise_level in noise_levels]
    if cap is not None:
        cap_z = scale.apply(np.array(cap, np.float32)[:, None])[:, 0]
        for scores, noise_level in zip(readings, noise_levels, strict=True):
            scores[:, 0] = capped(scores[:, 0], cap_z / noise_level[0])
    tallies = [tally(scores) for scores in readings]
    claimed = np.array([claims(counts, fdr) for counts in tallies])
    p_value = float(p_values(claimed[:, :1], claimed)[0])

    rescaled = int(np.argmax([t[q_values(t) <= fdr, 0].max(initial=0) for t in tallies]))
    scores, counts = readings[rescaled], tallies[rescaled]
    real = scores[:, 0]
    q = np.maximum(q_values(counts)[np.abs(real)], p_value)
    if (first := q <= fdr).any():
        lifted = scorer.beside(first, z, noise_levels[rescaled])
        leaked = _mean_counts(lifted, len(counts)) - _mean_counts(
            scores[~first, HOSTS], len(counts)
        )
        q = np.maximum(q_values(counts, leaked.clip(min=0))[np.abs(real)], p_value)
    found = q <= fdr

    details = {
        "p_value": p_value,
        "rescaled": float(rescaled),
        "effect": field.effect,
        "weight": field.weight,
        "coupling": field.coupling,
        "smoothness": field.smoothness,
        "nulls": float(len(nulls)),
        "nulls_converged": float(posterior.converged[1:].sum()),
    }
    p_cluster: Floats = np.ones(lattice.size)
    if found.any():
        details["threshold"] = float(np.abs(real[found]).min() / STEPS_PER_Z)
        regions = real * found
        p_cluster = at_peaks(
            lattice, regions, cluster_p_values(lattice, readings, tallies, regions)
        )
    return Segmentation(
        labels=(found * np.where(real > 0, 1, 2)).astype(np.uint8),
        probability=(1 - q).astype(np.float32),
        p_cluster=p_cluster,
        z=z[:, 0].copy(),
        converged=bool(posterior.converged[0]),
        history=posterior.history,
        details=details,
    )


@dataclass(frozen=True)
class _Scorer:
    field: Field
    scale: float
    """Brings log-odds to the scale of z."""
    one_sided: bool

    def scores(self, z: Floats, log_odds: Floats, noise_level: Floats) -> Ints:
        scores = score(z, log_odds, self.scale, noise_level)
        return scores.clip(min=0, out=scores) if self.one_sided else scores

    def beside(self, regions: Bools, z: Floats, noise_level: Floats) -> Ints:
        """The scores of the other voxels in some null maps, once the real regions are planted.

        Regions lift their neighbours, and null maps have no regions of their own to show by how
        much.
        """
        planted = z[:, HOSTS].copy()
        planted[regions] = z[regions, :1] * noise_level[HOSTS] / noise_level[0]
        return self.scores(planted, self.field.infer(planted).log_odds, noise_level[HOSTS])[
            ~regions
        ]


def _mean_counts(scores: Ints, thresholds: int) -> Floats:
    """How many voxels of the average map reach each of the first so many thresholds."""
    return tally(scores).mean(axis=1).take(np.arange(thresholds), mode="clip")


def _check(maps: list[Floats], nulls: Floats, features: int, fdr: float) -> None:
    for values in maps:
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
    if not (np.isfinite(maps).all() and np.isfinite(nulls).all()):
        raise InputError(
            "The maps hold NaN or infinite values. Leave those voxels out of the mask."
        )
