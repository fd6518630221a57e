from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_in_a_cycle():
    """import-linter compares siblings. This covers a package's `__init__` and its children too."""
    graph = grimp.build_graph("boldproof", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("boldproof.core.space") < order.index("boldproof.stages.load")
