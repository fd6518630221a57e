"""The report in a browser with no network."""

import re
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pytest

from boldproof.report import answers, write_report
from boldproof.report.page import folder_hider

CENTRE_OF_COLOUR = """source => {
    const canvas = new OffscreenCanvas(
        source.naturalWidth ?? source.width, source.naturalHeight ?? source.height);
    canvas.getContext("2d").drawImage(source, 0, 0);
    const { data, width, height } = canvas.getContext("2d").getImageData(
        0, 0, canvas.width, canvas.height);
    const coloured = [...Array(width * height).keys()].filter(k => data[4 * k] > data[4 * k + 2]);
    const mean = place => coloured.reduce((sum, k) => sum + place(k) + 0.5, 0) / coloured.length;
    return [mean(k => k % width) / width, mean(k => Math.floor(k / width)) / height];
}"""
SIDES = "slice => ['::before', '::after'].map(side => getComputedStyle(slice, side).content)"


def numbers(text):
    found = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", text.replace("−", "-").replace(",", ""))
    return [float(number) for number in found]


def cells(rows):
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")


def test_it_opens_with_the_answers_that_the_terminal_gets(visit, planted):
    (page := visit(planted)).add_style_tag(content=".evidence { display: none }")
    shown = page.locator(".answer").all_inner_texts()
    assert len(shown) == 3
    for on_page, plain in zip(shown, answers(planted), strict=True):
        assert on_page.split() == plain.replace("Caution:", "").split()


def test_the_scores_are_those_of_the_tables(visit, planted, table):
    page = visit(planted)
    summary = table(planted, "summary", scenario="clean").dropna(subset="chance")
    shown = [numbers(" ".join(row[2:])) for row in cells(page.locator("#table-scores tbody tr"))]
    columns = ["mean", "ci_low", "ci_high", "chance"]
    np.testing.assert_allclose(np.array(shown)[:, :4], summary[columns], atol=5.1e-4)
    np.testing.assert_allclose(np.array(shown)[:, 4], summary.p_value, rtol=0.05)

    folds = table(planted, "scores", scenario="clean", metric="balanced_accuracy")
    shown = [numbers(" ".join(row[2:])) for row in cells(page.locator("#table-folds tbody tr"))]
    wide = folds.pivot(index="fold", columns="model", values="value")[["enet", "control"]]
    np.testing.assert_allclose(shown, wide, atol=5.1e-4)


def test_the_curves_and_breaking_points_are_those_of_the_tables(visit, planted, table):
    page = visit(planted)
    levels = np.array(cells(page.locator("#table-levels-thermal tbody tr")))
    for column, metric in ((1, "balanced_accuracy"), (4, "map_r"), (5, "dice_clean")):
        curve = table(planted, "summary", model="enet", scenario="thermal", metric=metric)
        assert numbers(" ".join(levels[:, 0])) == curve.level.tolist()
        np.testing.assert_allclose(numbers(" ".join(levels[:, column])), curve["mean"], atol=6e-4)
    points = table(planted, "breakpoints", model="enet")
    (row,) = cells(page.locator("#table-breakpoints tbody tr"))
    shown = [numbers(cell)[0] for cell in row[2:]]
    np.testing.assert_allclose(shown, [points.own_level.iloc[0], *points.level], rtol=5e-3)


def test_each_cluster_leads_the_viewer_to_its_peak(visit, planted, table):
    page, clusters = visit(planted), table(planted, "clusters")
    rows = page.locator(".clusters:visible tbody tr")
    assert rows.count() == len(clusters) > 1
    for row, cluster in zip(rows.all(), clusters.itertuples(), strict=True):
        row.get_by_role("button").press("Enter")
        page.locator("#viewer output", has_text="≈").wait_for()
        peak = [cluster.x, cluster.y, cluster.z]
        *place, value = numbers(page.locator("#viewer output").inner_text())
        assert place == pytest.approx(peak, abs=0.051)
        assert value == pytest.approx(cluster.peak_value, abs=0.01)
        assert numbers(row.inner_text())[1] == cluster.voxels
        assert numbers(row.inner_text())[-3:] == place
        assert {"positive": "face", "negative": "house"}[cluster.sign] in row.inner_text()


