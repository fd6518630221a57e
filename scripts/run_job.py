"""Run one job: run_job.py PACKAGE WORKING_DIRECTORY RESULTS_FOLDER OUTPUT [--gpus N] [--of FILE...]

A conda environment has no boldproof of its own. Adding the package's parent to the path would lend
it all of the host's libraries too, so the package alone is loaded, by its location.
"""

import argparse
import importlib.util
import os
import signal
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
for name in ("package", "directory", "results", "output"):
    parser.add_argument(name, type=lambda path: Path(path).absolute())
parser.add_argument("--gpus", type=int, default=0)
parser.add_argument("--of", nargs="+", type=lambda path: Path(path).absolute())
given = parser.parse_args()

spec = importlib.util.spec_from_file_location("boldproof", given.package / "__init__.py")
assert spec
assert spec.loader
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])

from boldproof.jobs import process  # noqa: E402

process.exit_with_parent()
signal.signal(signal.SIGTERM, process.end_with_children)
signal.signal(signal.SIGINT, process.end_with_children)
process.find_caches_a_home(given.results)
os.chdir(given.directory)

from boldproof.jobs import worker  # noqa: E402

with worker.reporting_failure():
    if given.of:
        worker.write_map(given.results, given.output.name, given.of)
    else:
        worker.run_job(given.results, given.output, given.gpus)
