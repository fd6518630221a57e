"""What the columns of a table of maps are usually called, and what a study says they mean."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from boldproof.config.base import Settings, as_list
from boldproof.errors import InputError
from boldproof.reading.tables import Table, plain

NUMBERED = "s?_?(id|idx|index|number|num|no|nr|code|name)?"
USUAL_NAMES = {
    "subject": f"(sub|sbj|subj|subject|participant|ppt?){NUMBERED}|patient_?id",
    "id": f"[ps]?id|(person|volunteer){NUMBERED}",
    "run": f"run{NUMBERED}",
    # SPM calls a run a session, and PyMVPA a chunk.
    "session": f"(session|sess?|chunk){NUMBERED}",
    "block": f"(mini_?)?block{NUMBERED}",
    "trial": "trial(_?(id|idx|index|number|num|no|nr))?|onset",
    "volume": f"(volume|vol|frame|brick|sub_?brick|beta){NUMBERED}",
}


class Columns(Settings):
    """What the columns of a table of maps mean, where their names do not say."""

    image: str | None = None
    """The column that names each row's map."""
    subject: str | None = None
    """The column that says whose map it is."""
    run: str | None = None
    """The column that says which of a subject's maps are held out together."""
    ignore: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """Columns that are neither subjects nor runs, whatever their names or values suggest."""


def usual_columns(table: Table, *meanings: str) -> list[str]:
    """The columns whose names usually have one of these meanings."""
    pattern = re.compile("|".join(USUAL_NAMES[meaning] for meaning in meanings))
    return [name for name in table.names if pattern.fullmatch(plain(name))]


def filled(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if None in cells:
        line = table.lines[cells.index(None)]
        raise InputError(f"{table.path}, line {line}: there is no {column}. Fill it in.")
    return list(map(str, cells))


def crosses_runs(people: Sequence[object], runs: Sequence[object]) -> bool:
    """Whether holding out runs would leave one of several people in both training and test."""
    return 1 < len(set(people)) < len(set(zip(people, runs, strict=True)))
