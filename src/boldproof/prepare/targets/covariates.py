"""Whether a covariate's cells are numbers or categories."""

import re
from collections.abc import Sequence

from boldproof.prepare.targets.labels import as_number, distinct, may_be_gap, spelling_key
from boldproof.reading.tables import plain

CATEGORY_NAMES = re.compile(
    r"(\w+_)?(site|scanner|cent(re|er)|batch|cohort|study|group|session|run|subject|family)"
    r"_?(id|code|number|no|nr)?"
)
# Whole numbers with no more values than this, each of which comes back, may well be codes. As
# categories they are removed whatever their shape, so the guess is safe if they are amounts.
MOST_CODES, LEAST_REPEATS = 10, 4


def covariate_values(name: str, cells: Sequence[str | None]) -> list[float | str]:
    """Numbers, or categories as text. A gap is empty text, and a stray word among numbers stays."""
    numbers = {cell: as_number(cell.replace(",", ".")) for cell in set(filter(None, cells))}
    amounts = {number for number in numbers.values() if number is not None}
    words = {cell for cell, number in numbers.items() if number is None and not may_be_gap(cell)}
    if not words:
        cells = [None if cell and may_be_gap(cell) else cell for cell in cells]
    n_given = sum(map(bool, cells))
    are_few = len(amounts) <= max(2, min(MOST_CODES, n_given / LEAST_REPEATS))
    are_codes = all(amount.is_integer() for amount in amounts) and (
        are_few or CATEGORY_NAMES.fullmatch(plain(name))
    )
    if are_codes or len(words) >= len(amounts):
        spelt = {spelling_key(cell): cell for cell in distinct(filter(None, cells))}
        return [spelt[spelling_key(cell)] if cell else "" for cell in cells]
    read = {cell: number for cell, number in numbers.items() if number is not None}
    return [read.get(cell, "" if may_be_gap(cell) else cell) if cell else "" for cell in cells]
