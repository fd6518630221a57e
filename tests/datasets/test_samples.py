import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from boldproof.prepare.quality.label_timing import combine_alignment, shifted_response
from boldproof.prepare.quality.measures import describe_run
from boldproof.prepare.targets.hrf import trial_responses

ONSETS = np.arange(4, 100, 8.0)
TARGETS = [
    {},
    {"samples": "block"},
    {"samples": "trial"},
    {"estimator": "lsa"},
    {"column": "gain"},
    {"column": "gain", "samples": "block"},
    {"column": "gain", "samples": "trial"},
]


@pytest.fixture
def gambles(bids):
    bids.run(onset=ONSETS, duration=2, gain=np.arange(12) * 7 % 12 + 0.5, code=np.arange(12) % 3)
    bids.confounds()
    return bids


def values(bids, **target):
    return bids.inventory(target=target).designs[0].values.tolist()


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_relabelling_changes_the_targets_as_the_design_says_and_never_the_data(gambles, target):
    loaded = gambles.load(target=target)
    (scan,), order = loaded.scans, gambles.rng.permutation(12)
    shuffled = replace(scan, events=replace(scan.events, value=scan.events.value[order]))
    before, after = loaded.samples(), loaded.samples(scan=shuffled)
    np.testing.assert_array_equal(after.X, before.X)
    np.testing.assert_array_equal(after.controls, before.controls)
    expected = before.runs[0].targets(scan.events.value[order])
    np.testing.assert_allclose(after.runs[0].targets(after.runs[0].values), expected)
    assert np.ptp(expected) > 0
    assert len(expected) == len(before.X) == loaded.inventory.runs[0].n_samples


@pytest.mark.parametrize("target", TARGETS[4:], ids=str)
def test_the_level_of_a_continuous_value_is_no_part_of_the_target(gambles, target):
    (centred,) = gambles.inventory(target=target).designs
    (plain,) = gambles.inventory(target=target | {"centre": False}).designs
    assert np.abs(centred.targets(np.ones(12))).max() < 1e-9
    assert np.abs(plain.targets(np.ones(12))).max() > 0.1


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_a_run_that_loses_every_volume_keeps_its_trials(gambles, target):
    loaded = gambles.load(target=target)
    blank = replace(loaded.scans[0], signal=np.zeros((60, *gambles.shape), np.float32))
    samples = loaded.samples(scan=blank)
    (design,) = samples.runs
    assert (samples.X.shape, samples.controls.shape) == ((0, 210), (0, 8))
    assert (len(design.values), len(design.targets(design.values))) == (12, 0)


@pytest.mark.parametrize("smoothing", [None, 5])
def test_missing_values_and_lost_volumes_do_not_spread(bids, smoothing):
    bids.run(onset=[0, 60], duration=60)
    loaded = bids.load({"smoothing": smoothing}, {"lag": 0})
    signal = np.array(loaded.scans[0].signal)
    signal[20, 1, 1, 1], signal[21, 2, 2, 2], signal[30], signal[40] = np.nan, np.inf, np.nan, 0
    signal[:, 5, 6, 4] = np.nan
    damaged = loaded.samples(scan=replace(loaded.scans[0], signal=signal))
    kept = np.setdiff1d(np.arange(60), [30, 40])
    np.testing.assert_array_equal(damaged.runs[0].times, 2 * kept)
    assert np.isfinite(damaged.controls).all()
    assert np.abs(damaged.X).max() < 5
    assert np.corrcoef(damaged.X.ravel(), loaded.samples().X[kept].ravel())[0, 1] > 0.98


def test_a_voxel_that_is_all_drift_becomes_zero_rather_than_noise(bids):
    signal = bids.noise()
    signal[0, 0, 0] = 1000.1 + 0.37 * np.arange(60)
    bids.run(values=signal)
    assert not bids.load().samples().X[:, 0].any()


def test_controls_keep_what_is_removed_from_the_data(bids):
    bids.run(onset=[0, 60], duration=60)
    bids.confounds(trans_x=(wobble := bids.rng.normal(size=60)))
    loaded = bids.load({"detrend": False, "high_pass": None}, {"lag": 0})
    samples = loaded.samples()
    mean = np.asarray(loaded.scans[0].signal).mean(axis=(1, 2, 3), dtype=float)
    for place, series in [(0, wobble), (-1, mean)]:
        expected = (series - series.mean()) / series.std(ddof=1)
        np.testing.assert_allclose(samples.controls[:, place], expected, atol=1e-4)
    assert np.abs(wobble @ samples.X).max() < 1e-3


