"""What the report says of comparisons and of prevalence."""

from dataclasses import replace

import numpy as np
import pytest

from boldproof import open_results
from boldproof.inference.scoring.prevalence import estimate_prevalence
from boldproof.report.blocks import Caution, Chart
from boldproof.report.charts.drawing import save_chart
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.sections import comparisons, prevalence
from boldproof.report.verdicts import give_answers
from boldproof.report.verdicts.comparisons import by_default, outcome


@pytest.fixture(scope="module")
def folder(simulate):
    """Six subjects who all have the effect, 6 s after the onset."""
    ridge = {"name": "$ridge$", "adapt": False}
    return simulate(
        {"subjects": 6, "runs": 4, "shape": [8, 8, 8], "effect": 12},
        models=[ridge],
        metrics=["balanced_accuracy"],
        inference={"permutations": 39, "null_maps": 5},
        analyses=[
            {"name": "all"},
            {"name": "lags", "lags": [-4, 6]},
            {"name": "halves", "cv": {"method": "2-fold"}},
        ],
        comparisons=[
            [{"analysis": "lags", "lag": -4}, {"analysis": "lags", "lag": 6}],
            [{}, {"analysis": "halves"}],
        ],
    )


def answer(results, analysis="all"):
    return give_answers(Findings.leading(results, analysis))[0]


def test_most_subjects_are_claimed_where_the_bound_passes_a_half(folder):
    results = open_results(folder)
    assert answer(results).verdict == "Yes, in most subjects."
    assert "in at least 63% of the population" in answer(results).text
    assert answer(results, "lags").verdict.endswith("lags, in most subjects.")
    results.prevalence["lower_bound"] = 0.499
    assert answer(results).verdict == "Yes, in at least one subject."
    assert "in at least 49% of" in answer(results).text


def test_no_share_is_claimed_where_the_interval_holds_zero(folder):
    results = open_results(folder)
    for column, value in vars(estimate_prevalence(0, 2, 0.05)).items():
        results.prevalence[column] = value
    assert "estimated 0% of the population, and perhaps in nobody" in answer(results).text
    assert "at least 1%" not in answer(results).text


def test_dependent_or_invalid_tests_show_no_effect_in_most(folder):
    shared, crossed = open_results(folder), open_results(folder)
    for decoder in shared.analysis().decoders[:2]:
        decoder.cohort = "one order"
    crossed.analysis().settings.cv.train = "run == 1"
    for results, words in ((shared, "shared an order"), (crossed, "may then be too high")):
        assert answer(results).verdict == "Yes, in at least one subject."
        assert any(words in caution for caution in answer(results).cautions)


def test_results_from_before_these_tables_claim_no_more_than_they_did(folder):
    results = open_results(folder)
    empty = {name: results.tables[name][:0] for name in ("prevalence", "comparisons")}
    findings = Findings(replace(results, tables=results.tables | empty))
    assert give_answers(findings)[0].verdict == "Yes, in at least one subject."
    assert not [*prevalence.blocks(findings), *comparisons.blocks(findings)]


def test_the_answer_says_which_is_better_and_why_not(folder):
    text = answer(results := open_results(folder)).text
    assert "“lags, -4 s” scored worse than “lags, 6 s”" in text
    assert "was not tested: the two have different folds." in text
    scores = results.summary.query("analysis == 'all' and subject == 'group' and chance > 0")[
        "mean"
    ]
    lead = f"than “control” (difference in balanced accuracy {np.ptp(scores):.3f}"
    assert lead in text
    assert "Beating the control does not rule out head motion" in text


def test_a_family_too_large_for_six_subjects_is_said_to_be(folder):
    blocks = comparisons.blocks(findings := Findings.leading(open_results(folder), "lags"))
    cautions = " ".join(block.text for block in blocks if isinstance(block, Caution))
    assert "p cannot fall below 0.031. Corrected for 2 comparisons, none" in cautions
    said = " ".join(map(outcome, by_default(findings)))
    assert "Only before correcting for several comparisons did “$ridge$” and “control”" in said
    assert "p = 0.031, corrected p = 0.06" in said


def test_each_has_a_figure_and_its_references(folder, tmp_path):
    findings = Findings(open_results(folder))
    blocks = [*prevalence.blocks(findings), *comparisons.blocks(findings)]
    drawn = [save_chart(block, tmp_path).decode() for block in blocks if isinstance(block, Chart)]
    assert ["$ridge$" in picture for picture in drawn] == [True, False, True]
    methods = str(describe_study(findings))
    for words in ("Ince et al., 2021", "Holm, 1979", "by flipping", "No test was made between"):
        assert words in methods
    assert "Nadeau" not in methods
