"""A user's arrays or images, written as the dataset that a study file could name.

Whatever lies in a brain becomes an `images` dataset, and the rest an `arrays` one. So the
workflow's own readers check them.
"""

import csv
import math
import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.spatialimages import SpatialImage

from boldproof.core.space import grid_shape
from boldproof.errors import InputError
from boldproof.files import absolute
from boldproof.prepare.masking.regions import read_brain_mask
from boldproof.reading.files import with_afni_suffix
from boldproof.reading.nifti import open_image, open_volume
from boldproof.types import AnyArray

IMAGE = (SpatialImage, str, os.PathLike)
ARRAYS, TABLE = "samples.npz", "samples.tsv"


def write_dataset(
    folder: Path, data: Any, mask: Any, columns: Mapping[str, AnyArray]
) -> dict[str, Any]:
    """The settings of a study's `dataset`. Images that are given as paths are not copied."""
    n = len(columns["y"])
    if not (images := images_among(data)):
        X = _as_array(data, n, has_mask=mask is not None)
        if mask is None:
            _write_arrays(folder / ARRAYS, {"X": X, **columns})
            return {"kind": "arrays", "path": folder / ARRAYS}
        mask = file_of(folder, _as_image(mask, like=None), "mask")
        images = [_unmasked(X, mask)]
    names = ["images"] if len(images) == 1 else [f"images[{k}]" for k in range(len(images))]
    files = [file_of(folder, *named) for named in zip(images, names, strict=True)]
    _write_table(folder, files, columns)
    if mask is not None:
        mask = file_of(folder, _as_image(mask, like=open_image(files[0])), "mask")
    meanings = {"image": "images", "run": "groups"}
    meanings |= {"subject": "subjects"} if "subjects" in columns else {}
    return {"kind": "images", "path": folder, "table": TABLE, "mask": mask, "columns": meanings}


def save_image(folder: Path, image: Any, name: str) -> Path:
    """In floats, since a header may still ask for the integers that were once loaded."""
    if image.affine is None:
        raise InputError(f"{name} has no affine. Give it that of the data.")
    values = np.asanyarray(image.dataobj)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {values.dtype} values. Real numbers are needed.")
    copy = nib.Nifti1Image(values, image.affine, image.header, dtype=np.float32)
    stem = re.sub(r"[^\w\[\].-]", "_", name)
    while (path := folder / f"{stem}.nii").exists():
        stem += "_"
    copy.to_filename(path)
    return path


def images_among(data: Any) -> list[Any]:
    """Empty if it is an array. Texts to classify are told from paths by their suffixes."""
    if isinstance(data, IMAGE):
        return [data]
    if getattr(data, "ndim", 1) != 1 or not hasattr(data, "__len__") or isinstance(data, Mapping):
        return []
    items = list(data)
    names_an_image = re.compile(r"(\.(nii|img|hdr|brik|head)(\.gz)?|\+(tlrc|orig))$", re.I).search
    if not any(names_an_image(x) if isinstance(x, str) else isinstance(x, IMAGE) for x in items):
        return []
    for k, item in enumerate(items):
        if not isinstance(item, IMAGE):
            raise InputError(f"images[{k}] is a {type(item).__name__}. Give an image or its path.")
    return items


def _as_array(data: Any, n: int, has_mask: bool) -> AnyArray:
    try:
        X = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
        if X.dtype.kind == "O":
            is_text = X.ndim == 1 and all(isinstance(item, str) for item in X)
            X = X.astype(str) if is_text else np.where(pd.isna(X), np.nan, X).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The samples, a {type(data).__name__}, make no array of numbers ({error}). Give a "
            "dense array of samples × features, a 4-D image, or a list of images or paths."
        ) from None
    if X.ndim == 4 and X.shape[-1] == n and (len(X) != n or not has_mask):
        raise InputError(
            f"The array has shape {X.shape}, so its {n} samples may lie on the last axis, as in an "
            "image. Give them as one: nibabel.Nifti1Image(x_y_z_samples, affine)."
        )
    if X.shape[:1] != (n,):
        fix = "Transpose it." if X.shape[1:] == (n,) else "Give one row for each value of y."
        raise InputError(f"The array has shape {X.shape}, but y has {n} values. {fix}")
    return X


def _as_image(mask: Any, like: Any) -> Any:
    """An array says nothing of where its voxels lie, so it must be on the grid of an image."""
    if isinstance(mask, np.ndarray) and mask.ndim == 3:
        if like is None or mask.shape != like.shape[:3]:
            beside = "the samples" if like is None else f"the images' shape {like.shape[:3]}"
            raise InputError(
                f"The mask is an array of shape {mask.shape}, and {beside} cannot tell where its "
                "voxels lie. Give it as an image: nibabel.Nifti1Image(mask * 1.0, affine)."
            )
        return nib.Nifti1Image(mask.astype(np.float32), like.affine)
    if not isinstance(mask, IMAGE):
        raise InputError(
            "mask must be an image, its path or a 3-D array. Of a nilearn masker, give `mask_img_` "
            "and, if it cleans the data, decode what its `transform` returns."
        )
    return mask


def file_of(folder: Path, image: Any, name: str) -> Path:
    if isinstance(image, SpatialImage):
        return save_image(folder, image, name)
    return with_afni_suffix(absolute(Path(image)))


def _unmasked(X: AnyArray, mask_file: Path) -> nib.Nifti1Image:
    """The columns are the mask's voxels in C order, as nilearn's maskers return them."""
    image = open_volume(mask_file)
    mask = read_brain_mask(mask_file, grid_shape(image.shape), image.affine)
    if X.shape[1:] not in ((mask.sum(),), mask.shape) or X.dtype.kind not in "biuf":
        raise InputError(
            f"The array has shape {X.shape}, but the mask has {mask.sum():,} voxels on a grid of "
            f"{mask.shape}. Give a number for each, or the mask that the array was made with."
        )
    volumes = np.zeros((len(X), mask.size), np.float32)  # Each in the order of a NIfTI file.
    places = np.ravel_multi_index(mask.nonzero(), mask.shape, order="F")
    for volume, values in zip(volumes, X, strict=True):
        volume[places] = values if values.ndim == 1 else values[mask]
    return nib.Nifti1Image(volumes.reshape(-1, *mask.shape[::-1]).T, image.affine, image.header)


def _write_arrays(path: Path, arrays: Mapping[str, AnyArray]) -> None:
    """As `numpy.savez` does, which would take a column named `file` for its own argument."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def _write_table(folder: Path, files: list[Path], columns: Mapping[str, AnyArray]) -> None:
    cells = [
        file.name if file.parent == folder else str(file)
        for file in files
        for _ in range(math.prod(open_image(file).shape[3:]))
    ]
    if len(cells) != (n := len(columns["y"])):
        raise InputError(
            f"The images have {len(cells)} volumes, but y has {n} values. Give each volume one, "
            "and None to those that are not to be decoded."
        )
    with (folder / TABLE).open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table, delimiter="\t")
        writer.writerow(["images", *columns])
        writer.writerows(zip(cells, *(v.tolist() for v in columns.values()), strict=True))
