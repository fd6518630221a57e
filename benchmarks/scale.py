"""Each rule's time and memory as a study grows tenfold: python -m benchmarks.scale [name ...].

Jobs run one at a time, each in its own single-threaded process, so CPU time is what is reported.
"""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.command import Usage, measure
from benchmarks.markdown import heading
from boldproof.config.study import parse_study
from boldproof.planning.cache.code import PACKAGE
from boldproof.planning.plan import plan_study
from boldproof.planning.schedule import Schedule

SCRIPT = Path(__file__).parents[1] / "scripts" / "run_job.py"
DATASET = {"kind": "simulated", "runs": 4, "volumes": 150, "shape": (23, 28, 22)}
NOISE = {"name": "thermal", "error": "thermal_noise", "sweep": {"tsnr": [20]}}
BASE = {"dataset": DATASET, "scenarios": [NOISE], "draws": 1, "inference": {"permutations": 200}}
RULES = ("load", "prepare", "inject", "fit", "segment", "summarise", "report")


def with_dataset(**changes):
    return lambda folder: {**BASE, "dataset": {**DATASET, **changes}}


def arrays(n_samples, n_features, n_classes):
    def study(folder):
        rng = np.random.default_rng(0)
        y = rng.integers(n_classes, size=n_samples)
        X = rng.standard_normal((n_samples, n_features), np.float32)
        X[:, :n_classes] += np.eye(n_classes)[y]
        (path := folder / "data" / "arrays.npz").parent.mkdir()
        np.savez(path, X=X, y=y, groups=np.arange(n_samples) % 5)
        return {**BASE, "dataset": {"kind": "arrays", "path": path}, "scenarios": []}

    return study


STUDIES = {
    "base": with_dataset(),
    "volumes": with_dataset(volumes=1500),
    "voxels": with_dataset(shape=(50, 60, 47)),
    "subjects": with_dataset(subjects=10),
    "conditions": lambda folder: {**BASE, "draws": 10},
    "2mm": with_dataset(shape=(82, 100, 77)),
    "continuous": lambda folder: {
        **with_dataset(design="event", effect_of="value")(folder),
        "target": {"column": "value"},
    },
    "8-classes": arrays(1000, 5000, 8),
    "30000-samples": arrays(30_000, 2000, 2),
}


def run_jobs(study, folder: Path) -> dict[str, list[Usage]]:
    plan = plan_study(parse_study({**study(folder), "output": folder / "results"}))
    usages = defaultdict(list)
    with plan.started():
        for listing in Schedule.of(plan, write_jobs=True).pending:
            command = [sys.executable, SCRIPT, PACKAGE, folder, plan.folder, plan.folder / listing]
            usages[Path(listing).parent.name].append(measure([*map(str, command)], folder))
    return usages


def cell(usages: list[Usage]) -> str:
    if not usages:
        return ""
    return f"{sum(u.cpu_seconds for u in usages):.1f} / {max(u.megabytes for u in usages):,.0f}"


if __name__ == "__main__":
    os.environ |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
    )
    print("CPU seconds of all jobs / MB of the largest\n")
    print(heading(" | ".join(["Study", *RULES])))
    for name in sys.argv[1:] or STUDIES:
        with tempfile.TemporaryDirectory() as scratch:
            found = run_jobs(STUDIES[name], Path(scratch))
        print(f"| {name} |", " | ".join(cell(found[rule]) for rule in RULES), "|", flush=True)
