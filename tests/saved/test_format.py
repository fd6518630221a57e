"""The files in format_1/ were written by the first release of the format. Never rewrite them.

They were trained on `write_runs` and `write_maps` with seed 0.
"""

import json
import zipfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

import boldproof
from boldproof.errors import InputError
from boldproof.saved import file

STORED = Path(__file__).with_name("format_1")
AFFINE = nib.affines.from_matvec(4 * np.eye(3), [-16, -16, -12])
LABELS = np.array([0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 0])


def volumes(seed, effect):
    """RandomState's numbers are the same in every release of NumPy."""
    values = 100 + np.random.RandomState(seed).normal(size=(8, 8, 6, len(effect)))
    values[2:5, 2:5, 2:4] += effect
    return nib.Nifti1Image(values.astype(np.float32), AFFINE)


def write_runs(folder, seed):
    runs = []
    for k, labels in enumerate([LABELS, LABELS[::-1]]):
        volumes(10 * seed + k, np.repeat(labels, 5)).to_filename(image := folder / f"{k}.nii")
        rows = (f"{10 * n}\t10\t{'ba'[label]}\n" for n, label in enumerate(labels))
        (events := folder / f"{k}.tsv").write_text("onset\tduration\ttrial_type\n" + "".join(rows))
        runs.append({"image": str(image), "events": str(events)})
    return {"dataset": {"kind": "runs", "runs": runs, "tr": 2}, "target": {"lag": 0}}


def write_maps(folder, seed):
    volumes(seed, np.arange(20) / 5).to_filename(folder / "maps.nii")
    (folder / "maps.csv").write_text("\n".join(["subject,age", *(f"s{k},{k}" for k in range(20))]))
    dataset = {"kind": "images", "path": str(folder), "table": "maps.csv", "images": "maps.nii"}
    return {"dataset": dataset, "target": {"column": "age"}}


@pytest.mark.parametrize(("name", "write"), [("runs", write_runs), ("maps", write_maps)])
def test_a_stored_decoder_predicts_as_it_did_and_knows_its_data(apply, tmp_path, name, write):
    path = STORED / f"{name}_decoder.npz"
    assert "The decoder was trained on" in apply(path, **write(tmp_path, 0)).text
    result = apply(path, **write(tmp_path, 1))
    expected = np.loadtxt(STORED / f"{name}_decisions.txt")
    assert result.table("predictions").decision.to_numpy() == pytest.approx(expected, abs=1e-3)
    assert result.table("summary")["mean"][0] > 0.9


def test_a_decoder_holds_no_path_name_or_image(run_decoder, bids):
    with np.load(run_decoder, allow_pickle=False) as archive:
        text = archive["description"].tobytes().decode()
        numbers = {name for name in archive if archive[name].dtype.kind == "f"}
        assert archive["fingerprints"].shape[1] <= archive["voxels"].sum() / 4
    assert numbers == {"weights", "intercept", "affine", "voxels_affine"}
    assert "/" not in text
    assert "sub-" not in text


def rewritten(path, description=None, **arrays):
    with np.load(STORED / "maps_decoder.npz") as archive:
        content = dict(archive)
    about = json.loads(content["description"].tobytes()) | (description or {})
    content["description"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    np.savez(path, **content | arrays)
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"description": {"format_version": 2}}, "is in format 2.* Upgrade boldproof"),
        ({"description": {"format": "other"}}, "is not a saved decoder"),
        ({"description": {"target": {"function": "mine.labels"}}}, "damaged"),
        ({"description": {"preprocess": {}}}, "damaged"),
        ({"weights": np.ones((1, 5))}, "damaged"),
        ({"intercept": np.array([np.nan])}, "damaged"),
        ({"intercept": np.array([{}], object)}, "damaged"),
        ({"affine": np.zeros((4, 4))}, "damaged"),
        ({"voxels": np.ones((3, 3, 3), bool)}, "damaged"),
    ],
)
def test_an_altered_file_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        boldproof.load_decoder(rewritten(tmp_path / "decoder.npz", **changes))


def test_other_files_are_refused(tmp_path, monkeypatch):
    stored = (STORED / "maps_decoder.npz").read_bytes()
    for content in (b"", b"text", stored[:-100], stored[:900] + bytes(50) + stored[950:]):
        (path := tmp_path / "decoder.npz").write_bytes(content)
        with pytest.raises(InputError, match=r"decoder\.npz is cut off, damaged"):
            boldproof.load_decoder(path)
    np.savez(path, X=np.ones(3))
    with pytest.raises(InputError, match="is not a saved decoder"):
        boldproof.load_decoder(path)
    zipfile.ZipFile(network := tmp_path / "fold.keras", "w").close()
    with pytest.raises(InputError, match="is one fold's network"):
        boldproof.load_decoder(network)
    monkeypatch.setattr(file, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="would unpack to"):
        boldproof.load_decoder(STORED / "maps_decoder.npz")
