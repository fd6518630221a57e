"""The score against time, and p-values that allow for many lags or ROIs."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from boldproof.cli.running.progress import follow
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.inference.scoring.evaluation import Evaluation, p_value
from boldproof.inference.scoring.family import corrected_p_values
from boldproof.inference.scoring.group import group_test
from boldproof.planning.plan import plan_study
from boldproof.planning.schedule import Entry, Schedule

RIDGE = [{"name": "enet", "adapt": False}]
MAIN_SCORE = "model == 'enet' and metric == 'balanced_accuracy'"


def scored(values, rises=True):
    mean, null = values[0], np.asarray(values[1:], float)
    return Evaluation(np.array([mean]), mean, null, p_value(mean, null, rises), 0, 0, 1, rises)


def test_a_lag_scores_as_a_study_with_that_lag(run, scans):
    common = {"dataset": scans, "models": RIDGE}
    together = run(**common, target={"lag": 1}, lags=[8, -10]).summary
    apart = run(**common, target={"lag": 8}).summary.query("metric in ['auc', 'accuracy']")
    rows = together.query("lag == 8 and metric in ['auc', 'accuracy']")
    for column in ("model", "mean", "ci_low", "ci_high", "p_value"):
        assert rows[column].tolist() == apart[column].tolist()
    assert set(together.lag) == {-10, 8}
    assert (together.p_corrected >= together.p_value).all()
    assert apart.p_corrected.isna().all()


def test_the_localizers_time_course_peaks_with_the_response(run, real_data):
    results = run(
        dataset={"path": real_data / "localizer"},
        target={"column": "modality"},
        models=RIDGE,
        lags=list(range(-2, 14, 2)),
    )
    curve = results.summary.query(MAIN_SCORE).set_index("lag")
    assert 4 <= (peak := curve["mean"].idxmax()) <= 8
    assert curve.p_corrected[peak] <= 0.05 < curve.p_corrected[-2]
    assert not list(results.folder.glob("maps/*_model-*"))


def test_trial_estimates_have_no_lag(scans, tmp_path):
    given = {"dataset": scans, "output": tmp_path, "target": {"samples": "trial"}, "lags": [0, 2]}
    with pytest.raises(InputError, match="samples: volume"):
        plan_study(parse_study(given))


def test_the_correction_is_that_of_the_greatest_z():
    """Worked by hand. The second ROI's scores are the first's, reordered, on a wider scale."""
    steady, noisy = np.array([3, 0, 1, 2, -1]), 100 * np.array([2, 3, 0, -1, 1])
    assert corrected_p_values([scored(steady), scored(noisy)]).tolist() == [2 / 5, 3 / 5]
    errors = [scored(-steady, rises=False), scored(-noisy, rises=False)]
    assert corrected_p_values(errors).tolist() == [2 / 5, 3 / 5]
    assert corrected_p_values([scored(steady)] * 3).tolist() == [1 / 5] * 3
    flat, untested = scored([0.1 + 0.2, *[0.3] * 4]), scored([1])
    np.testing.assert_equal(corrected_p_values([scored(steady), flat, untested]), [0.2, 1, np.nan])


def test_every_labelling_as_the_real_one_gives_the_exact_rate():
    scores = np.random.default_rng(0).gamma(2, np.arange(1, 31)[:, None], (30, 100))
    turns = (np.roll(scores, k, axis=1) for k in range(100))
    assert sum(corrected_p_values([*map(scored, turn)]).min() <= 0.05 for turn in turns) == 5


def test_a_groups_rois_share_their_draws_whoever_is_left_out():
    """Each subject's labellings take a digit of their own, so a mean shows which were drawn."""
    subjects = [scored(10.0**k * np.arange(10)) for k in range(3)]
    whole = group_test("auc", subjects, seed=0).null * 3
    for absent in range(3):
        own = [replace(s, mean=np.nan) if k == absent else s for k, s in enumerate(subjects)]
        digit = whole.round() // 10**absent % 10
        np.testing.assert_allclose(
            group_test("auc", own, seed=0).null * 2, whole - digit * 10**absent, atol=1e-9
        )


def test_mistimed_labels_are_told_before_the_fits(run, scans, tmp_path, capsys):
    run(dataset=scans, models=RIDGE, target={"lag": -2}, inference={"permutations": 0})
    (warning,) = capsys.readouterr().err.splitlines()
    assert "fit the signal much better" in warning
    assert "s later" in warning

    jobs = ["work/prepare/sub-01.json", "work/report/results.json"]
    for name, text in ((jobs[0], "{}"), ("logs/prepare/sub-01.log", f"Step: Survey\n{warning}\n")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    entries = {job: Entry(k, True, jobs[:k], [], 1, 1, False) for k, job in enumerate(jobs)}
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(1)"]) as running:
        schedule = Schedule(folder=tmp_path, root=tmp_path, jobs=entries, pending=jobs, nonce="")
        follow(running, schedule)
    assert capsys.readouterr().err.count(warning) == 1
