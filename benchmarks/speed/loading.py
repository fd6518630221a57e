"""Reading, smoothing and cleaning a 2 mm run, and taking the inventory of a large study."""

import json
import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np
from isal import igzip

from benchmarks.harness import Row, timed
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.prepare.cleaning.presets import PRESETS
from boldproof.prepare.cleaning.projection import drift_regressors
from boldproof.prepare.masking.brain import make_brain
from boldproof.prepare.sampling.samples import make_samples, open_scan
from boldproof.reading.signal import cache_signal
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.source import Request
from boldproof.stages.load import Masked

MNI_2MM = (91, 109, 91)
AFFINE = np.diag([2.0, 2.0, 2.0, 1.0])
TR = 2.0
PREPROCESS = Preprocess(smoothing=6, confounds="basic")
CONFOUNDS = PRESETS["basic"]
STEM = "sub-01_task-t"
BOLD, MASK = "space-MNI_desc-preproc_bold.nii.gz", "space-MNI_desc-brain_mask.nii.gz"
TABLE = "desc-confounds_timeseries.tsv"


def rows(quick):
    with tempfile.TemporaryDirectory() as folder:
        yield from cleaning_rows(Path(folder), n_volumes=40 if quick else 150)
    with tempfile.TemporaryDirectory() as folder:
        yield inventory_row(Path(folder), n_subjects=5 if quick else 100)


def cleaning_rows(root, n_volumes):
    write_run(root / "sub-01" / "func", MNI_2MM, n_volumes, n_columns=len(CONFOUNDS))
    seconds, memory, some = in_own_process(ours, root)
    peer_seconds, peer_memory, peer_some = in_own_process(nifti_masker, root)
    work = f"Read, smooth and clean {'×'.join(map(str, MNI_2MM))}×{n_volumes}"
    accuracy = f"z-scores differ by at most {np.abs(some - peer_some).max():.0e}"
    yield Row(work, "NiftiMasker", seconds, peer_seconds, accuracy)
    cached_seconds = in_own_process(ours_from_cache, root)[0]
    yield Row(f"{work}: each later time", "NiftiMasker", cached_seconds, peer_seconds, accuracy)
    yield Row(f"{work}: peak memory", "NiftiMasker", memory, peer_memory, accuracy, unit="MB")


def ours(root):
    image, mask = (root / "sub-01" / "func" / f"{STEM}_{name}" for name in (BOLD, MASK))
    cache_signal(image, root / "signal.npy")
    brain = make_brain(
        [root / "signal.npy"], reference=image, masks=[mask], region=None, settings=PREPROCESS.mask
    )
    Masked(brain).save(root / "brain.npz")
    return ours_from_cache(root)


def ours_from_cache(root):
    inventory = BidsDataset(path=root).take_inventory(Request(PREPROCESS, Target(lag=0)))
    (run,), brain = inventory.runs, Masked.at(root / "brain.npz").brain
    scan = open_scan(run, root / "signal.npy", brain, inventory.target)
    return make_samples(scan, run, brain, inventory.preprocess, inventory.target).X


def nifti_masker(root):
    from nilearn.maskers import NiftiMasker

    folder = root / "sub-01" / "func"
    table = np.loadtxt(folder / f"{STEM}_{TABLE}", skiprows=1)
    cosines = drift_regressors(len(table), TR, Preprocess(detrend=False))[:, 1:]
    masker = NiftiMasker(
        folder / f"{STEM}_{MASK}",
        smoothing_fwhm=PREPROCESS.smoothing,
        detrend=True,
        standardize="zscore_sample",
        reports=False,
    )
    return masker.fit().transform(folder / f"{STEM}_{BOLD}", np.column_stack([table, cosines]))


def in_own_process(work, root):
    """The quicker of two tries, each in a fresh process."""
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return min(pool.map(measure, [work] * 2, [root] * 2), key=lambda result: result[0])


def measure(work, root):
    """Seconds and megabytes, neither counting imports, and some of the result's columns."""
    import nilearn.maskers  # noqa: F401

    warnings.simplefilter("ignore")
    before, start = peak_megabytes(), time.perf_counter()
    result = work(root)
    return time.perf_counter() - start, peak_megabytes() - before, result[:, ::100].copy()


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def inventory_row(root, n_subjects):
    from bids import BIDSLayout

    study = write_study(root, n_subjects)
    dataset = BidsDataset(path=study)
    seconds, inventory = timed(lambda: dataset.take_inventory(Request()), repeats=1)
    peer_seconds, images = timed(
        lambda: BIDSLayout(study, validate=False).get(suffix="bold", extension=".nii.gz"), repeats=1
    )
    same = {run.image for run in inventory.runs} == {Path(image.path) for image in images}
    return Row(
        f"Find and check {n_subjects} subjects × 8 runs, each with 256 confounds",
        "PyBIDS, which only finds them",
        seconds,
        peer_seconds,
        "the same runs" if same else "DIFFERENT runs",
    )


def write_study(root, n_subjects):
    write_run(root / "model", (4, 4, 4), 240, n_columns=256)
    rng = np.random.default_rng(0)
    for subject in (f"sub-{number:03d}" for number in range(n_subjects)):
        folder = root / "study" / subject / "func"
        folder.mkdir(parents=True)
        for run in range(1, 9):
            for file in (root / "model").iterdir():
                own = folder / file.name.replace(STEM, f"{subject}_task-t_run-{run}")
                if file.name.endswith(BOLD):  # One scan may not be two runs.
                    signal = rng.normal(1000, 10, (4, 4, 4, 240)).astype(np.float32)
                    nib.Nifti1Image(signal, AFFINE).to_filename(own)
                else:
                    own.hardlink_to(file)
    return root / "study"


def write_run(folder, shape, n_volumes, n_columns):
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    radii = np.meshgrid(*(np.linspace(-1, 1, length) for length in shape), indexing="ij")
    brain = np.linalg.norm(radii, axis=0) < 0.8
    nib.Nifti1Image(brain.astype(np.uint8), AFFINE).to_filename(folder / f"{STEM}_{MASK}")
    signal = rng.standard_normal((n_volumes, *shape[::-1]), np.float32).T
    signal *= 10
    signal += np.where(brain, 1000, 30)[..., None].astype(np.float32)
    with igzip.open(folder / f"{STEM}_{BOLD}", "wb", compresslevel=1) as file:
        nib.Nifti1Image(signal, AFFINE).to_stream(file)
    (folder / f"{STEM}_{BOLD.replace('nii.gz', 'json')}").write_text(
        json.dumps({"RepetitionTime": TR})
    )
    half = n_volumes * TR / 2
    events = f"onset\tduration\ttrial_type\n0\t{half}\ta\n{half}\t{half}\tb\n"
    (folder / f"{STEM}_events.tsv").write_text(events)
    names = [*CONFOUNDS, *(f"a_comp_cor_{number}" for number in range(n_columns - len(CONFOUNDS)))]
    table = rng.normal(size=(n_volumes, n_columns))
    np.savetxt(
        folder / f"{STEM}_{TABLE}", table, "%.12f", "\t", header="\t".join(names), comments=""
    )
