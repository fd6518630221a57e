"""Whole studies, from files to report, against a script of nilearn, glmnet and PGMax."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np

from benchmarks.command import BOLDPROOF, measure, run_study
from benchmarks.harness import Row, timed
from benchmarks.speed._baseline import Script
from benchmarks.speed.mrf import COUPLING, Peer, pairs_of
from boldproof import open_results
from boldproof.config.reading import read_settings
from boldproof.config.simulation import SimulatedDataset
from boldproof.datasets.simulation import simulate
from boldproof.mrf import Lattice, potts_beliefs

HAXBY = read_settings(Path(__file__).parents[2] / "examples" / "haxby.yaml")
WHOLE_BRAIN = SimulatedDataset(shape=(49, 60, 45), runs=8, volumes=200)


def rows(quick: bool) -> Iterator[Row]:
    if data := os.environ.get("BOLDPROOF_TEST_DATA"):
        dataset = {"path": Path(data).resolve() / "haxby_slice"}
        yield from compare("The Haxby example", {**HAXBY, "dataset": dataset})
    else:
        print("The Haxby example needs BOLDPROOF_TEST_DATA.", file=sys.stderr)
    if not quick:
        with tempfile.TemporaryDirectory() as folder:
            simulate(WHOLE_BRAIN, 1, Path(folder))
            shared = {key: HAXBY[key] for key in ("cv", "scenarios", "draws", "inference")}
            yield from compare("A 3 mm whole brain", {**shared, "dataset": {"path": folder}})
    starts = [[BOLDPROOF, "--help"], [sys.executable, "-c", "import pandas"]]
    ours, theirs = (min(measure(start, Path()).seconds for _ in range(5)) for start in starts)
    yield Row("`boldproof --help`", "`import pandas`", ours, theirs, "–")


def compare(name: str, settings: dict) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        ours = run_study(settings, Path(folder))
        again = run_study(settings, Path(folder))
        results = open_results(Path(folder, "results"))
        script = script_for(results, Path(folder, "results"))
        summary = results.summary.query("model == 'enet' and scenario == 'clean'")
        corrupted = len(results.conditions.query("model == 'enet'")) - 1

        clean_seconds, (X, y, groups) = timed(script.samples, 1)
        noisy_seconds, _ = timed(lambda: script.samples(tsnr=20), 1)
        solver = script.faster_solver(X, y)
        fit_seconds, (score, pattern) = timed(
            lambda: script.cross_validate(solver, X, y, groups), 1
        )
        mask = nib.load(script.runs[0]["mask"]).get_fdata() > 0
        setup_seconds, map_seconds = lattice_seconds(mask, pattern / pattern.std())
        plot_seconds, _ = timed(lambda: script.draw(pattern, Path(folder)), 1)

    once = clean_seconds + corrupted * noisy_seconds + setup_seconds + plot_seconds
    labelling = (1 + corrupted) * (fit_seconds + map_seconds)
    permutations = settings["inference"]["permutations"]
    work = f"{name}: {X.shape[1]:,} voxels, {corrupted} conditions, {permutations} permutations"
    peer = (
        f"nilearn, {solver.__name__.removesuffix('_weights')} and PGMax, scaled from one labelling"
    )
    accuracy = (
        f"balanced accuracy {summary['mean'].iloc[0]:.3f}, the peer's {score:.3f}; largest job "
        f"{ours.megabytes:,.0f} MB; run again, {again.seconds:.1f} s"
    )
    yield Row(work, peer, ours.seconds, once + (1 + permutations) * labelling, accuracy)
    bare = "the same with no permutation, so no p-value or error rate"
    yield Row(work, bare, ours.seconds, once + labelling, "as above")


def lattice_seconds(mask: np.ndarray, z: np.ndarray) -> tuple[float, float]:
    """PGMax's time to build the lattice, and to converge on one map once it is compiled."""
    lattice = Lattice.of(mask)
    log_odds = 0.1 * (np.multiply.outer(np.float32([3, -3]), z.astype(np.float32)) - 4.5)
    reference = potts_beliefs(lattice, log_odds[..., None], COUPLING, tolerance=1e-6).marginals
    peer = Peer(np.pad(log_odds.T, [(0, 0), (1, 0)]), pairs_of(lattice), COUPLING * np.eye(3))
    return timed(peer.build, 1)[0], peer.race(reference[..., 0].T)[0]


def script_for(results, folder: Path) -> Script:
    """The same runs, cleaning, labels and penalties as boldproof used."""
    provenance = json.loads((folder / "provenance.json").read_text())
    study, folds = provenance["study"], results.details("01", "enet", "folds")["folds"]
    return Script(
        runs=provenance["runs"],
        classes=study["target"]["classes"],
        lag=study["target"]["lag"],
        high_pass=study["preprocess"]["high_pass"],
        lambdas=np.asarray(folds[0]["diagnostics"]["lambdas"], float),
    )
