"""The figures, as files and as drawn."""

import re
from types import SimpleNamespace
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from boldproof import open_results
from boldproof.report import brains, sections
from boldproof.report.brains import Brain
from boldproof.report.charts import curves, glass, slices
from boldproof.report.findings import Findings
from boldproof.report.sections import maps
from boldproof.report.sweeps import find_sweeps
from boldproof.report.terms import OF_A_DECODER
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import SPACE, simulate


def texts(path):
    return {node.text for node in ElementTree.parse(path).iterfind(".//{*}text")}


def test_every_figure_is_a_file_for_print(planted):
    names = re.findall(r'id="figure-([^"]+)"', (planted / "report.html").read_text("utf-8"))
    assert {"overview", "null", "roc", "glass_brain", "survival", "carpet"} <= set(names)
    files = {path.name for path in (planted / "figures").iterdir()}
    assert files == {f"{name}.{suffix}" for name in names for suffix in ("svg", "png")}
    assert Image.open(planted / "figures/null.png").size[0] == 3.5 * 300
    assert "Balanced accuracy" in texts(planted / "figures/null.svg")


@pytest.mark.parametrize("figure", ["confusion", "roc", "classes"])
def test_names_stay_text(oddly_named, figure):
    assert {"$x_1$", "<b>a</b>", "=1+1", "_007"} <= texts(oddly_named / f"figures/{figure}.svg")


@pytest.mark.parametrize("axes", ["RAS", "LAS"])
def test_a_left_region_is_outlined_beside_the_left_mark(left_sided, axes):
    brain = Brain.leading(Findings(open_results(left_sided(axes))))
    slices.draw_mosaic(ax := Figure().add_subplot(), slices.pattern_mosaic(brain, 1))
    marks = {text.get_text(): text.xy[0] for text in ax.texts}
    assert (marks["L"], marks["R"]) == (0, 48)
    x, y = ax.lines[0].get_data()
    assert (np.nanmedian(x), np.nanmedian(y)) == pytest.approx((10, 37.5), abs=4)
    redness = np.subtract(*np.moveaxis(ax.images[1].get_array()[..., [0, 2]], -1, 0))
    assert redness[1:4, 1:4].min() > 0.5


@pytest.mark.parametrize("degrees", [0, 25])
def test_the_glass_brain_shows_a_region_where_it_is_in_millimetres(degrees):
    turned = nib.eulerangles.euler2mat(x=np.radians(degrees)) * 3
    affine = nib.affines.from_matvec(turned, [-60, -70, -50])
    labels = np.zeros((40, 50, 40), np.uint8)
    labels[5:8, 30:33, 20:23], labels[30, 10, 10] = 1, 2
    brain = SimpleNamespace(
        affine=affine,
        pattern=lambda **_: -0.5 * (labels > 0),
        labels=lambda **_: labels,
        failing=lambda _: labels == 2,
        findings=SimpleNamespace(terms=OF_A_DECODER, map_name="Pattern (r)"),
    )
    glass.glass_brain(ax := Figure().add_subplot(), brain, None)
    centre = nib.affines.apply_affine(affine, (6, 31, 21))
    for axis, image in zip(range(3), ax.images, strict=True):
        values, (left, right, bottom, top) = image.get_array(), image.get_extent()
        down, across = (np.argwhere(values.filled(0) == -0.5).mean(axis=0) + 0.5) / values.shape
        place = left + across * (right - left), top + down * (bottom - top)
        assert place == pytest.approx(np.delete(centre, axis), abs=1.5)


def test_the_glass_brain_s_outlines_and_the_template_are_nilearn_s():
    from nilearn.datasets import MNI152_FILE_PATH
    from nilearn.plotting.glass_brain import plot_brain_schematics

    assert brains.nilearn_file(brains.TEMPLATE) == MNI152_FILE_PATH
    for direction, view in zip("xyz", glass.OUTLINES, strict=True):
        plot_brain_schematics(ax := Figure().add_subplot(), direction)
        theirs = [
            (p.get_transform() - ax.transData).transform(p.get_path().vertices) for p in ax.patches
        ]
        ours = [path.vertices for path, _ in glass.strokes(view)]
        points = (np.sort(np.concatenate(paths), axis=0) for paths in (ours, theirs))
        np.testing.assert_allclose(*points, atol=1e-6)


def test_the_breaking_point_lies_on_the_drawn_curve(planted):
    (sweep,) = find_sweeps(Findings(open_results(planted)))
    curves.score_curve(ax := Figure().add_subplot(), sweep, all_models=False)
    x, y = ax.lines[0].get_data()
    ((place, height),) = next(line for line in ax.lines if line.get_marker() == "D").get_xydata()
    assert np.interp(place, x[::-1], y[::-1]) == pytest.approx(height)
    assert ax.xaxis_inverted()


def test_the_subject_s_anatomy_is_aligned_and_has_no_face(run_study, tmp_path):
    settings = SimulatedDataset(runs=2, volumes=60, shape=(12, 14, 12))
    simulate(settings, 0, tmp_path)
    head = np.full((60, 70, 60), 100, np.float32)
    head[35:45] = 200  # x from −15 to −45 mm, since the axis runs to the left
    affine = nib.affines.from_matvec(np.diag([-3.0, 3, 3]), [88.5, -120, -80])
    (anat := next(tmp_path.glob("derivatives/*/sub-01")) / "anat").mkdir()
    nib.save(nib.Nifti1Image(head, affine), anat / f"sub-01_space-{SPACE}_desc-preproc_T1w.nii.gz")
    target = {"classes": ["face", "house"]}
    folder = run_study(
        dataset={"path": tmp_path}, target=target, scenarios=[], inference={"permutations": 0}
    )
    anatomy, name = Brain.leading(Findings(open_results(folder))).underlay
    assert "T1" in name
    x = -78 + 156 * (np.nonzero(anatomy > 200)[0] + 0.5) / len(anatomy)
    assert (x.min(), x.max()) == pytest.approx((-45, -15), abs=2.5)
    assert not anatomy[:, -10:, :12].any()


def test_the_field_that_is_described_is_that_of_the_largest_region(oddly_named):
    findings = Findings(results := open_results(oddly_named))
    smaller = results.clusters["class"] != findings.classes[3]
    results.clusters.loc[smaller, "voxels"] = 1
    text = list(maps.blocks(findings))[-1].blocks[0].text
    assert f"for “{findings.classes[3]}”" in text
    assert f"weight of {findings.details().regions[3].weight:.3g}" in text


def test_a_new_section_is_one_file(planted, tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text(
        "from boldproof.report.blocks import Text\n"
        "TITLE, PLACE = 'Extra', 15\n"
        "def blocks(findings):\n"
        "    yield Text(findings.model)\n"
    )
    monkeypatch.setattr(sections, "__path__", [*sections.__path__, str(tmp_path)])
    made = sections.make_sections(Findings(open_results(planted)))
    assert [section.title for section in made[:4]] == ["Decoding", "Comparisons", "Extra", "Maps"]
