"""The kinds of map in the viewer, and the figures that are saved of them."""

import base64
import gzip
import io
import re
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from boldproof import open_results
from boldproof.errors import InputError
from boldproof.report import save_map, write_report
from boldproof.report.findings import Findings
from boldproof.report.viewer import make_viewer

KINDS = {
    "regions": "passed the family-wise test",
    "all_regions": "may be false",
    "pattern": "a colour is no evidence",
    "probseg": "From 0.95",
    "weights": "only cancels noise",
    "survival_thermal": "the scenario “thermal”",
}


@pytest.fixture(scope="module")
def one_fails(planted, tmp_path_factory):
    """The planted study, had its largest region failed the family-wise test."""
    folder = shutil.copytree(planted, tmp_path_factory.mktemp("fails") / "results")
    table = pd.read_csv(folder / "clusters.tsv", sep="\t", dtype=str, keep_default_na=False)
    table.loc[0, "p_cluster"] = "0.5"
    table.iloc[[*range(1, len(table)), 0]].to_csv(folder / "clusters.tsv", sep="\t", index=False)
    write_report(folder)
    return folder


def layers(folder):
    """Each kind's bytes, which are 0 where nothing is shown, and its palette."""
    content = make_viewer(Findings(open_results(folder))).content
    (found,) = content["maps"]

    def unpack(key):
        return np.frombuffer(gzip.decompress(base64.b64decode(content["volumes"][key])), np.uint8)

    return {
        one["kind"]: (unpack(one["volume"]).reshape(found["shape"]), unpack(one["palette"]))
        for one in found["layers"]
    }


def choose(page, kind):
    page.select_option("select[name=layer]", kind)
    page.locator("#viewer .about", has_text=KINDS[kind]).wait_for()


def test_the_viewer_leads_with_the_regions_that_pass(visit, one_fails, table):
    clusters, shown = table(one_fails, "clusters"), layers(one_fails)
    assert np.count_nonzero(shown["regions"][0]) == clusters.query("p_cluster <= 0.05").voxels.sum()
    assert np.count_nonzero(shown["all_regions"][0]) == clusters.voxels.sum()
    page = visit(one_fails)
    assert page.input_value("select[name=layer]") == "regions"
    assert "≈" in page.inner_text("#viewer output")
    page.locator(".fails button").last.click()
    page.locator("#viewer .about", has_text=KINDS["all_regions"]).wait_for()
    assert "≈" in page.inner_text("#viewer output")


def test_every_kind_is_explained_and_only_the_probability_has_a_threshold(visit, one_fails):
    page = visit(one_fails)
    offered = page.eval_on_selector_all("[name=layer] option", "all => all.map(one => one.value)")
    assert offered == list(KINDS)
    for kind in KINDS:
        choose(page, kind)
        assert page.is_visible(".scale mark") == (kind == "probseg")
    choose(page, "probseg")
    mark, bar = (page.locator(f".scale {part}").bounding_box() for part in ("mark", "canvas"))
    assert page.inner_text(".scale mark") == "0.95"
    assert (mark["x"] + mark["width"] / 2 - bar["x"]) / bar["width"] == pytest.approx(0.9, abs=0.01)


def test_the_probability_is_bright_in_the_regions_and_nowhere_else(planted):
    steps, palette = layers(planted)["probseg"]
    is_bright = palette.reshape(-1, 4)[steps, 1] > 150
    np.testing.assert_array_equal(is_bright, open_results(planted).map("dseg").get_fdata() > 0)


def test_the_chosen_kind_outlasts_a_map_that_lacks_it(visit, simulate):
    dataset = {"subjects": 2, "runs": 3, "shape": [8, 8, 8]}
    write_report(folder := simulate(dataset, inference={"permutations": 0, "null_maps": 1}))
    page = visit(folder)
    choose(page, "weights")
    for index, kind in ((1, "pattern"), (0, "weights")):
        page.select_option("select[name=map]", index=index)
        page.locator("#viewer .about", has_text=KINDS[kind]).wait_for()
        assert page.input_value("select[name=layer]") == kind


def test_the_page_saves_the_map_that_it_shows_for_print(visit, left_sided):
    write_report(folder := left_sided("LAS"))
    page = visit(folder, width=390)
    page.evaluate("""() => {
        const { fillText } = CanvasRenderingContext2D.prototype;
        window.written = [];
        CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
            written.push(text), fillText.call(this, text, ...place);
        };
    }""")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a figure").click()
    Image.open(download.value.path()).verify()
    figure = Image.open(download.value.path())
    assert figure.width == 7.2 * 300
    assert figure.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    top = f"{np.abs(open_results(folder).map().get_fdata()).max():.3g}"
    assert {f"−{top}", top, "L", "R", "Pattern in regions (r)"} <= set(page.evaluate("written"))

    # The axial slice is the last, 48 mm wide of 50 × 50 / 48 + 50 + 48. Its region is on the left.
    red, _, blue = np.moveaxis(np.asarray(figure.convert("RGB"), int), -1, 0)
    axial = (red - blue > 100)[:-200, -round(figure.width * 48 / 150) :]
    assert np.nonzero(axial)[1].mean() / axial.shape[1] == pytest.approx(2.5 / 12, abs=0.08)


def test_python_saves_any_map_with_rasters_at_300_dpi_and_the_ends_of_its_scale(planted, tmp_path):
    save_map(planted, tmp_path / "weights.svg", "weights")
    weights = nib.load(planted / "maps/sub-01_model-enet_scenario-clean_weights.nii.gz")
    top = f"{np.abs(weights.get_fdata()).max():.3g}"
    svg = (tmp_path / "weights.svg").read_text("utf-8")
    assert f">−{top}<" in svg
    assert f">{top}<" in svg
    for text in (svg, (planted / "figures/pattern.svg").read_text("utf-8")):
        data, points = re.search(r'base64,([^"]+)"[^>]* width="([\d.]+)"', text).groups()
        backdrop = Image.open(io.BytesIO(base64.b64decode(data)))
        assert 72 * backdrop.width / float(points) == pytest.approx(300, abs=1)

    with pytest.raises(InputError, match=r"no kind 'shap'\. It has: regions"):
        save_map(planted, tmp_path / "shap.png", "shap")
