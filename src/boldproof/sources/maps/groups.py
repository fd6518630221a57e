"""Which subject and run each row of a table of maps belongs to."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from boldproof.errors import InputError
from boldproof.prepare.rows import ONLY_SUBJECT, RowLabels
from boldproof.reading.files import natural_order
from boldproof.reading.tables import Table, column_key
from boldproof.sources.maps.columns import Columns, crosses_runs, filled, usual_columns
from boldproof.sources.maps.files import Map, Parts, varying_parts

LABEL = r"([^\W_]+)"


@dataclass(frozen=True)
class Groups:
    subjects: list[str]
    runs: list[str]
    is_assumed: bool = False
    """Whether each row is a subject only because nothing says otherwise."""


def find_groups(table: Table, maps: Sequence[Map], columns: Columns, target: str) -> Groups:
    """The study's word comes first, then a column's usual name, then the files' names."""
    named = (columns.subject, columns.run, *columns.ignore)
    taken = {table.name_of(name) for name in named if name}

    def read(own: str | None, meaning: str) -> list[str] | None:
        usual = (name for name in usual_columns(table, meaning) if name not in taken)
        column = own or next(usual, None)
        return _spelt_alike(filled(table, column)) if column else None

    subjects = read(columns.subject, "subject") or _in_names(maps, f"sub-{LABEL}")
    runs = read(columns.run, "run") or _in_names(maps, f"run-{LABEL}")
    taken.add(table.name_of(target))
    ids = [] if subjects else [name for name in usual_columns(table, "id") if name not in taken]
    if runs:
        _refuse_pooled_people(table, ids, runs)
        return Groups(subjects or [ONLY_SUBJECT] * len(maps), runs)
    repeated = (name for name in ids if len(set(table.text(name))) < len(table))
    if column := next(repeated, None):
        subjects = read(column, "id")
    if subjects and len(set(subjects)) == len(maps):
        return Groups(subjects, ["1"] * len(maps))
    people = subjects or [ONLY_SUBJECT] * len(maps)
    for sessions in (read(None, "session"), _in_names(maps, f"ses-{LABEL}")):
        if sessions and _are_runs(sessions, people):
            return Groups(people, sessions)
    if subjects:
        return Groups(subjects, ["1"] * len(maps))
    _require_a_map_each(table, maps, has_ids=bool(ids))
    if (runs := _in_names(maps, r"(?i:run|sess?|session)[-_]?(\d+)")) and _are_runs(runs, people):
        return Groups(people, runs)
    numbers = [str(row + 1).zfill(len(str(len(maps)))) for row in range(len(maps))]
    return Groups(numbers, ["1"] * len(maps), is_assumed=True)


def refuse_unexplained_columns(table: Table, labels: RowLabels, named: Collection[str]) -> None:
    """Refuses to take each row for a subject if a column suggests that rows belong together."""
    known = set(map(column_key, named))
    unexplained = [name for name in table.names if column_key(name) not in known]
    if grouping := [name for name in unexplained if _cuts_into_groups(table, name, labels)]:
        raise InputError(
            f"{table.path}: each row would be taken for a subject, but the column '{grouping[0]}' "
            "cuts the rows into groups, as runs or people would. Maps that belong together must "
            "be held out together. Say what it is, under dataset:\n"
            f"  columns: {{run: {grouping[0]}}}  # one person's runs\n"
            f"  columns: {{subject: {grouping[0]}}}  # the people\n"
            f"  columns: {{ignore: [{', '.join(grouping)}]}}  # each row is another person\n"
            f"If it is a site or a scanner, write `covariates: [{grouping[0]}]` at the top instead."
        )
    trials = [name for name in usual_columns(table, "trial") if name in unexplained]
    if trials := [name for name in trials if len(set(table.text(name))) > 1]:
        raise InputError(
            f"{table.path}: each row would be taken for a subject, but the column "
            f"'{trials[0]}' suggests one person's trials. Add a 'run' column or, if each row "
            f"is another person, set dataset.columns: {{ignore: [{', '.join(trials)}]}}."
        )


