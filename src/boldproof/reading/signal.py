"""A run's voxels, cached as time × x × y × z in float32."""

import math
import mmap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.core.space import grid_shape
from boldproof.files import atomic
from boldproof.reading.nifti import open_bytes, open_image, reading, slopes, voxel_file
from boldproof.types import Floats

CHUNK_VALUES = 2**20


def cache_signal(image: Path, destination: Path) -> None:
    """Writes an image as a .npy file, holding two volumes at a time."""
    lengths = [int(length) for length in open_image(image).shape]
    shape = (math.prod(lengths[3:]), *lengths[:3])
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
    with atomic(destination) as partial, partial.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for volume in _read_ahead(read_volumes(image)):
            file.write(np.ascontiguousarray(volume, np.float32).data)


def read_volumes(path: Path) -> Iterator[Floats]:
    """An image's x × y × z volumes in turn, in one pass through its file."""
    image = open_image(path)
    stored: Any = image.dataobj
    shape = [int(length) for length in grid_shape(image.shape)]
    with reading(path), open_bytes(voxel_file(image)) as stream:
        stream.read(stored.offset)
        for slope in slopes(image).tolist():
            raw = stream.read(math.prod(shape) * stored.dtype.itemsize)
            volume = np.frombuffer(raw, stored.dtype).reshape(shape, order="F")
            yield (
                volume if (slope, stored.inter) == (1, 0) else volume * slope + float(stored.inter)
            )
        stream.read(1)  # gzip compares its checksum only on reaching the end.


def _read_ahead(volumes: Iterator[Floats]) -> Iterator[Floats]:
    """The next volume is unpacked while the disk takes this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, volumes, None)
        while (volume := coming.result()) is not None:
            coming = reader.submit(next, volumes, None)
            yield volume


def load_signal(path: Path) -> Floats:
    return np.load(path, mmap_mode="r")


def chunks(signal: Floats) -> Iterator[Floats]:
    """A few volumes at a time. A memory map's pages are let go, so that they do not add up."""
    step = max(1, CHUNK_VALUES // signal[0].size)
    is_mapped = isinstance(signal.base, mmap.mmap) and not signal.flags.writeable
    for start in range(0, len(signal), step):
        yield np.asarray(signal[start : start + step])
        if is_mapped and hasattr(mmap, "MADV_DONTNEED"):
            signal.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
