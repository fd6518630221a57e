"""`decode` with 200 permutations, against nilearn's `Decoder` with none, on the same runs.

nilearn gets a 4-D image and a mask in memory. `decode` gets the same, and then also finds regions,
or the bare array of samples × voxels. Each works in a process of its own: the first call, with its
imports, is cold, and the best of the later ones is warm.
"""

import json
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np

from benchmarks.command import run_module

HAXBY_TR = 2.5


def rows(quick: bool) -> Iterator:
    if data := os.environ.get("BOLDPROOF_TEST_DATA"):
        yield from compare("Haxby, two classes", *haxby_arrays(Path(data), ["face", "house"]))
        if not quick:
            yield from compare("Haxby, eight classes", *haxby_arrays(Path(data)), repeats=1)
    else:
        print("Haxby's arrays need BOLDPROOF_TEST_DATA.", file=sys.stderr)
    if not quick:
        yield from compare("Whole brain", *whole_brain(), repeats=1)


def haxby_arrays(data: Path, classes: list[str] | None = None) -> tuple:
    """Each run detrended and z-scored; then the volumes of these classes, their runs, the mask."""
    import pandas as pd
    from scipy.signal import detrend
    from scipy.stats import zscore

    mask = nib.load(min(data.glob("haxby_slice/derivatives/**/*_mask.nii.gz")))
    X, y, runs = [], [], []
    for run, file in enumerate(sorted(data.glob("haxby_slice/sub-01/func/*_bold.nii.gz")), 1):
        signal = zscore(detrend(nib.load(file).get_fdata()[mask.get_fdata() > 0].T, axis=0))
        times = HAXBY_TR * np.arange(len(signal))
        events = pd.read_csv(str(file).replace("bold.nii.gz", "events.tsv"), sep="\t")
        for event in events.itertuples():
            if classes is None or event.trial_type in classes:
                X.append(signal[(times >= event.onset) & (times < event.onset + event.duration)])
                y += [event.trial_type] * len(X[-1])
                runs += [f"{run:02}"] * len(X[-1])
    return np.concatenate(X, dtype=np.float32), np.array(y), np.array(runs), mask


def whole_brain() -> tuple:
    """Eight runs of 24 trials at 3 mm, in smooth noise, with a sphere that prefers one class."""
    from scipy.ndimage import gaussian_filter

    rng, shape = np.random.default_rng(0), (49, 60, 45)
    place = np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij"), -1)
    brain = np.linalg.norm(place, axis=-1) < 0.95
    sphere = np.linalg.norm(place[brain] - 0.3, axis=-1) < 0.15
    y = np.concatenate([rng.permutation(12 * ["a", "b"]) for _ in range(8)])
    X = np.array([gaussian_filter(rng.standard_normal(shape, np.float32), 1)[brain] for _ in y])
    X = X / X.std() + np.float32(0.6) * np.outer(y == "a", sphere)
    return X, y, np.arange(len(y)) // 24, nib.Nifti1Image(np.uint8(brain), np.diag([3, 3, 3, 1]))


def compare(name: str, X, y, runs, mask, repeats: int = 3) -> Iterator:
    from benchmarks.harness import Row

    with tempfile.TemporaryDirectory() as scratch:
        folder, inside = Path(scratch), mask.get_fdata() > 0
        np.savez(folder / "data.npz", X=X, y=y, runs=runs, mask=inside, affine=mask.affine)
        found = {}
        for side in SIDES:
            run_module(__name__, folder, json.dumps([side, repeats]))
            found[side] = json.loads((folder / "found.json").read_text())
    peer, work = found.pop("nilearn"), f"{name}, {len(X)} × {X.shape[1]:,}"
    for side, ours in found.items():
        facts = f"{ours['score']:.3f} against {peer['score']:.3f}"
        for state in ("cold", "warm"):
            (wall, cpu), (peers_wall, peers_cpu) = ours[state], peer[state]
            told = f"{facts}; {cpu:.2f} against {peers_cpu:.2f} CPU-s"
            yield Row(f"{work}, `decode` on {side}, {state}", "`Decoder`", wall, peers_wall, told)


def on_image(X, image, y, runs, mask) -> float:
    import boldproof

    results = boldproof.decode(image, y, runs, mask=mask, inference={"permutations": 200})
    return results.summary["mean"][0]


def on_array(X, image, y, runs, mask) -> float:
    return on_image(X, X, y, runs, None)


def with_nilearn(X, image, y, runs, mask) -> float:
    """One `fit`, whose own scores serve as the cross-validation, as in nilearn's tutorials.

    Those scores choose C on the held-out run and, for several classes, are of one against the rest.
    """
    from nilearn.decoding import Decoder
    from sklearn.model_selection import LeaveOneGroupOut

    decoder = Decoder(mask=mask, cv=LeaveOneGroupOut(), scoring="accuracy")
    with warnings.catch_warnings(action="ignore"):
        decoder.fit(image, y, groups=runs)
    return np.mean(list(decoder.cv_scores_.values()))


SIDES = {"an array": on_array, "an image": on_image, "nilearn": with_nilearn}


def main() -> None:
    side, repeats = json.load(sys.stdin)
    data = dict(np.load("data.npz"))
    volumes = np.zeros((*data["mask"].shape, len(data["X"])), np.float32, order="F")
    volumes[data["mask"]] = data["X"].T
    image, mask = (nib.Nifti1Image(v, data["affine"]) for v in (volumes, np.uint8(data["mask"])))
    times = []
    for _ in range(1 + repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        score = SIDES[side](data["X"], image, data["y"], data["runs"], mask)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    found = {"score": score, "cold": times[0], "warm": min(times[1:])}
    Path("found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main()
