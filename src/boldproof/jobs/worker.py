"""Running a job: a batch of steps in one process, of which the finished ones are skipped."""

import gzip
import json
import os
import pkgutil
import platform
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from boldproof import reads
from boldproof.errors import InputError, suggest
from boldproof.files import atomic, signature
from boldproof.imports import refusing_exit, top_package
from boldproof.ledger import note_versions, plan_path, publishing, read_record, write_json
from boldproof.stages.stage import Skipped, Stage, memo

STARTED, FAILED = "Step: ", "The job failed: "
"""In a log, a step's label follows the first, and the cause of a failure the second."""
LIBRARIES = {
    **{name: name for name in ("numpy", "scipy", "numba", "nibabel", "nilearn", "pandas")},
    **{"sklearn": "scikit-learn", "tensorflow": "tensorflow", "keras": "keras"},
}


@dataclass(frozen=True)
class Call:
    """A step as a worker is told it."""

    label: str
    stage: str
    """The import path of its class."""
    arguments: dict[str, Any]
    output: str
    files: list[str]
    """The user's files among the arguments."""
    code: dict[str, str]
    """The stamp of each import path that the study names."""


def job_file(folder: Path, rule: str, name: str) -> Path:
    return folder / "work" / "jobs" / rule / f"{name}.json.gz"


class Worker:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen = read_record(plan_path(folder))["seen"]
        self._memo: dict[str, Any] = {}

    @refusing_exit()
    def run(self, call: Call) -> None:
        with reads.watching([*map(top_package, call.code)]):
            stage = _reader(call.stage).validate_python(call.arguments)
            token = memo.set(self._memo)
            try:
                output = stage.run()
            except Skipped as skipped:
                output = skipped
            finally:
                memo.reset(token)
        if call.code:
            reads.note_reads(self._folder, call.code.values(), self._seen)
        with atomic(Path(call.output)) as partial:
            output.save(partial)
            self._refuse_changes(call)
        note_versions(self._folder, _loaded_versions())

    def _refuse_changes(self, call: Call) -> None:
        """The output is named after the files as they were when the run began."""
        modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        code = {module.get("__file__") for module in modules}
        for name in self._seen.keys() & {*map(os.path.abspath, call.files), *code}:
            size_and_date = (self._seen[name][0] or [])[:2]
            if list(signature(name) or ())[:2] != size_and_date:
                raise reads.changed_meanwhile(name)


@cache
def _reader(stage: str) -> TypeAdapter[Stage[Any]]:
    return TypeAdapter(pkgutil.resolve_name(stage))


def _loaded_versions() -> dict[str, str]:
    loaded = (name for name in LIBRARIES if name in sys.modules)
    versions = {LIBRARIES[name]: sys.modules[name].__version__ for name in loaded}
    if "tensorflow" in versions:
        versions["device"] = _gpu() or "CPU"
    return {"python": platform.python_version(), **versions}


def _gpu() -> str | None:
    """The name of the GPU that networks run on."""
    import tensorflow as tf

    for device in tf.config.list_physical_devices("GPU"):
        return str(tf.config.experimental.get_device_details(device).get("device_name", "GPU"))
    return None


def read_job(folder: Path, listing: Path) -> dict[str, Any]:
    path = job_file(folder, listing.parent.name, listing.stem)
    return dict(json.loads(gzip.decompress(path.read_bytes())))


def run_job(folder: Path, listing: Path, gpus: int = 0) -> None:
    """`listing` names the job, and lists its steps' outputs once they all exist."""
    job = read_job(folder, listing)
    if gpus and not _gpu():
        raise InputError(
            "A GPU was asked for, but TensorFlow finds none. Install its CUDA libraries with "
            '`pip install ".[gpu]"`, and check the node\'s driver with `nvidia-smi`. To use '
            "CPUs, leave out `--resources gpu`."
        )
    worker = Worker(folder)
    if job["temporary"]:
        (folder / job["temporary"]).mkdir(parents=True, exist_ok=True)
    for call in (Call(**step) for step in job["steps"]):
        if not Path(call.output).exists():
            print(f"{STARTED}{call.label}", flush=True)
            worker.run(call)
    write_json(listing, job["listing"])


def write_map(folder: Path, file_name: str, listings: list[Path]) -> None:
    """Publish one map of the summaries in `listings`, for a user who asked for it alone."""
    from boldproof.stages.summarise.summary import Summary

    name = f"maps/{file_name}"
    files: dict[str, Any] = {}
    for listing in listings:
        for output in read_record(listing).values() if listing.parent.name == "summarise" else ():
            files |= Summary.at(folder / output).files
    if name not in files:
        raise InputError(f"The study has no {name}. {suggest(name, files)}")
    with publishing(folder, "map"), atomic(folder / name) as partial:
        files[name].tofile(partial)
