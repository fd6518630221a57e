"""False alarms on real noise: the 30 contrast maps of Wager et al. (2008), with random signs.

python -m benchmarks.calibration.segmentation_wager FOLDER [FLIPS]
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.markdown import heading
from boldproof.core.space import Space
from boldproof.inference.segmentation import (
    Segmentation,
    segment,
    segment_z_map,
    sign_flip_maps,
    t_to_z,
)
from boldproof.reading.nifti import read_volume
from boldproof.types import Floats

FDR = 0.05
# Fewer than the product's 200, to save time. The false-alarm rate does not depend on the number.
NULLS = 59


def read_contrasts(folder: Path) -> tuple[Floats, Space]:
    """Subjects × the voxels that all of them have."""
    volumes, affines = zip(*map(read_volume, sorted(folder.glob("con_*.hdr"))), strict=True)
    stack = np.array(volumes)
    mask = (np.isfinite(stack) & (stack != 0)).all(axis=0)
    return stack[:, mask], Space(mask, affines[0], stack[0])


def group_map(maps: Floats, space: Space, seed: int) -> tuple[Floats, Segmentation]:
    t, nulls = sign_flip_maps(maps, NULLS, seed)
    return t, segment(t, nulls, space.mask, space.voxel_size, FDR)


def lone_map(t: Floats, df: int, space: Space, seed: int) -> Segmentation:
    """What `boldproof segment --df` makes of a t map."""
    z = space.unmask(t_to_z(t, df))
    return segment_z_map(z, space.mask, space.voxel_size, FDR, seed, NULLS)


def main(folder: str, flips: str = "200") -> None:
    maps, space = read_contrasts(Path(folder))
    rng, alarms = np.random.default_rng(0), np.zeros(2, int)
    print(heading("Maps | Sign flipping | `boldproof segment`"))
    for flip in range(int(flips) + 1):
        signs = rng.choice([-1, 1], (len(maps), 1)) if flip else 1
        t, group = group_map(signs * maps, space, flip)
        results = (group, lone_map(t, len(maps) - 1, space, flip))
        if flip:
            alarms += [result.labels.any() for result in results]
            print(flip, alarms, end="\r", file=sys.stderr, flush=True)
        else:
            sizes = (f"{np.count_nonzero(result.labels)} voxels" for result in results)
            print("| As measured |", " | ".join(sizes), "|", flush=True)
    print(f"| Random signs: any region | {alarms[0]} of {flips} | {alarms[1]} of {flips} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
