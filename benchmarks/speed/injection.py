"""Artefacts against TorchIO, the worst peak of memory, and the worst Series against one Array."""

import tracemalloc

import numpy as np

from benchmarks.harness import Row, timed
from benchmarks.speed._specimens import corrupting, leaf, make_data, make_filter, make_scan
from boldproof import injection as inj
from boldproof.injection.fmri.artefacts.motion import HeadMotion

ROWS = 100_000


def rows(quick):
    scan = make_scan((63, 74, 49), 12 if quick else 60)
    yield from against_torchio(scan)
    yield peak_memory(make_scan((40, 48, 32), 100 if quick else 200))
    on_arrays = [name for name in inj.registry() if isinstance(leaf(make_filter(name)), inj.Array)]
    yield min(map(series_against_array, on_arrays), key=lambda row: row.ratio)


def series_against_array(name):
    """The same values as 100,000 rows, lines or 8 × 8 pictures, and as one long or large one."""
    source = make_filter(name)
    rng = np.random.default_rng(0)
    if "text" in source.takes:
        items = np.resize(make_data(source, 40), ROWS)
        whole = "".join(items)
    elif "picture" in source.takes:
        items = rng.integers(0, 256, (ROWS, 8, 8, 3), np.uint8)
        whole = items.reshape(2000, -1, 3)
    else:
        items = rng.integers(0, 256, (ROWS, 16), np.uint8)
        whole = items.ravel()
    both = corrupting(inj.Series(inj.Array(source)), items), corrupting(inj.Array(source), whole)
    # In turns, because the first calls also pay for fresh pages of memory.
    series, array = np.min([[timed(work, 1)[0] for work in both] for _ in range(4)], axis=0)
    work = f"A Series of 100,000, for the filter that it slows most (`{name}`)"
    return Row(work, "one Array", series, array, "–")


def peak_memory(scan):
    peaks = {}
    for name in inj.registry():
        if "scan" in (source := make_filter(name)).takes:
            corrupting(leaf(source), make_scan())()  # Imports and compiled code are not the run's.
            tracemalloc.start()
            corrupting(leaf(source), scan)()
            peaks[name] = tracemalloc.get_traced_memory()[1] + scan.signal.nbytes
            tracemalloc.stop()
    worst = max(peaks, key=peaks.get)
    work = f"Peak memory of the worst fMRI error (`{worst}`), input included"
    return Row(work, "three runs", peaks[worst] / 1e6, 3 * scan.signal.nbytes / 1e6, "–", "MB")


def against_torchio(scan):
    import torch
    import torchio

    image = torchio.ScalarImage(tensor=torch.from_numpy(scan.signal), affine=scan.affine)
    size = " × ".join(map(str, (*scan.brain.shape, len(scan.signal))))

    def race(work, source, transform, compare):
        inj.Run(source).generate_error(make_scan())
        ours, mine = timed(lambda: inj.Run(source).generate_error(scan))
        theirs, other = timed(lambda: transform(image), 2)
        return Row(f"{work}, {size}", "TorchIO", ours, theirs, compare(mine.signal, other.numpy()))

    def largest_gap(mine, other):
        return f"differ by at most {abs(mine - other).max() / other.max():.0e} of the peak"

    def in_one_frequency(*results):
        powers = [abs(np.fft.fftn(result[0] - scan.signal[0])).ravel() ** 2 for result in results]
        shares = [np.sort(power)[-2:].sum() / power.sum() for power in powers]
        return "share of the change at one frequency: {:.3f} against {:.3f}".format(*shares)

    ghosts = torchio.Ghosting(num_ghosts=2, axis=1, intensity=0.4, restore=None)
    yield race("Ghosting", inj.Ghosting(25, instability=0), ghosts, largest_gap)
    spike = torchio.Spike(np.array([[0.3, 0.6, 0.2]]), 0.2)
    yield race("Spikes in every volume", inj.Spikes(1, extent="volume"), spike, in_one_frequency)
    # One movement is the least that TorchIO can do: it resamples each volume once, as we do.
    moved = torchio.Motion(np.ones((1, 3)), np.ones((1, 3)), np.array([0.5]), "linear")
    note = "other models: ours is cubic and between volumes, theirs linear and within one"
    yield race("Motion", HeadMotion(0.5), moved, lambda *_: note)