def test_which_confounds_are_removed(bids):
    bids.run()
    names = [f"a_comp_cor_0{i}" for i in range(5)] + ["aroma_motion_07", "CSF", "White Matter"]
    bids.confounds(**{name: bids.rng.normal(size=60) for name in names})

    def removed(confounds):
        return list(bids.inventory({"confounds": confounds}).runs[0].regressors)

    assert removed("auto") == [*bids.motion, "white_matter", "csf"]
    assert removed("ica_aroma") == ["white_matter", "csf", "aroma_motion_07"]
    assert removed(["a_comp_cor_0[1-3]", "Rot X"]) == [*names[1:4], "rot_x"]
    bids.table("sub-01_task-t_desc-confounds_timeseries.tsv", {"pulse": range(60)}, "derivatives/p")
    assert (removed("none"), removed(["*"])) == ([], ["pulse"])
    assert "lack the six motion columns" in bids.refusal()


def test_what_the_target_leaves_open_is_settled_once(gambles):
    def settled(**target):
        found = gambles.inventory(target=target).target
        assert gambles.inventory(target=found.model_dump()).target == found
        return found.kind, found.classes, found.samples, found.lag, found.hrf, found.estimator

    assert settled() == ("classes", ("a", "b"), "volume", 5, None, None)
    assert settled(column="gain") == ("continuous", None, "volume", None, "spm", None)
    assert settled(samples="trial")[2:] == ("trial", None, "spm", "lss")
    assert "could be classes or amounts" in gambles.refusal(target={"column": "code"})
    assert "target.onset_shift to -5" in gambles.refusal(target={"column": "gain", "lag": 0})
    assert "needs numbers" in gambles.refusal(target={"kind": "continuous"})


def test_classes_and_queries_select_events(gambles):
    assert values(gambles, column="code", classes=[2.0, 0]) == [1, 0] * 4
    assert values(gambles, column="gain", query="trial_type == 'b' and onset < 50") == [
        7.5,
        2.5,
        11.5,
    ]
    assert "Its columns are onset, duration" in gambles.refusal(target={"query": "loss > 0"})
    assert "is not a condition" in gambles.refusal(target={"query": "gain + 1"})


def test_events_at_one_moment_count_once_or_not_at_all(bids):
    bids.run(onset=[10, 10, 40, 40, 80], trial_type=list("aaabb"))
    assert bids.inventory().designs[0].onsets.tolist() == [10, 80]
    assert any("same onset and duration" in note.text for note in bids.inventory().notes)


