"""A group study with several analyses: all that its Results paragraph needs is on the page, and
the Methods agree with the provenance. Expected values are read from the files with pandas and json.
"""

import json

import nibabel as nib
import numpy as np
import pytest

from boldproof import open_results
from boldproof.report.blocks import Chart
from boldproof.report.chapters import Chapter, table_of
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.sections import data

NAMES = ["faces", "halves", "local", "adjusted"]


@pytest.fixture(scope="module")
def folder(simulate, tmp_path_factory):
    rois = {}
    for name, start in (("left", -100), ("right", 0)):
        affine = nib.affines.from_matvec(np.diag([10.0, 30, 30]), [start + 5, -150, -120])
        rois[name] = tmp_path_factory.mktemp("roi") / f"{name}.nii"
        nib.save(nib.Nifti1Image(np.ones((10, 10, 10), np.uint8), affine), rois[name])
    return simulate(
        {"subjects": 6, "runs": 3, "shape": [8, 8, 8], "effect": 5},
        inference={"permutations": 19, "null_maps": 19},
        analyses=[
            {"name": "faces"},
            {"name": "halves", "rois": rois},
            {"name": "local", "searchlight": {"radius": 25}},
            {"name": "adjusted", "covariates": ["value"]},
        ],
        comparisons=[[{"analysis": "faces"}, {"analysis": "adjusted"}]],
    )


@pytest.fixture(scope="module")
def chapters(folder):
    results = open_results(folder)
    return {name: Chapter(Findings.leading(results, name)) for name in NAMES}


def test_the_answers_give_each_analysis_s_own_numbers(folder, chapters, table):
    own = {"subject": "group", "model": "enet", "metric": "balanced_accuracy"}
    for name in ("faces", "halves", "adjusted"):
        rows, text = table(folder, "summary", analysis=name, **own), chapters[name].answers[0].text
        best = rows.loc[rows["mean"].idxmax()]
        assert f"{best['mean']:.3f} (95% CI {best.ci_low:.3f} to {best.ci_high:.3f};" in text
    (pair,) = table(folder, "comparisons", subject="group", family="listed").itertuples()
    assert f"{abs(pair.difference):.3f}, 95% CI" in chapters["faces"].answers[0].text
    settings = [row["Own settings"] for row in table_of(list(chapters.values())).rows]
    assert settings == ["–", "–", "radius: 25 mm", "covariates: value"]


def test_an_analysis_of_some_runs_counts_and_shows_its_own(simulate):
    some = {"name": "early", "target": {"query": "run <= 2"}}
    study = {"inference": {"permutations": 0, "null_maps": 19}, "analyses": [some, {"name": "all"}]}
    results = open_results(simulate({"runs": 3, "shape": [8, 8, 8]}, **study))
    early, whole = (Findings.leading(results, name) for name in ("early", "all"))
    said = describe_study(early, whole).paragraphs
    assert "2 simulated fMRI runs" in said["Data"]
    assert "3 simulated fMRI runs" in said["Analysis “all”"]
    assert "carpet" in [block.name for block in data.blocks(whole) if isinstance(block, Chart)]


def test_the_methods_agree_with_the_provenance(folder, chapters):
    provenance = json.loads((folder / "provenance.json").read_text("utf-8"))
    first, _, local, _ = provenance["analyses"]
    methods = describe_study(*(chapter.findings for chapter in chapters.values()))
    said = methods.paragraphs
    assert f"{len(provenance['runs'])} simulated fMRI runs from 6 subjects" in said["Data"]
    n_samples = sum(decoder["n_samples"] for decoder in first["decoders"])
    assert f"{n_samples:,} samples" in said["Samples and target"]
    assert first["decoders"][0]["method"] in said["Cross-validation"]
    assert f"permuted {first['models'][0]['permutations']} times" in said["Statistical inference"]
    assert "“left” from the image “left.nii”" in said["Analysis “halves”"]
    assert "corrected for the 2 ROIs" in said["Analysis “halves”"]
    assert f"up to {local['searchlight']['voxels']} voxels" in said["Analysis “local”"]
    assert "covariate “value”" in said["Analysis “adjusted”"]
    assert "between “faces” and “adjusted”" in said["Comparisons"]
    assert "over the study’s" not in said["Comparisons"]  # One comparison needs no correction.
    assert "Comparisons" not in describe_study(chapters["local"].findings).paragraphs
    assert "the whole mask had" in said["Analysis “halves”"]
    assert provenance["command"] in said["Software"]
    for private in (str(folder.parent), "relabel", "readings", "$"):
        assert private not in str(methods)
