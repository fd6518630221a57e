"""Quantities and paths as the terminal shows them."""

from pathlib import Path


def size(n_bytes: float) -> str:
    unit, name = next((u for u in ((1e12, "TB"), (1e9, "GB")) if n_bytes >= u[0]), (1e6, "MB"))
    return f"{n_bytes / unit:.{int(n_bytes < 10 * unit)}f} {name}"


def duration(seconds: float) -> str:
    units = ((86400, "days"), (3600, "h"), (60, "min"))
    unit, name = next((u for u in units if seconds >= 2 * u[0]), (1, "s"))
    return f"{max(1, round(seconds / unit))} {name}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path)
