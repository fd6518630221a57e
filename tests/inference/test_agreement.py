import numpy as np
import pytest
from sklearn.metrics import f1_score

from boldproof.inference.robustness.agreement import dice, map_r


def test_dice_is_f1_over_the_two_signs():
    a, b = np.random.default_rng(0).integers(3, size=(2, 200))
    assert dice(a, b) == pytest.approx(f1_score(b, a, labels=[1, 2], average="micro"))


def test_empty_and_opposite_maps():
    regions, empty = np.array([0, 1, 2]), np.zeros(3, int)
    assert dice(np.array([0, 2, 1]), regions) == dice(empty, regions) == 0
    assert np.isnan(dice(regions, empty))
    assert map_r(-regions, regions) == pytest.approx(-1)
    assert map_r(empty, regions) == 0
    assert np.isnan(map_r(regions, empty))
