import html

import numpy as np

from boldproof.report import write_report


def test_the_report_says_what_was_trained_and_tested_on(run_study, tmp_path):
    """Three subjects whose two classes transfer perfectly, in one of eight namings."""
    rng = np.random.default_rng(0)
    y, runs = (
        rng.permuted(np.tile(np.arange(12) % 2, (12, 1)), axis=1).ravel(),
        np.arange(144) // 12,
    )
    X = rng.normal(size=(144, 5)) + 4 * y[:, None]
    np.savez(path := tmp_path / "data.npz", X=X, y=y, groups=runs % 4, subjects=runs // 4)
    folder = run_study(
        dataset={"kind": "arrays", "path": path},
        cv={"train": "run < 3"},
        inference={"permutations": 39},
    )
    write_report(folder)
    page = html.unescape((folder / "report.html").read_text("utf-8"))
    for words in (
        "trained on “run < 3” and tested on the rest",
        "a single split, as the two sides shared no run",
        "There were 144 samples",
        "renamed in only 8 ways",
        "test samples’ classes were permuted within every subject",
    ):
        assert words in page
