"""Quantities and paths as the terminal shows them."""

from pathlib import Path


def size(n_bytes: float) -> str:
    larger = ((1e12, "TB"), (1e9, "GB"))
    unit, name = next(((unit, name) for unit, name in larger if n_bytes >= unit), (1e6, "MB"))
    decimals = 1 if n_bytes < 10 * unit else 0
    return f"{n_bytes / unit:.{decimals}f} {name}"


def duration(seconds: float) -> str:
    larger = ((86400, "days"), (3600, "h"), (60, "min"))
    unit, name = next(((unit, name) for unit, name in larger if seconds >= 2 * unit), (1, "s"))
    return f"{max(1, round(seconds / unit))} {name}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path)
