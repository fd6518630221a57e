"""What the errors do to whole studies."""

import pandas as pd

from boldproof.config.scenarios import STANDARD

TARGET = {"column": "trial_type", "classes": ["face", "house"]}


def scores(folder):
    summary = pd.read_csv(folder / "summary.tsv", sep="\t").query("metric == 'balanced_accuracy'")
    return summary.drop_duplicates(["model", "scenario"], keep="last").set_index(
        ["model", "scenario"]
    )


def test_the_standard_battery_runs_on_haxby(real_data, run_study):
    folder = run_study(
        dataset={"path": real_data / "haxby_slice"},
        target={**TARGET, "lag": 0},
        cv={"method": "2-fold"},
        scenarios="standard",
        draws=1,
        inference={"permutations": 0},
    )
    harshest = scores(folder).loc["enet", "mean"]
    assert set(harshest.index) == {"clean", *(scenario["name"] for scenario in STANDARD)}
    assert harshest[["clean", "drift"]].min() > 0.8
    assert harshest[["thermal", "dropout", "labels", "timing"]].max() < 0.65
    assert 0.55 < harshest["lostvolumes"] < harshest["clean"] - 0.05


def test_task_locked_motion_fakes_an_effect_and_the_control_exposes_it(run_study):
    def study(confounds):
        motion = {"error": "residual_motion", "sweep": {"fd": 2}}
        folder = run_study(
            dataset={"kind": "simulated", "effect": 0, "runs": 6, "shape": [14, 16, 12]},
            target=TARGET,
            preprocess={"confounds": confounds},
            scenarios=[
                {"name": "random", **motion},
                {"name": "locked", **motion, "parameters": {"locked": 0.5}},
            ],
            draws=1,
            inference={"permutations": 99, "null_maps": 20},
        )
        return scores(folder)

    raw = study("none")
    is_real = raw["p_value"] <= 0.05
    assert set(raw.index[is_real]) == {("enet", "locked"), ("control", "locked")}
    assert raw.loc[("enet", "locked"), "mean"] > raw.loc[("enet", "clean"), "mean"] + 0.1
    assert study("auto").loc[("enet", "locked"), "p_value"] > 0.05
