"""A saved decoder's file: a NumPy archive of plain arrays, with a description in JSON."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.npyio import NpzFile
from pydantic import BaseModel, model_validator

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.space import Space
from boldproof.decoding.fold import n_outputs
from boldproof.errors import InputError
from boldproof.prepare.masking.grids import coarsened
from boldproof.reading.files import require_file
from boldproof.saved.placement import Placement
from boldproof.types import AnyArray, Bools, Floats, Ints

FORMAT, FORMAT_VERSION = "boldproof decoder", 1
DESCRIPTION = "description"
MOST_BYTES = 10**9
"""Unpacked. Forty classes on a 1 mm grid need a third of it."""
CLEANING = {"smoothing", "voxel_size", "detrend", "high_pass", "confounds", "scrub", "standardize"}
SAMPLING = {"kind", "classes", "samples", "estimator", "lag", "hrf", "centre"}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, RuntimeError, OSError)


class Description(BaseModel, frozen=True):
    """What a decoder predicts, and how its samples were made."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    software: str
    model: str
    analysis: str
    predicts: str | None
    """What its study called the target. It is only for people to read."""
    is_of_runs: bool
    """Whether it was trained on fMRI runs, and not on finished maps or arrays."""
    preprocess: dict[str, Any]
    target: dict[str, Any]
    placement: Placement
    n_samples: int
    n_subjects: int
    is_logistic: bool = False
    """Whether its decisions are log-odds."""
    has_zeros: bool = False
    """Whether zero was a value in its maps. Otherwise it marks a voxel that a map lacks."""
    orders: list[str] = []
    """A digest of each order in which its runs' labels came."""

    @model_validator(mode="after")
    def _has_the_settings_that_travel(self) -> Self:
        if (set(self.preprocess), set(self.target)) != travelling_keys(self.is_of_runs):
            raise ValueError("a setting is missing, or does not belong")
        Preprocess.model_validate(self.preprocess)
        Target.model_validate(self.target)
        return self


def travelling_keys(is_of_runs: bool) -> tuple[set[str], set[str]]:
    """Those of `preprocess` and of `target`. None names a file or code for a decoder to open."""
    return (CLEANING, SAMPLING) if is_of_runs else ({"smoothing"}, {"kind", "classes"})


@dataclass(frozen=True, eq=False, repr=False)
class DecoderFile:
    """A sample's decisions are `weights @ sample + intercept`."""

    description: Description
    weights: Floats
    """Outputs × features. Of two classes, the one output is positive for the first."""
    intercept: Floats
    fingerprints: Bools
    """One row for each sample or volume that it was trained on."""
    lengths: Ints
    """The rows that each run has of those."""
    digests: AnyArray
    """Of finished samples."""
    mask: Bools | None = None
    affine: Floats | None = None
    """The features are the true voxels of `mask`, in C order, unless they lie on no grid."""
    voxels: Bools | None = None
    voxels_affine: Floats | None = None
    """All the voxels that were read, before any ROI or coarser grid."""

    @property
    def classes(self) -> list[str]:
        """Empty for a continuous target."""
        return list(self.description.target.get("classes") or ())

    @property
    def space(self) -> Space | None:
        """Where the features lie."""
        return self._space(self.mask, self.affine)

    @property
    def brain(self) -> Space | None:
        """Where the voxels lie that the features are made from."""
        return self._space(self.voxels, self.voxels_affine)

    def _space(self, mask: Bools | None, affine: Floats | None) -> Space | None:
        if mask is None or affine is None:
            return None
        return Space(mask, affine, np.zeros(mask.shape), self.description.placement.name)

    def to_bytes(self) -> bytes:
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        arrays[DESCRIPTION] = np.frombuffer(self.description.model_dump_json().encode(), np.uint8)
        given = {name: array for name, array in arrays.items() if array is not None}
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **given)
        return file.getvalue()

    @classmethod
    def read(cls, path: Path) -> Self:
        require_file(path)
        if path.suffix == ".keras":
            raise InputError(
                f"{path} is one fold's network. It holds no mask, space or cleaning, so it cannot "
                "be applied to a dataset. Open it with keras.models.load_model, or use a linear "
                "model's *_decoder.npz."
            )
        with path.open("rb") as file:
            try:
                with NpzFile(file) as archive:
                    description = _read_description(archive, path)
                    arrays = {name: archive[name] for name in archive if name != DESCRIPTION}
                decoder = cls(description, **arrays)
                is_sound = decoder._is_sound()
            except InputError:
                raise
            except (*DAMAGE, ValueError, TypeError, AttributeError) as error:
                raise _damaged(path) from error
        if not is_sound:
            raise _damaged(path)
        return decoder

    def _is_placed(self, n_features: int) -> bool:
        space, brain = self.space, self.brain
        if not (space and brain):
            return not (space or brain or self.description.is_of_runs)
        if not (_is_grid(space) and _is_grid(brain) and space.mask.sum() == n_features):
            return False
        if self.description.preprocess.get("voxel_size"):
            coarse = coarsened(brain.mask[None].astype(float), brain.affine, space.affine)
            return coarse.shape[1:] == space.mask.shape
        return space.mask.shape == brain.mask.shape and bool(brain.mask[space.mask].all())

    def _is_sound(self) -> bool:
        outputs, (_, n_features) = n_outputs(len(self.classes)), self.weights.shape
        return bool(
            self._is_placed(n_features)
            and _is_finite(self.weights, (outputs, n_features))
            and _is_finite(self.intercept, (outputs,))
            and (self.fingerprints.dtype, self.fingerprints.ndim) == (bool, 2)
            and (self.lengths.dtype.kind, self.lengths.ndim) == ("i", 1)
            and self.lengths.sum() == len(self.fingerprints)
        )


def _read_description(archive: NpzFile, path: Path) -> Description:
    assert archive.zip
    if (size := sum(member.file_size for member in archive.zip.infolist())) > MOST_BYTES:
        raise InputError(
            f"{path} would unpack to {size / 1e9:.1f} GB, and a decoder may have "
            f"{MOST_BYTES / 1e9:g} GB. Check that it is a *_decoder.npz, and copy it again."
        )
    content = json.loads(archive[DESCRIPTION].tobytes()) if DESCRIPTION in archive else {}
    if content.get("format") != FORMAT:
        raise InputError(
            f"{path} is not a saved decoder. Give a *_decoder.npz from the models/ folder of a "
            "study whose model has `save: true`."
        )
    if (version := content.get("format_version", 0)) > FORMAT_VERSION:
        raise InputError(
            f"{path} is in format {version}, and this boldproof reads decoders up to format "
            f"{FORMAT_VERSION}. Upgrade boldproof."
        )
    return Description.model_validate(content)


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is cut off, damaged or not a saved decoder. Copy the *_decoder.npz again from the "
        "models/ folder of its study."
    )


def _is_finite(array: AnyArray, shape: tuple[int, ...]) -> bool:
    return array.shape == shape and array.dtype.kind == "f" and bool(np.isfinite(array).all())


def _is_grid(space: Space) -> bool:
    is_mask = (space.mask.dtype, space.mask.ndim) == (bool, 3) and space.mask.any()
    return bool(is_mask and _is_finite(space.affine, (4, 4)) and np.linalg.det(space.affine))
