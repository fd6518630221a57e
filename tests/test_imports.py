from graphlib import TopologicalSorter

import grimp
import numba
import pytest

from boldproof.compiling import cached_njit


def test_no_module_imports_itself_in_a_cycle():
    """import-linter compares siblings. This covers a package's `__init__` and its children too."""
    graph = grimp.build_graph("boldproof", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("boldproof.core.space") < order.index("boldproof.stages.load")


def test_compiled_code_needs_no_cache(monkeypatch):
    """numba finds no place for one with a read-only install and home."""
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    def double(value):
        return 2 * value

    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    assert cached_njit()(double)(21) == 42
