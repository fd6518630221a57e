"""Head motion, before and after realignment."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from boldproof.core.scan import Scan
from boldproof.errors import InputError
from boldproof.injection.fmri import fields
from boldproof.injection.fmri.confounds import add_motion
from boldproof.injection.fmri.quality import HEAD_RADIUS_MM, displacement
from boldproof.injection.fmri.run import ScanFilter
from boldproof.injection.parameters import Finite, NonNegative, Probability, Severity
from boldproof.types import Floats

# Three shifts, then three turns as arcs on the head's surface. Heads mostly nod.
STEP_SD = np.array([0.5, 1, 1, 1, 0.5, 0.5])
NOD = np.array([0, 0, 1, 1, 0, 0])
SETTLING_SECONDS = 20.0
LARGEST_TURN = np.radians(40)


class _Motion(ScanFilter):
    fd: NonNegative
    locked: Probability = 0.0
    delay: Finite = 0.0

    scales_with_mean = True

    @property
    def caveat(self) -> str:
        cleaned = (
            "The confounds hold this motion exactly, so regressing them out removes more of it "
            "than on a real scan."
        )
        locked = (
            "That also removes the part of a true effect that follows the nod. Without it, the nod "
            "is itself decoded, and the score may rise."
        )
        return f"{cleaned} {locked}" if self.locked else cleaned

    def apply(self, scan: Scan, rng: Generator) -> Scan:
        if not self.fd:
            return scan
        motion = self.trajectory(scan, rng)
        return replace(self.move(scan, motion), confounds=add_motion(scan.confounds, motion))

    def move(self, scan: Scan, motion: Floats) -> Scan:
        raise NotImplementedError

    def trajectory(self, scan: Scan, rng: Generator) -> Floats:
        """Volumes × 6, in mm and radians along the affine's axes, with a mean FD of `fd`."""
        n_volumes = len(scan.signal)
        # Log-normal sizes make most steps small and a few of them jerks.
        steps = rng.lognormal(size=(n_volumes, 1)) * rng.normal(0, STEP_SD, (n_volumes, 6))
        random = fields.autoregress(steps, np.exp(-scan.tr / SETTLING_SECONDS))
        nods = np.outer(self._nod_depth(scan), NOD)
        to_radians = np.repeat([1, 1 / HEAD_RADIUS_MM], 3)
        random, nods = _unit_fd(random * to_radians), _unit_fd(nods * to_radians)
        motion = self.fd * _unit_fd((1 - self.locked) * random + self.locked * nods)
        return motion - motion.mean(axis=0)

    def _nod_depth(self, scan: Scan) -> Floats:
        """Per volume. It is no random choice, so that a class nods alike in every run."""
        events = scan.events
        depth = 1 - events.value / (events.n_classes - 1) if events.n_classes > 1 else events.value
        times = scan.start_time + scan.tr * np.arange(len(scan.signal))[:, None] - self.delay
        during = (times >= events.onset) & (times < events.onset + events.duration.clip(scan.tr))
        during &= events.decoded
        return during @ np.nan_to_num(depth) / during.sum(axis=1).clip(1)


class HeadMotion(_Motion):
    """The head moves and nothing realigns it: each volume is shifted and turned.

    `fd` is the mean framewise displacement, in mm, of the motion that is added. A share `locked`
    of it is a nod during each trial, `delay` seconds late: deepest for the first class and absent
    for the last, or in proportion to a continuous value. The rest is random drifts and jerks.
    This is far harsher than a realigned scan of the same FD, which `ResidualMotion` models.
    """

    severity = Severity("fd", "Added mean FD (mm)", (0.05, 0.1, 0.2, 0.5, 1), measure="fd")

    def move(self, scan: Scan, motion: Floats) -> Scan:
        from boldproof.injection.fmri.resampling import resample

        if np.abs(motion[:, 3:]).max() > LARGEST_TURN:
            raise InputError(f"an fd of {self.fd:g} mm turns the head by over 40°. Lower it.")
        to_brain = scan.affine.astype(float)
        to_brain[:3, 3] -= fields.brain_centre(scan)
        scratch = np.empty(scan.brain.shape, np.float32)
        for volume, pose in zip(scan.signal, motion, strict=True):
            resample(volume, np.linalg.solve(rigid(pose) @ to_brain, to_brain), scratch)
        return scan


class ResidualMotion(_Motion):
    """What realignment leaves of head motion.

    A share `residual` of each displacement remains, because the field's distortions move with the
    head; it shows where the image has edges. Each movement also disturbs the spins' steady state,
    which costs `spin_history` per cent of the signal per mm of FD. `fd`, `locked` and `delay` are
    as for `HeadMotion`.
    """

    residual: Probability = 0.1
    spin_history: NonNegative = 1.0

    severity = Severity("fd", "Added mean FD (mm)", (0.1, 0.2, 0.5, 1, 2), measure="fd")

    def move(self, scan: Scan, motion: Floats) -> Scan:
        mean = fields.mean_volume(scan)
        per_voxel = [
            np.gradient(mean, axis=axis) if length > 1 else np.zeros_like(mean)
            for axis, length in enumerate(mean.shape)
        ]
        slope = np.tensordot(np.linalg.inv(scan.affine[:3, :3]).T.astype(np.float32), per_voxel, 1)
        torque = np.cross(fields.positions(scan), slope, axis=0)
        loss = self.spin_history / 100 * np.append(0, displacement(motion))
        courses = -np.column_stack([self.residual * motion, loss])
        return fields.add_patterns(scan, courses, np.concatenate([slope, torque, [mean]]))


def rigid(pose: Floats) -> Floats:
    """The 4 × 4 matrix that turns about z, y and x, and then shifts."""
    matrix = np.eye(4)
    for (a, b), angle in zip(((1, 2), (2, 0), (0, 1)), pose[3:], strict=True):
        turn = np.eye(4)
        turn[a, a] = turn[b, b] = np.cos(angle)
        turn[b, a], turn[a, b] = np.sin(angle), -np.sin(angle)
        matrix = matrix @ turn
    matrix[:3, 3] = pose[:3]
    return matrix


def _unit_fd(motion: Floats) -> Floats:
    total = displacement(motion).sum()
    return motion * (len(motion) - 1) / total if total else np.zeros_like(motion)
