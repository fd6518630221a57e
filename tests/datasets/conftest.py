import json
import re
from dataclasses import dataclass

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.prepare.masking.brain import Brain, make_brain
from boldproof.prepare.sampling.samples import make_samples, open_scan
from boldproof.reading.signal import cache_signal
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.source import Inventory, Request

AFFINE = np.array([[-3.0, 0, 0, 9], [0, 3, 0, -9], [0, 0, 4, -8], [0, 0, 0, 1]])
SHAPE = (6, 7, 5)
N_VOLUMES = 60
MOTION = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]


@dataclass
class Loaded:
    inventory: Inventory
    brain: Brain
    scans: list

    def arguments(self, place=0, scan=None):
        inventory = self.inventory
        run, scan = inventory.runs[place], scan or self.scans[place]
        return scan, run, self.brain, inventory.preprocess, inventory.target

    def samples(self, place=0, scan=None):
        return make_samples(*self.arguments(place, scan))


class Folder:
    """A BIDS folder to fill. Names are stems such as `sub-01_task-t_run-1`."""

    affine, shape, motion = AFFINE, SHAPE, MOTION

    def __init__(self, root, cache):
        self.root, self.cache = root, cache
        self.rng = np.random.default_rng(0)

    def path(self, name, under=""):
        levels = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
        path = self.root.joinpath(under, *levels, *["func"] * bool(levels), name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def noise(self, n_volumes=N_VOLUMES, shape=SHAPE):
        return self.rng.normal(1000, 10, (*shape, n_volumes)).astype(np.float32)

    def image(self, name, values=None, *, under="", affine=AFFINE, step=2.0, unit="sec"):
        image = nib.Nifti1Image(self.noise() if values is None else values, affine)
        image.header["pixdim"][4] = step
        image.header.set_xyzt_units("mm", unit)
        image.to_filename(self.path(name, under))
        return self.path(name, under)

    def table(self, name, columns, under=""):
        pd.DataFrame(columns).to_csv(self.path(name, under), sep="\t", index=False, na_rep="n/a")
        return self.path(name, under)

    def json(self, name, under="", **content):
        self.path(name, under).write_text(json.dumps(content))

    def events(self, stem="sub-01_task-t", **columns):
        usual = {"onset": [10, 35, 60, 85], "duration": 6, "trial_type": list("abba")}
        if "onset" in columns:
            usual["trial_type"] = np.resize(list("abba"), len(columns["onset"]))
        return self.table(f"{stem}_events.tsv", usual | columns)

    def confounds(self, stem="sub-01_task-t", n_volumes=N_VOLUMES, under="derivatives/p", **more):
        walk = self.rng.normal(0, 0.001, (6, n_volumes)).cumsum(axis=1)
        columns = dict(zip(MOTION, walk, strict=True)) | more
        return self.table(f"{stem}_desc-confounds_timeseries.tsv", columns, under)

    def run(self, stem="sub-01_task-t", values=None, **events):
        self.events(stem, **events)
        return self.image(f"{stem}_bold.nii.gz", values)

    def inventory(self, preprocess=None, target=None, **dataset):
        return BidsDataset(**{"path": self.root} | dataset).take_inventory(
            Request(Preprocess(**preprocess or {}), Target(**target or {}))
        )

    def refusal(self, *settings, **named):
        with pytest.raises(InputError) as error:
            self.inventory(*settings, **named)
        return str(error.value)

    def pasted(self, message, choice=-1):
        """The inventory with one of the settings that a refusal offers."""
        settings = yaml.safe_load(re.findall(r"`(\w+: \{.*?)`", message)[choice])
        return self.inventory(**settings.pop("dataset", {}), **settings)

    def load(self, *settings, **named):
        inventory = self.inventory(*settings, **named)
        runs, preprocess = inventory.runs, inventory.preprocess
        signals = [self.cache / f"{run.name}.npy" for run in runs]
        for run, signal in zip(runs, signals, strict=True):
            cache_signal(run.image, signal)
        brain = make_brain(
            signals,
            reference=runs[0].image,
            masks=[run.mask for run in runs if run.mask],
            region=runs[0].region,
            settings=preprocess.mask,
            voxel_size=preprocess.voxel_size,
            space=runs[0].space,
            names=[run.name for run in runs],
        )
        pairs = zip(runs, signals, strict=True)
        return Loaded(
            inventory, brain, [open_scan(*pair, brain, inventory.target) for pair in pairs]
        )


@pytest.fixture
def bids(tmp_path):
    return Folder(tmp_path / "study", tmp_path / "cache")
