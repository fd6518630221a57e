"""A job's process, from its arguments to its exit status."""

import argparse
import gc
import os
import signal
import sys
import traceback
from pathlib import Path

from boldproof.errors import InputError
from boldproof.jobs import process, worker


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    for name in ("directory", "results", "output"):
        parser.add_argument(name, type=_absolute)
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--of", nargs="+", type=_absolute, help="the summaries of a single map")
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> int:
    given = parse(arguments)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, process.end_with_children)
    process.find_caches_a_home(given.results)
    os.chdir(given.directory)
    try:
        if given.of:
            worker.write_map(given.results, given.output.name, given.of)
        else:
            worker.run_job(given.results, given.output, given.gpus)
    except InputError as error:
        return _failed(str(error))
    except Exception as error:
        traceback.print_exc()
        return _failed(f"{type(error).__name__}: {error}")
    sys.stdout.flush()
    # Else Python's last collection, through every library's objects, takes a fifth of a small job.
    gc.freeze()
    return 0


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def _failed(cause: str) -> int:
    sys.stdout.flush()
    print(f"{worker.FAILED}{cause}", file=sys.stderr, flush=True)
    return 1
