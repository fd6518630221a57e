"""TensorFlow and Keras, started quietly and within the threads granted."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from boldproof.errors import InputError

__all__ = ["HAS_GPU", "keras", "tf"]

_STDERR = 2


@contextmanager
def _quiet_and_quick() -> Iterator[None]:
    """Drop the banners that C++ prints before it reads its log level, and pause the collector."""
    stderr, collecting = os.dup(_STDERR), gc.isenabled()
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
    gc.disable()
    try:
        yield
    finally:
        # Walking TensorFlow's modules again, during fits and at exit, costs over a second.
        gc.freeze()
        os.dup2(stderr, _STDERR)
        os.close(stderr)
        if collecting:
            gc.enable()


os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# By default the first job would take all of a GPU's memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

with _quiet_and_quick():
    import keras
    import tensorflow as tf

    HAS_GPU = bool(tf.config.list_physical_devices("GPU"))

if keras.backend.backend() != "tensorflow":
    raise InputError(
        f"Keras is running on {keras.backend.backend()}, but the networks need TensorFlow. "
        "Set KERAS_BACKEND=tensorflow."
    )

if HAS_GPU:
    tf.config.experimental.enable_op_determinism()

if (_threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
    with suppress(RuntimeError):  # The caller has already run TensorFlow, with its own threads.
        tf.config.threading.set_intra_op_parallelism_threads(int(_threads))
        tf.config.threading.set_inter_op_parallelism_threads(1)
