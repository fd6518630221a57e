"""The names that an atlas gives to the regions' peaks."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from benchmarks.calibration.segmentation_wager import read_contrasts
from boldproof import open_results
from boldproof.cli import main
from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.plan import plan_study, run_in_process
from boldproof.prepare.masking.anatomy import Anatomy, side_and_structure
from boldproof.prepare.masking.atlases import read_names
from boldproof.report.findings import Findings
from boldproof.report.verdicts.regions import where_is_it
from boldproof.report.viewer import make_viewer

AFFINE = nib.affines.from_matvec(np.diag([-2.0, 2, 2]), [19, -10, -6])
"""Stored from right to left, so that an index is no guide to the side."""
GRID = (20, 10, 6)
X = 19 - 2 * np.indices(GRID)[0]
QUICK = {"permutations": 0, "null_maps": 99}


@pytest.mark.parametrize(
    ("name", "side", "structure"),
    [
        ("Left-Amygdala", "left", "amygdala"),
        ("Right-Thalamus-Proper", "right", "thalamus"),
        ("ctx-rh-fusiform", "right", "fusiform"),
        ("ctx-lh-caudalanteriorcingulate", "left", "caudal anterior cingulate"),
        ("ctx-lh-parsopercularis", "left", "pars opercularis"),
        ("ctx-lh-temporalpole", "left", "temporal pole"),
        ("Frontal_Sup_Medial_R", "right", "frontal sup medial"),
        ("Left Heschl's Gyrus", "left", "Heschl's gyrus"),
        ("Insular Cortex (L)", "left", "insular cortex"),
        ("7Networks_RH_Vis_1", "right", "7Networks Vis 1"),
        ("L_V1_ROI", "left", "V1 ROI"),
        ("Brain-Stem", "", "brain stem"),
        ("FFA", "", "FFA"),
    ],
)
def test_names_are_made_readable(name, side, structure):
    assert side_and_structure(name) == (side, structure)


def test_a_peak_outside_grey_matter_takes_the_nearest_name_within_reach():
    labels = np.select([X < -10, X < 0, X > 14], [1, 2, 3])
    names = {1: "Left-Putamen", 2: "Left-Cerebral-White-Matter", 3: "Insula"}
    found = {x: Anatomy(labels, AFFINE, names).name_at((x, 0, 0)) for x in range(-25, 26, 2)}
    assert found[-11] == "left putamen"
    assert found[-9] == found[-7] == found[-23] == "near left putamen"
    assert found[-5] == "left cerebral white matter"
    assert found[9] == found[25] == "outside the atlas"
    assert (found[11], found[15]) == ("near right insula", "right insula")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Vent_Str_L", "left vent str"),
        ("Left-Inf-Lat-Vent", "near left putamen"),
        ("Left Lateral Ventrical", "near left putamen"),
        ("ctx-lh-corpuscallosum", "near left putamen"),
    ],
)
def test_grey_matter_is_told_from_the_rest_as_atlases_spell_them(name, expected):
    anatomy = Anatomy(1 + (X > -10), AFFINE, {1: "Left-Putamen", 2: name})
    assert anatomy.name_at((-9, 0, 0)) == expected


def test_the_side_comes_from_x_only_where_the_midline_is_at_zero():
    whole = Anatomy(np.full(GRID, 7), AFFINE, {})
    assert [whole.name_at((x, 0, 0)) for x in (-9, 1, 9)] == [
        "left parcel 7",
        "parcel 7",
        "right parcel 7",
    ]
    shifted = Anatomy(whole.labels, nib.affines.from_matvec(np.eye(3), [12, 0, 0]) @ AFFINE, {})
    assert shifted.name_at((5, 0, 0)) == "parcel 7"


def save(path, values, affine=AFFINE, code="aligned"):
    image = nib.Nifti1Image(np.asarray(values, np.float32), affine)
    image.set_sform(affine, code)
    nib.save(image, path)
    return path


@pytest.fixture
def study(tmp_path, tmp_path_factory):
    """Maps with a region on each side, and an atlas on a finer grid."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=24)
    for number, score in enumerate(scores):
        volume = rng.normal(size=GRID)
        volume[14:18, 2:6, 1:5] += 2 * score
        volume[2:5, 2:5, 1:4] -= 2 * score
        save(tmp_path / f"{number}.nii", volume)
    rows = {"image": [f"{number}.nii" for number in range(24)], "score": scores}
    pd.DataFrame(rows).to_csv(tmp_path / "maps.csv", index=False)
    fine = nib.affines.from_matvec(np.eye(3), [-20, -11, -7])
    save(tmp_path / "atlas.nii", 1 + (np.indices((41, 21, 13))[0] > 20), fine, "mni")
    (tmp_path / "names.csv").write_text("index,name\n1,Left-Amygdala\n2,ctx-rh-fusiform\n")
    return {
        "output": tmp_path_factory.mktemp("results"),
        "dataset": {"kind": "images", "path": tmp_path, "table": "maps.csv"},
        "target": {"column": "score"},
        "atlas": {"image": tmp_path / "atlas.nii", "names": tmp_path / "names.csv"},
        "inference": QUICK,
    }


