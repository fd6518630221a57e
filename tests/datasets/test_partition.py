import numpy as np
import pytest

from boldproof.config.inference import Partition
from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.sources.kinds.runs import ListedDataset
from boldproof.sources.source import Request

ONSETS = np.arange(8) * 12 + 5
PHASES = {"onset": ONSETS, "phase": ["cue", "delay"] * 4, "gain": [1, 12, 4, 19, 2, 15, 9, 11]}


def designs(dataset, target=None, **cv):
    request = Request(Preprocess(), Target(**target or {}), partition=Partition(**cv))
    return dataset.take_inventory(request).designs


@pytest.fixture
def tasks(bids):
    """Only the imagined trials were rated."""
    for session in ("01", "02"):
        bids.run(f"sub-01_ses-{session}_task-seen")
        bids.run(f"sub-01_ses-{session}_task-imagined", vividness=[1, 3, np.nan, 4])
    return BidsDataset(path=bids.root, task=["seen", "imagined"])


def test_a_query_can_use_a_column_that_only_some_runs_have(tasks):
    found = designs(tasks, train="task == 'seen'", test="task == 'imagined' and vividness > 2")
    assert [design.roles.sides for design in found] == [("test",) * 2, ("train",) * 4] * 2
    assert found[0].onsets.tolist() == [35, 85]


@pytest.mark.parametrize(
    "query", ["session == 1", "ses == '01'", "session not in ['02']", "ses < 2 and task != 'ses'"]
)
def test_an_entity_is_a_number_or_text_as_the_query_has_it(tasks, query):
    found = designs(tasks, train=query)
    assert [set(design.roles.sides) for design in found] == [{"train"}] * 2 + [{"test"}] * 2


def inventory(dataset, query):
    return dataset.take_inventory(Request(Preprocess(), Target(query=query)))


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("task == 'imagined'", ["01_task-imagined", "02_task-imagined"]),
        ("session == 2", ["02_task-imagined", "02_task-seen"]),
        ("ses == '01' and task != 'imagined'", ["01_task-seen"]),
    ],
)
def test_the_targets_query_selects_runs_by_name_without_a_caution(tasks, query, kept):
    found = inventory(tasks, query)
    assert [run.name for run in found.runs] == [f"sub-01_ses-{name}" for name in kept]
    assert not found.dropped


def test_a_run_that_loses_its_events_to_a_column_is_listed_as_dropped(tasks):
    found = inventory(tasks, "task == 'seen' or onset < 0")
    assert [name.rpartition("-")[2] for name, _ in found.dropped] == ["imagined"] * 2


def test_a_column_hides_the_entity_of_its_name(bids):
    bids.run(task=["a", "a", "b", "b"])
    assert len(inventory(BidsDataset(path=bids.root), "task == 'b'").designs[0].values) == 2


def test_a_query_that_selects_no_run_is_refused(tasks):
    with pytest.raises(InputError, match=r"none of the runs, which have names such as sub-01_ses"):
        inventory(tasks, "task == 'heard'")


def test_a_mistake_that_fails_in_every_file_is_told_once(bids):
    for run in range(12):
        bids.run(f"sub-01_task-t_run-{run}")
    with pytest.raises(InputError, match=r"The same holds for 11 more files\.$") as error:
        inventory(BidsDataset(path=bids.root), "speed > 1")
    assert str(error.value).count("speed > 1") == 1


def test_listed_runs_have_their_place_and_their_files_entities(tasks):
    images = sorted(tasks.path.rglob("*_bold.nii.gz"), reverse=True)
    runs = [
        {"subject": "01", "image": file, "events": str(file).replace("bold.nii.gz", "events.tsv")}
        for file in images
    ]
    found = designs(ListedDataset(kind="runs", runs=runs), test="run == 4", hold_out="session")
    assert [design.roles.sides[0] for design in found] == ["train"] * 3 + ["test"]
    assert [design.roles.held[0] for design in found] == ["02", "02", "01", "01"]


def test_a_continuous_target_is_centred_within_each_side(bids):
    bids.run(**PHASES)
    target = {"column": "gain", "kind": "continuous", "samples": "trial"}
    (design,) = designs(BidsDataset(path=bids.root), target, train="phase == 'cue'")
    assert design.is_tested.tolist() == [False, True] * 4
    assert design.targets(design.values) == pytest.approx(
        np.subtract(PHASES["gain"], [4, 14.25] * 4)
    )


def test_volumes_that_mix_both_sides_are_refused(bids):
    bids.run(**PHASES)
    with pytest.raises(InputError, match=r"each volume mixes .* \{samples: trial\}"):
        designs(
            BidsDataset(path=bids.root),
            {"column": "gain", "kind": "continuous"},
            train="phase == 'cue'",
        )


def test_merged_classes_take_any_spelling_and_name_a_missing_condition(bids):
    bids.run(trial_type=["Face", "shoe", "cat", "rest"])
    classes = {"tool": "shoe", "animate": ["face", "cat"]}
    (design,) = bids.inventory(target={"classes": classes}).designs
    assert design.values.tolist() == [1, 0, 1]
    assert "the class 'cats'" in bids.refusal(target={"classes": classes | {"pet": ["cats"]}})


@pytest.mark.parametrize(
    "classes",
    [{"a": ["x", "y"], "b": ["y"]}, {"a": ["x"], "b": []}, {"a": ["x", "y"]}, [["x"], "y"]],
)
def test_classes_that_cannot_be_merged_are_refused(classes):
    with pytest.raises(ValueError, match=r"merge|two or more"):
        Target(classes=classes)
