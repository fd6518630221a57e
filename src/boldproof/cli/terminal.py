"""Text, quantities and paths as the terminal shows and takes them."""

import codecs
import io
import sys
from pathlib import Path
from typing import Any

import click

from boldproof.files import expand_home

PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "x", "’": "'", "…": "...", "²": "^2"}


class UserPath(click.Path):
    """A shell leaves the `~` of `--out=~/maps` as it is."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return Path(str(super().convert(expand_home(Path(value)), param, ctx)))


def fit_to_terminal() -> None:
    """Spell out what the terminal's encoding lacks. A `?` for a minus would change a number."""

    def spell_out(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        sign = error.object[error.start]
        return PLAIN_SIGNS.get(sign) or ascii(sign)[1:-1], error.start + 1

    codecs.register_error("spell_out", spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")


def size(n_bytes: float) -> str:
    larger = ((1e12, "TB"), (1e9, "GB"))
    unit, name = next(((unit, name) for unit, name in larger if n_bytes >= unit), (1e6, "MB"))
    decimals = 1 if n_bytes < 10 * unit else 0
    return f"{n_bytes / unit:.{decimals}f} {name}"


def duration(seconds: float) -> str:
    larger = ((86400, "days"), (3600, "h"), (60, "min"))
    unit, name = next(((unit, name) for unit, name in larger if seconds >= 2 * unit), (1, "s"))
    return f"{max(1, round(seconds / unit))} {name}"


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path)
