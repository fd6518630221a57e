"""A model of choices in a whole study: its cache, its errors, its tables and its report."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.speed._specimens import make_scan
from boldproof import open_results
from boldproof.cli.checking.overview import _target
from boldproof.config.scenarios import Scenario
from boldproof.core.design import RunDesign
from boldproof.core.scan import Events
from boldproof.errors import InputError
from boldproof.inference.permutations import choose_null, relabel
from boldproof.planning.plan import plan_study, run_in_process
from boldproof.planning.resolving.study import resolve_study
from boldproof.prepare.corruption import corrupt_run

MANUAL = Path(__file__).parents[2] / "docs" / "behaviour.md"


def test_check_says_how_choices_are_read_and_that_subjects_affect_each_other(experiment):
    analysis = experiment("prospect").analysis()
    assert "choices: reject = 0, accept = 1, missed = n/a" in _target(analysis)
    assert "adding or removing a subject changes everyone's targets" in str(analysis.notes)


def test_one_changed_choice_renames_everyones_samples_and_no_loading(experiment):
    data = experiment("prospect")

    def steps(kind):
        return {s.output for s in plan_study(data.study()).steps if type(s.stage).__name__ == kind}

    loaded, prepared = steps("LoadRun"), steps("Prepare")
    data.rewrite(lambda events: events)
    assert steps("Prepare") == prepared
    data.rewrite(
        lambda e: e.assign(choice=abs(e.choice - (e.index == 0))), only="sub-1_task-t_run-1"
    )
    assert steps("LoadRun") == loaded
    assert len(steps("Prepare") - prepared) == 3


def test_parameter_error_draws_once_a_subject_and_alike_at_every_level(experiment):
    """With linear utility, the loss aversion can be read back from the values."""
    analysis = experiment("prospect", subjects="1").analysis(options={"utility": "linear"})
    fit, names = analysis.behaviour.subjects["1"], [run.name for run in analysis.runs]

    def log_error(run, sd, draw=1):
        table, value = pd.read_csv(run.events, sep="\t"), np.array(run.latent)
        events = Events(table.onset, table.duration, value, table.index, 0)
        scenario = Scenario(name="e", error="parameter_error", sweep={"sd": sd})
        scan = corrupt_run(
            replace(make_scan(), events=events), scenario, 0, draw, run.name, names, fit
        )
        aversion = ((table.gain - 2 * scan.events.value) / table.loss)[table.loss > 0]
        return np.log(aversion.to_numpy() / fit.estimates["loss_aversion"].value)

    first, second, _ = analysis.runs
    error = log_error(first, 0.5)[0]
    np.testing.assert_allclose(log_error(first, 0), 0, atol=1e-7)
    np.testing.assert_allclose(log_error(second, 0.5), error, atol=1e-6)
    np.testing.assert_allclose(log_error(first, 1), 2 * error, atol=1e-6)
    assert log_error(first, 0.5, draw=2)[0] != pytest.approx(error, abs=1e-3)


@pytest.mark.parametrize(("scheme", "shape"), [("shuffle", np.array), ("exchange", np.cumsum)])
def test_the_null_relabels_the_perturbed_values(scheme, shape):
    trials, rng = np.arange(40), np.random.default_rng(0)
    clean = [
        RunDesign("1", f"r{k}", trials, trials, None, trials, trials, values, values)
        for k, values in enumerate(shape(rng.normal(size=40)) for _ in range(5))
    ]
    cubed = [replace(design, values=design.values**3, is_revalued=True) for design in clean]
    null = choose_null(clean, is_classes=False)
    assert null.scheme == scheme
    np.testing.assert_allclose(relabel(null, cubed, 9, 0), relabel(null, clean, 9, 0) ** 3)


def test_parameter_error_needs_a_model(experiment):
    study = experiment("prospect").study(target={"column": "gain"}, scenarios=["parameter_error"])
    with pytest.raises(InputError, match=r"parameters of target\.behaviour"):
        resolve_study(study)


def test_a_users_model_that_fails_is_named_with_its_line(experiment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    Path("faulty.py").write_text(code.replace('values["slope"]', 'values["slop"]'))
    with pytest.raises(InputError, match=r"faulty\.py, line \d+, in predict: KeyError: 'slop'"):
        experiment("prospect").analysis(
            model="faulty.Threshold", columns={"offer": "gain"}, choices={"reject": 0, "accept": 1}
        )


def test_models_are_tabulated_compared_and_described(experiment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("offers.py").write_text(
        re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    )
    data = experiment("prospect")
    data.rewrite(lambda events: events.assign(choice=1), only="sub-3")
    own = {"model": "offers.Threshold", "columns": {"offer": "gain"}}
    analyses = [
        {"name": "value"},
        {"name": "chosen", "target": {"behaviour": {"variable": "difference"}}},
        {"name": "own", "target": {"behaviour": own}},
    ]
    settings = {"options": {"utility": "linear"}, "choices": {"accept": 1, "reject": 0}}
    results = open_results(run_in_process(data.study(settings, analyses=analyses)).folder)

    aversion = results.behaviour.set_index(["analysis", "subject", "parameter"]).value
    trials = results.behaviour_trials.query("analysis == 'value' and variable == 'value'")
    trials = trials[trials.run == "sub-2_task-t_run-3"]
    events = next(e for path, e in data.events.items() if "sub-2_task-t_run-3" in path.name)
    expected = (events.gain - aversion["value", "2", "loss_aversion"] * events.loss) / 2
    np.testing.assert_allclose(trials.value, expected[trials.event], atol=1e-6)

    page = (results.folder / "report.html").read_text("utf-8")
    for words in (
        "2 models were fitted to these same choices. That of “value” has the most evidence",
        "Flagged: 3 (one-sided choices)",
        "from the same fit as “value”",
        "utility was a linear function",
        "Huys QJM",
    ):
        assert words in page
