"""Every section of the page, whole and legible on a phone, on a desktop and on paper."""

import pkgutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from boldproof.report import sections, write_report
from boldproof.sources import simulation
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation.anatomy import make_anatomy

LOOK = (Path(__file__).parent / "layout.js").read_text("utf-8")
# Columns break as pages do, and their breaks can be measured.
AS_PAGES = "main { width: 673px; height: 986px; padding: 0; columns: 673px; column-gap: 0;"
AS_PAGES += " column-fill: auto } .chapter + .chapter { break-before: column }"
STRANDED = """() => {
    const sheet = element => Math.floor((element.getClientRects()[0].left + 1) / 673);
    const parts = [...document.querySelectorAll("h1, h2, h3, h4, p, pre, tr, li, img, .screen")]
        .filter(part => part.checkVisibility());
    return parts.filter((part, k) => /^H/.test(part.tagName) && sheet(part) !== sheet(parts[k + 1]))
        .map(heading => heading.textContent);
}"""
SHAPE = (8, 10, 8)


def with_choices(bids):
    """Two subjects whose trials are also gambles."""
    settings = SimulatedDataset(
        subjects=2, runs=3, volumes=70, shape=SHAPE, effect=8, design="event"
    )
    simulation.simulate(settings, 0, bids)
    rng = np.random.default_rng(0)
    for path in sorted(bids.glob("sub-*/func/*_events.tsv")):
        events = pd.read_table(path)
        gain, loss = rng.integers(1, 20, (2, len(events)))
        choice = (gain - loss > rng.logistic(0, 4, len(events))).astype(int)
        events.assign(gain=gain, loss=loss, choice=choice).to_csv(path, sep="\t", index=False)
    return {"path": bids}


@pytest.fixture(scope="module")
def everything(run_study, tmp_path_factory):
    """A group whose analyses bring up every section. The first is of ROIs and lags."""
    head, atlas = make_anatomy(SHAPE), tmp_path_factory.mktemp("atlas") / "atlas.nii"
    nib.save(nib.Nifti1Image(np.uint8(1 + np.indices(SHAPE)[0] // 4), head.affine), atlas)
    sides = enumerate(("left", "right"), 1)
    rois = {f"the whole {side} hemisphere": {"region": atlas, "labels": k} for k, side in sides}
    scenarios = [
        {"error": "thermal_noise", "sweep": {"tsnr": [20, 2]}},
        {"error": "residual_motion", "sweep": {"fd": [4]}},
    ]
    model = {"model": "prospect", "variable": "value", "options": {"utility": "linear"}}
    folder = run_study(
        dataset=with_choices(tmp_path_factory.mktemp("bids")),
        target={"classes": ["face", "house"]},
        models=[{"name": "ridge", "adapt": False}],
        inference={"permutations": 39, "null_maps": 39},
        atlas={"image": atlas},
        scenarios=[],
        draws=1,
        analyses=[
            {"name": "lagged", "rois": rois, "lags": [4, 6]},
            {"name": "whole", "scenarios": scenarios},
            {"name": "adjusted", "covariates": ["value"], "searchlight": 20},
            {"name": "gambles", "target": {"behaviour": model}},
        ],
        comparisons=[[{"analysis": "lagged", "roi": roi, "lag": 4} for roi in rois]],
    )
    write_report(folder)
    return folder


def looks(page):
    """For each analysis in turn, its faults and what it shows."""
    for header in page.locator("header").all():
        page.evaluate("id => { location.hash = id }", header.get_attribute("id"))
        yield page.evaluate(LOOK)


@pytest.mark.parametrize("study", ["planted", "oddly_named", "everything"])
def test_a_phone_shows_all_that_a_desktop_does_and_neither_clips_it(visit, request, study):
    folder = request.getfixturevalue(study)
    for phone, desktop in zip(looks(visit(folder, 390)), looks(visit(folder)), strict=True):
        assert phone["faults"] + desktop["faults"] == []
        assert phone["shown"] == desktop["shown"]


def test_the_look_finds_each_kind_of_fault(visit, planted):
    page = visit(planted, 390)
    page.evaluate(
        "([wide, narrow] = document.querySelectorAll('#figure-carpet img'), narrow.src = wide.src)"
    )
    page.add_style_tag(
        content="#maps > h2 { width: 500px } #data { max-height: 9rem; overflow: hidden }"
    )
    faults = " ".join(page.evaluate(LOOK)["faults"])
    for fault in ("maps leaves the screen", "data is cut off", "figure-carpet has text of"):
        assert fault in faults


def test_those_studies_have_every_section(visit, everything):
    ids = visit(everything).eval_on_selector_all("section", "all => all.map(one => one.id)")
    modules = {found.name for found in pkgutil.iter_modules(sections.__path__)}
    assert modules == {name for name in modules for id in ids if id.endswith(name)}


def test_a_study_that_opens_with_rois_and_lags_shows_its_whole_mask(visit, everything):
    caption = visit(everything).locator("[id$=mask] figcaption").first.inner_text()
    assert f"the {make_anatomy(SHAPE).brain.sum()} voxels from which the ROIs were cut" in caption


def test_paper_has_every_analysis_whole_and_with_its_wide_figures(visit, everything):
    page = visit(everything, width=673)  # A4 less the margins
    page.emulate_media(media="print")
    shown = page.evaluate(LOOK)["shown"]
    assert {"analysis-lagged_family", "analysis-whole_robustness"} <= set(shown)
    assert page.locator(".chart img + img:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 673
    assert page.locator("nav:visible, .save:visible, input:visible").count() == 0


@pytest.mark.parametrize("study", ["planted", "everything"])
def test_paper_strands_no_heading(visit, request, study):
    page = visit(request.getfixturevalue(study), width=673)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.add_style_tag(content=AS_PAGES)
    assert page.evaluate(STRANDED) == []
    page.add_style_tag(content="section > h2 { break-after: column }")
    assert "Decoding" in page.evaluate(STRANDED)
