"""Studies with nothing to show, or with something amiss, as a reader meets them."""

import json
from dataclasses import replace

import pytest

from boldproof.report import write_report
from boldproof.results.folder import View
from boldproof.sources import simulation
from boldproof.sources.kinds.simulated import SimulatedDataset

TINY = {"runs": 3, "shape": [8, 8, 8]}
TEXTS = """image => [...new DOMParser().parseFromString(atob(image.src.split(",")[1]), "text/html")
    .querySelectorAll("[id^=xtick] text")].map(text => text.textContent)"""


def verdicts(page):
    return page.locator(".answer strong").all_inner_texts()


def test_no_evidence(visit, simulate):
    write_report(folder := simulate(TINY | {"runs": 6, "effect": 0}))
    page = visit(folder)
    assert verdicts(page)[:2] == ["No evidence of it.", "No region was found."]
    assert "colours alone are no evidence" in page.inner_text(".clusters")
    assert page.locator(".scale span").all_inner_texts() == ["−1", "1"]
    assert "searchlight" not in page.inner_text("header")


def test_not_tested(visit, simulate):
    write_report(folder := simulate(TINY | {"design": "fixed", "runs": 2}))
    page = visit(folder)
    assert verdicts(page) == 3 * ["Not tested."]
    assert "p-value" not in page.inner_text("#table-scores")
    assert "no regions" not in page.inner_text("#viewer")
    assert "not tested" in page.inner_text(".clusters")


def test_unclear(visit, simulate, monkeypatch):
    """A score below chance that still beats its null."""
    stored = View.stored_score
    unclear = {"mean": 0.49, "p_value": 0.025}
    monkeypatch.setattr(View, "stored_score", lambda *which: replace(stored(*which), **unclear))
    write_report(folder := simulate(TINY))
    page = visit(folder)
    assert verdicts(page)[0] == "Unclear."
    assert "no better than chance" in page.locator(".answer").first.inner_text()


@pytest.fixture(scope="module")
def gap(run_study, tmp_path_factory):
    """Runs 1 to 4, of which the second is excluded."""
    settings = SimulatedDataset(runs=4, volumes=60, shape=(8, 8, 8))
    simulation.simulate(settings, 0, bids := tmp_path_factory.mktemp("bids"))
    folder = run_study(
        dataset={"path": bids, "exclude": ["run-02"]},
        target={"classes": ["face", "house"]},
        scenarios=[],
        inference={"permutations": 0},
    )
    write_report(folder)
    return folder


def test_an_excluded_run_is_named_and_lends_its_number_to_no_other(visit, gap):
    page = visit(gap)
    assert "run-02" in page.inner_text("#table-dropped")
    for figure in ("tsnr", "fd"):
        assert page.locator(f"#figure-{figure} img").evaluate(TEXTS) == ["01", "03", "04"]
    assert page.locator("#table-folds td:nth-child(2)").all_text_contents() == [
        f"run 0{k}" for k in "134"
    ]


def test_mixed_nulls_are_told_apart(visit, simulate):
    folder = simulate(TINY | {"subjects": 3})
    provenance = json.loads((path := folder / "provenance.json").read_bytes())
    null = provenance["analyses"][0]["decoders"][1]["null"]
    null |= {"scheme": "rotate", "description": "The labels were rotated."}
    path.write_text(json.dumps(provenance))
    write_report(folder)
    sentences = visit(folder).inner_text(".copyable").split(". ")
    (shuffled,), (rotated,) = (
        [s for s in sentences if f"were {how}" in s] for how in ("shuffled", "rotated")
    )
    assert "(01 and 03)" in shuffled
    assert "(02)" in rotated
