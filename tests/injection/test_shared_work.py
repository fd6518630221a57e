"""The quick ways to a subject's samples, against corrupting and sampling each whole run."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from boldproof.config.scenarios import Scenario
from boldproof.config.study import parse_study
from boldproof.injection import measure
from boldproof.injection.fmri.artefacts import thermal
from boldproof.planning.resolving.data import find_data
from boldproof.prepare.corruption import corrupt_run, needs_grid
from boldproof.prepare.masking.brain import make_brain
from boldproof.prepare.sampling import subject as sampling
from boldproof.prepare.sampling.samples import make_samples
from boldproof.prepare.sampling.subject import SubjectRuns
from boldproof.reading.signal import cache_signal
from boldproof.sources.kinds.simulated import SimulatedDataset
from boldproof.sources.simulation import simulate
from boldproof.stages.samplers import RunSampler

NOISE = Scenario.model_validate("thermal_noise")
TWO_NOISES = Scenario(name="two", error=[{"thermal_noise": {"tsnr": 30}}, "thermal_noise"])
CONDITIONS = [
    (NOISE.at(20), 1),
    (NOISE.at(10), 1),
    (NOISE.at(10), 2),
    (TWO_NOISES.at(10), 1),
    (Scenario.model_validate("spikes").at(0.2), 1),
    (Scenario.model_validate("fewer_runs").at(0.3), 1),
    (NOISE.at(20), 1),
]


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    """Its second run has a blank volume and a missing value."""
    folder = tmp_path_factory.mktemp("subject")
    simulate(SimulatedDataset(runs=3, volumes=60, shape=(8, 9, 10)), 0, folder / "bids")
    data = find_data(parse_study({"dataset": {"path": folder / "bids"}}))
    signals = [folder / f"{run.name}.npy" for run in data.runs]
    for run, signal in zip(data.runs, signals, strict=True):
        cache_signal(run.image, signal)
    first, settings = data.runs[0], data.preprocess.mask
    brain = make_brain(
        signals, reference=first.image, masks=[first.mask], region=None, settings=settings
    )
    values = np.load(signals[1])
    values[20], values[30, 4, 4, 4] = 0, np.nan
    np.save(signals[1], values)
    return SubjectRuns(data.runs, signals, brain, data.preprocess, data.target)


def counted(drawn, volumes):
    drawn.append(True)
    yield from volumes


def corrupting(subject, scenario, draw):
    names = [run.name for run in subject.runs]
    return lambda run, scan: corrupt_run(scan, scenario, 0, draw, run.name, names)


@pytest.mark.parametrize("room", [100_000, 10**9])
@pytest.mark.parametrize("features", ["brain", "region", "smoothed"])
def test_sharing_changes_no_number(subject, monkeypatch, room, features):
    monkeypatch.setattr(sampling, "SHARED_BYTES", room)
    if features == "smoothed":
        smoothing = subject.preprocess.model_copy(update={"smoothing": 20})
        subject = replace(subject, preprocess=smoothing)
    if features == "region":
        space = subject.brain.space
        half = replace(space, mask=space.mask & (np.arange(10) > 4))
        subject = replace(subject, brain=replace(subject.brain, space=half))
    settings = subject.brain, subject.preprocess, subject.target
    subject = replace(subject, memo={})
    for scenario, draw in CONDITIONS:
        corrupt = corrupting(subject, scenario, draw)
        made = subject.sample(corrupt, needs_grid(scenario))
        scans = [
            (corrupt(run, scan), run) for run, scan in replace(subject, memo=None).whole_scans()
        ]
        scans = [(scan, run) for scan, run in scans if scan]
        parts = [make_samples(scan, run, *settings) for scan, run in scans]
        for name in ("X", "controls"):
            expected = np.concatenate([getattr(part, name) for part in parts])
            np.testing.assert_array_equal(getattr(made.samples, name), expected)
        np.testing.assert_equal(made.measures, [measure(scan) for scan, _ in scans])
        np.testing.assert_array_equal(made.preview, np.nan_to_num(scans[0][0].signal[30]))


@pytest.mark.parametrize("runs_kept", [0, 1, 3])
def test_noise_is_drawn_once_for_the_runs_that_fit(subject, monkeypatch, runs_kept):
    drawn, unit_noise = [], thermal._unit_noise
    monkeypatch.setattr(thermal, "_unit_noise", lambda *given: counted(drawn, unit_noise(*given)))
    monkeypatch.setattr(sampling, "SHARED_BYTES", runs_kept * 4 * 60 * subject.brain.voxels.sum())
    subject = replace(subject, memo={})
    for level in (20, 10, 5):
        subject.sample(corrupting(subject, NOISE.at(level), 1))
    assert len(drawn) == runs_kept + 3 * (3 - runs_kept)


def test_another_subject_gets_their_own_runs(subject):
    other = replace(subject, signals=subject.signals[::-1])
    alone = other.sample().samples.X
    subject = replace(subject, memo={})
    subject.sample()
    np.testing.assert_array_equal(replace(other, memo=subject.memo).sample().samples.X, alone)


def test_a_studys_levels_share_their_noise(subject, monkeypatch, run_study):
    drawn, unit_noise = [], thermal._unit_noise
    monkeypatch.setattr(thermal, "_unit_noise", lambda *given: counted(drawn, unit_noise(*given)))
    run_study(
        dataset={"path": subject.signals[0].parent / "bids"},
        scenarios=[{"error": "thermal_noise", "sweep": {"tsnr": [40, 20, 10]}}],
        draws=2,
        inference={"permutations": 0, "null_maps": 19},
    )
    assert len(drawn) == 2 * len(subject.runs)


def test_a_steps_samples_are_freed_as_it_ends(subject, monkeypatch, run_study):
    """Without waiting for the collector: a job's conditions would pile up in memory."""
    made, alive, draw = [], [], RunSampler.draw

    def watched(source, error):
        alive.append(sum(matrix() is not None for matrix in made))
        samples = draw(source, error)
        made.append(weakref.ref(samples.X))
        return samples

    monkeypatch.setattr(RunSampler, "draw", watched)
    gc.disable()
    try:
        run_study(
            dataset={"path": subject.signals[0].parent / "bids"},
            scenarios=[{"error": "thermal_noise", "sweep": {"tsnr": [40, 20]}}],
            draws=1,
            inference={"permutations": 0, "null_maps": 19},
        )
    finally:
        gc.enable()
    assert alive == [0, 0, 0]
