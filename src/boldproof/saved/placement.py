"""Whether images lie in a decoder's space, and how they are brought onto its grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from boldproof.core.runs import OwnSpace, Run, is_template
from boldproof.core.space import Space, same_grid, voxel_sizes
from boldproof.errors import InputError
from boldproof.types import Bools, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_POINTS = 4
"""Along each axis of a voxel, at which finer images are sampled."""
IF_SAME_SPACE = "If they are in one space after all, add --same-space (in Python, same_space=True)."


@dataclass(frozen=True)
class Placement:
    """What names and headers tell of a space."""

    name: str | None = None
    own: OwnSpace | None = None
    """Whose space it is, if it is known not to be a template's."""
    subject: str | None = None
    """Who that is, if it is known."""

    @classmethod
    def of_runs(cls, runs: Sequence[Run]) -> Self:
        return cls._of(runs[0].space, runs[0].own_space, {run.subject for run in runs})

    @classmethod
    def of_map(cls, image: Any, space: str | None, subjects: set[str]) -> Self:
        """`image` is nibabel's, and `space` overrules what its file's name says."""
        from boldproof.sources.checking.spaces import space_of_map

        name, is_own = space_of_map(image, space)
        return cls._of(name, "subject" if is_own else None, subjects)

    @classmethod
    def _of(cls, name: str | None, own: OwnSpace | None, subjects: set[str]) -> Self:
        name = None if name == "native" else name
        if len(subjects) > 1:  # They were decoded together, so they share it.
            return cls(name, None if not name or is_template(name) else own)
        return cls(name, own, next(iter(subjects), None) if own else None)

    def __str__(self) -> str:
        if not self.own:
            return f"{self.name} space" if self.name else "a space that is not named"
        whose = f"sub-{self.subject}'s" if self.subject else "a subject's"
        place = "own space" if self.own == "subject" else f"space of one {self.own}"
        return f"{whose} {place}" + (f" ({self.name})" if self.name else "")

    def require(self, new: "Placement", is_on_grid: bool, what: str) -> None:
        """Refuses images that are known to lie elsewhere. Any two spaces' heads overlap."""
        if not self._may_be(new, is_on_grid):
            raise InputError(
                f"The decoder is in {self}, but {what} is in {new}"
                f"{'' if is_on_grid else ', on another grid'}. Use images that are registered to "
                f"the decoder's space. {IF_SAME_SPACE}"
            )

    def _may_be(self, new: "Placement", is_on_grid: bool) -> bool:
        if self.name and new.name:
            first, second = sorted((self.name.casefold(), new.name.casefold()), key=len)
            if first != second and not (first in ("mni", "mni152") and second.startswith(first)):
                return False
        if not self.own:
            return not new.own or (is_on_grid and not new.name)
        is_another = self.subject and new.subject and self.subject != new.subject
        if is_another or self.own != "subject" or (new.name and not new.own):
            return False
        return is_on_grid or bool(self.name and new.name)


def is_on_grid(space: Space, shape: Sequence[int], affine: Floats) -> bool:
    return same_grid(space.mask.shape, space.affine, shape, affine)


def resampling(known: Bools, affine: Floats, onto: Space) -> tuple["csr_array", Bools]:
    """The matrix that takes the values of the `known` voxels to those of `onto`'s mask.

    A voxel gets the mean of linear interpolations at as many points as finer voxels fit into it,
    so that none of those is wasted. With the matrix come the voxels that it covers: those that lie
    mostly among known ones. The others' rows are zero.
    """
    from scipy.sparse import csr_array, diags_array

    if is_on_grid(onto, known.shape, affine):
        affine = onto.affine
    to_own = np.linalg.solve(affine, onto.affine)
    # Interpolation already averages, and more blur would cost a sharp decoder its score.
    counts = np.floor(voxel_sizes(to_own) + 0.05).clip(1, MOST_POINTS).astype(int)
    number = np.full(known.shape, -1, np.int32)
    number[known] = np.arange(known.sum())
    voxels = np.argwhere(onto.mask)
    matrix = csr_array((len(voxels), int(known.sum())), dtype=np.float32)
    for offset in product(*((np.arange(n) + 0.5) / n - 0.5 for n in counts)):
        points = np.round((voxels + offset) @ to_own[:3, :3].T + to_own[:3, 3], 4)
        matrix += _interpolation(points, number, matrix.shape) / int(counts.prod())
    shares = matrix.sum(axis=1)
    covered = shares >= 0.5
    scaling = np.divide(1, shares, out=np.zeros_like(shares), where=covered)
    return csr_array(diags_array(scaling) @ matrix), covered


def _interpolation(points: Floats, number: Any, shape: tuple[int, int]) -> "csr_array":
    """Each point's weights on the eight voxels around it, where `number` gives them a column."""
    from scipy.sparse import csr_array

    parts = []
    for corner in product((0, 1), repeat=3):
        index = np.floor(points).astype(int) + corner
        weights = (1 - np.abs(points - index)).prod(axis=1)
        rows = np.flatnonzero((weights > 0) & ((index >= 0) & (index < number.shape)).all(axis=1))
        columns = number[tuple(index[rows].T)]
        parts.append([values[columns >= 0] for values in (weights[rows], rows, columns)])
    weights, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((weights.astype(np.float32), (rows, columns)), shape)