def test_the_table_the_answer_and_the_viewer_name_the_peaks(study, run_study):
    findings = Findings(results := open_results(run_study(**study)))
    assert list(results.clusters.anatomy[:2]) == ["left amygdala", "right fusiform"]
    assert "space: left amygdala. The other peak: right fusiform." in where_is_it(findings).text
    assert make_viewer(findings).clusters[0][1]["cells"]["Anatomy"] == "right fusiform"


def test_another_atlas_refits_nothing(study):
    def names_after_publishing_alone(given):
        due = [step.job.rule for step in plan_study(parse_study(given)).pending()]
        assert due == ["publish", "report"]
        folder = run_in_process(parse_study(given), report=False).folder
        return list(open_results(folder).clusters.anatomy[:2])

    run_in_process(parse_study(study | {"atlas": None}), report=False)
    assert names_after_publishing_alone(study) == ["left amygdala", "right fusiform"]
    study["atlas"]["names"].write_text("index,name\n1,Insula_L\n2,Insula_R\n")
    assert names_after_publishing_alone(study) == ["left insula", "right insula"]
    bare = study | {"atlas": {"image": study["atlas"]["image"]}}
    assert names_after_publishing_alone(bare) == ["left parcel 1", "right parcel 2"]


def test_an_atlas_that_cannot_be_laid_over_the_data_is_refused(study, tmp_path):
    np.savez(
        tmp_path / "cubes.npz",
        X=np.ones((24, *GRID)),
        y=np.arange(24) % 2,
        groups=np.arange(24) // 6,
    )
    arrays = {"kind": "arrays", "path": tmp_path / "cubes.npz", "ordered": False}
    unplaced = save(tmp_path / "unplaced.nii", np.ones((9, 9, 9)), np.eye(4))
    for changes, message in (
        ({"dataset": study["dataset"] | {"space": "T1w"}}, "template's space by its header"),
        ({"dataset": arrays, "target": {}}, "placed in millimetres, but arrays are not"),
        ({"atlas": {"image": unplaced}}, "unplaced.nii does not say where it lies"),
    ):
        with pytest.raises(InputError, match=f"atlas: .*{message}"):
            plan_study(parse_study(study | changes))


def segment(image, atlas):
    options = ["--out", image.parent / "regions", "--atlas", atlas["image"]]
    arguments = ["segment", image, *options, "--atlas-names", atlas["names"]]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_command_names_peaks_and_refuses_a_map_in_the_scanners_space(study, tmp_path):
    z = np.random.default_rng(1).normal(size=GRID)
    z[14:18, 2:6, 1:5] += 5
    assert "peaks: left amygdala." in segment(save(tmp_path / "z.nii", z), study["atlas"]).output
    assert pd.read_table(tmp_path / "regions/clusters.tsv").anatomy[0] == "left amygdala"
    for name, exit_code in (("own.nii", 1), ("space-MNI152_own.nii", 0)):
        result = segment(save(tmp_path / name, z, code="scanner"), study["atlas"])
        assert result.exit_code == exit_code
        assert ("subject's own space" in " ".join(result.output.split())) == exit_code


@pytest.fixture
def desikan(real_data):
    image, names = "atlas_desikan_killiany.nii.gz", "labels_desikan_killiany.csv"
    return {"image": real_data / "atlases" / image, "names": real_data / "atlases" / names}


def test_known_places_in_a_published_atlas(desikan):
    anatomy = Anatomy.read(desikan["image"], read_names(desikan["names"]))
    assert anatomy.name_at((-24, -4, -20)) == "left amygdala"
    assert anatomy.name_at((38, -50, -20)) == "right fusiform"


def test_the_wager_groups_peaks_have_the_names_that_nilearn_looks_up(real_data, desikan, tmp_path):
    from nilearn.image import resample_to_img

    maps, space = read_contrasts(real_data / "wager2008_contrasts")
    t = space.unmask(stats.ttest_1samp(maps, 0).statistic)
    image = nib.Nifti1Image(t.astype(np.float32), space.affine)
    image.header.set_intent("t test", (len(maps) - 1,))
    nib.save(image, tmp_path / "group.nii")
    assert segment(tmp_path / "group.nii", desikan).exit_code == 0
    clusters = pd.read_table(tmp_path / "regions/clusters.tsv")
    assert clusters.anatomy[0].endswith("superior frontal")

    labels = resample_to_img(desikan["image"], image, "nearest").get_fdata()
    names = pd.read_csv(desikan["names"], index_col="index").name
    peaks = nib.affines.apply_affine(np.linalg.inv(space.affine), clusters[["x", "y", "z"]])
    theirs = names[labels[tuple(peaks.round().astype(int).T)].astype(int)]
    cortex = [pair for pair in zip(clusters.anatomy, theirs, strict=True) if "ctx" in pair[1]]
    assert len(cortex) >= 2
    for ours, name in cortex:
        assert f"ctx-{ours[0]}h-{''.join(ours.split()[1:])}" == name
