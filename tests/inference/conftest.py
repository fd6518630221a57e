import numpy as np
import pandas as pd
import pytest

from boldproof.inference.design import RunDesign, find_blocks


@pytest.fixture
def make_run():
    """A run with `each` samples a trial, 2 s apart."""

    def make(values, run="r0", subject="01", blocks=None, each=1, timed=True):
        values = np.asarray(values, float)
        trial = np.repeat(np.arange(len(values)), each)
        times = 2.0 * np.arange(len(trial)) if timed else np.full(len(trial), np.nan)
        blocks = np.arange(len(values)) if blocks is None else np.asarray(blocks)
        return RunDesign(subject, run, times, trial, None, times[::each], blocks, values, values)

    return make


@pytest.fixture
def make_runs(make_run):
    def make(sequences, **options):
        return [make_run(values, f"r{k}", **options) for k, values in enumerate(sequences)]

    return make


@pytest.fixture
def published_runs(real_data, make_run):
    """The designs of the events files that match a pattern, with one sample a trial."""

    def read(pattern, column, classes=None):
        runs = []
        for path in sorted(real_data.glob(pattern)):
            events = pd.read_csv(path, sep="\t")
            blocks = find_blocks(
                *(events[name].to_numpy() for name in ("onset", "duration", column))
            )
            values = events[column]
            if classes:
                values = values.map({name: k for k, name in enumerate(classes)})
            kept = values.notna().to_numpy()
            runs.append(make_run(values[kept], path.name, path.name.split("_")[0], blocks[kept]))
        assert runs
        return runs

    return read
