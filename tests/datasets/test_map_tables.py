"""Each row of a table of maps gets its own file, subject and target."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from boldproof.config.inference import Partition
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.sources.kinds.images import ImagesDataset, label_images, read_images

NUMBERED = [f"con_{number}.nii" for number in range(1, 7)]
PAIRS = [(subject, name) for subject in (1, 2, 10) for name in ("face", "house")]


@pytest.fixture
def label(tmp_path):
    def run(files, columns, target=None, meanings=(), **settings):
        for file in files:
            if not (path := tmp_path / file).exists():
                path.parent.mkdir(exist_ok=True)
                nib.save(nib.Nifti1Image(np.ones((2, 2, 2)), np.diag([2, 2, 2, 1])), path)
        named = {} if "images" in settings else {"image": files}
        table = pd.DataFrame(named | {"y": ["face", "house"] * 3} | columns)
        table.to_csv(tmp_path / "maps.csv", index=False)
        dataset = ImagesDataset(
            kind="images", path=tmp_path, table="maps.csv", columns=dict(meanings), **settings
        )
        return label_images(dataset, Target(column="y", **target or {}), notes=[])

    return run


@pytest.mark.parametrize(
    ("files", "columns"),
    [
        (NUMBERED, {"Subj": list("aabbcc")}),
        (NUMBERED, {"Subject Number": [1, 1, 2, 2, 3, 3], "subjective_value": range(6)}),
        (NUMBERED, {"id": range(6), "person": list("aabbcc")}),
        (NUMBERED, {"ID": [1, 1, 2, 2, 3, 3]}),
        (NUMBERED, {"participant_id": ["sub-01", "1.0", "S2", "s02", "Sub-3", "03"]}),
        ([f"sub-{subject}_{name}.nii" for subject, name in PAIRS], {"id": range(6)}),
        ([f"sub-{subject}/{name}.nii" for subject, name in PAIRS], {"run": [1, 2] * 3}),
    ],
)
def test_a_subjects_maps_stay_together(label, files, columns):
    assert pd.factorize(label(files, columns)[0].subjects)[0].tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "people", "runs"), [("ID", "aabbcc", "121212"), ("person", "abcabc", "111222")]
)
def test_people_with_several_runs_are_not_taken_for_one(label, name, people, runs):
    columns = {name: list(people), "run": list(runs)}
    with pytest.raises(InputError, match=f"'{name}' suggests several people"):
        label(NUMBERED, columns)
    assert "".join(label(NUMBERED, columns, meanings={"subject": name})[0].subjects) == people
    assert set(label(NUMBERED, columns, meanings={"ignore": name})[0].subjects) == {"01"}


def test_stimuli_that_each_run_repeats_are_no_people(label):
    labels, _ = label(NUMBERED, {"id": [1, 2] * 3, "run": [1, 1, 2, 2, 3, 3]})
    assert set(labels.subjects) == {"01"}


def test_the_values_of_merged_classes_may_have_another_letter_case(label):
    merged = {"classes": {"alive": ["face", "cat"], "built": ["house"]}}
    labels, _ = label(NUMBERED, {"y": ["Face", "House", "Cat"] * 2}, merged)
    assert labels.values.tolist() == [0, 1, 0] * 2


def test_a_runs_maps_stay_together(label):
    labels, _ = label([f"run-{run}_{name}.nii" for run, name in PAIRS], {})
    assert labels.runs.tolist() == [f"sub-01_run-{run}" for run, _ in PAIRS]


def test_each_map_is_a_subject_only_if_the_names_allow_it(label):
    assert label(NUMBERED, {})[0].subjects.tolist() == list("123456")
    with pytest.raises(InputError, match="no 'subject' column"):
        label([f"s{subject}/{name}.nii" for subject, name in PAIRS], {})


@pytest.mark.parametrize(
    "columns",
    [
        {"subject": [1, 2, 4, 3, 5, 6]},
        {"subject": ["S01", "S02", "S04", "S05", "S06", "S07"]},
        {"filename": [NUMBERED[row] for row in (0, 1, 3, 2, 4, 5)]},
    ],
)
def test_a_pattern_whose_order_the_table_contradicts(label, columns):
    with pytest.raises(InputError, match=r"line 4: .* this row gets con_3\.nii"):
        label(NUMBERED, columns, images="con_*.nii")


def test_a_pattern_whose_order_the_table_allows(label):
    for subjects in ([1, 2, 3, 4, 5, 6], [1, 1, 2, 2, 3, 3], [31, 12, 45, 2, 9, 77]):
        _, files = label(NUMBERED, {"subject": subjects}, images="con_*.nii")
        assert [file.name for file, _ in files] == NUMBERED


@pytest.mark.parametrize(
    ("numbers", "columns"),
    [
        (range(810001, 810007), {"subject": [1, 2, 4, 3, 5, 6]}),
        ([11, 12, 14, 17, 18, 20], {"nr": [11, 12, 17, 14, 18, 20]}),
        ([11, 12, 14, 17, 18, 20], {"subject": [11, 12, 17, 18, 21, 22]}),
    ],
)
def test_codes_in_the_names_contradict_the_table(label, numbers, columns):
    files = [f"con_{number:08d}.nii" for number in numbers]
    with pytest.raises(InputError, match=f"line 4: .* this row gets {files[2]}"):
        label(files, columns, images="con_*.nii")


def test_a_rank_is_no_code(label):
    _, files = label(NUMBERED, {"rank": [3, 1, 2, 6, 5, 4]}, images="con_*.nii")
    assert [file.name for file, _ in files] == NUMBERED


def test_paths_typed_on_windows(label, tmp_path):
    files = [f"maps/{name}" for name in NUMBERED]
    _, found = label(files, {"image": [file.replace("/", "\\") for file in files]})
    assert found == [(tmp_path / file, None) for file in files]


def test_a_column_is_read_as_that_of_events_is(label):
    labels, files = label(NUMBERED, {"y": ["1", "1.0", "n/a", "2", "02", "2"]})
    assert (labels.classes, labels.values.tolist()) == (["1", "2"], [0, 0, 1, 1, 1])
    assert files[2].file.name == "con_4.nii"
    labels, _ = label(NUMBERED, {}, {"classes": ["House", "Face"]})
    assert labels.values.tolist() == [1, 0] * 3


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["patient", "control", "Patient"] * 2, "both 'Patient' and 'patient'"),
        ([1, 2, 3] * 2, "could be classes or amounts"),
        ([0.5, 1.5, "?", 2.5, 3.5, 4.5], "line 4: '\\?' in column 'y' is not a number"),
        (["0,5", "1,5", "1.234,5", "2,5", "3,5", "4,5"], "'1.234,5' in column 'y' is not a number"),
    ],
)
def test_a_doubtful_column(label, y, cause):
    with pytest.raises(InputError, match=cause):
        label(NUMBERED, {"y": y})


def test_all_unusable_maps_are_named_before_any_is_read(label, tmp_path):
    nib.save(nib.Nifti1Image(np.ones((2, 2, 2, 5, 2)), np.eye(4)), tmp_path / "con_2.nii")
    (tmp_path / "con_5.nii").touch()
    with pytest.raises(InputError, match=r"con_2\.nii has shape.*\n.*con_5\.nii is empty"):
        label(NUMBERED, {})


def test_a_blank_map_is_no_sample_even_within_a_mask(label, tmp_path):
    nib.save(nib.Nifti1Image(np.zeros((2, 2, 2)), np.diag([2, 2, 2, 1])), tmp_path / "con_2.nii")
    dataset = ImagesDataset(kind="images", path=tmp_path, table="maps.csv", mask="con_1.nii")
    with pytest.raises(InputError, match=r"con_2\.nii holds only zeros"):
        read_images(dataset, label(NUMBERED, {})[1])


def partition(names):
    return pd.factorize(names)[0].tolist()


@pytest.mark.parametrize("name", ["session", "Sess", "chunks", "session_id", "Run Number"])
def test_the_usual_names_of_runs(label, name):
    labels, _ = label(NUMBERED, {name: [1, 1, 2, 2, 3, 3]})
    assert (set(labels.subjects), partition(labels.runs)) == ({"01"}, [0, 0, 1, 1, 2, 2])


@pytest.mark.parametrize("sessions", [[1] * 6, range(6)])
def test_sessions_that_group_nothing_are_no_runs(label, sessions):
    assert label(NUMBERED, {"session": sessions})[0].subjects.tolist() == list("123456")


def test_a_column_that_groups_the_rows_must_be_explained(label):
    batches = {"batch": list("aabbcc")}
    with pytest.raises(InputError, match=r"(?s)columns: {run: batch}.*{ignore: \[batch\]}"):
        label(NUMBERED, batches)
    for meanings, subjects, runs in [
        ({"run": "batch"}, [0] * 6, [0, 0, 1, 1, 2, 2]),
        ({"subject": "Batch"}, [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2]),
        ({"ignore": "batch"}, [0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5]),
    ]:
        labels, _ = label(NUMBERED, batches, meanings=meanings)
        assert (partition(labels.subjects), partition(labels.runs)) == (subjects, runs)


def test_a_group_that_is_named_in_its_first_row_only(label):
    with pytest.raises(InputError, match="the column 'batch' cuts"):
        label(NUMBERED, {"batch": ["a", "", "b", "", "c", ""]})


@pytest.mark.parametrize(
    "columns",
    [
        {"scan": [1, 1, 1, 2, 2, 3]},
        {"scan": [1, 1, 2, 2, 3, 3], "y": list("abbaaa")},
        {"scan": [1, 2, 3, 1, 2, 3], "y": list("aaabbb")},
        {"block": [1, 1, 2, 2, 3, 3], "y": list("aabbaa")},
    ],
)
def test_groups_that_are_cut_short_sorted_or_blocks(label, columns):
    with pytest.raises(InputError, match=r"the column '(scan|block)' cuts"):
        label(NUMBERED, columns)


def test_people_sorted_by_their_group_need_no_explanation(label):
    columns = {"y": list("aaabbb"), "sex": list("ffmfmm"), "block": list("xxxyyy"), "trial": "III"}
    assert len(set(label(NUMBERED, columns)[0].subjects)) == 6


def test_runs_in_the_names_of_numbered_files(label):
    labels, _ = label([f"Sess{row // 2}/beta_{row}.nii" for row in range(6)], {})
    assert (set(labels.subjects), partition(labels.runs)) == ({"01"}, [0, 0, 1, 1, 2, 2])


def test_ordinary_columns_need_no_explanation(label):
    people = {"sex": list("fmmffm"), "age": [20, 31, 31, 45, 22, 28], "scanner": "prisma"}
    assert len(set(label(NUMBERED, people)[0].subjects)) == 6
    assert len(set(label(NUMBERED, {"subject": range(6), "site": list("aabbcc")})[0].subjects)) == 6


def test_subjects_with_one_map_each_need_no_session(label):
    columns = {"subject": range(6), "session": [1, 1, None, 2, 2, 2]}
    assert len(set(label(NUMBERED, columns)[0].subjects)) == 6


def test_trials_are_not_taken_for_subjects(label):
    with pytest.raises(InputError, match="'trial' suggests one person's trials"):
        label(NUMBERED, {"trial": range(6)})


def test_a_named_column_must_exist(label):
    with pytest.raises(InputError, match="Did you mean 'batch'"):
        label(NUMBERED, {"batch": list("aabbcc")}, meanings={"run": "bach"})


BETAS = np.random.default_rng(0).normal(size=(3, 4, 5, 6)).astype(np.float32)
RUNS = {"run": [1, 1, 2, 2, 3, 3]}


@pytest.fixture
def decode(label, tmp_path):
    def run(files, columns, **settings):
        for name, values in files.items():
            nib.save(nib.Nifti1Image(values, np.diag([2, 2, 2, 1])), tmp_path / name)
        label([], columns, **settings)
        dataset = ImagesDataset(kind="images", path=tmp_path, table="maps.csv", **settings)
        return dataset.load_rows(Target(column="y"), Partition())[0]

    return run


@pytest.mark.parametrize(
    ("image", "order"),
    [
        (["b.nii.gz"] * 6, range(6)),
        ([f"b.nii.gz,{number}" for number in (3, 1, 2, 6, 5, 4)], [2, 0, 1, 5, 4, 3]),
        ([f"b.nii.gz[{number}]" for number in (3, 1, 2, 0, 5, 4)], [3, 1, 2, 0, 5, 4]),
    ],
)
@pytest.mark.parametrize("betas", [BETAS, BETAS[:, :, :, None]])
def test_rows_name_the_volumes_of_one_file(decode, image, order, betas):
    X = decode({"b.nii.gz": betas}, RUNS | {"image": image})
    np.testing.assert_array_equal(X, BETAS.reshape(-1, 6).T[list(order)])


def test_a_pattern_takes_each_files_volumes_in_turn(decode):
    files = {"run2.nii": BETAS[..., :4], "run10.nii": BETAS[..., 4:]}
    X = decode(files, {"run": [2, 2, 2, 2, 10, 10]}, images="run*.nii")
    np.testing.assert_array_equal(X, BETAS.reshape(-1, 6).T)
    with pytest.raises(InputError, match=r"line 2: run is '10'.* gets run2\.nii,1"):
        decode(files, {"run": [10, 10, 2, 2, 2, 2]}, images="run*.nii")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (RUNS | {"image": [f"b.nii,{at}" for at in range(6)]}, "line 2: b.nii has no such volume"),
        (RUNS | {"image": [f"b.nii,{at}" for at in (1, 2, 3, 4, 5, 5)]}, "lists b.nii,5 twice"),
        (RUNS | {"image": "b.nii", "volume": [1, 2, 4, 3, 5, 6]}, "line 4: volume is '4'"),
        ({"image": "b.nii"}, "subjects or one person's trials"),
    ],
)
def test_volumes_that_are_in_doubt(decode, columns, cause):
    with pytest.raises(InputError, match=cause):
        decode({"b.nii": BETAS}, columns)


def test_a_copied_or_partial_map_is_refused(decode):
    copied, partial = BETAS.copy(), BETAS.copy()
    copied[..., 4], partial[:, :, 2:, 1] = BETAS[..., 0], np.nan
    with pytest.raises(InputError, match=r"b\.nii,5 has the same values as .*b\.nii,1"):
        decode({"b.nii": copied}, RUNS, images="b.nii")
    with pytest.raises(InputError, match=r"b\.nii,2 lacks 60%"):
        decode({"b.nii": partial}, RUNS, images="b.nii")
