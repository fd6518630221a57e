import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from boldproof.report import write_report

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--no-first-run"]
FACES = {"column": "trial_type", "classes": ["face", "house"]}
SMALL = {"kind": "simulated", "runs": 6, "volumes": 80, "shape": [14, 16, 14], "effect": 4}


@pytest.fixture(scope="session")
def simulate(run_study):
    """A small simulated study's results, without a report."""

    def run(dataset=None, **settings):
        defaults = {"target": FACES, "scenarios": [], "inference": {"permutations": 39}}
        return run_study(dataset=SMALL | (dataset or {}), **defaults | settings)

    return run


@pytest.fixture(scope="session")
def planted(simulate):
    """A study with regions, whose score and map both break, and its report."""
    thermal = {"name": "thermal", "error": "thermal_noise", "sweep": {"tsnr": [40, 10, 2.5]}}
    write_report(folder := simulate(scenarios=[thermal], draws=2, inference={"permutations": 199}))
    return folder


@pytest.fixture(scope="session")
def odd_names():
    return ["$x_1$", "<b>a</b>", "=1+1", "</script><img src=x onerror=alert(1)>", "_007"]


@pytest.fixture(scope="session")
def oddly_named(run_study, tmp_path_factory, odd_names):
    """Small pictures whose classes and model have names that look like code, and their report."""
    y = np.tile(np.arange(5), 24)
    X = np.random.default_rng(0).normal(size=(len(y), 10, 6))
    for k in range(5):
        X[y == k, 2 * k : 2 * k + 2, :3] += 2
    path = tmp_path_factory.mktemp("odd") / "pictures.npz"
    np.savez(path, X=X, y=np.array(odd_names)[y], groups=np.arange(len(y)) // 30)
    folder = run_study(
        dataset={"kind": "arrays", "path": path, "ordered": False},
        models=[{"name": "@<i>m</i>"}],
        inference={"permutations": 39},
    )
    write_report(folder)
    return folder


@pytest.fixture(scope="session")
def left_sided(run_study, tmp_path_factory):
    """A study of maps whose one region is left, in front and low, stored in any orientation."""

    def run(axes):
        folder, rng = tmp_path_factory.mktemp(axes), np.random.default_rng(0)
        affine = nib.affines.from_matvec(np.diag([4.0, 5, 6]), [-22, -25, -21])
        scores = rng.normal(size=24)
        for number, score in enumerate(scores):
            volume = rng.normal(10, size=(12, 10, 8)).astype(np.float32)
            volume[1:4, 6:9, 1:4] += 3 * score
            turn = nib.orientations.ornt_transform(
                nib.io_orientation(affine), nib.orientations.axcodes2ornt(axes)
            )
            nib.save(nib.Nifti1Image(volume, affine).as_reoriented(turn), folder / f"{number}.nii")
        table = pd.DataFrame({"image": [f"{n}.nii" for n in range(24)], "score": scores})
        table.to_csv(folder / "table.csv", index=False)
        return run_study(
            dataset={"kind": "images", "path": folder, "table": "table.csv"},
            target={"column": "score"},
            inference={"permutations": 39},
            scenarios=[{"error": "gaussian_noise", "sweep": {"std": [0.1]}}],
            draws=1,
        )

    return run


@pytest.fixture(scope="session")
def table():
    """A table, read with nothing of boldproof's."""

    def read(folder, name, **wanted):
        rows = pd.read_csv(folder / f"{name}.tsv", sep="\t", dtype={"subject": str})
        for column, value in wanted.items():
            rows = rows[rows[column] == value]
        return rows

    return read


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("these tests drive the report in Chromium, which is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report alone and offline. The test fails if it complains or asks for anything."""
    context, problems = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)

    def open_page(folder, width=1280):
        address = shutil.copy(folder / "report.html", tmp_path / "mailed.html").as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("request", lambda to: to.url.split("?")[0] == address or problems.append(to.url))
        page.goto(address)
        if page.locator("#viewer").count():
            page.locator("#viewer output:not(:empty)").wait_for()
        return page

    yield open_page
    context.close()
    assert [problem for problem in problems if not problem.startswith("data:")] == []