def test_the_viewer_follows_the_mouse_and_the_keys(visit, planted):
    page = visit(planted)
    image = nib.load(planted / "maps/sub-01_model-enet_scenario-clean_weights.nii.gz")
    page.get_by_label("Show").select_option("Weights")
    page.locator("#viewer .slice[aria-label^=Weights]").first.wait_for()
    axial = page.locator("#viewer .pane").nth(2)
    axial.locator("input").fill("7")
    size = axial.locator(".slice").bounding_box()
    axial.locator(".slice").click(
        position={"x": size["width"] * 4.5 / 14, "y": size["height"] * (1 - 9.5 / 16)}
    )
    for key, voxel in ((None, (4, 9, 7)), ("ArrowRight", (5, 9, 7)), ("ArrowDown", (5, 8, 7))):
        if key:
            page.keyboard.press(key)
        *place, value = numbers(page.locator("#viewer output").inner_text())
        assert place == pytest.approx(nib.affines.apply_affine(image.affine, voxel), abs=0.051)
        step = np.abs(image.get_fdata()).max() / 254
        assert value == pytest.approx(image.get_fdata()[voxel], rel=0.06, abs=1.1 * step)


def test_after_back_the_controls_agree_with_the_pictures(visit, oddly_named, planted):
    def leave_and_return(page):
        page.goto(f"{page.url}?elsewhere")  # After a data: address, Chromium restores nothing.
        page.go_back()
        page.locator("#viewer output:not(:empty)").wait_for()
        page.wait_for_timeout(300)  # Browsers restore controls after the page has loaded.

    (page := visit(oddly_named)).press("select[name=map]", "End")
    leave_and_return(page)
    name = page.input_value("select[name=map]").split(" · ")[1]
    assert f"with {name} where it is orange" in page.locator("#viewer .about").inner_text()
    assert name in page.locator(".clusters:visible").inner_text()
    assert page.input_value("select[name=layer]")

    (page := visit(planted)).press(".slider input", "End")
    leave_and_return(page)
    assert page.locator(".slider .frame").nth(int(page.input_value(".slider input"))).is_visible()


def test_a_simulated_study_says_so(visit, planted, oddly_named):
    assert visit(planted).inner_text("h1").endswith(", in simulated data")
    assert "The data is simulated" in answers(planted)[0]
    assert "simulated" not in visit(oddly_named).inner_text("header")


def test_the_slider_steps_through_the_levels(visit, planted, table):
    page = visit(planted)
    frame, pictures = page.locator("#slider-thermal .frame:visible"), set()
    curve = table(planted, "summary", model="enet", metric="balanced_accuracy")
    for row in curve.itertuples():
        assert (
            "Clean" if row.scenario == "clean" else f"tSNR = {row.level:g}"
        ) in frame.inner_text()
        assert f"accuracy {row.mean:.3f}" in frame.inner_text()
        pictures.add(frame.locator("img").first.get_attribute("src"))
        page.locator("#slider-thermal input").press("ArrowRight")
    assert len(pictures) == len(curve) == 4


@pytest.mark.parametrize("axes", ["RAS", "LAS", "PIL"])
def test_a_left_region_is_drawn_on_the_side_marked_left(visit, left_sided, axes):
    write_report(folder := left_sided(axes))
    page = visit(folder)
    left, front, low = 2.5 / 12, 7.5 / 10, 2.5 / 8
    panes = page.locator("#viewer .slice").all()
    expected = [("PA", front, low), ("LR", left, low), ("LR", left, front), ("LR", left, front)]
    slices = [*panes, page.locator(".slider .frame:visible .slice").last]
    for drawn, (sides, across, up) in zip(slices, expected, strict=True):
        assert drawn.evaluate(SIDES) == [f'"{side}"' for side in sides]
        centre = drawn.locator("canvas, img").last.evaluate(CENTRE_OF_COLOUR)
        assert centre == pytest.approx([across, 1 - up], abs=0.1)
    assert -18 <= numbers(page.locator("#viewer output").inner_text())[0] <= -10


