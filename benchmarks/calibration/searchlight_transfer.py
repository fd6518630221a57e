"""How often a searchlight's cross-decoding finds a code that the two tasks do not share.

python -m benchmarks.calibration.searchlight_transfer [STUDIES [SEED]]

Each subject has 48 trials of each task in smooth noise. In the middle of the brain each voxel
prefers a class: in one task alone, or in both but with unrelated preferences.
"""

import sys

import nibabel as nib
import numpy as np

import boldproof
from benchmarks.accuracy.planted import smooth_fields
from benchmarks.calibration.searchlight import (
    ALPHA,
    PERMUTATIONS,
    RADIUS,
    RUNS,
    SMALL_BRAIN,
    TRIALS,
    ball,
)
from boldproof.seeds import derive_seed

CODING = ball(len(SMALL_BRAIN), 3)[SMALL_BRAIN]
# Subjects, and the SD of the preferences in each task, in SDs of the noise.
ROWS = {
    "one subject, a code in training alone": (1, (1, 0)),
    "one subject, a code in the test alone": (1, (0, 1)),
    "eight subjects, unrelated codes": (8, (1, 1)),
}


def alarms(n_subjects: int, effects: tuple[float, float], seed: int) -> tuple[bool, bool] | None:
    """Whether there is a region, and a significant sphere, unless the design has no test."""
    rng, trials = np.random.default_rng(seed), np.arange(n_subjects * TRIALS)
    subjects, runs = trials // TRIALS, trials % TRIALS // (TRIALS // RUNS)
    y, tasks = rng.permuted(trials.reshape(-1, TRIALS // RUNS) % 2, axis=1).ravel(), runs % 2
    codes = np.c_[list(effects)] * CODING * rng.standard_normal((n_subjects, 2, len(CODING)))
    X = smooth_fields(rng, SMALL_BRAIN, 1.5, len(y)) + (y[:, None] - 0.5) * codes[subjects, tasks]
    results = boldproof.decode(
        X,
        y,
        runs,
        subjects=subjects,
        mask=nib.Nifti1Image(SMALL_BRAIN.astype(np.uint8), np.eye(4)),
        space="MNI152NLin2009cAsym",
        columns={"task": tasks},
        ordered=False,
        progress=False,
        cv={"train": "task == 0", "test": "task == 1"},
        searchlight={"radius": RADIUS},
        inference={"permutations": PERMUTATIONS, "null_maps": PERMUTATIONS},
        seed=seed % 2**31,
    )
    if not results.find_map("dseg"):
        return None
    answer = results.summary[results.summary.subject == results.analysis(None).subject]
    return results.map("dseg").get_fdata().any(), answer.p_corrected.iloc[0] <= ALPHA


def main(n_studies: int = 200, seed: int = 0) -> None:
    for name, design in ROWS.items():
        seeds = (derive_seed(seed, name, k) for k in range(n_studies))
        found = [one for own in seeds if (one := alarms(*design, own))]
        regions, spheres = np.mean(found, axis=0)
        rates = f"a region in {regions:.1%}, a significant sphere in {spheres:.1%}"
        print(f"{name}: {len(found)} studies; {rates}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
