"""Every filter's cost per element. It is a long table, so the quick run leaves it out."""

import numpy as np

from benchmarks.harness import Row, timed
from benchmarks.speed._specimens import corrupting, leaf, make_data, make_filter
from boldproof import injection as inj

SIDE = 1000
DRAWS = 1_000_000


def rows(quick):
    if quick:
        return
    rng = np.random.default_rng(0)
    draw = timed(lambda: rng.standard_normal(DRAWS))[0] / DRAWS * 1e9
    for name in inj.registry():
        work = f"`{name}`, per element"
        yield Row(work, "one NumPy normal draw", nanoseconds(make_filter(name)), draw, "–", "ns")


def nanoseconds(source):
    data = make_data(source, SIDE)
    values = data.signal if isinstance(data, inj.Scan) else data[1] if type(data) is tuple else data
    count = values.nbytes // 4 if values.dtype.kind == "U" else values.size
    return timed(corrupting(leaf(source), data), 2)[0] / count * 1e9
