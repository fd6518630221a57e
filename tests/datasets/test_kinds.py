"""A kind of dataset is one file, and costs a start little."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from boldproof import open_results
from boldproof.config.schema import schema_text
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.sources import kinds

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text("utf-8")
QUICK = {"models": [{"adapt": False}], "inference": {"permutations": 19, "null_maps": 19}}


@pytest.fixture
def text_kind(tmp_path, monkeypatch):
    """The guide's example, as if it lay among the other kinds."""
    example = re.search(r"kinds/text\.py`:\s*```python\n(.*?)```", GUIDE, re.DOTALL)[1]
    (tmp_path / "text.py").write_text(example)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    yield
    sys.modules.pop(f"{kinds.__name__}.text", None)


def test_a_new_kind_scores_as_the_same_arrays_do(text_kind, tmp_path, run_study):
    rng = np.random.default_rng(0)
    runs, y = np.repeat(range(4), 12), rng.permuted(np.tile([2, 3], (4, 6)), axis=1).ravel()
    X = rng.normal(size=(48, 5)) + y[:, None]
    np.savetxt(tmp_path / "data.txt", np.column_stack([np.ones(48), runs, y, X]))
    np.savez(tmp_path / "data.npz", X=X, y=y, groups=runs, subjects=np.ones(48, int))
    text, arrays = (
        open_results(run_study(dataset={"kind": kind, "path": tmp_path / name}, **QUICK))
        for kind, name in (("text", "data.txt"), ("arrays", "data.npz"))
    )
    assert text.summary.equals(arrays.summary)
    assert text.summary.query("metric == 'balanced_accuracy'")["mean"].item() > 0.7
    assert not text.provenance["is_brain"]


def test_a_new_kind_is_checked_and_described(text_kind):
    with pytest.raises(InputError, match=r"dataset: unknown key 'pth'. Did you mean 'path'?"):
        parse_study({"dataset": {"kind": "text", "pth": "data.txt"}})
    with pytest.raises(InputError, match=r"Did you mean 'text'?"):
        parse_study({"dataset": {"kind": "txt"}})
    assert "The text file." in schema_text()


def test_no_kind_imports_a_slow_library():
    code = (
        "import sys, boldproof.planning.plan; from boldproof.config.dataset import *;"
        "[find_kind(kind) for kind in list_kinds()]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "boldproof.sources.kinds.images" in loaded
    assert not {"nibabel", "pandas", "scipy.ndimage", "sklearn", "bidsschematools"} & set(loaded)
