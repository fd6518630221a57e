"""What the results and the report say of the runs, of cleaning and of each class."""

import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import make_first_level_design_matrix
from sklearn.linear_model import LinearRegression
from sklearn.metrics import recall_score

from boldproof import open_results
from boldproof.report.chapters import Chapter, table_of
from boldproof.report.findings import Findings
from boldproof.report.topics import quality
from boldproof.report.verdicts.data import data_cautions

TINY = {"runs": 4, "volumes": 80, "shape": [8, 8, 8], "effect": 1}
CONFOUNDS = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]


@pytest.fixture(scope="module")
def group(simulate):
    analyses = [
        {"name": "usual", "preprocess": {"confounds": "motion"}},
        {"name": "harsh", "preprocess": {"high_pass": 0.03, "confounds": "none"}},
        {"name": "gentle", "preprocess": {"high_pass": None, "confounds": "none"}},
    ]
    dataset = TINY | {"subjects": 2}
    return open_results(simulate(dataset, analyses=analyses, inference={"permutations": 0}))


def files_of(results):
    for run in results.record.runs:
        yield run, pd.read_csv(run.events, sep="\t"), pd.read_csv(run.confounds, sep="\t")


def test_the_table_of_runs_agrees_with_the_files(group):
    rows = group.runs.query("analysis == 'usual'").set_index("run")
    assert len(rows) == 8
    for run, _, confounds in files_of(group):
        row, fd = rows.loc[run.name], confounds.framewise_displacement
        assert (row.subject, row.volumes, row.samples) == (run.subject, 80, run.n_samples)
        assert (row.mean_fd, row.max_fd) == pytest.approx((fd.mean(), fd.max()), rel=1e-5)


def test_the_share_that_cleaning_removes_is_a_regression_s_r_squared(group):
    rows = group.runs.query("analysis == 'usual'").set_index("run")
    for run, events, confounds in files_of(group):
        times = run.start_time + run.tr * np.arange(run.n_volumes)
        course = np.zeros(len(times))
        for event in events.itertuples():
            since = times - event.onset - 5
            sign = {"face": 1, "house": -1}[event.trial_type]
            course[(since >= 0) & (since < event.duration)] = sign
        kept = ~(confounds.filter(like="non_steady") > 0).any(axis=1).to_numpy()
        drift = make_first_level_design_matrix(times, high_pass=1 / 128).assign(trend=times)
        for column, removed in (
            ("target_filtered", drift.to_numpy()),
            ("target_removed", np.c_[drift, confounds[CONFOUNDS]]),
        ):
            known = removed[kept], course[kept]
            expected = LinearRegression().fit(*known).score(*known)
            assert rows.loc[run.name, column] == pytest.approx(expected, abs=1e-3)


def test_only_harsh_cleaning_draws_a_caution(group):
    harsh, gentle = (Findings(group, name) for name in ("harsh", "gentle"))
    share = group.runs.query("analysis == 'harsh'").target_removed.mean()
    assert share > 0.5
    assert f"Cleaning removed {share:.0%} of" in " ".join(data_cautions(harsh))
    assert "Cleaning" not in " ".join(data_cautions(gentle))
    assert "Cleaning removed" in " ".join(quality.cleaning(gentle))


def test_the_table_of_analyses_says_how_each_differs(group):
    rows = table_of([Chapter(Findings(group, name)) for name in ("usual", "harsh", "gentle")]).rows
    assert [row["Own settings"] for row in rows] == [
        "–",
        "high_pass: 0.03; confounds: none",
        "high_pass: none; confounds: none",
    ]


def test_the_worst_runs_are_named(group):
    rows, findings = group.runs.query("analysis == 'usual'"), Findings(group)
    moved = rows.loc[rows.mean_fd.idxmax()]
    text = " ".join(quality.motion(findings))
    assert f"moved most in {moved.run}" in text
    assert f"its greatest {moved.max_fd:.3g} mm" in text
    assert f"{rows.max_fd.max():.3g} mm" in text
    assert f"lowest in {rows.run[rows.tsnr.idxmin()]}" in " ".join(quality.signal(findings))


def test_late_labels_are_told_from_punctual_ones(planted, simulate):
    assert "no sign" in " ".join(quality.timing(Findings(open_results(planted))))
    target = {"classes": ["face", "house"], "onset_shift": 8}
    late = Findings(open_results(simulate(target=target, inference={"permutations": 0})))
    assert "s earlier. Check the onsets" in " ".join(quality.timing(late))
    chapter = Chapter(late)
    (caution,) = (text for text in chapter.answers[0].cautions if "onsets" in text)
    assert chapter.evidence_of(caution) == ("figure-alignment", "Data")


def test_recall_is_scikit_learn_s_and_averages_to_the_balanced_accuracy(group):
    recall = group.recall.query("analysis == 'usual' and model == 'enet'").set_index("subject")
    for subject in ("01", "02"):
        folds = [fold.held_out for fold in group.view().details(subject).folds]
        scores = [recall_score(f.targets[0], f.predictions[0], average=None) for f in folds]
        assert recall.loc[subject, "class"].tolist() == ["face", "house"]
        assert recall.recall[subject].to_numpy() == pytest.approx(np.mean(scores, axis=0))
    assert recall.recall.nunique() > 2
    assert ((recall.ci_low < recall.recall) & (recall.recall <= recall.ci_high)).all()
    assert recall.samples["group"].sum() == Findings(group).n_samples
    keys = ["analysis", "subject", "model"]
    means = group.summary.query("metric == 'balanced_accuracy'").set_index(keys)["mean"]
    ours = group.recall.groupby(keys).recall.mean()
    assert ours[means.index].to_numpy() == pytest.approx(means.to_numpy())


def test_each_answer_and_caution_leads_to_its_evidence(visit, planted, table):
    page = visit(planted)
    assert page.locator(".answer p").count() == page.locator(".answer p a.evidence").count() > 3
    links = page.locator("a.evidence").evaluate_all("links => links.map(a => a.hash)")
    assert {"#decoding", "#maps", "#robustness", "#methods"} <= set(links)
    assert all(page.locator(link).count() == 1 for link in links)
    for recall in table(planted, "recall", model="enet").recall:
        assert f"{recall:.3f}" in page.locator("#table-recall").inner_text()
    saved = (planted / "methods" / "methods.md").read_text("utf-8")
    headings = page.locator(".copyable h3").all_inner_texts()
    assert headings == [line[3:] for line in saved.splitlines() if line.startswith("## ")]
