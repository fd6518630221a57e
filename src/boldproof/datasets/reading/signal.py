"""A run's voxels, cached as time × x × y × z in float32."""

import math
import mmap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.datasets.reading.nifti import open_bytes, open_image, reading, voxel_file
from boldproof.files import atomic
from boldproof.types import Floats

CHUNK_VALUES = 2**20


def cache_signal(image: Path, destination: Path) -> None:
    """Writes an image as a .npy file, holding two volumes at a time."""
    opened = open_image(image)
    stored: Any = opened.dataobj
    shape = (math.prod(map(int, stored.shape[3:])), *map(int, stored.shape[:3]))
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
    volumes = _stored_volumes(voxel_file(opened), shape, stored.dtype, stored.offset)
    with atomic(destination) as partial, partial.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for volume in _read_ahead(volumes):
            if (stored.slope, stored.inter) != (1, 0):
                volume = volume * float(stored.slope) + float(stored.inter)
            file.write(np.ascontiguousarray(volume, np.float32).data)


def _stored_volumes(
    image: Path, shape: tuple[int, ...], dtype: np.dtype, offset: int
) -> Iterator[Floats]:
    with reading(image), open_bytes(image) as stream:
        stream.read(offset)
        for _ in range(shape[0]):
            raw = stream.read(math.prod(shape[1:]) * dtype.itemsize)
            yield np.frombuffer(raw, dtype).reshape(shape[1:], order="F")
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
