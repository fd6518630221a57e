"""A head of about the MNI template's size, and the regions planted in it."""

from dataclasses import dataclass

import numpy as np

from boldproof.config.simulation import Simulation
from boldproof.types import Bools, Floats, Ints

Point = tuple[float, float, float]

FIELD_OF_VIEW_MM = (156.0, 192.0, 144.0)
CENTRE_MM = (0.0, -18.0, 12.0)

# Centre and label. No flip or swap of axes maps the regions onto themselves, and the two signs
# have equal volumes, so the global signal does not give the class away.
REGIONS = (((38, -52, -10), 1), ((-36, 12, 30), 1), ((-28, -62, -4), 2), ((26, -40, 44), 2))
FINE_REGION = (36, 22, 20)
REGION_RADIUS_MM = 17.0

GREY, WHITE, CSF = 1000.0, 780.0, 1350.0


@dataclass(frozen=True)
class Anatomy:
    affine: Floats
    mean: Floats
    """A T2*-weighted volume, zero outside the head."""
    brain: Bools
    white_matter: Floats
    csf: Floats
    """Like `white_matter`, each voxel's share of that tissue."""
    labels: Ints
    fine: Bools
    """The fine-grained region."""


def truth(settings: Simulation) -> Ints:
    """The smooth planted regions as a volume, which is empty for a study with no effect.

    1 is higher for faces or rises with the value, 2 is the opposite, and 0 is neither.
    """
    labels = make_anatomy(settings.shape).labels
    return labels if settings.effect else np.zeros_like(labels)


def make_anatomy(shape: tuple[int, int, int]) -> Anatomy:
    size = np.divide(FIELD_OF_VIEW_MM, shape)
    affine = np.diag([*size, 1.0])
    affine[:3, 3] = CENTRE_MM - size * (np.array(shape) - 1) / 2
    mm = np.moveaxis(np.indices(shape), 0, -1) * size + affine[:3, 3]
    x, y, z = np.moveaxis(mm, -1, 0)

    cerebrum = _radius(mm, (0, -18, 18), (68, 86, 56)) + np.maximum(y, 0) * x**2 / 1e6
    temporal = _radius(np.stack([np.abs(x), y, z], -1), (42, -22, -12), (24, 46, 24))
    cerebellum = _radius(mm, (0, -60, -30), (48, 30, 22))
    radius = np.minimum.reduce([cerebrum, temporal, cerebellum])
    folds = 0.09 * np.sin(x / 5) * np.sin(y / 6) + 0.06 * np.cos(z / 5)
    white_matter = _inside(cerebrum + folds, 0.68)
    ventricles = _radius(np.stack([np.abs(x), y, z], -1), (11, -14, 16), (8, 30, 10))
    fissure = np.exp(-((x / 4) ** 2)) * (1 - white_matter) * (z > -5)
    csf = np.maximum(_inside(ventricles, 1.0), 0.6 * fissure)
    tissue = csf * CSF + (1 - csf) * (GREY + (WHITE - GREY) * white_matter)

    brain = radius <= 1
    labels = np.zeros(shape, np.uint8)
    for centre, label in REGIONS:
        labels[brain & (np.linalg.norm(mm - centre, axis=-1) <= REGION_RADIUS_MM)] = label
    fine = brain & (np.linalg.norm(mm - FINE_REGION, axis=-1) <= REGION_RADIUS_MM)
    mean = np.where(radius < 1.15, tissue * _inside(radius, 1.05), 0).astype(np.float32)
    return Anatomy(affine, mean, brain, white_matter * (1 - csf) * brain, csf * brain, labels, fine)


def _radius(mm: Floats, centre: Point, semi_axes: Point) -> Floats:
    """1 on the surface of an ellipsoid, and 0 at its centre."""
    return np.linalg.norm((mm - centre) / semi_axes, axis=-1)


def _inside(radius: Floats, edge: float) -> Floats:
    """Falls softly from 1 to 0 at `edge`, as partial volumes do."""
    return (1 - np.tanh((radius - edge) / 0.05)) / 2
