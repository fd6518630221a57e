"""Fifty subjects and ten scenarios, made by copying the results of a small study."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from boldproof import open_results, store
from boldproof.report import viewer, write_report
from boldproof.report.findings import Findings

SUBJECTS = [f"{number:02}" for number in range(1, 51)]
SCENARIOS = ["thermal", *(f"thermal{number}" for number in range(2, 11))]


def replicate(source, folder):
    """Subject 01 stands for every subject and for the group, and `thermal` for every scenario."""
    for path in source.glob("*.tsv"):
        rows = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        if "scenario" in rows:
            swept = rows[rows.scenario == "thermal"]
            rows = pd.concat([rows, *(swept.assign(scenario=name) for name in SCENARIOS[1:])])
        rows = pd.concat([rows.assign(subject=subject) for subject in ["group", *SUBJECTS]])
        rows.to_csv(folder / path.name, sep="\t", index=False)
    for path in [*source.glob("maps/sub-01*"), *source.glob("details/sub-01*")]:
        (folder / path.parent.name).mkdir(exist_ok=True)
        for subject in [] if "level-" in path.name else ["group", *SUBJECTS]:
            shutil.copy(path, folder / path.parent.name / path.name.replace("01", subject, 1))
    for path in folder.glob("details/sub-group_model-*"):
        details = store.load(path)
        for score in details["scores"].values():
            score["per_fold"] = np.full(len(SUBJECTS), score["mean"])
        store.save(path, details)
    details = store.load(path := folder / "details/sub-01_model-enet.npz")
    swept = details["slices"][1:]
    details["slices"] += [found | {"scenario": name} for name in SCENARIOS[1:] for found in swept]
    store.save(path, details)

    about = json.loads((source / "provenance.json").read_bytes())
    about["runs"] = [run | {"subject": name} for name in SUBJECTS for run in about["runs"]]
    (analysis,) = about["analyses"]
    (decoder,), (scenario,) = analysis["decoders"], analysis["scenarios"]
    analysis["decoders"] = [decoder | {"name": name, "subjects": [name]} for name in SUBJECTS]
    analysis["scenarios"] = [scenario | {"name": name} for name in SCENARIOS]
    (folder / "provenance.json").write_text(json.dumps(about))
    return folder


@pytest.fixture(scope="module")
def large(planted, tmp_path_factory):
    return replicate(planted, tmp_path_factory.mktemp("large"))


def test_the_page_stays_small_and_short(large, planted, visit):
    write_report(large)
    assert (large / "report.html").stat().st_size < 30e6 - viewer.BUDGET
    page, small = visit(large), visit(planted)
    assert page.locator("#table-breakpoints tbody tr").count() == page.locator(".slider").count()
    assert page.locator(".slider").count() == 10
    assert page.locator("select[name=map] option").count() == 51
    height = "document.documentElement.scrollHeight"
    assert page.evaluate(height) < 1.4 * small.evaluate(height)


def test_maps_beyond_the_budget_are_left_to_their_files(large, monkeypatch):
    monkeypatch.setattr(viewer, "BUDGET", 1000)
    made = viewer.make_viewer(Findings(open_results(large)))
    assert [found["name"] for found in made.content["maps"]] == ["group · enet"]
    assert "50 more maps are only in maps/" in made.caption
