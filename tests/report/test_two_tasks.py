"""Six subjects, each with a pattern of their own, which is the same in two tasks."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from boldproof import open_results
from boldproof.report.blocks import Caution, Chart, Folded
from boldproof.report.chapters import Chapter, table_of
from boldproof.report.findings import Findings
from boldproof.report.sections import maps, methods, prevalence
from boldproof.report.topics.transfer import TRAINING_SIDE

SEEN = "task == 'seen'"


@pytest.fixture(scope="module")
def folder(run_study, tmp_path_factory):
    """The subjects' signs cancel, so the group's pattern is empty."""
    path, rng = tmp_path_factory.mktemp("tasks"), np.random.default_rng(0)
    shape, affine, runs = (8, 8, 6), np.diag([3.0, 3, 3, 1]), []
    for subject, run in np.ndindex(6, 4):
        y, name = (
            rng.permutation(np.arange(16) % 2),
            f"{subject}_{run}",
        )
        X = rng.normal(100, size=(*shape, len(y))).astype(np.float32)
        X[1:3, 1:3, 1:3] += 3 * (y - 0.5) * (-1) ** subject
        image = nib.Nifti1Image(X, affine)
        image.header.set_zooms((3, 3, 3, 2))
        nib.save(image, path / f"{name}.nii")
        events = {"onset": 2 * np.arange(16), "duration": 2, "kind": np.array(["face", "house"])[y]}
        events["task"] = "seen" if run < 3 else "imagined"
        pd.DataFrame(events).to_csv(path / f"{name}.csv", index=False)
        runs.append({"subject": str(subject), "image": f"{name}.nii", "events": f"{name}.csv"})
    rois = {"near": path / "near.nii", "far": path / "far.nii"}
    for file, side in zip(rois.values(), (slice(4), slice(4, 8)), strict=True):
        mask = np.zeros(shape, np.uint8)
        mask[side] = 1
        nib.save(nib.Nifti1Image(mask, affine), file)
    return run_study(
        dataset={"kind": "runs", "path": path, "tr": 2, "space": "MNI152Lin", "runs": runs},
        target={"column": "kind", "lag": 0},
        preprocess={"mask": {"brain": "all"}},
        scenarios=[],
        inference={"permutations": 39, "null_maps": 99},
        analyses=[
            {"name": "visual", "target": {"query": SEEN}, "rois": rois},
            {"name": "local", "target": {"query": SEEN}, "searchlight": {"radius": 3}},
            {"name": "imagery", "cv": {"train": SEEN}},
        ],
    )


@pytest.fixture(scope="module")
def chapters(folder):
    results, names = open_results(folder), ("visual", "local", "imagery")
    return {name: Chapter(Findings.leading(results, name)) for name in names}


def test_an_analysis_of_one_task_says_so_in_its_title(chapters):
    assert chapters["visual"].title == f"Decoding face against house in 2 ROIs, where “{SEEN}”"
    rows = table_of(list(chapters.values())).rows
    assert [row["Decodes"].split(", ")[1] for row in rows] == [
        f"where “{SEEN}”",
        f"where “{SEEN}”",
        f"trained on “{SEEN}” and tested on the rest",
    ]
    assert [row["Own settings"] for row in rows] == ["–", "radius: 3 mm", "–"]


@pytest.mark.parametrize("name", ["visual", "imagery"])
def test_an_empty_group_map_does_not_hide_the_subjects_regions(folder, chapters, table, name):
    rows = table(folder, "clusters", analysis=name).query("p_cluster <= 0.05 and roi != 'far'")
    assert set(rows.subject) == set("012345")
    text = chapters[name].answers[1].text
    assert "6 of 6 subjects had a region that passed" in text
    assert "too weak" not in text


def test_a_cross_decoding_points_to_the_searchlight_of_its_training_side(chapters):
    text = chapters["imagery"].answers[1].text
    assert "The analysis “local” looks for that too" in text
    assert "add an analysis" not in text


@pytest.mark.parametrize(("name", "is_cross"), [("visual", False), ("imagery", True)])
def test_the_sections_of_a_cross_decoding_agree_with_its_cautions(chapters, name, is_cross):
    findings = chapters[name].findings
    (chart,) = (block for block in prevalence.blocks(findings) if isinstance(block, Chart))
    assert ("shown in most people" in chart.caption) != is_cross
    assert (Caution(TRAINING_SIDE) in list(maps.blocks(findings))) == is_cross


def test_the_study_file_and_the_versions_are_printed_once(chapters):
    folded = [
        sum(isinstance(block, Folded) for block in methods.blocks(chapter.findings))
        for chapter in chapters.values()
    ]
    assert folded == [3, 1, 1]


def test_a_lone_region_is_given_with_its_size(folder, chapters, table):
    rows = table(folder, "clusters", analysis="local", subject="group").query("p_cluster <= 0.05")
    (voxels,) = rows.voxels
    assert chapters["local"].answers[1].text.startswith(f"The region ({voxels} voxels) peaks at")
