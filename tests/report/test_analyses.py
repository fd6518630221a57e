"""A study with several analyses, ROIs and lags, as its report speaks of them."""

import shutil

import nibabel as nib
import numpy as np
import pytest
from matplotlib.figure import Figure

from boldproof import open_results, store
from boldproof.report import answers, write_report
from boldproof.report.charts import family as charts
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.sections import make_sections, robustness
from boldproof.report.verdicts import give_answers

GRID = (12, 10, 10)
SLABS = np.indices(GRID)[0] // 2 + 1
RIDGE = [{"name": "ridge", "adapt": False}]


@pytest.fixture(scope="module")
def paper(run_study, tmp_path_factory):
    """Three subjects' maps. The classes differ much in the first slab and less in the second."""
    folder, rng = tmp_path_factory.mktemp("paper"), np.random.default_rng(0)

    def save(name, values):
        image = nib.Nifti1Image(np.asarray(values, np.float32), np.diag([3.0, 3, 3, 1]))
        nib.save(image, folder / name)
        return str(folder / name)

    lines = ["image\tsubject\trun\tkind"]
    for subject in "abc":
        for run, repeat, kind in np.ndindex(3, 4, 2):
            values = rng.normal(size=GRID) + kind * (2.0 * (SLABS == 1) + 0.6 * (SLABS == 2))
            name = save(f"{subject}{run}{repeat}{kind}.nii", values)
            lines.append(f"{name}\t{subject}\t{run}\t{'xy'[kind]}")
        save(f"sub-{subject}_own.nii", (SLABS == 2) & (subject != "a"))
    (folder / "maps.tsv").write_text("\n".join(lines))
    slabs = save("slabs.nii", SLABS)
    rois = {
        "<none>": {"region": slabs, "labels": 5},
        "strong": {"region": slabs, "labels": 1},
        "weak": str(folder / "sub-{subject}_own.nii"),
    }
    noise = [{"error": "gaussian_noise", "sweep": {"std": [1, 2, 4, 8, 32]}}]
    results = run_study(
        dataset={"kind": "images", "path": folder, "table": "maps.tsv"},
        target={"column": "kind"},
        models=RIDGE,
        inference={"permutations": 99, "null_maps": 39},
        atlas={"image": save("atlas.nii", np.arange(SLABS.size).reshape(GRID) // 6 + 1)},
        analyses=[
            {"name": "whole"},
            {"name": "named", "rois": rois, "scenarios": noise, "draws": 2},
            {"name": "parcels", "rois": "atlas"},
        ],
    )
    write_report(results)
    return results


@pytest.fixture(scope="module")
def lagged(simulate):
    dataset = {"runs": 4, "shape": [8, 8, 8], "effect": 8}
    write_report(folder := simulate(dataset, models=RIDGE, lags=[-20, 2, 6, 10]))
    return folder


def leading(folder, analysis="main", **columns):
    """The findings, had the summary held these values."""
    results = open_results(folder)
    for column, value in columns.items():
        results.summary[column] = value
    return Findings.leading(results, analysis)


def clean(table, folder, **wanted):
    return table(folder, "summary", scenario="clean", metric="balanced_accuracy", **wanted)


def test_it_opens_with_the_first_analysis_and_leads_to_each(visit, paper):
    (page := visit(paper)).add_style_tag(content=".evidence { display: none }")
    assert page.locator("h1:visible").all_inner_texts() == ["Decoding x against y"]
    assert page.locator("#table-analyses a").all_inner_texts() == ["whole", "named", "parcels"]
    for name, title in (("named", "in 3 ROIs"), ("parcels", "in 200 parcels")):
        page.locator("#table-analyses").get_by_role("link", name=name).click()
        assert page.locator("h1:visible").inner_text().endswith(title)
        shown = page.locator(".answer:visible").all_inner_texts()
        for text, answer in zip(shown, give_answers(leading(paper, name)), strict=True):
            assert text.split() == str(answer).replace("Caution:", "").split()
        page.get_by_role("link", name="Methods", exact=True).click()
        assert title.removeprefix("in ") in page.locator(".copyable:visible").inner_text()
        page.get_by_role("link", name="Analyses").click()
    page.go_back()
    assert page.locator("h1:visible").inner_text().endswith("200 parcels")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(node => node.id)")
    links = page.evaluate("[...document.links].map(a => a.hash.slice(1)).filter(Boolean)")
    assert len(set(ids)) == len(ids)
    assert set(links) <= set(ids)
    page.emulate_media(media="print")
    assert page.locator("h1:visible").count() == 3


def test_the_terminal_lists_every_analysis(paper):
    *three, listed = answers(paper)
    assert len(three) == 3
    assert "for “whole”" in listed
    assert "\n  named: Yes, in 2 of 3 ROIs, in at least one subject. Best in “strong”" in listed


@pytest.mark.parametrize(
    ("p_corrected", "real", "where"),
    [(0.06, "No evidence of it.", "No ROI was found."), (np.nan, "Not tested.", "Not tested.")],
)
def test_no_answer_rests_on_an_uncorrected_p_value(paper, p_corrected, real, where):
    findings = leading(paper, "named", p_value=0.001, p_corrected=p_corrected)
    assert findings.details().scores[findings.metric].p_value < 0.01
    given = give_answers(findings)
    assert [answer.verdict for answer in given[:2]] == [real, where]
    assert given[2].verdict == "There is nothing to break."
    assert "0.001" not in " ".join(map(str, given))
    assert "Robustness" not in [section.title for section in make_sections(findings)]


def test_the_best_score_does_not_lead_unless_it_passes(paper):
    summary = open_results(paper).summary
    findings = leading(paper, "named", p_corrected=np.where(summary.roi.isin(["weak"]), 0.02, 0.3))
    real, where, _ = give_answers(findings)
    assert real.verdict.startswith("Yes, in 1 of 3 ROIs")
    assert "strong" not in real.text
    assert where.verdict == "In “weak”."


def test_the_table_of_rois_is_that_of_the_summary(paper, table):
    (section, *_), rows = make_sections(leading(paper, "named")), {}
    for block in section.blocks:
        rows[getattr(block, "name", "").split("_")[-1]] = getattr(block, "rows", None)
    summary = clean(table, paper, analysis="named", subject="group").set_index("roi")
    assert [row["ROI"] for row in rows["family"]] == ["<none>", "strong", "weak"]
    assert [row["Subjects"] for row in rows["family"]] == ["3", "3", "2"]
    for row in rows["family"]:
        assert float(row["Score"]) == pytest.approx(summary["mean"][row["ROI"]], abs=5.1e-4)
        assert float(row["Corrected p"]) == pytest.approx(summary.p_corrected[row["ROI"]], 0.05)
    assert [(row["ROI"], row["Left out in"]) for row in rows["lacking"]] == [("weak", "a")]
    assert "“weak” in subject a" in str(describe_study(leading(paper, "named")))


def test_the_weaker_roi_breaks_first(paper, table):
    answer = give_answers(leading(paper, "named"))[2]
    assert answer.verdict == "Gaussian noise, in “weak” first."
    points = table(paper, "breakpoints", subject="group", metric="balanced_accuracy")
    for roi in ("weak", "strong"):
        level = points.level[points.roi == roi].item()
        assert f"= {level:.3g}" in answer.text.split(f"in “{roi}” at")[1]
    assert "<none>" not in answer.text


def test_a_subject_who_lacks_an_roi_costs_no_level_its_score(paper):
    weak = Findings(open_results(paper), "named", roi="weak")
    text = " ".join(map(repr, robustness.blocks(weak)))
    assert "The score with Gaussian noise" in text
    assert "no score at" not in text


def test_a_warning_from_any_roi_is_a_caution(paper, tmp_path):
    shutil.copytree(paper, tmp_path, ignore=shutil.ignore_patterns("work"), dirs_exist_ok=True)
    path = tmp_path / "details/sub-b_analysis-named_roi-weak_model-ridge.npz"
    store.save(path, store.load(path) | {"warnings": {"It did not converge.": ["clean"]}})
    findings = leading(tmp_path, "named")
    assert findings.selection.roi == "strong"
    assert "In “weak”: It did not converge." in give_answers(findings)[0].cautions


def test_a_control_that_passes_at_another_lag_is_a_caution(lagged):
    is_control = open_results(lagged).summary.eval("model == 'control'")
    lag = open_results(lagged).summary.lag
    for suspect, n_cautions in ((2, 1), (-20, 0)):
        p = np.where(
            is_control, np.where(lag == suspect, 0.025, 0.5), np.where(lag > 0, 0.025, 0.5)
        )
        cautions = give_answers(leading(lagged, p_corrected=p))[0].cautions
        assert sum(f"beats chance at {suspect} s" in text for text in cautions) == n_cautions


def test_the_parcels_that_pass_are_those_outlined(paper, table):
    summary = clean(table, paper, analysis="parcels", subject="group")
    passed = summary.roi[summary.p_corrected <= 0.05].astype(int)
    assert set(range(1, 34)) <= set(passed) <= set(range(1, 68))
    findings = leading(paper, "parcels")
    assert give_answers(findings)[1].verdict == f"In {len(passed)} parcels."
    chart = make_sections(findings)[0].blocks[1]
    outlined = chart.panels[0].keywords["mosaic"].tiles[0].outlined
    assert set(np.flatnonzero(outlined) // 6 + 1) == set(passed)


def test_200_parcels_stay_short_and_small(visit, paper):
    assert (paper / "report.html").stat().st_size < 3e6
    (page := visit(paper, width=390)).get_by_role("link", name="parcels").click()
    rows = page.locator("#table-analysis-parcels_family tbody tr:visible")
    assert rows.count() == 15
    page.get_by_role("button", name="Show all 200 rows").click()
    assert rows.count() == 200
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_time_course_is_drawn_with_its_band_and_its_test(lagged, table):
    summary, findings = clean(table, lagged, model="ridge").sort_values("lag"), leading(lagged)
    charts.by_lag(ax := Figure().add_subplot(), findings.family, [None])
    np.testing.assert_allclose(ax.lines[0].get_xydata(), summary[["lag", "mean"]])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*summary.ci_low, *summary.ci_high}
    passed = summary.lag[summary.p_corrected <= 0.05].tolist()
    assert 6 in passed
    assert -20 not in passed
    assert ax.lines[1].get_xdata().tolist() == passed
    real, where, _ = answers(lagged)
    assert f"Yes, at {len(passed)} of 4 lags." in real
    assert "Not mapped." in where
    text = str(describe_study(findings))
    assert "lag of −20, 2, 6 and 10 s in turn" in text
    assert "corrected for the 4 lags by the maximum statistic" in text
