"""Choices as people log them give the same targets as clean ones, or a message with the fix."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from boldproof.config.behaviour import Behaviour
from boldproof.core.remarks import Remarks
from boldproof.core.runs import RunFiles
from boldproof.errors import InputError
from boldproof.sources.checking.behaviour import fit_behaviour


def recoded(*codes):
    return lambda events: events.assign(choice=np.take(codes, events.choice))


def pasted(error):
    return yaml.safe_load(re.findall(r"`(.*?)`", str(error.value))[0])


def test_usual_codings_are_understood(experiment):
    data = experiment("prospect")
    clean = data.targets()
    for codes in [
        ("Reject", "Accept"),
        ("no", "yes"),
        (False, True),
        ("safe", "risky"),
        (0.0, 1.0),
    ]:
        data.rewrite(recoded(*codes))
        assert data.targets() == clean
    data.rewrite(lambda events: events.assign(loss=-events.loss).iloc[::-1])
    assert data.targets() == clean


@pytest.mark.parametrize("codes", [(1, 2), (2, 1), (-1, 1), ("left", "right")])
def test_a_coding_that_could_go_either_way_must_be_stated(experiment, codes):
    data = experiment("prospect")
    clean = data.targets()
    data.rewrite(recoded(*codes))
    with pytest.raises(InputError, match=r"Write `choices: \{reject: ..., accept: ...\}`"):
        data.targets()
    assert data.targets(choices={"accept": codes[1], "reject": codes[0]}) == clean


def test_reversed_choices_are_refused_with_the_fix(experiment):
    data = experiment("prospect")
    clean = data.targets()
    data.rewrite(recoded(1, 0), only="sub-2")
    with pytest.raises(InputError, match="of sub-2 make sense only the other way round"):
        data.targets()
    data.rewrite(recoded(1, 0))
    with pytest.raises(InputError, match="sub-1, sub-2, sub-3") as error:
        data.targets()
    assert data.targets(**pasted(error)) == clean


@pytest.mark.parametrize("model", ["prospect", "delta"])
def test_a_missed_trial_is_neither_fitted_nor_learnt_from_nor_decoded(experiment, model):
    data, settings = experiment(model), {"reset": "never"} if model == "delta" else {}
    data.rewrite(lambda events: events.drop(5))
    expected = {run: (*own[:5], None, *own[5:]) for run, own in data.targets(**settings).items()}
    for mark, stated in [(np.nan, []), (-1, []), ("None", []), ("no response", []), (9, [9])]:
        data.rewrite(
            lambda e, m=mark: e.assign(choice=e.choice.astype(object).mask(e.index == 5, m))
        )
        assert data.targets(missed=stated, **settings) == expected
    assert data.analysis(missed=9, **settings).behaviour.quality["1"].missed == 3
    with pytest.raises(InputError, match="list any that mean no choice under missed"):
        data.targets(**settings)


def test_minus_one_is_not_taken_for_missed_where_zero_is_rarer(experiment):
    data = experiment("prospect")
    data.rewrite(lambda events: events.assign(choice=(2 * events.choice - 1) * (events.index != 5)))
    with pytest.raises(InputError, match="has -1, 0, 1, which does not say"):
        data.targets()


def test_a_run_may_lack_feedback_but_not_all_runs(experiment):
    data = experiment("delta", subjects="1")
    data.rewrite(lambda events: events.assign(outcome=np.nan), only="run-3")
    assert len(set(data.targets(reset="never")["sub-1_task-t_run-3"])) == 2
    data.rewrite(lambda events: events.assign(outcome=np.nan))
    with pytest.raises(InputError, match="belongs to a trial in one row"):
        data.targets(reset="never")


def test_published_choices_between_left_and_right(real_data):
    """Piva et al. (2019), against each subject's likeliest discount rate on a grid."""
    paths = sorted(real_data.glob("bids_events/ds001882/sub-*/*/func/*_events.tsv"))
    runs = [RunFiles(path.name[4:6], path.name, Path(), path) for path in paths]
    sides = {"amount_1": "money_left", "delay_1": "delay_left"}
    sides |= {"amount_2": "money_right", "delay_2": "delay_right"}
    settings = Behaviour(model="hyperbolic", columns=sides, query="agent == 0")
    fit, _ = fit_behaviour(runs, tuple, settings, Remarks())
    k, beta = np.geomspace(1e-4, 1, 80)[:, None, None], np.geomspace(0.03, 10, 30)[:, None]
    ours, likeliest = [], []
    for subject in (name for name in fit.subjects if not fit.quality[name].flags):
        tables = (pd.read_csv(run.events, sep="\t") for run in runs if run.subject == subject)
        e = {name: own.to_numpy() for name, own in pd.concat(tables).query("agent == 0").items()}
        left, right = (e[f"money_{s}"] / (1 + k * e[f"delay_{s}"]) for s in ("left", "right"))
        cost = np.logaddexp(0, beta * (left - right) * (2 * e["choice"] - 3)).sum(axis=2)
        likeliest.append(k.flat[cost.min(axis=1).argmin()])
        ours.append(fit.subjects[subject].estimates["discount_rate"].value)
    assert len(ours) == 18
    assert np.corrcoef(np.log([ours, likeliest]))[0, 1] > 0.97


def test_columns_are_mapped_or_constant(experiment):
    data = experiment("hyperbolic")
    clean = data.targets()
    data.rewrite(
        lambda e: e.drop(columns=["amount_1", "delay_1"]).rename(columns={"amount_2": "x"})
    )
    with pytest.raises(InputError, match=r"no column 'amount_1', 'delay_1', 'amount_2'\. Name"):
        data.targets()
    assert data.targets(columns={"amount_1": 20, "delay_1": 0, "amount_2": "X"}) == clean


