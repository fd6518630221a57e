import pytest
import yaml
from click.testing import CliRunner

from boldproof.cli.init import command
from boldproof.config.study import parse_study, read_study
from boldproof.errors import InputError
from boldproof.planning.resolving.study import DEFAULT_SCENARIO
from boldproof.sources.source import Request


def init(bids, *options):
    result = CliRunner().invoke(command, [str(bids.root), *options], catch_exceptions=False)
    path = bids.root.parent / "study.yaml"
    path.write_text(result.stdout, encoding="utf-8")
    study = read_study(path)
    return result.stdout, study.dataset.take_inventory(Request(study.preprocess, study.target))


def test_any_class_name_survives_the_study_file(bids):
    names = ["#1: a, b", "no", "null", "é [x]"]
    bids.run(trial_type=names)
    assert init(bids)[1].target.classes == tuple(names)


def test_open_choices_are_made_and_the_others_named(bids):
    bids.run("sub-01_task-first", trial_type="same")
    bids.run("sub-01_task-second")
    for task in ("first", "second"):
        for space in ("MNI152NLin2009cAsym", "T1w"):
            name = f"sub-01_task-{task}_space-{space}_desc-preproc_bold.nii.gz"
            bids.image(name, under="derivatives/fmriprep")
        bids.confounds(f"sub-01_task-{task}", under="derivatives/fmriprep")
    text, inventory = init(bids)
    assert "task: second  # or first" in text
    assert "space: MNI152NLin2009cAsym  # or T1w" in text
    assert [run.name for run in inventory.runs] == ["sub-01_task-second"]


def test_counters_and_response_times_are_not_proposed_first(bids):
    values = bids.rng.random(12)
    bids.run(onset=range(0, 96, 8), trial_type="gamble", trial=range(12), RT=values, worth=-values)
    target = init(bids)[1].target
    assert (target.column, target.kind) == ("worth", "continuous")
    assert init(bids, "--column", "rt")[1].target.column == "RT"
    with pytest.raises(InputError, match="Did you mean 'worth'"):
        init(bids, "--column", "wort")


def test_the_settings_that_matter_are_shown_with_the_values_that_the_study_would_take(bids):
    bids.run("sub-01_task-a", trial_type=list("abca"))
    name = "sub-01_task-a_space-T1w_desc-preproc_bold.nii.gz"
    bids.image(name, under="derivatives/fmriprep")
    bids.confounds("sub-01_task-a", under="derivatives/fmriprep")
    text, shown = init(bids)
    given = yaml.safe_load(text)
    bare = parse_study({"dataset": given["dataset"]})
    chosen = bare.dataset.take_inventory(Request(bare.preprocess, bare.target))
    assert (shown.target, shown.preprocess) == (chosen.target, chosen.preprocess)
    assert given["preprocess"]["confounds"] == chosen.preprocess.confounds
    assert (given["target"]["lag"], given["target"]["samples"]) == (5, "volume")
    assert parse_study(given).scenarios == (DEFAULT_SCENARIO,)
    assert parse_study(given).inference == bare.inference

    commented = text[text.index("# analyses:") :].replace("# ", "")
    analyses = parse_study(given | yaml.safe_load(commented)).each_analysis()
    assert list(analyses) == ["whole", "regions", "spheres", "pair", "timecourse"]


def test_every_task_that_is_named_is_pooled(bids):
    for task in "abc":
        bids.run(f"sub-01_task-{task}")
    inventory = init(bids, "--task", "a", "--task", "c")[1]
    assert [run.name for run in inventory.runs] == ["sub-01_task-a", "sub-01_task-c"]
