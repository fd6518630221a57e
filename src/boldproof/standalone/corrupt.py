"""`boldproof corrupt`: one condition of a study, written out in place of being decoded."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from boldproof.config.scenarios import Scenario
from boldproof.config.study import Study
from boldproof.core.runs import Run
from boldproof.core.scan import Scan
from boldproof.errors import InputError
from boldproof.files import PARTIAL_PREFIX
from boldproof.injection.fmri.quality import measure
from boldproof.prepare.corruption import (
    check_data_kind,
    check_level,
    check_reached,
    corrupt_run,
)
from boldproof.prepare.masking.brain import Brain, make_brain
from boldproof.prepare.sampling.samples import open_scan
from boldproof.reading.signal import cache_signal
from boldproof.sources.bids.pipelines import dataset_root
from boldproof.standalone.bids_copy import BidsCopy


def write_copy(
    out: Path,
    study: Study,
    runs: Sequence[Run],
    units: Sequence[Sequence[str]],
    scenario: Scenario,
    draw: int,
) -> int:
    """Write the copy, whole or not at all, and count its runs. `units` share a brain mask."""
    if not runs:
        raise InputError(
            f"A BIDS copy is made of fMRI runs, but the dataset is of kind '{study.dataset.kind}'. "
            "For arrays, call generate_error in Python."
        )
    check_data_kind(scenario, has_scans=True)
    out = _vacant(out, runs)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=out.parent) as scratch:
        copy = BidsCopy(Path(scratch, "copy"), runs, study.target)
        for subjects in units:
            own = [run for run in runs if run.subject in subjects]
            _write_unit(copy, own, study, scenario, draw, Path(scratch))
        if not copy.written:
            raise InputError(f"Scenario '{scenario.name}' leaves no run. Choose a lower level.")
        copy.describe(f"{scenario.name} at {scenario.parameter} {scenario.levels[0]:g}")
        copy.root.replace(out)
    return copy.written


def _vacant(out: Path, runs: Sequence[Run]) -> Path:
    out = out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists, and nothing is overwritten. Choose a new folder.")
    files = [file for run in runs for file in (run.image, *run.event_files)]
    for root in {dataset_root(file).resolve() for file in files}:
        if out.is_relative_to(root):
            raise InputError(f"{out} is inside the dataset {root}. Choose a folder outside it.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be made: {error.strerror}. Choose another.") from error
    return out


def _write_unit(
    copy: BidsCopy, runs: list[Run], study: Study, scenario: Scenario, draw: int, scratch: Path
) -> None:
    signals = {run.name: scratch / f"{k}.npy" for k, run in enumerate(runs)}
    for run in runs:
        cache_signal(run.image, signals[run.name])
    brain = _brain(runs, list(signals.values()), study)

    def clean(run: Run) -> Scan:
        scan = open_scan(run, signals[run.name], brain, study.target)
        return replace(scan, dummy_volumes=study.preprocess.dummy_volumes)

    for subject in dict.fromkeys(run.subject for run in runs):
        own = [run for run in runs if run.subject == subject]
        _write_subject(copy, own, clean, scenario, study.seed, draw)


def _write_subject(
    copy: BidsCopy,
    runs: list[Run],
    clean: Callable[[Run], Scan],
    scenario: Scenario,
    seed: int,
    draw: int,
) -> None:
    before, after = {run.name: measure(clean(run)) for run in runs}, []
    check_level(scenario, list(before.values()))
    for run in runs:
        original = clean(run)
        if scan := corrupt_run(original, scenario, seed, draw, run.name, list(before)):
            after.append(measure(scan))
            record = {
                "Scenario": scenario.name,
                "Filters": [repr(part.bind(scenario.values)) for part in scenario.errors()],
                "Parameter": scenario.parameter,
                "Level": scenario.levels[0],
                "Seed": seed,
                "Draw": draw,
                "QualityBefore": before[run.name],
                "QualityAfter": after[-1],
            }
            copy.add(run, original, scan, record)
        del scan  # or two corrupted runs would be in memory at once
    check_reached(scenario, after)


def _brain(runs: list[Run], signals: list[Path], study: Study) -> Brain:
    masks = [run.mask for run in runs if run.mask]
    return make_brain(
        signals, reference=runs[0].image, masks=masks, region=None, settings=study.preprocess.mask
    )
