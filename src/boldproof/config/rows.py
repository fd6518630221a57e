"""Datasets that hold one finished sample per row or per file."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from boldproof.config.base import Settings, UserPath


class _Rows(Settings):
    ordered: bool = True
    """Whether neighbouring rows of a run may share noise, as in a time series. Say `false` for
    independent samples, whose labels can then be permuted freely even if the file sorts them."""


class ArraysDataset(_Rows):
    """Plain arrays: features, signals, pictures or texts."""

    kind: Literal["arrays"]
    path: UserPath
    """An `.npz` with `X` (samples first), `y`, `groups` (the runs) and, optionally, `subjects`.
    Floats in `y` are continuous and anything else is classes, unless `target.kind` is set."""


class ImagesDataset(_Rows):
    """One brain map per subject or trial, with a table of targets."""

    kind: Literal["images"]
    path: UserPath
    """The folder of the maps, NIfTI or Analyze."""
    table: UserPath
    """One row per map, relative to `path`. Its `image` column names the files; `subject` and `run`
    columns say which maps belong together, or else `sub-` and `run-` in the files' names do. With
    none of these, each map is a subject."""
    images: str | None = None
    """For a table with no `image` column: a pattern such as `con_*.nii`, whose files in natural
    order (2 before 10) are the table's rows."""
    mask: UserPath | None = None
    """A mask in the maps' space, relative to `path`. Voxels that any map lacks are left out."""
    space: str | None = None
    """The maps' space, such as `MNI152NLin2009cAsym`."""

    @field_validator("images")
    @classmethod
    def _starts_at_the_folder(cls, pattern: str | None) -> str | None:
        if pattern and Path(pattern).is_absolute():
            raise ValueError("the pattern starts at dataset.path; put the folder there")
        return pattern
