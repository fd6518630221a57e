"""Error rates and power of `segment` on planted shapes that its settings were not tuned on.

python -m benchmarks.calibration.segmentation [--repeats N] [--noise-maps N] [--fwhm F ...]
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special, stats

from benchmarks.markdown import heading
from boldproof.inference.segmentation import segment
from boldproof.seeds import derive_seed
from boldproof.types import Bools, Floats

FDR = 0.05
SIDE = 26
NULLS = 127
# Maps of one setting draw their nulls from a shared bank, which is cheaper than making them anew.
BANK = 1000
X, Y, Z = np.indices((SIDE,) * 3) - (SIDE - 1) / 2
RADIUS = np.sqrt(X**2 + Y**2 + Z**2)
MASK = RADIUS < SIDE / 2 + 1

EXTENDED = {
    "ellipsoid": 1.0 * ((X / 9) ** 2 + (Y / 5) ** 2 + ((Z - 2) / 4) ** 2 < 1),
    "torus": 1.0 * ((np.hypot(X, Y) - 7) ** 2 + Z**2 < 3**2),
    "opposed bars": np.sign(X) * ((np.hypot(abs(X) - 6, Y) < 3.6) & (abs(Z) < 8)),
}
THIN = {
    "curved sheet": 1.0 * ((abs(RADIUS - 9) < 0.6) & (X + Z > 0)),
    "oblique rod": -1.0 * (((X + Y + Z) ** 2 / 3 > RADIUS**2 - 1.5**2) & (RADIUS < 11)),
    "specks": 1.0 * (((X + 4.5) % 8 < 2) & ((Y + 4.5) % 8 < 2) & (abs(abs(Z) - 4) < 1) & MASK),
}


@dataclass(frozen=True)
class Planted:
    """An effect whose peak is 1. Power counts voxels above half of it; below 5% is false."""

    truth: Floats

    @classmethod
    def of(cls, shape: str, blur: float) -> "Planted":
        volume = ndimage.gaussian_filter((EXTENDED | THIN)[shape], sigma(blur))[MASK]
        return cls(volume / abs(volume).max())

    def judge(self, signs: Floats) -> tuple[float, float]:
        """The false discovery proportion and the power. A wrong sign is a false discovery."""
        agreement = signs * self.truth
        false = np.count_nonzero((signs != 0) & (agreement < 0.05))
        found = np.count_nonzero(agreement > 0.5)
        return false / max(np.count_nonzero(signs), 1), found / np.sum(abs(self.truth) > 0.5)


def sigma(fwhm: float) -> float:
    return fwhm / np.sqrt(8 * np.log(2))


def smooth_noise(count: int, fwhm: float, rng: np.random.Generator, mask: Bools = MASK) -> Floats:
    """Maps × voxels of stationary Gaussian noise with unit variance."""
    impulse = np.zeros(mask.shape)
    impulse.flat[0] = 1
    gain = np.linalg.norm(ndimage.gaussian_filter(impulse, sigma(fwhm), mode="wrap"))
    white = rng.standard_normal((count, *mask.shape), np.float32)
    smooth = ndimage.gaussian_filter(white, sigma(fwhm), mode="wrap", axes=(1, 2, 3))
    return smooth[:, mask] / np.float32(gain)


def signs_of(labels: Floats) -> Floats:
    return np.array([0, 1, -1])[labels]


def benjamini_hochberg(z: Floats) -> Floats:
    return np.sign(z) * (stats.false_discovery_control(2 * special.ndtr(-abs(z))) <= FDR)


def tfce(z: Floats) -> Floats:
    # nilearn offers TFCE in public only inside its own permutation test.
    from nilearn.mass_univariate._utils import calculate_tfce

    volume = np.zeros((*MASK.shape, 1))
    volume[MASK, 0] = z
    return calculate_tfce(volume, ndimage.generate_binary_structure(3, 1))[MASK, 0]


class Setting:
    """Noise of one smoothness."""

    def __init__(self, fwhm: float, seed: int = 0, bank: int = BANK) -> None:
        self.fwhm, self.seed = fwhm, seed
        self.bank = smooth_noise(bank, fwhm, self.rng("bank"))

    def rng(self, *names: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, str(self.fwhm), *names))

    def maps(self, signal: Floats | float, repeats: int, name: str) -> Floats:
        return smooth_noise(repeats, self.fwhm, self.rng(name)) + signal

    def segment(self, maps: Floats) -> Iterator[Floats]:
        rng = self.rng("nulls")
        for values in maps:
            nulls = self.bank[rng.choice(len(self.bank), NULLS, replace=False)]
            yield signs_of(segment(values, nulls, MASK, (1, 1, 1), FDR).labels)

    def false_alarms(self, repeats: int) -> float:
        """The share of pure-noise maps with any region."""
        return np.mean([signs.any() for signs in self.segment(self.maps(0, repeats, "noise"))])

    def tfce_threshold(self, nulls: int = 200) -> float:
        """For a family-wise error rate of 0.05."""
        return np.quantile([abs(tfce(null)).max() for null in self.bank[:nulls]], 0.95)


def rows(setting: Setting, repeats: int) -> Iterator[str]:
    """One row per kind of shape, edge and effect, with `repeats` maps of each shape."""
    threshold = setting.tfce_threshold()
    edges = {"sharp": 0, "blurred": setting.fwhm} if setting.fwhm else {"sharp": 0}
    for kind, shapes in {"extended": EXTENDED, "thin": THIN}.items():
        for edge, blur in edges.items():
            for effect in (2, 3, 6):
                ours, voxelwise, enhanced = [], [], []
                for shape in shapes:
                    planted = Planted.of(shape, blur)
                    maps = setting.maps(effect * planted.truth, repeats, f"{shape}{edge}{effect}")
                    ours += map(planted.judge, setting.segment(maps))
                    voxelwise += [planted.judge(benjamini_hochberg(z))[1] for z in maps]
                    if kind == "extended" and effect == 3:
                        found = (np.sign(z) * (abs(tfce(z)) > threshold) for z in maps)
                        enhanced += [planted.judge(signs)[1] for signs in found]
                (fdp, power), (error, _) = np.mean(ours, axis=0), stats.sem(ours)
                rival = f"{np.mean(enhanced):.2f}" if enhanced else ""
                yield (
                    f"| {setting.fwhm} | {kind} | {edge} | {effect} | {fdp:.3f} ± {error:.3f} "
                    f"| {power:.2f} | {np.mean(voxelwise):.2f} | {rival} |"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20, help="maps per shape and setting")
    parser.add_argument("--noise-maps", type=int, default=200, help="pure-noise maps per FWHM")
    parser.add_argument("--fwhm", type=int, nargs="+", default=range(5))
    arguments = parser.parse_args()
    print(heading("FWHM | Shapes | Edges | Peak z | FDP | Power | BH | TFCE"))
    for fwhm in arguments.fwhm:
        setting = Setting(fwhm)
        for row in rows(setting, arguments.repeats):
            print(row, flush=True)
        print(f"| {fwhm} | none | | 0 | {setting.false_alarms(arguments.noise_maps):.3f} | | | |")


if __name__ == "__main__":
    main()
