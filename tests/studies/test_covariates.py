import json
import re

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.resolving.study import resolve_study
from boldproof.report import write_report

N = 48


@pytest.fixture(scope="module")
def people():
    """Site b has most of the patients."""
    rng, number = np.random.default_rng(0), np.arange(N)
    is_patient = np.where(number % 2, number % 12 != 1, number % 12 == 0)
    return pd.DataFrame(
        {
            "participant_id": [f"sub-{k + 1:02}" for k in number],
            "site": np.where(number % 2, "b", "a"),
            "age": rng.uniform(20, 70, N).round(1),
            "diagnosis": np.where(is_patient, "patient", "control"),
        }
    )


@pytest.fixture(scope="module")
def maps(tmp_path_factory, people):
    """The site shows in one corner of both sets, and the diagnosis in another corner of `ill`."""
    folder, rng = tmp_path_factory.mktemp("maps"), np.random.default_rng(1)
    for person in people.itertuples():
        volume = rng.normal(size=(8, 8, 6)).astype(np.float32)
        volume[:3, :3, :3] += 3 * (person.site == "b")
        for name in ("well", "ill"):
            file = folder / f"{person.participant_id}_{name}.nii"
            nib.save(nib.Nifti1Image(volume.copy(), np.diag([3.0, 3, 3, 1])), file)
            volume[5:, 5:, 3:] += 2.5 * (person.diagnosis == "patient")
    return folder


@pytest.fixture
def settings(maps, people, tmp_path):
    """The table has the diagnosis, and participants.tsv the rest."""

    def write(name="well", participants=people, **more):
        for file in maps.glob(f"*_{name}.nii"):
            (tmp_path / file.name).write_bytes(file.read_bytes())
        table = people[["diagnosis"]].assign(image=people.participant_id + f"_{name}.nii")
        table.to_csv(tmp_path / "maps.csv", index=False)
        listed = participants.drop(columns="diagnosis")[::-1]
        listed.to_csv(tmp_path / "participants.tsv", sep="\t", index=False, na_rep="n/a")
        dataset = {"kind": "images", "path": tmp_path, "table": "maps.csv"}
        return {"dataset": dataset, "target": {"column": "diagnosis"}, "cv": {"repeats": 1}, **more}

    return write


def resolved(settings):
    return resolve_study(parse_study(settings)).analyses[0]


def test_a_site_passes_for_the_diagnosis_until_it_is_listed(study, settings):
    misled = study(**settings())
    assert misled.row(subject="group").p_value <= 0.05
    notes = json.loads((misled.path / "provenance.json").read_text())["analyses"][0]["notes"]
    assert any("column “site”," in one["text"] and one["answer"] == "decoding" for one in notes)

    results = study(**settings(covariates=["site", "age"]))
    assert results.row(subject="group").p_value > 0.05
    assert not results.map("dseg", subject="group").any()
    control = results.row(subject="group", model="control")
    assert control["mean"] > 0.75
    assert control.p_value <= 0.05


def test_a_real_effect_is_found_where_it_lies_and_the_report_says_how(study, settings):
    results = study(**settings("ill", covariates=["Site", "age"]))
    assert results.row(subject="group").p_value <= 0.05
    labels = results.map("dseg", subject="group")
    assert (labels[5:, 5:, 3:] > 0).mean() > 0.8
    assert not labels[:3, :3, :3].any()
    write_report(results.path)
    page = (results.path / "report.html").read_text()
    for text in ("adjusted for “Site” and “age”", "Snoek L", "Berrett TB", "covariate_age"):
        assert text in page
    assert "global signal" not in page


@pytest.mark.parametrize("kind", [{"searchlight": {"radius": 4}}, {"rois": {"corner": "roi.nii"}}])
def test_spheres_and_rois_are_adjusted_too(study, settings, tmp_path, monkeypatch, kind):
    corner = np.pad(np.ones((3, 3, 3), np.uint8), [(0, 5), (0, 5), (0, 3)])
    nib.save(nib.Nifti1Image(corner, np.diag([3.0, 3, 3, 1])), tmp_path / "roi.nii")
    monkeypatch.chdir(tmp_path)
    misled, results = (study(**settings(covariates=names, **kind)) for names in ([], ["site"]))
    assert misled.row(subject="group").p_corrected <= 0.05 < results.row().p_corrected
    if "searchlight" in kind:
        assert misled.map("score", subject="group")[:3, :3, :3].mean() > 0.75
        assert results.map("score", subject="group")[:3, :3, :3].mean() < 0.6
    else:
        assert misled.row()["mean"] > 0.75 > 0.65 > results.row()["mean"]


def test_a_site_that_is_held_out_whole_is_marked(settings):
    (site,) = resolved(settings(covariates="site", cv={"hold_out": "site"})).covariates
    assert site.is_untrained
    assert site.counts == [24, 24]
    assert site.targets == [pytest.approx([5 / 6, 1 / 6]), pytest.approx([1 / 6, 5 / 6])]
    assert not resolved(settings(covariates="site")).covariates[0].is_untrained


@pytest.mark.parametrize(
    ("name", "values", "is_category"),
    [
        ("x", np.arange(N) % 3, True),
        ("site_id", np.arange(N) % 16, True),
        ("x", 20 + np.arange(N) % 16, False),
        ("x", [f"{k % 7},5" for k in range(N)], False),
    ],
)
def test_codes_are_categories_and_amounts_are_numbers(settings, people, name, values, is_category):
    given = settings(participants=people.assign(**{name: values}), covariates=[name])
    assert resolved(given).covariates[0].is_category == is_category


@pytest.mark.parametrize(
    ("change", "covariate", "message"),
    [
        (lambda p: p, "agee", "no 'agee' in .*participants.tsv.*'age'"),
        (lambda p: p.assign(age=p.age.mask(p.index == 4)), "age", "no 'age' for sub-05. Fill"),
        (lambda p: p.drop(index=6), "site", "no 'site' for sub-07. Fill"),
        (lambda p: p.assign(age=["89+", *p.age[1:]]), "age", "sub-01 has '89+'"),
        (lambda p: pd.concat([p, p[:1].assign(site="c")]), "site", "sub-01 has more than one"),
        (lambda p: p.assign(site="a"), "site", "'site' never varies"),
        (lambda p: p.assign(ward=p.diagnosis), "ward", "target follows from 'ward'"),
        (lambda p: p.assign(x=p.age + 60 * (p.diagnosis > "d")), "x", "target follows from 'x'"),
    ],
)
def test_a_covariate_that_cannot_be_used_stops_the_study(
    settings, people, change, covariate, message
):
    with pytest.raises(InputError, match=message.replace("+", re.escape("+"))):
        resolved(settings(participants=change(people), covariates=[covariate]))


def test_an_arrays_further_columns_are_covariates(study, tmp_path):
    rng = np.random.default_rng(0)
    seconds = rng.normal(size=120)
    y, X = seconds + rng.normal(size=120), rng.normal(size=(120, 20)) + seconds[:, None]
    np.savez(tmp_path / "a.npz", X=X, y=y, groups=np.arange(120) // 30, rt=seconds, other=X)
    dataset = {"kind": "arrays", "path": tmp_path / "a.npz", "ordered": False}
    assert "column “rt”," in resolved({"dataset": dataset}).notes[0].text
    assert study(dataset=dataset).row("r")["mean"] > 0.5
    assert abs(study(dataset=dataset, covariates=["rt"]).row("r")["mean"]) < 0.2