def test_a_users_function_sees_the_events_in_order(bids, tmp_path, monkeypatch):
    (tmp_path / "learning.py").write_text(
        "def surprise(events): return events.reward.diff()\n"
        "def resorted(events): return events.reward.sort_values() / 2\n"
        "def too_few(events): return [1, 2]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    bids.run(onset=[80, 10, 60, 30], Reward=[0.5, 1, 7, 3])
    assert values(bids, function="learning.surprise") == [2, 4, -6.5]
    assert values(bids, function="learning.resorted") == [0.5, 1.5, 3.5, 0.25]
    assert "gave 2 values for the 4 events" in bids.refusal(target={"function": "learning.too_few"})


@pytest.mark.parametrize("target", [{}, {"column": "gain"}], ids=str)
@pytest.mark.parametrize(("mistake", "size"), [(0, 150), (-6, 150), (8, 150), (0, 0)])
def test_the_alignment_check_sees_a_timing_mistake_and_only_that(bids, target, mistake, size):
    for number in range(3):
        onset = np.sort(bids.rng.choice(np.arange(10, 270, 3.0), 30, replace=False))
        signal = bids.noise(150)
        signal[:2, :3, :3] += size * trial_responses(
            2.0 * np.arange(150), onset + mistake, np.ones(30)
        ).sum(axis=1)
        gain = bids.rng.random(30)
        bids.run(f"sub-01_task-t_run-{number}", signal, onset=onset, duration=1, gain=gain)
    loaded = bids.load(target=target)
    alignment = combine_alignment([shifted_response(*loaded.arguments(i)) for i in range(3)])
    assert alignment.is_suspect == bool(mistake)
    assert not size or abs(alignment.best_shift - mistake) <= 1


def test_noise_raises_no_alarm_about_timing(bids):
    bids.run(values=bids.noise(150), onset=np.arange(10, 270, 34), duration=20)
    loaded = bids.load()

    def is_suspect():
        noise = lfilter([1], [1, -0.5], bids.rng.normal(size=(150, *bids.shape)), axis=0)
        signal = 1000 + 10 * gaussian_filter(noise, (0, 1, 1, 1)).astype(np.float32)
        scan = replace(loaded.scans[0], signal=signal)
        return combine_alignment([shifted_response(*loaded.arguments(scan=scan))]).is_suspect

    assert sum(is_suspect() for _ in range(30)) <= 2


@pytest.mark.parametrize(("lag", "best_shift"), [(0, 0), (5, -5)])
def test_the_alignment_check_finds_that_haxbys_onsets_need_no_lag(bids, real_data, lag, best_shift):
    target = {"classes": ["face", "house"], "lag": lag}
    loaded = bids.load(target=target, path=real_data / "haxby_slice")
    alignment = combine_alignment([shifted_response(*loaded.arguments(i)) for i in range(12)])
    assert (alignment.best_shift, alignment.is_suspect) == (best_shift, bool(lag))


def test_a_runs_quality(bids):
    signal = bids.noise()
    bids.run(values=signal, trial_type=list("abaa"))
    still = dict.fromkeys(bids.motion, 0.0)
    bids.confounds(**still | {"rot_x": 0.01 * (np.arange(60) >= 30)})
    quality = describe_run(*bids.load({"scrub": {"fd": 0.4}}).arguments())
    np.testing.assert_allclose(quality.tsnr, (signal.mean(3) / signal.std(3)).ravel(), rtol=1e-4)
    np.testing.assert_allclose(quality.fd[1:], 0.5 * (np.arange(1, 60) == 30))
    assert np.flatnonzero(~quality.kept).tolist() == [30]
    assert quality.trial_counts.tolist() == [3, 1]


def test_tsnr_leaves_out_unsteady_and_blank_volumes(bids):
    signal = bids.noise()
    signal[..., :3] *= 2
    signal[..., 59] = 0
    bids.run(values=signal)
    bids.confounds(non_steady_state_outlier00=1 * (np.arange(60) == 2))
    quality = describe_run(*bids.load({"dummy_volumes": 2}).arguments())
    rest = signal[..., 3:59]
    np.testing.assert_allclose(quality.tsnr, (rest.mean(3) / rest.std(3)).ravel(), rtol=1e-4)


def test_the_path_of_every_job_imports_nothing_heavy():
    program = (
        "import sys, boldproof.prepare.sampling.subject;"
        "print(*{'pandas', 'nilearn', 'nibabel', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == []


@pytest.mark.parametrize("samples", ["volume", "block", "trial"])
def test_a_response_that_ignores_the_value_leaves_no_trace(bids, samples):
    """Trials of greater value last longer, and an event that is not decoded follows them."""
    gain = bids.rng.uniform(0, 1, 30)
    onset = 10 + 9.0 * np.arange(30)
    onset = np.append(onset, onset[gain > 0.5] + 4)
    duration = np.append(0.5 + 2 * gain, np.ones(len(onset) - 30))
    response = trial_responses(2.0 * np.arange(150), onset, duration).sum(axis=1)
    value = np.append(gain, np.full(len(onset) - 30, np.nan))
    bids.run(values=bids.noise(150) + 200 * response, onset=onset, duration=duration, gain=value)
    found = bids.load(target={"column": "gain", "samples": samples}).samples()
    (design,) = found.runs
    r = np.corrcoef(design.targets(design.values), found.X.T)[0, 1:]
    assert abs(r.mean()) < 0.05


def test_true_and_false_are_booleans_in_a_query(bids):
    bids.run(correct=["TRUE", "FALSE", "True", "n/a"], seen=[True, True, False, False])
    assert values(bids, query="correct != False") == [0, 1, 0]
    assert values(bids, query="correct == True") == [0, 1]
    assert values(bids, query="not seen") == [1, 0]
