"""The files of a simulated study: raw BIDS, with fMRIPrep's derivatives inside."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from boldproof.config.simulation import Simulation
from boldproof.seeds import derive_seed
from boldproof.sources.bids.writing import write_gzipped, write_json
from boldproof.sources.simulation.anatomy import Anatomy, make_anatomy
from boldproof.sources.simulation.confounds import make_confounds
from boldproof.sources.simulation.signal import draw_bold, draw_networks, draw_preferences
from boldproof.sources.simulation.task import CLASSES, Trials, draw_trials, evoked
from boldproof.types import AnyArray, Floats

TASK = "demo"
SPACE = "MNI152NLin2009cAsym"
DERIVATIVES = Path("derivatives/fmriprep")
NOT_YET_BIDS = "*_boldref.nii.gz\n*_timeseries.*\n"
README = """\
A simulated fMRI study of faces and houses, written by boldproof. Nobody was scanned.

derivatives/fmriprep follows fMRIPrep's layout, but fMRIPrep was not run: the raw and the
preprocessed volumes are the same. dataset_description.json holds the settings and the seed.
"""


def simulate(settings: Simulation, seed: int, folder: Path) -> None:
    """Write the study into `folder`. A run does not depend on how many others there are."""
    anatomy = make_anatomy(settings.shape)
    subjects = [f"sub-{number:02}" for number in range(1, settings.subjects + 1)]
    _describe(settings, seed, folder)
    _write_table(folder / "participants.tsv", pd.DataFrame({"participant_id": subjects}))
    for subject in subjects:
        rng = np.random.default_rng(derive_seed(seed, "simulation", subject))
        networks = draw_networks(settings.shape, rng)
        preferences = draw_preferences(anatomy, rng)
        for run in range(1, settings.runs + 1):
            rng = np.random.default_rng(derive_seed(seed, "simulation", subject, run))
            trials = draw_trials(settings, rng)
            smooth, fine = evoked(trials, settings, rng)
            bold = draw_bold(settings, anatomy, networks, smooth, rng, np.outer(fine, preferences))
            stem = f"{subject}/func/{subject}_task-{TASK}_run-{run:02}"
            _write_events(folder / f"{stem}_events.tsv", trials)
            _write_images(folder, stem, bold, anatomy, settings.tr)
            table, sidecar = make_confounds(bold, anatomy, settings.tr, rng)
            _write_table(folder / DERIVATIVES / f"{stem}_desc-confounds_timeseries.tsv", table)
            write_json(folder / DERIVATIVES / f"{stem}_desc-confounds_timeseries.json", sidecar)


def _describe(settings: Simulation, seed: int, folder: Path) -> None:
    origin = {"Name": "boldproof", "Description": f"Seed {seed}: {settings.model_dump_json()}"}
    study = {"Name": "Simulated faces and houses", "BIDSVersion": "1.9.0", "GeneratedBy": [origin]}
    for place, kind in ((folder, "raw"), (folder / DERIVATIVES, "derivative")):
        write_json(place / "dataset_description.json", study | {"DatasetType": kind})
    write_json(folder / f"task-{TASK}_bold.json", _timing(settings.tr))
    columns = {
        "trial_type": {"Levels": {"face": "Faces were shown", "house": "Houses were shown"}},
        "value": {"Description": "A standard normal number, drawn for each trial"},
    }
    write_json(folder / f"task-{TASK}_events.json", columns)
    (folder / DERIVATIVES / ".bidsignore").write_text(NOT_YET_BIDS, encoding="utf-8")
    (folder / "README").write_text(README, encoding="utf-8")


def _timing(tr: float) -> dict[str, object]:
    return {"TaskName": TASK, "RepetitionTime": tr}


def _write_events(path: Path, trials: Trials) -> None:
    columns = {
        "onset": trials.onset,
        "duration": trials.duration,
        "trial_type": np.where(trials.is_face, *CLASSES),
        "value": trials.value,
    }
    _write_table(path, pd.DataFrame(columns))


def _write_images(folder: Path, stem: str, bold: Floats, anatomy: Anatomy, tr: float) -> None:
    derived = f"{folder / DERIVATIVES / stem}_space-{SPACE}"
    sidecar = _timing(tr) | {"SkullStripped": False, "SliceTimingCorrected": False}
    write_json(Path(f"{derived}_desc-preproc_bold.json"), sidecar)
    write_json(Path(f"{derived}_desc-brain_mask.json"), {"Type": "Brain"})
    volumes: dict[str, AnyArray] = {
        "desc-preproc_bold": np.moveaxis(bold.round().astype(np.int16), 0, -1),
        "desc-brain_mask": anatomy.brain.astype(np.uint8),
        "boldref": anatomy.mean,
    }
    for suffix, volume in volumes.items():
        write_gzipped(_image(volume, anatomy.affine, tr), Path(f"{derived}_{suffix}.nii.gz"))
    shutil.copyfile(f"{derived}_desc-preproc_bold.nii.gz", folder / f"{stem}_bold.nii.gz")


def _image(volume: AnyArray, affine: Floats, tr: float) -> nib.Nifti1Image:
    image = nib.Nifti1Image(volume, affine)
    image.set_qform(affine, "mni")
    image.set_sform(affine, "mni")
    image.header.set_xyzt_units("mm", "sec")
    image.header.set_zooms((*np.diag(affine)[:3], tr)[: volume.ndim])
    return image


def _write_table(path: Path, table: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, sep="\t", index=False, na_rep="n/a", float_format="%.8g")
