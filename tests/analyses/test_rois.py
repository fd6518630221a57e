"""Decoding in named masks, and in the parcels of an atlas."""

from graphlib import TopologicalSorter

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn import datasets
from sklearn.utils import Bunch

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.plan import plan_study
from boldproof.planning.schedule import Schedule
from boldproof.prepare.masking.atlases import read_names
from boldproof.report import write_report

NOISE = {"error": "gaussian_noise", "sweep": {"std": [1, 4]}}
KEYS = ["subject", "scenario", "level", "metric"]


def scores(results, **wanted):
    table = results.summary.query("model == 'enet' and metric in ['balanced_accuracy', 'auc']")
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table.set_index(KEYS).sort_index()


def resolve(tmp_path, **settings):
    return plan_study(parse_study({"output": tmp_path / "out", **settings})).resolved.analyses[0]


def test_an_roi_scores_as_a_study_of_that_mask_and_so_does_a_parcel(run, maps):
    atlas = maps.save("atlas.nii", maps.parcels)
    errors = {"scenarios": [NOISE], "draws": 2}
    analyses = [
        {"name": "named", "rois": {"2": {"region": atlas, "labels": 2}}},
        {"name": "parcels", "rois": "atlas", **errors},
    ]
    together = run(**maps.study, **errors, atlas={"image": atlas}, analyses=analyses)
    named, parcel = (scores(together, analysis=name, roi="2") for name in ("named", "parcels"))
    pd.testing.assert_frame_equal(parcel[["mean", "p_value"]], named[["mean", "p_value"]])
    assert len(named) == 4 * 3 * 2

    dataset = maps.dataset | {"mask": maps.save("mask.nii", maps.parcels == 2)}
    apart = run(**maps.study | {"dataset": dataset})
    columns = ["mean", "ci_low", "ci_high", "p_value"]
    for rows in (named, parcel):
        pd.testing.assert_frame_equal(
            rows.query("scenario == 'clean'")[columns], scores(apart)[columns]
        )
    assert (together.map(roi="2").get_fdata() == apart.map().get_fdata()).all()


def test_the_parcels_with_signal_pass_and_are_mapped(run, maps):
    (names := maps.folder / "names.csv").write_text("Name;ID\nA;1\nB;2\nC;3\nD;4\nelsewhere;9")
    atlas = {"image": maps.save("atlas.nii", maps.parcels), "names": names}
    results = run(**maps.study, atlas=atlas, rois="atlas")
    group = scores(results, subject="group", metric="balanced_accuracy").set_index("roi")
    assert list(group.index[group.p_corrected <= 0.05]) == ["A", "B"]
    assert (group.p_corrected >= group.p_value).all()
    for kind, column in (("score", "mean"), ("p_corrected", "p_corrected")):
        expected = group[column].to_numpy()[maps.parcels - 1]
        np.testing.assert_allclose(results.map(kind).get_fdata(), expected, rtol=1e-6)
    assert results.clusters.empty
    assert len(list(results.folder.glob("work/fit/*.npz"))) == 3


def test_a_subject_who_lacks_an_roi_is_listed_and_left_out_of_its_mean(run, maps):
    tiny = np.zeros_like(maps.parcels)
    tiny[0, 0, :3] = 1
    for subject, mask in zip("abc", (maps.parcels == 1, maps.parcels <= 2, tiny), strict=True):
        maps.save(f"sub-{subject}_own.nii", mask)
    rois = {
        "own": str(maps.folder / "sub-{subject}_own.nii"),
        "tiny": maps.save("tiny.nii", tiny),
        "back": maps.save("back.nii", maps.parcels == 4),
    }
    results = run(**maps.study, rois=rois)
    sizes = results.rois.query("roi == 'own'")
    assert sizes.voxels.tolist() == [64, 128, 3]
    assert sizes.left_out.notna().tolist() == [False, False, True]
    means = scores(results, roi="own", metric="auc")["mean"].droplevel(KEYS[1:])
    assert list(means.index) == ["a", "b", "group"]
    assert means["group"] == pytest.approx(means[["a", "b"]].mean())
    assert results.analysis().rois == ["own", "back"]
    assert results.map("mask", roi="own").get_fdata().sum() == 64
    write_report(results.folder)
    assert "of the 5 voxels" in (results.folder / "report.html").read_text()


def test_all_rois_see_one_injection(scans, halves, tmp_path):
    plain = {"dataset": scans, "output": tmp_path / "out"}
    analyses = [{"name": "whole"}, {"name": "rois", "rois": halves}]
    injections = [
        [step.output for step in plan_study(parse_study(given)).steps if "Inject" in step.label]
        for given in (plain, plain | {"analyses": analyses})
    ]
    assert injections[0] == injections[1] != []
    smoothed = resolve(tmp_path, dataset=scans, rois=halves, preprocess={"smoothing": 6})
    assert any("6 mm outside" in note.text for note in smoothed.notes)


def test_cross_decoding_in_parcels_and_in_rois_agrees(run, maps):
    atlas = maps.save("atlas.nii", maps.parcels)
    analyses = [
        {"name": "named", "rois": {str(k): {"region": atlas, "labels": k} for k in range(1, 5)}},
        {"name": "parcels", "rois": "atlas"},
    ]
    sides = {"train": "run < 2", "test": "run == 2"}
    results = run(**maps.study, cv=sides, atlas=atlas, analyses=analyses)
    columns = ["roi", "mean", "p_value", "p_corrected"]
    named, parcels = (scores(results, analysis=name)[columns] for name in ("named", "parcels"))
    pd.testing.assert_frame_equal(named, parcels)
    assert named.p_corrected.notna().all()


