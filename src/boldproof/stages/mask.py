"""`mask`: fix the voxels that one decoder sees in every run and condition."""

from pathlib import Path

from boldproof.config.preprocess import Mask
from boldproof.datasets.masking.brain import make_brain


def run(
    output: Path,
    signals: list[Path],
    reference: Path,
    masks: list[Path],
    region: Path | None,
    settings: Mask,
    voxel_size: float | None,
    space: str | None,
) -> None:
    make_brain(
        signals,
        reference=reference,
        masks=masks,
        region=region,
        settings=settings,
        voxel_size=voxel_size,
        space=space,
    ).save(output)
