"""A searchlight with 200 permutations, against one unpermuted map from nilearn's `SearchLight`.

nilearn is given boldproof's cleaned samples, and fits `RidgeClassifier` in every sphere. Both
use two cores. On the whole brain nilearn takes most of this benchmark's time, so two rows share it.
"""

import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nilearn import decoding
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import LeaveOneGroupOut

from benchmarks.command import run_study
from benchmarks.harness import Row
from boldproof import SearchLight, open_results
from boldproof.config.study import parse_study
from boldproof.core.design import sample_targets
from boldproof.planning.plan import plan_study
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate
from boldproof.stages.prepare import Prepare

PERMUTATIONS, RUNS, VOXEL_MM = 200, 8, 3
PEER = "nilearn's `SearchLight`, one map and no test"
# 24 trials a run, in a brain of about 50,000 voxels of 3 mm.
TASK = {"runs": RUNS, "volumes": 81, "design": "event", "effect": 3}
WHOLE_BRAIN, SMALL_BRAIN = (52, 64, 48), (13, 16, 12)


@dataclass(frozen=True)
class Problem:
    images: nib.Nifti1Image
    mask: nib.Nifti1Image
    y: np.ndarray
    runs: np.ndarray
    radius: float

    def __str__(self) -> str:
        return f"{int(self.mask.get_fdata().sum()):,} spheres, {len(self.y):,} samples"


@dataclass(frozen=True)
class Mapped:
    scores: np.ndarray
    seconds: float


def rows(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield from whole_brain(SMALL_BRAIN if quick else WHOLE_BRAIN, Path(scratch))
    problem = many_samples(5 if quick else 12)
    yield compare("Searchlight of 123 voxels", problem, with_nilearn(problem))


def whole_brain(shape: tuple[int, int, int], folder: Path) -> Iterator[Row]:
    simulate(SimulatedDataset(shape=shape, **TASK), 1, folder / "data")
    size = max(nib.load(next(folder.glob("data/**/*_bold.nii*"))).header.get_zooms()[:3])
    study = {
        "dataset": {"path": str(folder / "data")},
        "target": {"samples": "block"},
        "searchlight": {"radius": 2 * float(size)},
        "scenarios": [],
    }
    usage = run_study(study, folder)
    problem = cleaned(study | {"output": folder / "results"})
    theirs = with_nilearn(problem)
    yield compare("Searchlight of 33 voxels", problem, theirs)
    scores = open_results(folder / "results").map("score").get_fdata()
    facts = (
        f"{agreement(problem, scores, theirs)}; {usage.megabytes:,.0f} MB in the largest process"
    )
    yield Row(
        f"The same, from {size:.2g} mm runs to the report",
        PEER,
        usage.seconds,
        theirs.seconds,
        facts,
    )


def cleaned(study: dict) -> Problem:
    """Those of a study that has run."""
    steps = plan_study(parse_study(study)).steps
    samples = next(step.stage for step in steps if isinstance(step.stage, Prepare)).run()
    space, designs = samples.space, samples.designs
    return Problem(
        images=nib.Nifti1Image(np.stack([*map(space.unmask, samples.X)], axis=-1), space.affine),
        mask=nib.Nifti1Image(space.mask.astype(np.uint8), space.affine),
        y=sample_targets(designs).astype(int),
        runs=np.repeat(range(len(designs)), [len(design.times) for design in designs]),
        radius=study["searchlight"]["radius"],
    )


def many_samples(side: int) -> Problem:
    """1,000 samples of a cube, in one corner of which each voxel has its own preference."""
    rng, affine = np.random.default_rng(0), np.diag([*3 * [VOXEL_MM], 1.0])
    y, runs = rng.integers(2, size=1000), np.arange(1000) // (1000 // RUNS)
    X = rng.standard_normal((*3 * [side], len(y)), np.float32)
    X[:3, :3, :3] += 0.3 * rng.standard_normal((3, 3, 3, 1)) * (y - 0.5)
    mask = nib.Nifti1Image(np.ones(X.shape[:3], np.uint8), affine)
    return Problem(nib.Nifti1Image(X, affine), mask, y, runs, 3 * VOXEL_MM)


def compare(work: str, problem: Problem, theirs: Mapped) -> Row:
    """Our time includes the test and the regions."""
    ours = SearchLight(
        problem.mask,
        problem.radius,
        scoring="accuracy",
        n_permutations=PERMUTATIONS,
        progress=False,
    )
    start = time.perf_counter()
    ours.fit(problem.images, problem.y, problem.runs)
    seconds = time.perf_counter() - start
    facts = agreement(problem, ours.scores_, theirs)
    return Row(f"{work}: {problem}", PEER, seconds, theirs.seconds, facts)


def with_nilearn(problem: Problem) -> Mapped:
    """Its penalty is about that of ours, which is the training samples times their variance."""
    variance = problem.images.get_fdata(caching="unchanged")[problem.mask.get_fdata() > 0].var()
    model = RidgeClassifier(alpha=variance * len(problem.y) * (1 - 1 / RUNS))
    theirs = decoding.SearchLight(
        problem.mask, radius=problem.radius + 1e-3, estimator=model, cv=LeaveOneGroupOut(), n_jobs=2
    )
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        theirs.fit(problem.images, problem.y, problem.runs)
    return Mapped(theirs.scores_, time.perf_counter() - start)


def agreement(problem: Problem, scores: np.ndarray, theirs: Mapped) -> str:
    inside = problem.mask.get_fdata() > 0
    return f"the maps correlate at {np.corrcoef(scores[inside], theirs.scores[inside])[0, 1]:.3f}"