@pytest.fixture
def halves(scans, tmp_path):
    """Masks of the simulated runs' left and right."""
    run = resolve(tmp_path, dataset=scans).runs[0]
    is_left = np.indices(run.shape)[0] < run.shape[0] // 2
    for name, mask in (("left", is_left), ("right", ~is_left)):
        nib.save(nib.Nifti1Image(mask * 1.0, np.array(run.affine)), tmp_path / f"{name}.nii")
    return {name: str(tmp_path / f"{name}.nii") for name in ("left", "right")}


def test_an_roi_of_runs_scores_as_that_mask_at_a_lag_and_under_an_error(run, scans, halves):
    errors = {"scenarios": [{"error": "thermal_noise", "sweep": {"tsnr": [10]}}], "draws": 1}
    analyses = [
        {"name": "both", "rois": halves, "lags": [2, 6], **errors},
        {"name": "one", "preprocess": {"mask": halves["right"]}, "target": {"lag": 6}, **errors},
    ]
    results = run(dataset=scans, models=[{"name": "enet", "adapt": False}], analyses=analyses)
    columns = ["mean", "ci_low", "p_value"]
    expected = scores(results, analysis="one")[columns]
    pd.testing.assert_frame_equal(scores(results, roi="right", lag=6)[columns], expected)
    assert len(expected) == 4


def test_no_job_waits_for_itself(scans, halves, tmp_path):
    scenarios = ["thermal_noise", "head_motion"]
    analyses = [
        {"name": "rois", "rois": halves, "scenarios": scenarios[::-1]},
        {"name": "whole"},
        {"name": "across", "rois": halves, "lags": [3, 5], "cv": {"subjects": "across"}},
        {"name": "parcels", "rois": "atlas", "atlas": halves["left"], "scenarios": scenarios},
    ]
    study = {"dataset": scans | {"subjects": 2}, "scenarios": scenarios, "analyses": analyses}
    plan = plan_study(parse_study(study | {"output": tmp_path / "out"}))
    jobs = Schedule.of(plan, write_jobs=False).jobs
    order = TopologicalSorter({name: job.upstream for name, job in jobs.items()}).static_order()
    assert set(order) == set(jobs)


def test_mistakes_stop_the_study_before_any_job(maps, tmp_path):
    atlas = maps.save("tpl-MNI152_atlas.nii", maps.parcels)
    (names := maps.folder / "names.tsv").write_text("index\tname\n0\tA\n1\tB\n2\tC\n3\tD\n")
    native = {"dataset": maps.dataset | {"space": "T1w"}}
    for changes, message in (
        ({"rois": "atlas"}, "needs one"),
        ({"rois": "atlas", "atlas": atlas, **native}, "in MNI152 space"),
        ({"rois": "atlas", "atlas": {"image": atlas, "names": names}}, "no name for the label 4"),
        ({"rois": "atlas", "atlas": "schaefer"}, "schaefer_2018"),
        ({"rois": {"a": {"region": atlas, "labels": 7}}}, "labelled 7.*rois.a.labels"),
        ({"rois": {"a": "sub-{subject}.nii"}}, "sub-a.nii does not exist"),
        ({"rois": {"a": "sub-{subject}.nii"}, "cv": {"subjects": "across"}}, "needs one mask"),
        ({"lags": [0, 2]}, "no time since onset"),
    ):
        with pytest.raises(InputError, match=message):
            resolve(tmp_path, **maps.study | changes)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffIndex;Name\r\n1;NA\r\n\r\n2;B\r\n",
        ",name,index\n0,NA,1\n1,B,2\n",
        "hemisphere\tid\tregion\nleft\t1\tNA\nright\t2\tB\n",
        "#No. Label Name: R G B A\n\n1  NA  70 130 180 0\n2  B  1 2 3 0\n",
    ],
)
def test_tables_of_names_as_they_come(text, tmp_path):
    (path := tmp_path / "names.txt").write_text(text, "utf-8")
    assert read_names(path) == {1: "NA", 2: "B"}


def test_a_table_that_leaves_the_names_in_doubt_is_refused(tmp_path):
    (path := tmp_path / "names.csv").write_text("index,side,parcel\n1,L,A\n2,R,B\n")
    with pytest.raises(InputError, match="a column `name`"):
        read_names(path)


def test_one_of_nilearns_atlases_is_a_file_before_any_job(maps, tmp_path, monkeypatch):
    def fetch(size, verbose):
        image = nib.load(maps.save("any.nii", np.minimum(maps.parcels, size)))
        table = pd.DataFrame({"index": [0, 1, 2], "name": ["Background", "twin", "twin"]})
        return Bunch(maps=image, lut=table, atlas_type="deterministic", template="MNI152NLin6Asym")

    monkeypatch.setattr(datasets, "fetch_atlas_aal", fetch)
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path / "nilearn"))
    atlas = {"name": "aal", "options": {"size": 2}}
    analysis = resolve(tmp_path, **maps.study, rois="atlas", atlas=atlas)
    assert analysis.parcels == {1: "twin 1", 2: "twin 2"}
    assert analysis.atlas.is_relative_to(tmp_path / "nilearn")
    assert nib.load(analysis.atlas).get_fdata().max() == 2
