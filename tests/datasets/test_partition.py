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
