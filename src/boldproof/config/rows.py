"""Datasets that hold one finished sample per row or per file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, field_validator

from boldproof.config.base import Settings, UserPath, as_list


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


class Columns(Settings):
    """What the columns of a table of maps mean, where their names do not say."""

    image: str | None = None
    """The column that names each row's map."""
    subject: str | None = None
    """The column that says whose map it is."""
    run: str | None = None
    """The column that says which of a subject's maps are held out together."""
    ignore: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Columns that are neither subjects nor runs, whatever their names or values suggest."""


class ImagesDataset(_Rows):
    """One brain map per subject or trial, with a table of targets."""

    kind: Literal["images"]
    path: UserPath
    """The folder of the maps, NIfTI, Analyze or AFNI."""
    table: UserPath
    """One row per map, relative to `path`. Its `image` column names the files, or their volumes as
    in `betas.nii,3`. `subject` and `run` (or `session`) columns say which maps belong together, or
    else `sub-` and `run-` in the files' names do. With none of these, each map is a subject."""
    columns: Columns = Columns()
    """The table's columns, such as `{run: scan, ignore: [batch]}`."""
    images: str | None = None
    """For a table with no `image` column: a 4-D file, or a pattern such as `con_*.nii`. The files
    in natural order (2 before 10), and then their volumes, are the table's rows."""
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
