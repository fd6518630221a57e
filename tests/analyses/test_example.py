"""The example with several analyses, from the command line, on real data."""

import subprocess
import sys
from pathlib import Path

from boldproof import open_results

EXAMPLE = Path(__file__).parents[2] / "examples" / "haxby_analyses.yaml"


def test_haxbys_analyses(real_data, tmp_path):
    (tmp_path / "data").symlink_to(real_data)
    command = [Path(sys.executable).with_name("boldproof"), "run", EXAMPLE, "--cores", "2"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    results = open_results(tmp_path / "results" / "haxby_analyses")
    clean = results.summary.query(
        "model == 'ridge' and metric == 'balanced_accuracy' and scenario == 'clean'"
    )
    assert list(clean.analysis.unique()) == ["faces", "tools", "animacy", "tissue", "timecourse"]
    faces = clean.query("analysis == 'faces'")["mean"].item()
    assert faces >= 0.8  # scikit-learn's logistic regression scores 0.838
    assert clean.query("lag == 0")["mean"].item() == faces
    assert results.rois.set_index("roi").voxels.to_dict() == {"gray": 28, "white": 34}
    assert clean.query("roi == 'gray'").p_corrected.item() <= 0.05
    assert set(results.breakpoints.query("model == 'ridge'").roi) == {"gray", "white"}
