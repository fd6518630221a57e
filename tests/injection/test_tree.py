import numpy as np
import pytest

from boldproof.errors import InputError
from boldproof.injection import (
    Array,
    Filter,
    GaussianNoise,
    Missing,
    Probability,
    SensorDrift,
    Series,
    SoundClipping,
    Tuple,
    TupleSeries,
    UpperCase,
)


class Scale(Filter):
    factor: float
    p: Probability = 1.0

    def apply(self, data, rng):
        data *= self.factor
        return data


def test_each_member_of_a_tuple_gets_its_own_filters():
    X, y = np.ones((1000, 3)), np.ones(1000)
    y_node = Array()
    tree = TupleSeries([Array(), y_node])
    y_node.add_filter(Missing("p", "value"))
    new_X, new_y = tree.generate_error((X, y), {"p": 0.3, "value": np.nan})
    np.testing.assert_array_equal(new_X, X)
    assert new_X is not X
    assert np.isnan(new_y).mean() == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_nested_series_peel_axes_from_the_left(depth):
    tree = Array(SensorDrift(1))
    for _ in range(depth):
        tree = Series(tree)
    np.testing.assert_array_equal(
        tree.generate_error(np.zeros((2, 3, 4))), np.indices((2, 3, 4))[depth] + 1
    )


def test_lists_may_be_ragged_and_nested_with_tuples():
    tree = Series(TupleSeries([Series(Array(Scale(2))), Array(UpperCase(1))]))
    data = [([[1.0], [2.0, 3.0]], ["a", "b"]), ([[4.0]], ["c"])]
    (first, first_text), (second, _) = tree.generate_error(data)
    assert [list(row) for row in first] == [[2], [4, 6]]
    assert list(first_text) == ["A", "B"]
    assert second == [[8]]
    assert data[0][0] == [[1], [2, 3]]


def test_a_list_and_an_array_of_the_same_rows_get_the_same_noise(rng):
    tree, rows = Series(Array(GaussianNoise(0, 1))), rng.random((5, 3))
    np.testing.assert_array_equal(tree.generate_error(list(rows)), tree.generate_error(rows))


def test_plain_values_stay_plain():
    assert Array(Scale(2)).generate_error(1.5) == 3
    assert Array(UpperCase(1)).generate_error("text") == "TEXT"
    assert Series(Array(UpperCase(1))).generate_error(["a", "bc"]) == ["A", "BC"]


def test_numbers_among_text_stay_numbers():
    assert Series(Array(Missing(0))).generate_error([[1, "a"], [2.5, "b"]]) == [
        [1, "a"],
        [2.5, "b"],
    ]


def test_every_level_gets_the_same_noise_even_after_another_filter():
    tree = Array(Missing("p", 0), GaussianNoise(0, "std"))
    weak = tree.generate_error(np.zeros(50), {"p": 0.1, "std": 1})
    np.testing.assert_allclose(
        tree.generate_error(np.zeros(50), {"p": 0.9, "std": 3}), 3 * weak, 1e-6
    )


def test_a_tree_prints_itself():
    tree = TupleSeries([Series(Array(Missing("p"))), Array(Scale(2))])
    assert str(tree).splitlines() == [
        "TupleSeries",
        "  Series",
        "    Array",
        "      Missing(p='p', value=nan)",
        "  Array",
        "    Scale(factor=2, p=1.0)",
    ]


class Forgetful(Filter):
    def apply(self, data, rng):
        data += 1


PAIR = TupleSeries([Array(), Series(Array(Missing("p")))])
ZEROS = np.zeros(3)


@pytest.mark.parametrize(
    ("tree", "data", "parameters", "message"),
    [
        (PAIR, (ZEROS, ZEROS), {"pp": 1}, r"TupleSeries\[1\] > Series > Array > Missing: .*'pp'"),
        (PAIR, (ZEROS, ZEROS), {"p": 1.5}, "Missing: `p` is 1.5. It must be a number from 0 to 1"),
        (PAIR, (ZEROS, ZEROS), {"p": np.nan}, "from 0 to 1"),
        (PAIR, (ZEROS, ZEROS), {"p": "much"}, "must be a number"),
        (PAIR, ZEROS, {"p": 0}, r"TupleSeries expects a tuple of 2 members.*shape \(3,\)"),
        (PAIR, (ZEROS, ZEROS[:2]), {"p": 0}, r"lengths are \[3, 2\]"),
        (Series(Series(Array())), ZEROS, {}, "Series > Series expects one more axis"),
        (Series(Array()), 3, {}, "Series expects an array or a list"),
        (Array(), [[1], [2, 3]], {}, "Array expects rows of one length"),
        (Array(), {"a": 1}, {}, "Array expects an array.*got dict"),
        (Tuple(), ZEROS, {}, "Tuple expects a tuple"),
        (Tuple(SoundClipping(1)), (ZEROS, 8000), {}, r"SoundClipping: it needs \(rate, samples\)"),
        (Array(GaussianNoise(0.5)), ZEROS, {}, "`std` has no value"),
        (Array(GaussianNoise(0, 1)), "text", {}, "needs numbers"),
        (Array(UpperCase(1)), ZEROS, {}, "needs text"),
        (Array(Missing(0.1, "value")), ZEROS, {}, "'value' is neither a number nor"),
        (Array(Scale(2, p=2)), ZEROS, {}, "Scale: `p` is 2"),
        (Array(Forgetful()), ZEROS, {}, "Forgetful: apply gave None"),
        (Series(Array(SensorDrift(1))), ZEROS, {}, "needs a time axis"),
    ],
)
def test_a_mistake_is_named_with_its_node(tree, data, parameters, message):
    with pytest.raises(InputError, match=message):
        tree.generate_error(data, parameters)
