"""The right values of the filters for arrays, sound and text."""

import operator

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from boldproof import injection as inj
from boldproof.errors import InputError

BYTES = np.array([0, 3, 200, 255], np.uint8)


def apply(source, data):
    return (inj.Tuple if isinstance(data, tuple) else inj.Array)(source).generate_error(data)


@pytest.mark.parametrize(
    ("source", "expected", "dtype"),
    [
        (inj.Identity(), BYTES, np.uint8),
        (inj.Constant(9), [9] * 4, np.uint8),
        (inj.Constant(300), [300] * 4, np.int64),
        (inj.Missing(1, -1), [-1] * 4, np.int64),
        (inj.Missing(1), [np.nan] * 4, np.float32),
        (inj.Clip(2, 210), [2, 3, 200, 210], np.uint8),
        (inj.Clip(high=2.5), [0, 2.5, 2.5, 2.5], np.float32),
        (inj.GaussianNoise(0.5, 0), [0.5, 3.5, 200.5, 255.5], np.float32),
        (inj.ApplyFunction(lambda x: x * 2), [0, 6, 400, 510], np.int64),
        (inj.SensorDrift(0.5), [0.5, 4, 201.5, 257], np.float32),
        (inj.Difference(inj.Constant(1)), [1, -2, -199, -254], float),
        (inj.Minimum(inj.Identity(), inj.Constant(5)), [0, 3, 5, 5], float),
        (inj.Maximum(inj.Identity(), inj.Constant(5)), [5, 5, 200, 255], float),
        (300 - inj.Identity(), [300, 297, 100, 45], float),
        (inj.AsType(inj.SensorDrift(0.7), float, restore=True), [1, 4, 202, 255], np.uint8),
        (inj.AsType(inj.OcrErrors(1, {"2": "1"}), str, True), [0, 3, 100, 155], np.uint8),
    ],
)
def test_values_and_types(source, expected, dtype):
    np.testing.assert_array_equal(apply(source, BYTES), np.array(expected, dtype), strict=True)


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor"]
)
def test_operators_agree_with_python(name):
    operation = getattr(operator, name)
    result = apply(operation(inj.Identity(), inj.Constant(101)), BYTES)
    assert result.tolist() == [operation(value, 101) for value in BYTES.tolist()]


def test_both_sides_of_a_combination_have_their_own_noise():
    noise = inj.GaussianNoise(0, 1)
    assert apply(noise - noise, np.zeros(10_000)).std() == pytest.approx(2**0.5, rel=0.03)


@pytest.mark.parametrize(
    ("source", "data"),
    [
        (inj.AsType(inj.Identity(), "uint8"), [0.5]),
        (inj.AsType(inj.Identity(), "int8"), BYTES),
        (inj.GaussianNoise(0, 1), [2**60 + 1]),
        (inj.Identity() & 1, [0.5]),
    ],
)
def test_a_conversion_that_would_change_an_integer_is_refused(source, data):
    with pytest.raises(InputError, match="would round or wrap"):
        apply(source, data)


def test_noise_has_its_mean_and_deviation():
    steady = apply(inj.GaussianNoise(2, 3), np.zeros(50_000))
    assert (steady.mean(), steady.std()) == pytest.approx((2, 3), rel=0.02)
    growing = apply(inj.GrowingNoise(growth=2, std=1), np.zeros((3, 50_000)))
    np.testing.assert_allclose(growing.std(axis=1), [1, 3, 5], rtol=0.02)


def test_whole_items_are_hit_with_the_probability():
    tree = inj.Series(inj.Array(inj.WithProbability(inj.Constant(1), 0.3)))
    sums = tree.generate_error(np.zeros((10_000, 4))).sum(axis=1)
    assert set(sums) == {0, 4}
    assert np.mean(sums == 4) == pytest.approx(0.3, abs=0.015)


def test_one_member_of_a_tuple():
    rate, samples = apply(inj.OnMember(inj.Constant(1), 1), (8000, BYTES))
    assert (rate, samples.tolist()) == (8000, [1] * 4)


@pytest.mark.parametrize(("p_break", "p_recover"), [(0.05, 0.2), (0.8, 0.7), (1, 1)])
def test_gaps_follow_their_markov_chain(p_break, p_recover):
    gaps = np.isnan(apply(inj.Gaps(p_break, p_recover), np.zeros((100_000, 2))))
    np.testing.assert_array_equal(gaps[:, 0], gaps[:, 1])
    before, after = gaps[:-1, 0], gaps[1:, 0]
    assert after[~before].mean() == pytest.approx(p_break, abs=0.01)
    assert 1 - after[before].mean() == pytest.approx(p_recover, abs=0.01)


def test_sound_is_clipped_around_its_silence():
    assert apply(inj.SoundClipping(0.5), (1, np.array([-32768, 5], np.int16)))[1].tolist() == [
        -16384,
        5,
    ]
    assert apply(inj.SoundClipping(0.5), (1, BYTES))[1].tolist() == [64, 64, 192, 192]


def test_sound_gets_noise_at_its_snr():
    wave = (20_000 * np.sin(np.arange(50_000))).astype(np.int16)
    noise = apply(inj.SoundNoise(12), (8000, wave))[1] - wave
    assert 20 * np.log10(wave.std() / noise.std()) == pytest.approx(12, abs=0.1)


def test_dropouts_silence_all_channels_for_their_duration():
    _, wave = apply(inj.SoundDropouts(5, duration=0.02), (1000, np.ones((400_000, 2))))
    assert wave.mean() == pytest.approx(np.exp(-5 * 0.02), abs=0.005)
    edges = np.flatnonzero(np.diff(wave[:, 0], prepend=1, append=1))
    assert np.median(edges[1::2] - edges[::2]) == 20


def test_ocr_picks_among_the_lookalikes():
    text = apply(inj.OcrErrors(0.5, {"e": "co"}), "ex" * 10_000)
    assert text.count("x") == 10_000
    assert [text.count(c) for c in "eco"] == pytest.approx([5000, 2500, 2500], rel=0.06)
    assert apply(inj.OcrErrors(1), "5 8 x") == "S B x"
    assert set(apply(inj.OcrErrors(1), "o" * 500)) == set("0OQDce")


def test_upper_case_keeps_the_length():
    assert apply(inj.UpperCase(1), "größe é1") == "GRÖßE É1"
    assert apply(inj.UpperCase(0.2), "a" * 10_000).count("A") == pytest.approx(2000, rel=0.06)


def test_missing_areas_are_squares_within_one_text():
    lengths = [30, 12, 0, 25] * 4
    pages = np.array(["\n".join("a" * n for n in lengths)] * 3)

    def holes(radius):
        texts = apply(inj.MissingAreas(0.03, radius, value="#"), pages)
        return np.array([[list(line.ljust(30)) for line in text.split("\n")] for text in texts])

    centres, squares = holes(0), holes(2)
    expected = binary_dilation(centres == "#", np.ones((1, 5, 5))) & (centres != " ")
    assert (centres == "#").sum() > 10
    np.testing.assert_array_equal(squares == "#", expected)


def test_arithmetic_refuses_to_round_whole_numbers():
    assert apply(inj.Identity() * 3, [2**50 + 1]).tolist() == [3 * 2**50 + 3]
    with pytest.raises(ValueError, match="would be rounded"):
        apply(inj.Identity() * 3, [2**52 + 1])
