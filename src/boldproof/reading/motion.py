"""Tables of confounds, with other packages' motion parameters in fMRIPrep's names and units."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boldproof.core.scan import MOTION
from boldproof.errors import InputError
from boldproof.reading.headerless import UNNAMED
from boldproof.reading.tables import Table, make_table, read_table

DEGREE = math.pi / 180
LARGEST_TURN = 1.0
"""Radians. No head turns so far inside a coil."""


@dataclass(frozen=True)
class MotionFormat:
    package: str
    file_name: str
    """A regular expression."""
    places: tuple[int, ...]
    """The columns of the shifts along x, y and z, and of the turns about them."""
    radians: float
    """In one of the file's units of rotation."""


FORMATS = (
    MotionFormat("FSL", r".*\.par(\.txt)?", (3, 4, 5, 0, 1, 2), 1),
    # Roll, pitch, yaw, dS, dL, dP. afni_proc.py also writes their differences, which are no poses.
    MotionFormat("AFNI", r"(?!.*deriv).*\.1d(\.txt)?", (4, 5, 3, 1, 2, 0), DEGREE),
    MotionFormat("SPM", r"(.*[_.-])?rp_.*\.txt", (0, 1, 2, 3, 4, 5), 1),
)
AFNI_NAMES = ("roll", "pitch", "yaw", "dS", "dL", "dP")
DFILE_WIDTH = 9
"""3dvolreg's -dfile: the volume's number, the six parameters and two measures of misfit."""


def read_confounds_file(path: Path) -> Table:
    """Without a header, only the file's name can tell what its columns are."""
    table = read_table(path, needs_header=False)
    known = (form for form in FORMATS if re.fullmatch(form.file_name, path.name, re.IGNORECASE))
    if not (form := next(known, None)) or not (names := _motion_columns(table, form)):
        return table
    motion = np.column_stack([table.numbers(names[place]) for place in form.places])
    motion[:, 3:] *= form.radians
    if (np.abs(motion[:, 3:] - motion[:1, 3:]) > LARGEST_TURN).any():
        raise InputError(
            f"By its name {path} holds {form.package}'s motion parameters, but then the head turns "
            f"by over {LARGEST_TURN / DEGREE:.0f}°. Name it as its own package does (rp_*.txt, "
            f"*.par or *.1D), or give it the header '{' '.join(MOTION)}' and use mm and radians."
        )
    return make_table(path, MOTION, motion.tolist())


def _motion_columns(table: Table, form: MotionFormat) -> tuple[str, ...]:
    names = table.names
    if form.package == "AFNI" and names == AFNI_NAMES:
        return names
    if names[:1] != (UNNAMED.format(1),):
        return ()
    is_numbered = len(table) > 1 and (np.diff(table.numbers(names[0])) == 1).all()
    if is_numbered and len(names) in (len(MOTION) + 1, DFILE_WIDTH):
        return names[1 : len(MOTION) + 1]
    return names if len(names) == len(MOTION) else ()
