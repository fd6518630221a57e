"""The right values of the fMRI errors, and of the measures of quality."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from scipy import fft, ndimage, stats
from scipy.spatial.transform import Rotation

from benchmarks.speed._specimens import make_scan
from boldproof import injection as inj
from boldproof.conditions import Condition
from boldproof.core.scan import MOTION
from boldproof.errors import InputError
from boldproof.injection.fmri.artefacts.motion import rigid
from boldproof.injection.fmri.resampling import resample


def apply(scan, *filters, seed=0):
    return inj.Run(*filters).generate_error(scan, seed=seed)


def tsnr(signal, brain):
    return np.median(
        signal.mean(axis=0, dtype=float)[brain] / signal.std(axis=0, dtype=float)[brain]
    )


def percent_change(scan, result):
    return 100 * (result.signal - scan.signal)[:, scan.brain] / scan.signal.mean(0)[scan.brain]


def motion_of(scan):
    return np.column_stack([scan.confounds[name] for name in MOTION])


def test_measures_follow_their_definitions(scan):
    confounds = dict.fromkeys(MOTION, 0.001 * (np.arange(60) % 2))
    values = scan.signal[:, scan.brain].astype(float)
    scaled = values * 1000 / np.median(values.mean(axis=0))
    assert inj.measure(replace(scan, confounds=confounds)) == pytest.approx(
        {
            "tsnr": tsnr(scan.signal, scan.brain),
            "fd": 3 * 0.001 + 3 * 50 * 0.001,
            "dvars": np.sqrt(np.mean(np.diff(scaled, axis=0) ** 2, axis=1)).mean(),
        },
        rel=1e-4,
    )
    assert np.isnan(inj.measure(scan)["fd"])


@pytest.mark.parametrize("level", [80, 20, 2])
def test_thermal_noise_is_white_gaussian_and_reaches_its_tsnr(scan, level):
    result = apply(scan, inj.ThermalNoise(level))
    assert tsnr(result.signal, scan.brain) == pytest.approx(level, rel=0.02)
    noise = result.signal - scan.signal
    assert noise[:, ~scan.brain].std() == pytest.approx(noise[:, scan.brain].std(), rel=0.02)
    assert stats.kstest(noise.ravel() / noise.std(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(noise[1:].ravel(), noise[:-1].ravel())[0, 1]) < 0.01


def test_thermal_noise_is_the_same_where_it_is_used(scan):
    whole = apply(scan, inj.ThermalNoise(20)).signal
    part = apply(replace(scan, used=scan.brain), inj.ThermalNoise(20)).signal
    np.testing.assert_array_equal(part, np.where(scan.brain, whole, scan.signal))
    both = inj.ThermalNoise(20), inj.Smoothing(8)
    np.testing.assert_array_equal(
        apply(replace(scan, used=scan.brain), *both).signal, apply(scan, *both).signal
    )


@pytest.mark.parametrize(
    "flag", [{"dummy_volumes": 1}, {"confounds": {"non_steady_state_outlier00": np.eye(60)[0]}}]
)
def test_bright_blank_and_missing_volumes_do_not_count_as_noise(scan, flag):
    signal = scan.signal.copy()
    signal[0] *= 1.5
    signal[1], signal[2] = 0, np.nan
    result = apply(replace(scan, signal=signal, **flag), inj.ThermalNoise(40))
    assert tsnr(result.signal[3:], scan.brain) == pytest.approx(40, rel=0.02)
    assert inj.measure(result)["tsnr"] == pytest.approx(40, rel=0.02)


def test_noise_cannot_raise_the_tsnr(scan):
    with pytest.raises(inj.LevelExceeded, match=r"ThermalNoise: a tSNR of 200 .* own is 9\d"):
        apply(scan, inj.ThermalNoise(200))


@pytest.mark.parametrize("kind", [inj.HeadMotion, inj.ResidualMotion])
@pytest.mark.parametrize("locked", [0, 0.5])
def test_motion_has_its_fd_and_shows_in_the_confounds(scan, kind, locked):
    own = {name: np.ones(60) for name in (*MOTION, "rot_x_derivative1_power2", "trans_y_power2")}
    result = apply(replace(scan, confounds=own), kind(0.4, locked))
    steps = abs(np.diff(motion_of(result), axis=0))
    fd = steps @ [1, 1, 1, 50, 50, 50]
    assert fd.mean() == pytest.approx(0.4)
    np.testing.assert_allclose(result.confounds["framewise_displacement"][1:], fd)
    np.testing.assert_allclose(result.confounds["rot_x_derivative1_power2"][1:], steps[:, 3] ** 2)
    np.testing.assert_allclose(result.confounds["trans_y_power2"], motion_of(result)[:, 1] ** 2)
    np.testing.assert_allclose(motion_of(result).mean(axis=0), 1)


@pytest.fixture(scope="module")
def oblique():
    affine = np.diag([-3.0, 2.5, 3.5, 1])
    affine[:3, :3] = Rotation.from_euler("xz", [20, 70], degrees=True).as_matrix() @ affine[:3, :3]
    return replace(make_scan((26, 30, 24), 8, tsnr=1e6), affine=affine)


def test_head_motion_agrees_with_scipy(oblique):
    result = apply(oblique, inj.HeadMotion(3))
    to_mm = oblique.affine[:3, :3]
    centre = np.argwhere(oblique.brain).mean(axis=0)
    for clean, moved, pose in zip(oblique.signal, result.signal, motion_of(result), strict=True):
        back = np.linalg.inv(Rotation.from_euler("XYZ", pose[3:]).as_matrix() @ to_mm)
        matrix = back @ to_mm
        offset = centre - matrix @ centre - back @ pose[:3]
        expected = ndimage.affine_transform(clean, matrix, offset, mode="nearest")
        error, change = ((x - expected)[oblique.brain].std() for x in (moved, clean))
        assert error < 0.01 * change


def test_resampling_is_exact_for_a_quadratic():
    def picture(x, y, z):
        return x * y + 2 * z * z - 3 * x * z + y

    source_of = rigid(np.array([0.4, -0.7, 0.2, 0.05, -0.04, 0.06]))
    grid = np.indices((28, 28, 28), float)
    volume = picture(*grid).astype(np.float32)
    resample(volume, source_of, np.empty_like(volume))
    expected = picture(*np.tensordot(source_of[:3], [*grid, np.ones_like(volume)], 1))
    np.testing.assert_allclose(
        volume[11:-11, 11:-11, 11:-11], expected[11:-11, 11:-11, 11:-11], atol=1e-3
    )


def test_residual_motion_is_a_share_of_uncorrected_motion(oblique):
    whole = percent_change(oblique, apply(oblique, inj.HeadMotion(0.2)))
    part = percent_change(oblique, apply(oblique, inj.ResidualMotion(0.2, spin_history=0)))
    assert (part - 0.1 * whole).std() < 0.05 * part.std()  # Finite differences against splines.


def test_each_movement_costs_signal(scan):
    result = apply(scan, inj.ResidualMotion(0.5, residual=0, spin_history=2))
    loss = -percent_change(scan, result).mean(axis=1)
    np.testing.assert_allclose(loss[1:], 2 * result.confounds["framewise_displacement"][1:], 1e-3)


def test_locked_motion_nods_during_the_first_class(scan):
    nod = apply(scan, inj.ResidualMotion(0.2, locked=1, delay=4)).confounds["rot_x"]
    assert np.flatnonzero(nod > 0)[:8].tolist() == [3, 4, 5, 6, 7, 8, 21, 22]


@pytest.mark.parametrize("kind", [inj.Drift, inj.PhysiologicalNoise, inj.BiasField])
def test_fluctuations_have_their_size(scan, kind):
    assert percent_change(scan, apply(scan, kind(2))).std() == pytest.approx(2, rel=0.02)


def test_drift_is_a_cubic(scan):
    change = percent_change(scan, apply(scan, inj.Drift(2)))
    assert (
        abs(np.diff(change[::10], 4, axis=0)).max() < 1e-3 < abs(np.diff(change[::10], 3, 0)).max()
    )


@pytest.mark.parametrize(("cardiac", "alias"), [(1, 1.1 - 1), (0, 0.5 - 0.35)])
def test_physiology_appears_at_its_aliased_rate(cardiac, alias):
    long = make_scan((5, 5, 5), 3000)
    result = apply(long, inj.PhysiologicalNoise(1, cardiac, heart_rate=66, breathing_rate=21))
    change = percent_change(long, result)
    lag_one = np.sum(change[1:] * change[:-1]) / np.sum(change**2)
    wandering = np.exp(-((2 * np.pi * 0.05 * 2 * (1.1 if cardiac else 0.35)) ** 2) / 2)
    assert lag_one == pytest.approx(wandering * np.cos(2 * np.pi * alias * 2), abs=0.06)


def test_a_spike_is_one_point_of_one_slices_k_space(scan):
    change = apply(scan, inj.Spikes(0.1, percent=30)).signal - scan.signal
    volumes, slices = np.nonzero(change.any(axis=(1, 2)))
    assert len(volumes) == len(set(volumes)) == 6
    for stripes in change[volumes, :, :, slices]:
        amplitudes = np.sort(abs(np.fft.fft2(stripes)).ravel()) / stripes.size
        assert amplitudes[-2:].sum() == pytest.approx(0.3 * scan.signal[:, scan.brain].mean(), 0.01)
        assert amplitudes[-3] < 1e-3


def test_a_ghost_is_a_mismatch_of_odd_and_even_lines(scan):
    lines = np.fft.fft(scan.signal, axis=2)
    lines[:, :, 1::2] *= (1 - 0.25) / (1 + 0.25)
    result = apply(scan, inj.Ghosting(25, instability=0))
    np.testing.assert_allclose(result.signal, np.fft.ifft(lines, axis=2).real, atol=1e-2)


def test_dropout_takes_the_signal_and_leaves_the_noise(scan):
    result = apply(scan, inj.SignalDropout(9, loss=0.8, centre=[21, 24, 18])).signal
    kept = result.mean(axis=0) / scan.signal.mean(axis=0)
    assert kept[7, [8, 11, 2], 6] == pytest.approx([0.2, 0.6, 1], abs=0.01)
    assert result[:, 6:9, 7:10, 5:8].std(axis=0).mean() == pytest.approx(10, rel=0.08)


def test_dropout_starts_at_the_lower_front(scan):
    lost = scan.signal.mean(axis=0) - apply(scan, inj.SignalDropout(3)).signal.mean(axis=0)
    _, y, z = np.unravel_index(lost.argmax(), lost.shape)
    assert y > 9
    assert z < 5


def test_lost_volumes_are_filled(scan):
    lost = ~apply(scan, inj.LostVolumes(0.25, "zero")).signal.any(axis=(1, 2, 3))
    assert lost.sum() == 15
    voxel, time = scan.signal[:, 7, 8, 6], np.arange(60)
    expected = {
        "mean": np.where(lost, voxel[~lost].mean(), voxel),
        "interpolate": np.interp(time, time[~lost], voxel[~lost]),
    }
    for fill, values in expected.items():
        np.testing.assert_allclose(
            apply(scan, inj.LostVolumes(0.25, fill)).signal[:, 7, 8, 6], values, 1e-6
        )


def test_each_slice_is_lost_at_its_own_times(scan):
    lost = ~apply(scan, inj.LostSlices(0.25, "zero")).signal.any(axis=(1, 2))
    assert lost.sum(axis=0).tolist() == [15] * 12
    assert not lost.all(axis=1).any()


def test_smoothing_agrees_with_nilearn(oblique):
    from nilearn.image import smooth_img

    expected = smooth_img(nib.Nifti1Image(oblique.signal[0], oblique.affine), 6).get_fdata()
    result = apply(oblique, inj.Smoothing(6)).signal[0]
    np.testing.assert_allclose(result[oblique.brain], expected[oblique.brain], rtol=1e-3)


def test_lower_resolution_averages_blocks(scan):
    means = scan.signal.reshape(60, 7, 2, 8, 2, 6, 2).mean(axis=(2, 4, 6))
    result = apply(scan, inj.LowerResolution(2)).signal
    np.testing.assert_allclose(result, np.kron(means, np.ones((1, 2, 2, 2))), rtol=1e-5)
    fractional = apply(scan, inj.LowerResolution(1.7)).signal
    assert fractional.mean() == pytest.approx(scan.signal.mean(), rel=1e-5)


def test_confounds_of_the_signal_follow_it(scan):
    def confounds_of(signal):
        values = signal[:, scan.brain].astype(float)
        dvars = np.append(np.nan, np.sqrt(np.mean(np.diff(values, axis=0) ** 2, axis=1)))
        mean = values.mean(axis=1)
        standard = dvars / np.nanmedian(dvars)
        return {
            "global_signal": mean,
            "global_signal_power2": mean**2,
            "dvars": dvars,
            "std_dvars": standard,
        }

    clean = replace(scan, confounds=confounds_of(scan.signal))
    result = apply(clean, inj.ResidualMotion(1), inj.Spikes(0.1))
    for name, expected in confounds_of(result.signal).items():
        np.testing.assert_allclose(result.confounds[name], expected, 1e-5)


def test_filters_for_arrays_work_on_the_signal(scan):
    np.testing.assert_array_equal(apply(scan, inj.Clip(high=500)).signal, scan.signal.clip(max=500))
    with pytest.raises(InputError, match="Missing: a run's signal must stay finite"):
        apply(scan, inj.Missing(0.1))


@pytest.fixture(scope="module")
def many_trials(scan):
    trials = np.arange(6000)
    value = np.where(trials // 3 % 4 == 3, np.nan, trials // 3 % 4)
    return replace(scan, events=inj.Events(trials * 2.0, np.ones(6000), value, trials // 3, 3))


@pytest.mark.parametrize("unit", ["trial", "block"])
def test_wrong_labels_take_another_class(many_trials, unit):
    old = many_trials.events.value
    new = apply(many_trials, inj.WrongLabels(0.3, unit)).events.value
    np.testing.assert_array_equal(np.isnan(new), np.isnan(old))
    steps = ((new - old) % 3)[~np.isnan(old)].astype(int)
    assert np.bincount(steps) / len(steps) == pytest.approx([0.7, 0.15, 0.15], abs=0.03)
    assert (np.ptp(steps.reshape(-1, 3), axis=1) == 0).all() == (unit == "block")


def test_wrong_values_come_from_other_trials(scan, rng):
    events = replace(scan.events, value=rng.random(28), n_classes=0)
    new = apply(replace(scan, events=events), inj.WrongLabels(1)).events.value
    assert (new != events.value).all()
    assert np.isin(new, events.value).all()
    assert inj.Array(inj.WrongLabels(1)).generate_error(["a", "b", "a"]).tolist() == ["b", "a", "b"]


def test_onsets_shift_and_jitter(many_trials):
    onset = many_trials.events.onset
    np.testing.assert_array_equal(apply(many_trials, inj.OnsetShift(-2)).events.onset, onset - 2)
    errors = apply(many_trials, inj.OnsetJitter(1.5)).events.onset - onset
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1.5), abs=0.05)


def test_a_larger_share_drops_more_of_the_same_runs(scan):
    def dropped(share, draw):
        ranks = Condition("runs", 0.5, draw).run_ranks(0, list("abcdefghij"))
        return {
            r for r in ranks if apply(replace(scan, rank=ranks[r]), inj.FewerRuns(share)) is None
        }

    assert [len(dropped(share, 1)) for share in (0, 0.3, 0.35, 0.7)] == [0, 3, 4, 7]
    assert dropped(0.3, 1) < dropped(0.7, 1)
    assert dropped(0.3, 1) != dropped(0.3, 2)


@pytest.mark.parametrize("later", [inj.ThermalNoise(60), inj.Spikes(1), inj.Drift(1)], ids=repr)
def test_a_later_error_leaves_lost_volumes_blank_and_keeps_its_level(later):
    scan = make_scan(n_volumes=160)
    result = apply(scan, inj.LostVolumes(0.75), later)
    kept = result.signal.any(axis=(1, 2, 3))
    assert kept.sum() == 40
    expected = tsnr(apply(scan, inj.Identity(), later).signal[kept], scan.brain)
    assert tsnr(result.signal[kept], scan.brain) == pytest.approx(expected, rel=0.02)


def test_lost_volumes_change_neither_tsnr_nor_dvars():
    drifting = apply(make_scan(n_volumes=200), inj.Drift(80))
    clean, holed = map(inj.measure, (drifting, apply(drifting, inj.LostVolumes(0.5))))
    assert holed == pytest.approx(clean, rel=0.1, nan_ok=True)


def test_cleaning_turns_a_volume_filled_with_the_mean_against_its_block(scan):
    in_block = np.arange(60) // 10 == 2
    signal = scan.signal + np.float32(100) * in_block[:, None, None, None]
    filled = apply(replace(scan, signal=signal), inj.LostVolumes(0.5, "mean")).signal[:, 7, 8, 6]
    lost = filled != signal[:, 7, 8, 6]
    cleaned = fft.idct(fft.dct(filled) * (np.arange(60) > 3))
    assert (cleaned[lost & in_block] < -10).all()
    assert (cleaned[~lost & in_block] > 10).all()


def test_noise_follows_a_filter_that_returns_another_layout(scan):
    class Reordered(inj.ScanFilter):
        def apply(self, scan, rng):
            return replace(scan, signal=np.asfortranarray(scan.signal, float))

    result = apply(scan, Reordered(), inj.ThermalNoise(20))
    assert tsnr(result.signal, scan.brain) == pytest.approx(20, rel=0.02)


def test_errors_that_could_do_nothing_are_refused(scan):
    thin = replace(scan, signal=scan.signal[:, :, 8:9], brain=scan.brain[:, 8:9])
    with pytest.raises(InputError, match="one voxel thick along axis 1"):
        apply(thin, inj.Ghosting(10))
    with pytest.raises(InputError, match=r"Drift is none\. To apply several errors, list them"):
        apply(scan, inj.Drift(1) + inj.Spikes(0.1))


def test_a_missing_label_stays_missing():
    new = inj.Array(inj.WrongLabels(1)).generate_error([1, 2, np.nan, 1])
    np.testing.assert_array_equal(new, [2, 1, np.nan, 2])
