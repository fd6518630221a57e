import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from boldproof.config.scenarios import Scenario, Scenarios, resolve
from boldproof.errors import InputError
from boldproof.injection import LevelExceeded, measure, registry
from boldproof.prepare.corruption import (
    check_data_kind,
    check_level,
    corrupt_arrays,
    corrupt_scan,
)

read = TypeAdapter(Scenarios).validate_python

OWN_CODE = """
from boldproof.injection import Filter

class Offset(Filter):
    amount: float

    def apply(self, data, rng):
        return data + self.amount

def double(values):
    return 2 * values
"""


def test_a_level_is_the_same_whatever_its_neighbours():
    default = resolve(Scenario(name="t", error="thermal_noise"))
    listed = resolve(Scenario(name="t", error="thermal_noise", sweep={"tsnr": [5, 20, 20, 7]}))
    assert (default.is_default_sweep, listed.is_default_sweep) == (True, False)
    assert listed.levels == (20, 7, 5)
    assert (listed.axis_label, listed.measure, listed.neutral) == ("tSNR", "tsnr", None)
    assert default.at(20) == Scenario.model_validate_json(listed.at(20).model_dump_json())


def test_a_nan_reaches_the_job():
    scenario = {"error": "missing", "parameters": {"value": np.nan}, "sweep": {"p": 0.5}}
    settings = Scenario(**scenario)
    assert np.isnan(Scenario.model_validate_json(settings.model_dump_json()).parameters["value"])
    assert np.isnan(Scenario(**settings.model_dump(mode="json")).parameters["value"])


def test_the_battery_resolves_and_takes_additions():
    scenarios = {one.name: resolve(one) for one in read(["standard", "smoothing"])}
    assert (scenarios["motion"].neutral, scenarios["thermal"].caveat) == (0, "")
    assert "may rise" not in scenarios["motion"].caveat
    assert "may rise" in scenarios["taskmotion"].caveat
    assert not scenarios["smoothing"].is_random
    assert read("standard") == tuple(scenarios.values())[:-1]


def test_errors_combine_in_order(scan):
    errors = [{"residual_motion": {"fd": 0.2}}, "thermal_noise"]
    scenario = resolve(Scenario(name="both", error=errors))
    quality = measure(corrupt_scan(scan, scenario.at(20), 0))
    assert (quality["tsnr"], quality["fd"]) == pytest.approx((20, 0.2), rel=0.02)