def _cuts_into_groups(table: Table, column: str, labels: RowLabels) -> bool:
    """A gap continues the group above it, as in a spreadsheet's merged cells."""
    cells = table.text(column)
    if cells[0] is None:
        return False
    continued: list[str] = []
    for cell in cells:
        continued.append(cell or continued[-1])
    rows = list(zip((continued[row] for row in labels.rows), labels.values, strict=True))
    groups = _stretches(rows)
    n_mixed = sum(len(set(values)) > 1 for values in groups)
    if len(groups) < 2:
        return False
    if n_mixed == len(groups):
        return True
    # A run that was cut short may hold one value. People's sex or age come back, as runs do not.
    if len(groups) == len({name for name, _ in rows}) <= len(rows) / 2:
        is_blocks = column in usual_columns(table, "block")
        return n_mixed > len(groups) / 2 or (is_blocks and len(groups) > len(set(labels.values)))
    # Sorted by class, a table goes through all the runs once for each.
    by_class = _stretches((value, name) for name, value in rows)
    first, *others = ([name for name, _ in groupby(names)] for names in by_class)
    is_sorted = 1 < len(by_class) == len(set(labels.values))
    return is_sorted and len(first) == len(set(first)) > 2 and all(own == first for own in others)


def _stretches(pairs: Iterable[tuple[object, object]]) -> list[list[object]]:
    """The second items, cut wherever the first one changes."""
    return [[item for _, item in own] for _, own in groupby(pairs, key=lambda pair: pair[0])]


def _refuse_pooled_people(table: Table, ids: Sequence[str], runs: Sequence[str]) -> None:
    """A bare `id` that is scattered over the rows is a stimulus's, which every run shows again."""
    for column in ids:
        cells = table.text(column)
        is_scattered = len(list(groupby(cells))) > len(set(cells))
        if crosses_runs(cells, runs) and not (is_scattered and column_key(column) == "id"):
            raise InputError(
                f"{table.path}: all the maps would be taken for one subject's, but the column "
                f"'{column}' suggests several people. Say what it is, under dataset:\n"
                f"  columns: {{subject: {column}}}  # the people\n"
                f"  columns: {{ignore: [{column}]}}  # the maps are all one person's"
            )


def _are_runs(sessions: Sequence[str], subjects: Sequence[str]) -> bool:
    """Sessions are runs if a subject has several of them, and a session several maps."""
    n_sessions = len(set(zip(subjects, sessions, strict=True)))
    return len(set(subjects)) < n_sessions <= len(sessions) / 2


def _require_a_map_each(table: Table, maps: Sequence[Map], has_ids: bool) -> None:
    """Names such as `s1_face` and `s1_house` suggest several maps a subject."""
    if any(volume is not None for _, volume in maps):
        if not has_ids:
            raise InputError(
                f"{table.path} does not say whether the volumes of {maps[0].file} are subjects or "
                "one person's trials. Add a 'subject' or a 'run' column, or name the one that it "
                "has: dataset.columns: {subject: NAME} or {run: NAME}. Its columns are "
                f"{', '.join(table.names)}."
            )
    elif not any(len(set(parts)) == len(maps) for parts in varying_parts(map(str, maps))):
        raise InputError(
            f"{table.path} has no 'subject' column, and names such as {maps[0]} suggest several "
            "maps a subject. Add the column, or name it with dataset.columns: {subject: NAME}, so "
            "that no subject is in both training and test."
        )


def _in_names(maps: Sequence[Map], pattern: str) -> list[str] | None:
    """What the pattern's group matches, if every file's path has it."""
    found = [re.findall(rf"(?<![^\W_]){pattern}", str(file)) for file, _ in maps]
    return _spelt_alike(labels[-1] for labels in found) if all(found) else None


def _spelt_alike(labels: Iterable[str]) -> list[str]:
    """`sub-01`, `1` and `1.0` are one subject, who is called by the first of them."""
    bare = (re.sub(r"^(sub|ses|run)-|\.0$", "", label, flags=re.IGNORECASE) for label in labels)
    first: dict[Parts, str] = {}
    return [first.setdefault(natural_order(label), label) for label in bare]
