"""Run one job: run_job.py PACKAGE ARGUMENTS, where the arguments are `boldproof.jobs.main`'s."""

import importlib.util
import json
import os
import signal
import socket
import sys
from contextlib import suppress

package, *arguments = sys.argv[1:]
parent = int(os.environ.pop("BOLDPROOF_PARENT", os.getppid()))


def run_as_fork(address: str) -> int | None:
    """The job's status, or None if `boldproof.jobs.forking` did not take it."""
    request = {"arguments": arguments, "directory": os.getcwd(), "environment": {**os.environ}}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
            socket.send_fds(server, [b"?"], [1, 2])
            server.sendall(json.dumps(request).encode() + b"\n")
            if not server.recv(1):
                return None
        except OSError:
            return None
        server.settimeout(0.1)
        status = 1
        while os.getppid() == parent:  # The fork ends when this process does.
            with suppress(TimeoutError):
                if not (told := server.recv(1)):
                    return status
                status = told[0]
        return 1


def run_here() -> int:
    # A conda environment has no boldproof of its own. Adding the package's parent to the path would
    # lend it all of the host's libraries too, so the package alone is loaded, by its location.
    spec = importlib.util.spec_from_file_location("boldproof", f"{package}/__init__.py")
    assert spec
    assert spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])

    from boldproof.jobs.process import exit_with_parent

    exit_with_parent(parent)

    from boldproof.jobs.main import main

    return main(arguments)


signal.signal(signal.SIGINT, signal.SIG_DFL)
address = os.environ.get("BOLDPROOF_FORKS") if os.environ.get("NUMBA_NUM_THREADS") == "1" else None
status = run_as_fork(address) if address else None
sys.exit(run_here() if status is None else status)
