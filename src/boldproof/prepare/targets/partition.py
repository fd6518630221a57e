"""Which rows `cv.train` and `cv.test` select, and each row's held-out value and covariates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from keyword import iskeyword
from pathlib import Path

import numpy as np

from boldproof.config.inference import Partition
from boldproof.core.roles import BOTH, NEITHER, TEST, TRAIN, Roles
from boldproof.core.runs import Run
from boldproof.errors import InputError, suggest
from boldproof.prepare.targets.covariates import covariate_values
from boldproof.prepare.targets.labels import as_label, distinct, may_be_gap, spelling_key
from boldproof.prepare.targets.queries import TEXT, Cells, as_queried, entities_of, names_in
from boldproof.prose import first_few
from boldproof.reading.events import read_events
from boldproof.reading.participants import Participants, covariate_cells
from boldproof.reading.tables import Table, column_key
from boldproof.types import Bools

MOST_SHOWN = 12
MEAN_FD = "mean_fd"


@dataclass(frozen=True)
class QueryColumns:
    """What queries can see of some rows."""

    origin: str
    n_rows: int
    names: Sequence[str]
    read: Callable[[str], Cells]
    """From one of `names` to its cells, with None for a gap."""

    @classmethod
    def of_table(cls, table: Table, cv: Partition, further: Mapping[str, Cells]) -> "QueryColumns":
        """A column of the table hides a `further` one of its name."""
        quoted = ["".join(text) for text in TEXT.findall(f"{cv.train} {cv.test}")]
        words = list(filter(may_be_gap, quoted))

        def read(name: str) -> Cells:
            if name not in table:
                return further[name]
            if column_key(name) in map(column_key, cv.covariates):
                return covariate_cells(table, name)
            return table.text(name, keep=words)

        names = [*table.names, *(name for name in further if name not in table)]
        return cls(str(table.path), len(table), names, read)

    def find(self, name: str) -> Cells | None:
        alike = [own for own in self.names if column_key(own) == column_key(name)]
        return self.read(name if name in alike else alike[0]) if alike else None

    def require(self, key: str, name: str) -> Cells:
        """`key` is where the study file names it."""
        if (cells := self.find(name)) is None:
            advice = suggest(name, self.names)
            raise InputError(f"{key}: there is no '{name}' in {self.origin}. {advice}")
        return cells

    def extended(self, names: Sequence[str], read: Callable[[str], Cells]) -> "QueryColumns":
        """With those further columns whose names it lacks."""
        own = set(map(column_key, self.names))
        more = [name for name in names if column_key(name) not in own]
        return replace(
            self,
            names=[*self.names, *more],
            read=lambda name: read(name) if name in more else self.read(name),
        )

    def lacks_some(self, cv: Partition) -> bool:
        """Whether the study names a column that these rows do not have."""
        own = set(map(column_key, self.names))
        return any(column_key(n) not in own and not iskeyword(n) for n in named_columns(cv))

    def with_participants(self, path: Path | None, subjects: Sequence[str]) -> "QueryColumns":
        if not (path and path.is_file()):
            return self
        people = Participants(path)
        columns = self.extended(people.names, lambda name: people.column(name, subjects))
        return replace(columns, origin=f"{self.origin} or {path}")


def named_columns(cv: Partition) -> list[str]:
    """Every word of the queries that could name a column, and the columns named outright."""
    return [*names_in(cv.train), *names_in(cv.test), *filter(None, [cv.hold_out]), *cv.covariates]


def partition_rows(columns: QueryColumns, cv: Partition) -> Roles:
    """One query alone leaves all the other rows to the other side."""
    sides: list[str] = []
    if cv.train or cv.test:
        queries = {TRAIN: cv.train, TEST: cv.test}
        chosen = {side: _select(columns, side, query) for side, query in queries.items() if query}
        train = chosen[TRAIN] if cv.train else ~chosen[TEST]
        test = chosen.get(TEST, ~train)
        sides = np.select([train & test, train, test], [BOTH, TRAIN, TEST], NEITHER).tolist()
    held: list[str] = []
    if cv.hold_out:
        cells = columns.require("cv.hold_out", cv.hold_out)
        spelt = {spelling_key(value): value for value in distinct(filter(None, cells))}
        held = [spelt[spelling_key(cell)] if cell else "" for cell in cells]
    values = (covariate_values(name, columns.require("covariates", name)) for name in cv.covariates)
    covariates = (dict(zip(cv.covariates, row, strict=True)) for row in zip(*values, strict=True))
    return Roles(sides=tuple(sides), held=tuple(held), covariates=tuple(covariates))


def partition_runs(
    runs: Sequence[Run], cv: Partition, mean_fd: Sequence[float], participants: Path | None
) -> list[Roles]:
    """For each run, the roles of its events table's rows. Some tables may lack a column."""
    if not (runs and named_columns(cv)):
        return [Roles()] * len(runs)
    parts = []
    for run in runs:
        table = read_events(run.events)
        entities = {name: [label] * len(table) for name, label in entities_of(run).items()}
        parts.append(QueryColumns.of_table(table, cv, entities))

    def read(name: str) -> Cells:
        return [cell for part in parts for cell in part.find(name) or [None] * part.n_rows]

    sizes = [part.n_rows for part in parts]
    ends, subjects = np.cumsum([0, *sizes]).tolist(), np.repeat([r.subject for r in runs], sizes)
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    columns = QueryColumns("the runs' events and names", ends[-1], names, read)
    if columns.lacks_some(cv):
        columns = columns.with_participants(participants, subjects.tolist())
    if np.isfinite(mean_fd).any():
        cells = [as_label(fd) for fd in np.repeat(mean_fd, sizes)]
        columns = columns.extended([MEAN_FD], lambda _: cells)
    roles = partition_rows(columns, cv)
    return [roles.of(range(ends[k], ends[k + 1])) for k in range(len(parts))]


def _select(columns: QueryColumns, key: str, query: str) -> Bools:
    import pandas as pd  # Slow, and most studies have no query.

    from boldproof.prepare.targets.expressions import evaluate_query

    found = {name: cells for name in names_in(query) if (cells := columns.find(name)) is not None}
    frame = pd.DataFrame(
        {name: as_queried(cells, name, query) for name, cells in found.items()},
        index=range(columns.n_rows),
    )
    chosen = evaluate_query(frame, f"cv.{key}", query, columns.origin, columns.names)
    if not chosen.any():
        values = "".join(f" {name} is {_shown(cells)}." for name, cells in found.items())
        raise InputError(
            f"cv.{key} '{query}' selects nothing in {columns.origin}.{values} Check the query, "
            "and that dataset includes what it asks for."
        )
    return chosen


def _shown(cells: Cells) -> str:
    return first_few(list(map(repr, distinct(filter(None, cells)))), MOST_SHOWN) or "always missing"
