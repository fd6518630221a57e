"""Starting local jobs as forks of one process that has imported the libraries.

Imports take longer than the work of most jobs. Each job is still a process of its own, which
`scripts/run_job.py` asks for and waits on. A job that gets no answer starts by itself.
"""

import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from boldproof.jobs.process import end_with_children

SERVER_VARIABLE = "BOLDPROOF_FORKS"
# Libraries read these as they are imported, so only jobs of one thread can be forks.
THREAD_VARIABLES = [
    *(f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")),
    "VECLIB_MAXIMUM_THREADS",
]
PRELOADED = (
    *("boldproof.jobs.main", "boldproof.planning.graph", "boldproof.decoding.kinds.elasticnet"),
    *("nibabel", "scipy.linalg", "scipy.ndimage", "scipy.special"),
)


@contextmanager
def serving() -> Iterator[None]:
    """Jobs that are started in the block find the server through the environment."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address = str(Path(folder, "forks"))
        # macOS's libraries do not survive a fork, and a socket's path must be short.
        if sys.platform != "linux" or len(os.fsencode(address)) > 100:
            yield
            return
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,  # Its end, however that comes, stops the server.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ):
            listener.close()
            os.environ[SERVER_VARIABLE] = address
            try:
                yield
            finally:
                del os.environ[SERVER_VARIABLE]


def _serve(listener: socket.socket) -> None:
    for name in PRELOADED:
        importlib.import_module(name)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection = listener.accept()[0]
        streams = socket.recv_fds(connection, 1, 2)[1]
        request = json.loads(connection.makefile("rb").readline())
        _warm_up_for(request["arguments"])
        gc.freeze()  # Else a collection in a fork would copy every page of the libraries' objects.
        if os.fork() == 0:
            listener.close()
            _be_job(connection, streams, request)
            return
        for descriptor in (connection.detach(), *streams):
            os.close(descriptor)
        _reap(os.WNOHANG)
    _reap(0)


def _warm_up_for(arguments: list[str]) -> None:
    from boldproof.jobs.main import parse
    from boldproof.jobs.worker import read_job

    given = parse(arguments)
    with suppress(OSError):  # The job itself will say what is wrong.
        for function in () if given.of else read_job(given.results, given.output)["warm_up"]:
            _call_once(function)


@cache
def _call_once(function: str) -> None:
    pkgutil.resolve_name(function)()


def _reap(flags: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, flags)[0]:
            pass


def _be_job(connection: socket.socket, streams: list[int], request: dict[str, Any]) -> None:
    import numpy as np

    from boldproof.jobs.main import main

    def end_with_asker() -> None:
        with suppress(OSError):
            connection.recv(1)
        end_with_children()

    connection.sendall(b"+")
    threading.Thread(target=end_with_asker, daemon=True).start()
    for source, stream in zip((os.open(os.devnull, os.O_RDONLY), *streams), range(3), strict=True):
        os.dup2(source, stream)
    os.chdir(request["directory"])
    os.environ.clear()
    os.environ.update(request["environment"])
    np.random.seed()  # noqa: NPY002  Users' unseeded code would draw the same in every fork.
    connection.sendall(bytes([main(request["arguments"])]))
    os.dup(connection.fileno())  # The asker waits until it closes, which is now only on exit.


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _serve(socket.socket(fileno=int(sys.argv[1])))
