"""For every built-in filter, a working example and data that suits it."""

from functools import partial

import numpy as np

from boldproof import injection as inj
from boldproof.injection import Events, Scan

NOISE = inj.GaussianNoise(std=1)
# What the filters need besides their severity, which is looked up as "level".
EXTRAS = {
    "clip": {"low": 50, "high": 200},
    "apply_function": {"function": np.sqrt},
    "constant": {"value": 7},
    "with_probability": {"filter": NOISE},
    "on_member": {"filter": NOISE, "index": 1},
    "as_type": {"filter": NOISE, "dtype": "float64"},
    "difference": {"filter": NOISE},
}


def make_filter(name):
    kind = inj.registry()[name]
    given = dict(EXTRAS.get(name, {}))
    if hasattr(kind, "operation"):
        given = {"left": inj.Missing(0.5, 3), "right": inj.Constant(5)}
    if kind.severity:
        given[kind.severity.parameter] = "level"
    return kind(**given)


def leaf(source):
    return {"scan": inj.Run, "tuple": inj.Tuple}.get(source.takes[0], inj.Array)(source)


def corrupting(tree, data):
    """The work of one call, at the middle of the default sweep."""
    severity = next(tree.walk()).severity
    level = severity.levels[len(severity.levels) // 2] if severity else None
    return partial(tree.generate_error, data, {"level": level})


def make_data(source, side):
    """About 3 × `side`² values: a picture unless the filter needs something else."""
    rng = np.random.default_rng(0)
    if "scan" in source.takes:
        return make_scan((round(side**0.5) + 2,) * 3, max(40, round(3 * side**0.5)))
    if "tuple" in source.takes:
        return 8000, (9000 * np.sin(np.arange(3 * side**2) / 7)).astype(np.int16)
    if "text" in source.takes:
        letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (3 * side, side))
        letters[:, 39::40] = "\n"
        return letters.view(f"U{side}").ravel()
    return rng.integers(0, 256, (side, side, 3)).astype(np.uint8)


def make_scan(shape=(14, 16, 12), n_volumes=60, tsnr=100.0):
    """A lumpy head of 3 mm voxels with white noise, and two classes in blocks of three trials."""
    rng = np.random.default_rng(0)
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    radius = np.sqrt(x**2 + y**2 + z**2)
    lumps = 1 + 0.1 * np.sin(5 * x + 1) * np.cos(4 * y) + 0.1 * np.sin(4 * z + 3 * y)
    head = 50 + 1000 * lumps / (1 + np.exp(12 * (radius - 0.75)))
    signal = rng.standard_normal((n_volumes, *shape), np.float32)
    signal *= 1000 / tsnr
    signal += head.astype(np.float32)
    trials = np.arange(n_volumes // 2 - 2)
    value = np.where(trials // 3 % 3 == 2, np.nan, trials // 3 % 3)
    events = Events(2 + 4.0 * trials, np.full(len(trials), 4.0), value, trials // 3, 2)
    return Scan(
        signal, radius < 0.7, np.diag([3.0, 3, 3, 1]), 2.0, events, rank=0.3, misfit=trials.__mul__
    )
