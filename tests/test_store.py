import numpy as np
import pytest

from boldproof import store


@pytest.mark.parametrize("how", [{}, {"compress": True}, {"mapped": True}])
def test_arrays_come_back_equal_and_editing_them_leaves_the_file(tmp_path, how):
    rng = np.random.default_rng(0)
    large, turned = rng.random((301, 999), np.float32), rng.random((501, 301)).T
    store.save(path := tmp_path / "a.npz", {"a": [large, np.arange(3)], "b": turned}, **how)
    store.load(path, "a")["a"][0][:] = 0
    loaded = store.load(path)
    np.testing.assert_equal(loaded, {"a": [large, np.arange(3)], "b": turned})
    assert loaded["b"].flags.aligned
