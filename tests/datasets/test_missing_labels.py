"""`NA`, `None` and `null` may name a class or mark a gap."""

import numpy as np
import pytest
import yaml

from boldproof.config.study import parse_study
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.prepare.rows import label_rows
from boldproof.standalone.bids_copy import event_columns
from boldproof.standalone.proposal.study_file import propose_study


def decoded(bids, **target):
    inventory = bids.inventory(target=target)
    values = [value for design in inventory.designs for value in design.values]
    return [inventory.target.classes[int(value)] for value in values]


@pytest.mark.parametrize("word", ["NA", "None", "null"])
@pytest.mark.parametrize("other", ["PA", "10"])
def test_a_listed_class_is_a_class_even_in_a_run_of_its_own(bids, word, other):
    bids.run("sub-01_task-t_run-1", trial_type=[word, other, "n/a", word])
    bids.run("sub-01_task-t_run-2", trial_type=word)
    assert decoded(bids, classes=[other, word]) == [word, other, *[word] * 5]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "NA", "2", "1"], ["1", "2", "1"]),
        (["TRUE", "NA", "FALSE", "NA"], ["TRUE", "FALSE"]),
        (["Low", "None", "High", "null"], ["Low", "None", "High", "null"]),
    ],
)
def test_unlisted_words_with_one_meaning(bids, labels, expected):
    bids.run(trial_type=labels)
    assert decoded(bids) == expected


@pytest.mark.parametrize("labels", [["PA", "NA", "rest", "PA"], ["10", "None", "20", "10"]])
def test_unlisted_words_with_two_meanings(bids, labels):
    bids.run(trial_type=labels)
    cause = f"'{labels[1]}', which could be a class"
    assert cause in bids.refusal()
    assert decoded(bids, classes=[labels[0], labels[2]]) == [labels[0], *labels[2:]]
    with pytest.raises(InputError, match=cause):
        label_rows(np.array(labels), np.ones(4), np.ones(4), Target(), "y")


def test_among_amounts_they_are_gaps(bids):
    bids.run(onset=np.arange(6) * 18, gain=["0.5", "NA", "None", "2", "null", "7"])
    assert bids.inventory(target={"column": "gain"}).designs[0].values.tolist() == [0.5, 2, 7]


def test_a_query_finds_the_word_that_it_quotes(bids):
    bids.run("sub-01_task-t_run-1", mood=["NA", "PA", "NA", "PA"], rt=[1, 1, "NA", 1])
    bids.run("sub-01_task-t_run-2", mood="NA", rt=1)
    assert decoded(bids, query="mood == 'NA' and rt > 0") == list("aabba")
    assert decoded(bids, query="mood != 'NA'") == decoded(bids, query="mood.notna()") == ["b", "a"]
    assert "rt.notna()" in bids.refusal(target={"query": "rt != 'NA'"})


@pytest.mark.parametrize(
    ("column", "cells", "wrong", "right"),
    [
        ("rt", [1, 2, "n/a", "n/a"], "rt != 'n/a'", "rt.notna()"),
        ("key", ["left", "left", "n/a", "n/a"], 'key != "n/a"', "key.notna()"),
        ("key", ["left", "left", "", ""], "key != ''", "key.notna()"),
        ("Key Press", [1, 2, "n/a", "n/a"], "`Key Press` != 'n/a'", "`Key Press`.notna()"),
        ("late", ["False", "False", "True", "True"], "late != 'True'", "late != True"),
    ],
)
def test_a_query_that_would_keep_the_rows_that_it_names_is_refused(
    bids, column, cells, wrong, right
):
    bids.run(**{column: cells})
    assert "is not read as text" in bids.refusal(target={"query": wrong})
    assert decoded(bids, query=right) == ["a", "b"]


def test_a_corrupted_copy_keeps_the_class(bids):
    bids.run(trial_type=["NA", "PA", "n/a", "NA"])
    scan, run, _, _, target = bids.load(target={"classes": ["PA", "NA"]}).arguments()
    columns = event_columns(run, scan.events, scan.events, target)
    assert columns["trial_type"] == ["NA", "PA", None, "NA"]


def test_init_does_not_decide_that_na_is_a_class(bids):
    bids.run(trial_type=["PA", "NA"] * 2)
    assert yaml.safe_load(propose_study(bids.root))["target"] == {
        "column": "trial_type",
        "kind": "classes",
        "samples": "volume",
        "lag": 5,
    }
    bids.events(trial_type=["PA", "NA"] * 2, hand=["left", "NA", "right", "left"])
    assert yaml.safe_load(propose_study(bids.root))["target"]["classes"] == ["left", "right"]


def test_a_class_called_null_needs_quotes_in_the_study_file():
    with pytest.raises(InputError, match="in quotes"):
        parse_study({"dataset": {"path": "data"}, "target": {"classes": [None, "face"]}})
