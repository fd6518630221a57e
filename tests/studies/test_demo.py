"""The demo's linear model against the planted truth."""

from pathlib import Path

import numpy as np
import pytest

from boldproof import open_results
from boldproof.config.reading import read_settings
from boldproof.report.findings import Findings
from boldproof.report.verdicts.regions import where_is_it
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import truth
from boldproof.sources.simulation.anatomy import make_anatomy

DEMO = read_settings(Path(__file__).parents[2] / "config.yaml")
LINEAR = {key: DEMO[key] for key in DEMO if key != "output"} | {"analyses": []}


@pytest.fixture(scope="module")
def demo(study):
    return study(**LINEAR | {"draws": 1})


def test_the_planted_regions_are_found_with_their_signs(demo):
    planted, found = truth(SimulatedDataset(**DEMO["dataset"])), demo.map("dseg")
    dice = (
        2 * np.sum((found == planted) & (planted > 0)) / (np.sum(found > 0) + np.sum(planted > 0))
    )
    assert dice >= 0.7
    assert demo.row("dice_truth")["mean"] == pytest.approx(dice)
    assert sum(demo.table("clusters", model="enet").p_cluster <= 0.05) == 4
    for kind in ("pattern", "correlation", "weights"):
        assert demo.map(kind)[planted == 1].mean() > 0 > demo.map(kind)[planted == 2].mean()


def test_only_the_searchlight_finds_the_fine_region_and_the_answers_count_them(run_study):
    results = open_results(
        run_study(**LINEAR | {"analyses": DEMO["analyses"][:2], "scenarios": []})
    )
    fine = make_anatomy(SimulatedDataset(**DEMO["dataset"]).shape).fine
    names = ("main", "searchlight")
    pattern, spheres = (results.map("dseg", analysis=name).get_fdata()[fine] > 0 for name in names)
    assert pattern.mean() < 0.05
    assert spheres.mean() > 0.9
    first, second = (where_is_it(Findings(results, name)) for name in names)
    assert (first.verdict, second.verdict) == ("In 4 regions.", "In 5 regions.")
    assert "“searchlight” looks for that too, with a searchlight, and finds 5 regions" in first.text


def test_the_score_is_real_but_not_perfect_and_falls(demo):
    assert demo.row().p_value < 0.01
    assert demo.row(scenario="thermal", level=5)["mean"] < 0.6 < demo.row()["mean"] < 0.99


def test_no_effect_gives_chance_and_an_empty_map(study):
    null = study(
        **LINEAR | {"dataset": DEMO["dataset"] | {"effect": 0, "fine_effect": 0}, "scenarios": []}
    )
    assert null.row().p_value > 0.05
    assert null.row()["mean"] == pytest.approx(0.5, abs=0.08)
    assert not null.map("dseg").any()
    assert null.table("clusters").empty
