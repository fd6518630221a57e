import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from benchmarks.choices import simulated
from boldproof.config.study import parse_study
from boldproof.planning.resolving.study import resolve_study

N_TRIALS = 40


class Experiment:
    """A BIDS folder of simulated choices, with images of noise."""

    def __init__(self, root, model, runs=("run-1", "run-2", "run-3"), subjects="123"):
        self.root, self.model, self.events = root, model, {}
        rng = np.random.default_rng(0)
        choices, _ = simulated(model, len(subjects), N_TRIALS * len(runs), seed=0)
        for subject, own in zip(subjects, choices, strict=True):
            table = pd.DataFrame(own).round(2).astype({"choice": int})
            table["choice"] += model != "prospect"
            for k, run in enumerate(runs):
                session, _, rest = run.partition("_") if run.startswith("ses") else ("", "", run)
                folder = root / f"sub-{subject}" / session / "func"
                folder.mkdir(parents=True, exist_ok=True)
                stem = "_".join(filter(None, [f"sub-{subject}", session, "task-t", rest]))
                events = table[k * N_TRIALS : (k + 1) * N_TRIALS].reset_index(drop=True)
                events = events.assign(onset=4 + 4 * np.arange(N_TRIALS), duration=1)
                self.events[folder / f"{stem}_events.tsv"] = events
                noise = rng.normal(1000, 10, (5, 5, 5, 90)).astype(np.float32)
                image = nib.Nifti1Image(noise, np.diag([3.0, 3, 3, 1]))
                image.to_filename(folder / f"{stem}_bold.nii")
        (root / "task-t_bold.json").write_text('{"RepetitionTime": 2}')
        self.rewrite(lambda events: events)

    def rewrite(self, change, only=""):
        for path, events in self.events.items():
            if only in path.name:
                change(events.copy()).to_csv(path, sep="\t", index=False, na_rep="n/a")

    def study(self, behaviour=None, dataset=None, **more):
        return parse_study(
            {
                "dataset": {"path": self.root, **(dataset or {})},
                "output": self.root.parent / "results",
                "target": {"behaviour": {"model": self.model, **(behaviour or {})}},
                "preprocess": {"mask": {"brain": "all"}},
                "scenarios": [],
                "inference": {"permutations": 19},
            }
            | more
        )

    def analysis(self, dataset=None, **behaviour):
        return resolve_study(self.study(behaviour, dataset)).analyses[0]

    def targets(self, dataset=None, **behaviour):
        return {run.name: run.latent for run in self.analysis(dataset, **behaviour).runs}


@pytest.fixture
def experiment(tmp_path):
    return lambda *given, **named: Experiment(tmp_path / "data", *given, **named)
