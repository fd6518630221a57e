"""The guide's examples of a kind of analysis and of a stage, each added as one file."""

import re
import sys
from pathlib import Path

import pytest

from boldproof import stages
from boldproof.analyses import kinds

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text("utf-8")
RIDGE = [{"name": "enet", "adapt": False}]


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    added = []

    def add(package, name):
        example = re.search(rf"/{name}\.py`[^`]*```python\n(.*?)```", GUIDE, re.DOTALL)[1]
        (folder := tmp_path / "added").mkdir()
        (folder / f"{name}.py").write_text(example)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
        added.append(f"{package.__name__}.{name}")

    yield add
    for module in added:
        sys.modules.pop(module, None)


def test_a_kind_of_analysis_is_one_file(add_file, run, scans):
    add_file(kinds, "shifts")
    together = run(dataset=scans, models=RIDGE, shifts=[0, 3]).summary.query("metric == 'auc'")
    apart = run(dataset=scans, models=RIDGE, target={"onset_shift": 3}).summary
    assert (
        together.query("lag == 3")["mean"].tolist()
        == apart.query("metric == 'auc'")["mean"].tolist()
    )
    assert together.p_corrected.notna().all()


def test_a_stage_is_one_file(add_file, run, maps):
    add_file(stages, "hits")
    results = run(**maps.study, models=RIDGE)
    lines = (results.folder / "hits.tsv").read_text().splitlines()
    accuracy = results.summary.query("metric == 'accuracy'").set_index("subject")["mean"]
    assert lines == ["subject\thits", *(f"{name}\t{round(24 * accuracy[name])}" for name in "abc")]
    assert (results.folder / "details" / "sub-a_hits.txt").read_text() == lines[1][2:]
