"""Random numbers that depend on what is being made, never on job order or core count."""

import hashlib
import json


def derive_seed(seed: int, *names: str | int) -> int:
    """A 32-bit seed for the thing that `names` identify."""
    digest = hashlib.sha256(json.dumps([int(seed), *map(str, names)]).encode()).digest()
    return int.from_bytes(digest[:4], "little")
