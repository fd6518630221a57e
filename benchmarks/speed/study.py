"""Whole studies, against two scripts that are run in full on the same files and two cores."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.command import BOLDPROOF, Usage, measure, run_module, run_study
from benchmarks.harness import Row
from boldproof import open_results
from boldproof.config.reading import read_settings
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate

HAXBY = read_settings(Path(__file__).parents[2] / "examples" / "haxby.yaml")
WHOLE_BRAIN = SimulatedDataset(shape=(49, 60, 45), runs=8, volumes=200)
SCRIPTS = {"the NumPy script": "numpy_ridge", "the himalaya script": "himalaya_ridge"}
MODELS = {"plain ridge": {"l1_ratio": 0}, "the default": {}}


def rows(quick: bool) -> Iterator[Row]:
    if data := os.environ.get("BOLDPROOF_TEST_DATA"):
        haxby = {**HAXBY, "dataset": {"path": Path(data).resolve() / "haxby_slice"}}
        yield from compare("Haxby, two classes", haxby)
        if not quick:
            yield from compare("Haxby, eight classes", {**haxby, "target": {"lag": 0}})
    else:
        print("The Haxby example needs BOLDPROOF_TEST_DATA.", file=sys.stderr)
    if not quick:
        with tempfile.TemporaryDirectory() as folder:
            simulate(WHOLE_BRAIN, 1, Path(folder))
            shared = {key: HAXBY[key] for key in ("cv", "scenarios", "draws", "inference")}
            yield from compare("Whole brain", {**shared, "dataset": {"path": folder}})
    starts = [[BOLDPROOF, "--help"], [sys.executable, "-c", "import pandas"]]
    ours, theirs = (min(measure(start, Path()).seconds for _ in range(5)) for start in starts)
    yield Row("`boldproof --help`", "`import pandas`", ours, theirs, "–")


def compare(name: str, settings: dict) -> Iterator[Row]:
    studies = {
        model: {**settings, "models": [{"name": "enet", "kind": "elasticnet", **options}]}
        for model, options in MODELS.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        # This goes first because it also compiles what numba has not yet cached.
        shared = shared_work(studies["plain ridge"], new_folder(scratch))
        ours = {}
        for model, study in studies.items():
            folder = new_folder(scratch)
            ours[model] = run_study(study, folder), clean_score(folder / "results")
        told = told_to_scripts(settings, folder / "results")
        theirs = {peer: run_script(SCRIPTS[peer], told, new_folder(scratch)) for peer in SCRIPTS}

    for peer, (script, score) in theirs.items():
        work = f"{name}, plain ridge, the work that both do"
        yield Row(work, peer, shared, script.cpu_seconds, "as below", "CPU-s")
        for model, (usage, our_score) in ours.items():
            facts = (
                f"{our_score:.3f} against {score:.3f}; {usage.cpu_seconds:.0f} CPU-s; largest job "
                f"{usage.megabytes:,.0f} MB against {script.megabytes:,.0f}"
            )
            work = f"{name}, {model}, files to report"
            yield Row(work, peer, usage.seconds, script.seconds, facts)


def new_folder(parent: str) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def shared_work(study: dict, folder: Path) -> float:
    settings = json.dumps({**study, "output": "results"}, default=str)
    run_module("benchmarks.speed._shared_work", folder, settings)
    return float((folder / "seconds.txt").read_text())


def clean_score(results: Path) -> float:
    wanted = "model == 'enet' and scenario == 'clean' and metric == 'balanced_accuracy'"
    return open_results(results).summary.query(wanted)["mean"].item()


def told_to_scripts(settings: dict, results: Path) -> str:
    """The runs, mask, cleaning, labels and conditions that boldproof used."""
    provenance = json.loads((results / "provenance.json").read_text())
    study, runs = provenance["study"], provenance["runs"]
    told = {
        "runs": runs,
        "mask": str(open_results(results).find_map("mask")),
        "classes": study["target"]["classes"],
        "lag": study["target"]["lag"],
        "high_pass": study["preprocess"]["high_pass"],
        "tsnr": settings["scenarios"][0]["sweep"]["tsnr"],
        "draws": settings["draws"],
        "permutations": settings["inference"]["permutations"],
    }
    return json.dumps(told)


def run_script(module: str, told: str, folder: Path) -> tuple[Usage, float]:
    usage = run_module(f"benchmarks.scripts.{module}", folder, told)
    return usage, pd.read_csv(folder / "scores.tsv", sep="\t", index_col=0).loc["clean", "score"]