def test_a_tree_may_hold_a_users_own_code(tmp_path, monkeypatch):
    (tmp_path / "my_errors.py").write_text(OWN_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    doubled = {"apply_function": {"function": "my_errors.double"}}
    filters = [{"my_errors.Offset": {"amount": "a"}}, {"with_probability": {"filter": doubled}}]
    tree = {"tuple_series": [{"series": {"array": filters}}, {"array": None}]}
    scenario = resolve(Scenario(name="own", tree=tree, sweep={"a": [3]}, parameters={"p": 1}))
    X, y = corrupt_arrays(np.ones((2, 2)), np.arange(2), scenario.at(3), 0)
    assert (X.tolist(), y.tolist()) == ([[8, 8], [8, 8]], [0, 1])
    assert scenario.import_paths == ("my_errors.Offset", "my_errors.double")


def test_wrong_labels_hit_y_and_other_errors_X():
    errors = [{"constant": {"value": 4}}, "wrong_labels"]
    scenario = resolve(Scenario(name="mixed", error=errors))
    X, y = corrupt_arrays(np.ones((2, 1)), np.arange(2), scenario.at(1), 0)
    assert (X.tolist(), y.tolist()) == ([[4], [4]], [1, 0])


def test_one_noisy_run_does_not_stop_a_subject(scan):
    scenario = Scenario(name="t", error="thermal_noise").at(120)
    np.testing.assert_array_equal(corrupt_scan(scan, scenario, 0).signal, scan.signal)
    check_level(scenario, [{"tsnr": 95}, {"tsnr": 130}, {"tsnr": 140}])
    with pytest.raises(LevelExceeded, match=r"Scenario 't': a tSNR of 120 .* own is 100"):
        check_level(scenario, [{"tsnr": 95}, {"tsnr": 100}, {"tsnr": 140}])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"error": "thermal"}, "Did you mean 'thermal_noise'"),
        ({"error": "thermal_noise", "sweep": {"snr": [1]}}, "no parameter 'snr'.*'tsnr'"),
        ({"error": ["thermal_noise"], "sweep": {"snr": [1]}}, "needs a value for 'tsnr'"),
        ({"error": ["spikes"], "parameters": {"per_cent": 1}}, "Did you mean 'percent'"),
        ({"error": [{"spikes": {"extent": "slices"}}]}, "Did you mean 'slice'"),
        (
            {"error": "wrong_labels", "sweep": {"p": [0.1, 20]}},
            "`p` is 20.0. It must be",
        ),
        ({"error": "onset_shift", "sweep": {"seconds": [-2, 2]}}, "both sides of 0"),
        ({"error": "clip"}, "no default sweep"),
        ({"error": "math.sqrt"}, "not a subclass"),
        ({"error": "gaussian_blur"}, "GaussianBlur works on pictures"),
        ({"error": "sound_noise"}, "SoundNoise works on a Tuple"),
        ({"tree": {"arrays": []}, "sweep": {"p": 1}}, "Did you mean 'array'"),
        ({"tree": {"array": "missing"}, "sweep": {"p": 1}}, "describes arrays"),
    ],
)
def test_a_mistake_names_its_scenario(given, message):
    with pytest.raises(InputError, match=f"Scenario 'mine': .*{message}"):
        check_data_kind(resolve(Scenario(name="mine", **given)), has_scans=True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["drift", {"name": "Drift", "error": "spikes"}], "two scenarios are called"),
        ([{"name": "../up", "error": "drift"}], "goes into file names"),
        ([{"name": "clean", "error": "drift"}], "no error"),
        ([{"name": "a"}], "either `error` or `tree`"),
        ([{"error": "drift", "sweep": {"percent": []}}], "one parameter"),
        ([{"error": "drift", "sweep": {"percent": 1}, "parameters": {"percent": 1}}], "both"),
    ],
)
def test_malformed_scenarios_are_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        read(given)


def test_injecting_thermal_noise_imports_nothing_heavy():
    code = "import sys, boldproof.prepare.corruption; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "pandas", "sklearn", "PIL"} & set(loaded)


@pytest.mark.parametrize(
    ("error", "sweep", "expected"),
    [
        ("onset_shift", {"seconds": [-8, 0, -2]}, (0, -2, -8)),
        ("saturation", {"factor": [4, 2]}, (2, 4)),
        ("saturation", {"factor": [0, 0.5]}, (0.5, 0)),
        ("jpeg", {"quality": [10, 50]}, (50, 10)),
        ("clip", {"high": [9, 1, 5]}, (9, 5, 1)),
    ],
)
def test_the_mildest_level_comes_first(error, sweep, expected):
    assert resolve(Scenario(name="s", error=error, sweep=sweep)).levels == expected


@pytest.mark.parametrize("swept", ["thermal_noise", "residual_motion"])
def test_a_curve_beside_a_fixed_error_does_not_start_from_the_clean_data(swept):
    scenario = Scenario(name="s", error=[{"clip": {"high": 1}}, swept])
    assert (scenario.neutral, scenario.measure) == (None, None)


@pytest.mark.parametrize(
    "name", [name for name, kind in registry().items() if getattr(kind, "scales_with_mean", False)]
)
def test_an_error_in_proportion_to_the_mean_is_not_put_to_centred_data(name, scan):
    scenario = Scenario.model_validate(name).at(0.5)
    check_level(scenario, [measure(scan)])
    centred = replace(scan, signal=scan.signal - scan.signal.mean(axis=0))
    with pytest.raises(LevelExceeded, match="has had its mean removed"):
        check_level(scenario, [measure(centred)])