@pytest.mark.parametrize(("name", "own"), [("certain", "cert"), ("probability", "WinProb")])
def test_a_default_does_not_stand_in_for_a_column_with_a_like_name(experiment, name, own):
    data = experiment("prospect")
    clean = data.targets()
    data.rewrite(lambda events: events.rename(columns={name: own}))
    with pytest.raises(InputError, match=f"no column '{name}', but they have") as error:
        data.targets()
    assert data.targets(**pasted(error)) == clean
    assert data.analysis(columns={name: 0.5}).behaviour.settings.columns[name] == 0.5


def test_options_that_were_never_on_offer_together_are_refused(experiment):
    data = experiment("delta")
    data.rewrite(lambda events: events.assign(cue=events.index % 2))
    clean = data.targets(reset="never")
    names = np.array([list("AB"), list("CD")])
    data.rewrite(lambda e: e.assign(cue=e.index % 2, choice=names[e.index % 2, e.choice - 1]))
    with pytest.raises(InputError, match="there are 4 options, but at most 2") as error:
        data.targets(reset="never", choices=list("ABCD"))
    assert data.targets(reset="never", **pasted(error)) == clean
    data.rewrite(lambda e: e.assign(choice=names[e.index % 2, e.choice - 1]))
    assert data.targets(reset="never", choices=list("ABCD")) != clean


def test_a_subject_who_mostly_accepts_whatever_is_offered_is_flagged(experiment):
    data, rng = experiment("prospect"), np.random.default_rng(0)
    data.rewrite(lambda events: events.assign(choice=1 * (rng.random(40) < 0.85)), only="sub-2")
    quality = data.analysis(options={"intercept": True}).behaviour.quality
    assert quality["2"].log_evidence > quality["2"].log_guessing + 5
    assert [quality[name].flags for name in "123"] == [
        None,
        "no better than a fixed preference",
        None,
    ]


def test_a_query_selects_one_row_a_trial(experiment):
    data = experiment("delta")
    clean = data.targets(reset="run")
    data.rewrite(lambda e: pd.concat([e.assign(at=1), e.assign(at=2, onset=e.onset + 2)]))
    with pytest.raises(InputError, match="every trial comes twice"):
        data.targets(reset="run")
    assert {r: own[1::2] for r, own in data.targets(reset="run", query="at == 2").items()} == clean


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "prospekt"}, "Did you mean 'prospect'"),
        ({"model": "math.pi"}, "must be a subclass"),
        ({"variable": "values"}, "Did you mean 'value'"),
        ({"options": {"intercep": True}}, "Did you mean 'intercept'"),
        ({"options": {"utility": "log"}}, "utility: Input should be 'power' or 'linear'"),
        ({"columns": {"respcat": "choice"}}, "model's name first"),
        ({"columns": {"probability": 50}}, "Divide percentages"),
        ({"choices": {1: "accept", 0: "reject"}}, "the option first"),
        ({"choices": {"accept": 1, "reject": 2}}, "also has 0"),
        ({"choices": {"accept": [0, 1], "reject": 0}}, "listed twice"),
        ({"query": "gain > 999"}, "no event is left"),
        ({"reset": "run"}, "does not learn"),
    ],
)
def test_mistakes_in_the_study_are_named(experiment, settings, message):
    with pytest.raises(InputError, match=message):
        experiment("prospect", subjects="1").targets(**settings)


def test_a_choice_without_its_amounts_is_refused(experiment):
    data = experiment("prospect", subjects="1")
    data.rewrite(lambda events: events.assign(gain=events.gain.mask(events.index == 3)), "run-2")
    with pytest.raises(InputError, match=r"run-2_events.tsv, line 5: .* no value in 'gain'"):
        data.targets()


def test_learning_starts_afresh_where_the_study_says(experiment):
    data = experiment("delta", runs=["ses-1_run-2", "ses-1_run-10", "ses-2_run-1"], subjects="1")
    with pytest.raises(InputError, match="say when learning starts afresh"):
        data.targets()
    for reset, afresh in {"run": [1, 1, 1], "session": [1, 0, 1], "never": [1, 0, 0]}.items():
        assert [own[0] == 0 for own in data.targets(reset=reset).values()] == afresh
    assert "A run seems to be missing" in str(data.analysis(reset="never").notes)


def test_sessions_with_names_need_their_order(experiment):
    data = experiment("delta", runs=["ses-pre", "ses-post"], subjects="1")
    with pytest.raises(InputError, match=r"order: \[ses-post, ses-pre\]"):
        data.targets(reset="never")
    targets = data.targets(reset="never", order=["ses-pre", "ses-post"])
    assert targets["sub-1_ses-pre_task-t"][0] == 0 != targets["sub-1_ses-post_task-t"][0]


def test_what_was_learnt_in_a_run_that_is_left_out_still_counts(experiment):
    data = experiment("delta")
    expected = data.targets(reset="never")
    del expected["sub-1_task-t_run-2"]
    assert data.targets({"exclude": "sub-1_run-2"}, reset="never") == expected
    next(data.root.glob("sub-1/func/*run-2_bold.nii")).unlink()
    assert data.targets(reset="never") == expected


def test_a_subject_without_choices_is_left_out(experiment):
    data = experiment("prospect")
    data.rewrite(lambda events: events.assign(choice=np.nan), only="sub-2")
    analysis = data.analysis()
    assert (
        list(analysis.behaviour.subjects) == [one.name for one in analysis.decoders] == ["1", "3"]
    )
