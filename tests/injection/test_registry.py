"""What holds for every filter, including those that are yet to be written."""

import importlib
import pkgutil
import sys
import tracemalloc
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.speed._specimens import leaf, make_data, make_filter, make_scan
from boldproof import injection
from boldproof.config.scenarios import Scenario, resolve
from boldproof.injection import Array, Filter, Scan, Series, registry

ALL = list(registry())
GRADED = [name for name, kind in registry().items() if kind.severity]
ON_SCANS = [name for name in ALL if "scan" in make_filter(name).takes]
ON_ARRAYS = [name for name in ALL if isinstance(leaf(make_filter(name)), Array)]


def corrupt(name, data, level=None, seed=0, wrap=lambda node: node):
    source = make_filter(name)
    if level is None and source.severity:
        level = source.severity.levels[-2]
    return wrap(leaf(source)).generate_error(data, {"level": level}, seed=seed)


def data_for(name, side=48):
    return make_data(make_filter(name), side)


def numbers(data):
    if isinstance(data, Scan):
        return np.concatenate([data.signal.ravel(), data.events.onset, data.events.value])
    values = np.asarray(data[1] if isinstance(data, tuple) else data)
    return (values.view(np.uint32) if values.dtype.kind == "U" else values).astype(float).ravel()


def damage(name, level, seed):
    data = data_for(name)
    if name == "fewer_runs":
        return sum(corrupt(name, replace(data, rank=k / 8), level) is None for k in range(8))
    clean, new = numbers(data), numbers(corrupt(name, data, level, seed))
    return np.nansum(abs(new - clean)) + np.sum(np.isnan(new) & ~np.isnan(clean))


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def test_every_filter_is_exported():
    for module in pkgutil.walk_packages(injection.__path__, "boldproof.injection."):
        importlib.import_module(module.name)
    own = {kind for kind in descendants(Filter) if kind.__module__.startswith("boldproof.")}
    bases = {base for kind in own for base in kind.__bases__}
    missing = [
        f"from {kind.__module__.removeprefix('boldproof.injection')} "
        f"import {kind.__name__} as {kind.__name__}"
        for kind in own - bases - set(registry().values())
    ]
    assert not missing, "Add these lines to injection/__init__.pyi."


@pytest.mark.parametrize("name", ALL)
def test_the_input_is_untouched_and_cannot_be_reached_through_the_result(name):
    data = data_for(name)
    before = deepcopy(data)
    result = corrupt(name, data)
    np.testing.assert_array_equal(numbers(data), numbers(before))
    given, got = (
        x.signal if isinstance(x, Scan) else x[1] if isinstance(x, tuple) else x
        for x in (data, result)
    )
    assert not (np.shares_memory(given, got) and got.flags.writeable)


@pytest.mark.parametrize("name", [n for n in GRADED if registry()[n].severity.neutral is not None])
def test_the_neutral_level_changes_nothing(name):
    data = data_for(name)
    result = corrupt(name, data, registry()[name].severity.neutral)
    np.testing.assert_array_equal(numbers(result), numbers(data))


@pytest.mark.parametrize("name", ALL)
def test_the_seed_alone_decides_the_result(name):
    first, again, *others = (
        numbers(corrupt(name, data_for(name), seed=s)) for s in (0, *range(10))
    )
    np.testing.assert_array_equal(first, again)
    # These draw once for the whole subject, which arrives as `Scan.rank` and `Scan.misfit`.
    is_of_subject = name in ("fewer_runs", "parameter_error")
    is_random = any(part.is_random for part in make_filter(name).walk()) and not is_of_subject
    assert all(np.array_equal(first, other, equal_nan=True) for other in others) != is_random


@pytest.mark.parametrize("name", GRADED)
def test_damage_grows_along_the_default_sweep(name):
    seeds = range(8 if name in ("with_probability", "wrong_labels") else 2)
    levels = registry()[name].severity.levels
    harm = [sum(damage(name, level, seed) for seed in seeds) for level in levels]
    assert harm[-1] > harm[0]
    assert harm == sorted(harm)


@pytest.mark.parametrize("name", [name for name in GRADED if name != "with_probability"])
def test_its_name_is_a_whole_scenario(name):
    scenario = resolve(Scenario.model_validate(name))
    assert scenario.levels == registry()[name].severity.levels
    assert registry()[name].__doc__.strip()


@pytest.mark.parametrize("name", [n for n in ON_ARRAYS if data_for(n).dtype == np.uint8])
def test_integers_give_what_floats_give(name):
    data = data_for(name)
    np.testing.assert_allclose(corrupt(name, data), corrupt(name, data.astype(float)), atol=1e-3)


@pytest.mark.parametrize("name", ON_ARRAYS)
def test_a_series_treats_each_item_as_an_array_would(name):
    item = data_for(name, 21)
    first, second = corrupt(name, np.stack([item, item]), wrap=Series)
    if not any(part.is_random for part in make_filter(name).walk()):
        np.testing.assert_array_equal(first, corrupt(name, item))
        np.testing.assert_array_equal(second, first)
    elif name != "with_probability":
        assert not np.array_equal(numbers(first), numbers(second), equal_nan=True)


def python_calls(work):
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("name", ON_ARRAYS)
def test_python_does_not_loop_over_items(name):
    item = data_for(name, 4)
    few, many = (np.stack([item] * n) for n in (500, 5000))
    corrupt(name, few, wrap=Series)
    calls = [python_calls(lambda x=x: corrupt(name, x, wrap=Series)) for x in (few, many)]
    assert calls[1] < calls[0] + 100


@pytest.mark.parametrize("name", ON_ARRAYS)
def test_an_empty_series_stays_empty(name):
    items = np.stack([data_for(name, 4)])[:0]
    assert corrupt(name, items, wrap=Series).shape == items.shape


@pytest.mark.parametrize("name", ON_SCANS)
def test_memory_peaks_below_three_runs_with_the_input(name):
    corrupt(name, make_scan())
    scan = make_scan((20, 20, 20), 150)
    tracemalloc.start()
    corrupt(name, scan)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + scan.signal.nbytes < 3 * scan.signal.nbytes


@pytest.mark.parametrize("name", ON_SCANS)
def test_holes_neither_spread_nor_heal(name, scan):
    signal = scan.signal.copy()
    signal[:, 0], signal[5, 7, 8, 6], signal[9] = np.nan, np.nan, 0
    result = corrupt(name, replace(scan, signal=signal)).signal
    np.testing.assert_array_equal(np.isnan(result), np.isnan(signal))
    assert not result[9].any()


@pytest.mark.parametrize("name", ON_SCANS)
def test_a_single_slice_works(name, scan):
    thin = replace(scan, signal=scan.signal[..., 6:7], brain=scan.brain[..., 6:7])
    result = corrupt(name, thin).signal
    assert result.shape == thin.signal.shape
    assert result.dtype == np.float32
    assert np.isfinite(result).all()


def test_filters_for_runs_are_refused_on_arrays():
    with pytest.raises(ValueError, match="Drift works on an fMRI Run, not on this Array"):
        Array(make_filter("drift"))
