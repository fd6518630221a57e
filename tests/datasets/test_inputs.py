"""A study knows every file that it rests on."""

import hashlib
import json

import nibabel as nib
import numpy as np

from boldproof.config.study import parse_study
from boldproof.planning.record import watched_paths
from boldproof.sources.kinds.runs import ListedDataset


def test_every_file_in_use_is_watched(bids):
    bids.events()
    bids.image("sub-01_task-t_desc-preproc_bold.nii.gz", under="derivatives/p")
    region = bids.image("region-01.nii", np.ones(bids.shape), under="../regions")
    mask = {"mask": str(region).replace("01.nii", "{subject}.nii")}
    (run,) = bids.inventory(mask).runs
    watched = watched_paths(parse_study({"dataset": {"path": bids.root}, "preprocess": mask}))
    assert {run.image.parent, run.events.parent, bids.root, run.region} <= set(watched)


def test_a_listed_run_depends_on_both_its_sidecars(tmp_path):
    run = {"image": "a.nii.gz", "events": "e.tsv", "confounds": "c.tsv"}
    watched = ListedDataset(path=tmp_path, runs=[run]).watched_paths()
    assert {path.name for path in watched} >= {*run.values(), "a.json", "c.json"}


def test_a_listed_file_in_the_home_folder_is_watched_there(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    dataset = ListedDataset(path="data", runs=[{"image": "~/a.nii", "events": "e.tsv"}])
    assert tmp_path / "a.json" in dataset.watched_paths()


def test_the_provenance_has_a_checksum_of_each_file_of_a_pair(bids, run_study):
    events = bids.events()
    for name in ("a", "b"):
        nib.Nifti1Pair(bids.noise(), bids.affine).to_filename(bids.path(f"{name}.img"))
    nib.Spm2AnalyzeImage(np.ones(bids.shape), bids.affine).to_filename(bids.path("roi.img"))
    runs = [{"image": image, "events": events} for image in ("a.hdr", "b.img")]
    folder = run_study(
        dataset={"kind": "runs", "path": bids.root, "runs": runs, "tr": 2},
        preprocess={"mask": str(bids.path("roi.hdr"))},
        scenarios=[],
        inference={"permutations": 0},
    )
    names = ["a.hdr", "a.img", "b.hdr", "b.img", "roi.hdr", "roi.img", "roi.mat"]
    files = [events, *map(bids.path, names)]
    assert json.loads((folder / "provenance.json").read_text())["sha256"] == {
        str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files
    }
