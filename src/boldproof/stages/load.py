"""`load`: read a user's file once, into a form that is quick to read again."""

from pathlib import Path

from boldproof.config.rows import ArraysDataset, ImagesDataset
from boldproof.config.target import Target
from boldproof.datasets.reading.signal import cache_signal
from boldproof.datasets.rows.arrays import label_arrays, read_arrays
from boldproof.datasets.rows.images import label_images, read_images
from boldproof.stages.outputs.rows import Rows


def run(
    output: Path, source: Path | ArraysDataset | ImagesDataset, target: Target | None = None
) -> None:
    """`source` is a run's image, or a whole dataset of finished samples with its `target`."""
    if isinstance(source, Path):
        cache_signal(source, output)
        return
    assert target is not None
    if isinstance(source, ArraysDataset):
        labels, _ = label_arrays(source.path, target)
        X, geometry = read_arrays(source.path, labels)
    else:
        labels, files = label_images(source, target)
        X, geometry = read_images(source, files)
    Rows(X, labels, geometry).save(output)
