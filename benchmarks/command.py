"""Running a study from the command line, as users do."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BOLDPROOF = str(Path(sys.executable).with_name("boldproof"))


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""


# A child inherits its parent's peak memory, so the command is started from a small process.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used, unit = resource.getrusage(resource.RUSAGE_CHILDREN), 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e6)
"""


def measure(command: list[str], folder: Path, text: str = "") -> Usage:
    """Run `command` with `text` as its standard input. Its output is shown only if it fails."""
    launch = [sys.executable, "-c", LAUNCHER, *command]
    ended = subprocess.run(launch, cwd=folder, input=text, text=True, capture_output=True)
    if ended.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{ended.stderr}")
    return Usage(*map(float, ended.stdout.split()))


def run_study(settings: dict, folder: Path) -> Usage:
    """The results are in `folder / "results"`."""
    (folder / "study.json").write_text(json.dumps({**settings, "output": "results"}, default=str))
    return measure([BOLDPROOF, "run", "study.json", "--cores", "2"], folder)


def run_module(module: str, folder: Path, text: str) -> Usage:
    """Run one of the benchmarks' own modules in `folder`."""
    search_path = f"PYTHONPATH={Path(__file__).parents[1]}"
    return measure(["env", search_path, sys.executable, "-m", module], folder, text)
