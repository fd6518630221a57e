"""What a user waits for, at each command and estimator: python -m benchmarks.interfaces [name ...].

The inputs differ in shape and seed from those that the code was tuned on. Nothing has a peer here,
so times are multiples of `import pandas` in a new process, measured in the same run.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.base import is_classifier

from benchmarks.command import BOLDPROOF, Usage, measure
from benchmarks.harness import timed
from benchmarks.markdown import heading
from boldproof import decoding
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(Path(__file__).parents[1] / "Snakefile")]
STUDY = {
    "dataset": {"path": "bids"},
    "scenarios": [{"name": "thermal", "error": "thermal_noise", "sweep": {"tsnr": [20]}}],
    "draws": 1,
    "output": "results",
}
COMMANDS = {
    "init": [BOLDPROOF, "init", "bids"],
    "check": [BOLDPROOF, "check", "study.json"],
    "run -n": [BOLDPROOF, "run", "study.json", "--dry-run"],
    "run": [BOLDPROOF, "run", "study.json", "--cores", "2"],
    "run again": [BOLDPROOF, "run", "study.json", "--cores", "2"],
    "snakemake again": [*SNAKEMAKE, "--cores", "2", "--configfile", "study.json"],
    "corrupt": [BOLDPROOF, "corrupt", "study.json", "--scenario=thermal", "--level=20", "--out=c"],
    "segment": [BOLDPROOF, "segment", "z.nii.gz", "--out=regions"],
    "clean": [BOLDPROOF, "clean", "study.json"],
}
STUDIES = {
    "small": SimulatedDataset(shape=(14, 16, 12), runs=5, volumes=110),
    "3mm": SimulatedDataset(shape=(53, 63, 46), runs=5, volumes=170),
    "2mm": SimulatedDataset(shape=(79, 95, 79), runs=5, volumes=170),
    "20-subjects": SimulatedDataset(shape=(24, 29, 23), runs=5, volumes=110, subjects=20),
}
# Samples, the features' grid, and classes or 0 for a continuous target.
TASKS = {
    "slice": (260, (28, 22, 1), 2),
    "8-classes": (900, (16, 18, 14), 8),
    "continuous": (900, (16, 18, 14), 0),
    "30000-samples": (30_000, (8, 8, 8), 2),
}
EPOCHS = 10


def run_commands(dataset: SimulatedDataset, folder: Path) -> Iterator[Usage]:
    simulate(dataset, 7, folder / "bids")
    (folder / "study.json").write_text(json.dumps(STUDY))
    write_z_map(next(folder.rglob("*_mask.nii.gz")), folder / "z.nii.gz")
    return (measure(command, folder) for command in COMMANDS.values())


def write_z_map(mask_file: Path, path: Path) -> None:
    mask = nib.load(mask_file)
    z = gaussian_filter(np.random.default_rng(7).standard_normal(mask.shape), 1)
    z /= z.std()
    z[tuple(slice(n // 2 - 2, n // 2 + 2) for n in mask.shape)] += 4
    nib.Nifti1Image(np.float32(z * mask.get_fdata()), mask.affine).to_filename(path)


def fit_estimators(n_samples: int, grid: tuple[int, ...], n_classes: int) -> Iterator[tuple]:
    """Each estimator's seconds, compilation included, and its score on a held-out run."""
    rng, runs = np.random.default_rng(7), np.arange(n_samples) * 6 // n_samples
    y = rng.integers(n_classes, size=n_samples) if n_classes else rng.standard_normal(n_samples)
    causes = np.eye(n_classes)[y] if n_classes else y[:, None]
    patterns = gaussian_filter(rng.standard_normal((causes.shape[1], *grid)), (0, 1, 1, 1))
    X = rng.standard_normal((n_samples, patterns[0].size), np.float32)
    X += causes @ patterns.reshape(len(patterns), -1) * (0.1 / patterns.std())
    role = "Classifier" if n_classes else "Regressor"
    for model in (
        getattr(decoding, f"ElasticNet{role}")(),
        getattr(decoding, f"MLP{role}")(max_epochs=EPOCHS),
        getattr(decoding, f"CNN{role}")(max_epochs=EPOCHS, mask=np.ones(grid, bool)),
    ):
        seconds, _ = timed(partial(model.fit, X[runs > 0], y[runs > 0], groups=runs[runs > 0]), 1)
        metric = "accuracy" if is_classifier(model) else "R²"
        yield seconds, f"{metric} {model.score(X[runs == 0], y[runs == 0]):.2f}"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print(heading(" | ".join(cells)))


def main(names: list[str]) -> None:
    unit = min(measure([sys.executable, "-c", "import pandas"], Path()).seconds for _ in range(5))
    print(f"Time in units of {unit:.2f} s, which `import pandas` took / MB of the largest process")
    print_heading("Study", *COMMANDS)
    for name in filter(STUDIES.__contains__, names):
        with tempfile.TemporaryDirectory() as folder:
            used = run_commands(STUDIES[name], Path(folder))
            print_row(name, *(f"{u.seconds / unit:,.0f} / {u.megabytes:,.0f}" for u in used))
    print_heading("Task", "Elastic net", "MLP", "CNN")
    for name in filter(TASKS.__contains__, names):
        fits = fit_estimators(*TASKS[name])
        print_row(name, *(f"{seconds / unit:,.1f}; {score}" for seconds, score in fits))


if __name__ == "__main__":
    main(sys.argv[1:] or [*STUDIES, *TASKS])
