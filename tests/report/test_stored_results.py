"""Results that users stored open in every later release.

`format_1.zip` is a small simulated study as boldproof 0.1.0 published it, without its page and
figures. It must never be made again: a later format gets an archive of its own.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boldproof import open_results, store
from boldproof.report import answers, write_report
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study
from boldproof.report.verdicts import give_answers


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    return tmp_path


def test_format_1_opens(stored):
    results = open_results(stored)
    score = results.summary.iloc[0]
    assert (score.subject, score.model, score.metric) == ("01", "enet", "balanced_accuracy")
    assert (score["mean"], score.p_value) == pytest.approx((0.840, 0.025), abs=5e-4)
    assert np.count_nonzero(results.map("dseg").dataobj) == results.clusters.voxels.sum() == 13
    assert results.map(scenario="thermal", level=2).shape == (8, 8, 8)
    assert len(results.details("01", "enet")["scores"]["balanced_accuracy"]["null"]) == 39
    assert len(results.data("01")["measures"]) == 4


def test_format_1_keeps_every_cell_and_gains_the_new_columns(stored, planted):
    before = {path: path.read_bytes() for path in stored.rglob("*.*")}
    old, new = open_results(stored), open_results(planted)
    for path in stored.glob("*.tsv"):
        written = pd.read_csv(path, sep="\t", dtype={"subject": str})
        table = old.tables[path.stem]
        same = table[written.columns]
        pd.testing.assert_frame_equal(same, written.astype(same.dtypes))
        assert set(table.analysis) == {"main"}
        assert table.drop(columns=[*written.columns, "analysis"]).isna().all(axis=None)
    for name, table in new.tables.items():
        pd.testing.assert_series_equal(old.tables[name].dtypes, table.dtypes)
    assert old.provenance.keys() == new.provenance.keys()
    assert old.analysis().decoders[0].null.distinct == 80_000
    assert before == {path: path.read_bytes() for path in stored.rglob("*.*")}


def test_format_1_is_described_as_it_was_analysed(stored):
    text = str(describe_study(Findings(open_results(stored))))
    for words in (
        "an elastic net (Zou and Hastie, 2005; squared loss; L1 ratio 0.001)",
        "approximated the elastic net, took the penalty nearest a weak default",
        "The 39 null maps for “enet” were the patterns of decoders fitted to permuted labels.",
        "each voxel of the pattern was converted to a z-score against null maps",
        "Thermal noise: the tSNR was 20 or 2. This error affected the training and the test data.",
        "boldproof 0.1.0",
    ):
        assert words in text
    for later in ("family-wise", "ridge regressions", "were produced on"):
        assert later not in text


def test_format_1_gives_the_report_that_it_gave(stored):
    write_report(stored)
    real, where, breaks = answers(stored)
    assert "accuracy of 0.840 (95% CI 0.721 to 0.914; chance 0.500)" in real
    assert "In 4 regions." in where
    assert "13 voxels stood out" in where
    assert "over chance at tSNR = 16.8" in breaks
    assert "L1 ratio 0.001" in (stored / "methods" / "methods.md").read_text("utf-8")
    page = (stored / "report.html").read_text("utf-8")
    for part in ("viewer", "slider-thermal", "figure-glass_brain", "figure-carpet", "methods"):
        assert f'id="{part}"' in page


def test_a_warning_about_the_maps_stands_under_their_answer(stored):
    warning = "The real labels chose a far heavier penalty than the permuted ones."
    path = stored / "details" / "sub-01_model-enet.npz"
    store.save(
        path, store.load(path) | {"warnings": {warning: ["clean"]}, "map_warnings": [warning]}
    )
    real, where, _ = give_answers(Findings(open_results(stored)))
    assert warning in where.cautions
    assert warning not in real.cautions