def test_a_report_names_no_folder_of_its_study(planted, oddly_named, tmp_path_factory):
    for folder in (planted, oddly_named):
        page = (folder / "report.html").read_text("utf-8")
        assert str(tmp_path_factory.getbasetemp()) not in page
        assert f"output: …/{folder.name}\n" in page
    assert "path: …/pictures.npz" in page


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("path: /lab/Ana Díaz/my study/bids", "path: …/bids"),
        ("/lab/Ana Díaz/rois/v1.nii is empty", "…/rois/v1.nii is empty"),
        ("{cache: /home/ana, other: '/home/ana/x'}", "{cache: …, other: '…/x'}"),
        ("read /raid/7/a.nii.", "read …/a.nii."),
        ("“/ba/” against “/a/b/”, n/a, data/lab/x", "“/ba/” against “/a/b/”, n/a, data/lab/x"),
    ],
)
def test_folders_are_hidden_and_names_are_not(monkeypatch, text, shown):
    monkeypatch.setenv("HOME", "/home/ana")
    study = {"dataset": {"path": "/lab/Ana Díaz/my study/bids"}, "target": {"classes": ["/a/b/"]}}
    provenance = SimpleNamespace(study=study, sha256={"/raid/7/a.nii": ""})
    assert folder_hider(provenance)(text) == shown


def test_names_stay_text(visit, oddly_named, odd_names):
    page = visit(oddly_named)
    options = page.locator("select[name=map] option").all_text_contents()
    assert sorted(options) == sorted(f"@<i>m</i> · {name}" for name in odd_names)
    methods = page.locator(".copyable").inner_text()
    assert all(f"“{name}”" in methods for name in odd_names)
    assert page.locator("img[src=x], b:text-is('a'), i:text-is('m')").count() == 0

    page.get_by_label("Map", exact=False).first.select_option("@<i>m</i> · <b>a</b>")
    page.locator("#viewer .about", has_text="with <b>a</b> where").wait_for()
    assert "<b>a</b>" in page.locator(".clusters:visible").inner_text()


def test_a_section_with_nothing_to_show_is_left_out(visit, oddly_named):
    page = visit(oddly_named)
    titles = page.locator("section > h2").all_inner_texts()
    assert titles == ["Decoding", "Maps", "Data", "Methods"]
    assert page.locator("nav a").all_inner_texts() == ["Answers", *titles]
    assert page.locator("#figure-subjects, #figure-carpet, #figure-glass_brain").count() == 0


def test_the_lines_between_runs_are_not_passed_off_as_artefacts(visit, planted):
    caption = visit(planted).locator("#figure-carpet figcaption").inner_text()
    assert "White lines divide the runs. Light or dark vertical bands within a run" in caption


def test_it_describes_its_pictures(visit, planted):
    images = visit(planted).evaluate("[...document.images].map(one => [one.alt, one.naturalWidth])")
    assert len(images) > 20
    assert all(alt and width for alt, width in images)


def test_a_finger_drags_the_slices(visit, planted):
    page = visit(planted, width=390)
    (axial := page.locator("#viewer .slice").last).scroll_into_view_if_needed()
    box, screen, places = axial.bounding_box(), page.context.new_cdp_session(page), []
    for kind, share in (("touchStart", 0.2), ("touchMove", 0.5), ("touchMove", 0.8)):
        point = {"x": box["x"] + share * box["width"], "y": box["y"] + share * box["height"]}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        page.wait_for_timeout(100)
        places.append(numbers(page.locator("#viewer output").inner_text())[:2])
    assert (np.sign(np.diff(places, axis=0)) == [1, -1]).all()


def test_paper_has_the_regions_of_every_map(visit, oddly_named, odd_names):
    (page := visit(oddly_named)).emulate_media(media="print")
    headings = page.locator(".clusters h3:visible").all_inner_texts()
    assert sorted(headings) == sorted(f"@<i>m</i> · {name}" for name in odd_names)


def test_printing_unfolds_everything(visit, planted):
    page = visit(planted)
    folded = page.locator("details:not([open])")
    before = folded.count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert folded.count() == 0 < before
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert folded.count() == before
