"""The columns that go with the target, and that the study does not list as covariates."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from boldproof.core.remarks import Note
from boldproof.core.roles import CovariateValues
from boldproof.errors import InputError
from boldproof.inference.covariates import MOST_CATEGORIES, regressors_of, terms_of
from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.prepare.rows import RowLabels
from boldproof.prepare.targets.covariates import covariate_values
from boldproof.prepare.targets.partition import QueryColumns
from boldproof.prose import first_few, quoted
from boldproof.reading.tables import column_key
from boldproof.types import Floats, Ints

MOST_NAMED, MOST_TESTED = 5, 200
_ROUNDING = 1e-6


def note_unlisted(columns: QueryColumns, labels: RowLabels, known: Collection[str]) -> list[Note]:
    """`known` are the columns that the study has a use for."""
    own, p_values = set(map(column_key, known)), {}
    for name in [name for name in columns.names if column_key(name) not in own][:MOST_TESTED]:
        with suppress(InputError):  # The study does not need it to be readable.
            values = covariate_values(name, columns.read(name))
            p_values[name] = _p_value([values[row] for row in labels.rows], labels)
    found = sorted((p, name) for name, p in p_values.items() if p <= SIGNIFICANCE)
    if not found:
        return []
    names = first_few([quoted(name) for _, name in found], MOST_NAMED)
    beyond = " beyond the covariates" if labels.roles.covariates else ""
    text = (
        f"The target goes with the column{'s' if found[1:] else ''} {names}{beyond}, so the "
        "decoder may be reading that instead. Unless a column only restates the target, list it "
        "under covariates to rule it out."
    )
    return [Note(text, "decoding")]


def _p_value(values: Sequence[float | str], labels: RowLabels) -> float:
    """By Pillai's trace, given the listed covariates. For categories alone it is Pearson's χ²."""
    from scipy.special import chdtrc

    rows = _rows_to_test(values, labels)
    column: list[CovariateValues] = [{"": values[row]} for row in rows]
    subjects = labels.subjects[rows].tolist()
    if not (terms := terms_of(column, subjects)):
        return 1.0
    if len(terms[0].levels) > min(len(rows) / 2, MOST_CATEGORIES):  # Names, not categories.
        return 1.0
    listed, given = np.ones((len(rows), 1)), labels.roles.of(rows).covariates
    # Gaps among numbers are reported later.
    if len({tuple(map(type, trial.values())) for trial in given}) == 1:
        listed = np.c_[listed, regressors_of(terms_of(given, subjects), given)]
    target = labels.values[rows, None]
    target = target == np.arange(len(labels.classes)) if labels.classes else target / target.std()
    base = _basis(listed)
    x, y = (
        _basis(own - base @ (base.T @ own)) for own in (regressors_of(terms, column), target * 1.0)
    )
    statistic = (len(rows) - base.shape[1]) * np.sum((x.T @ y) ** 2)
    return float(chdtrc(x.shape[1] * y.shape[1], statistic)) if x.size and y.size else 1.0


def _rows_to_test(values: Sequence[float | str], labels: RowLabels) -> Ints:
    """Those with a value, and one for each subject if all of a subject's rows say the same."""
    has_numbers = any(not isinstance(value, str) for value in values)
    rows = [k for k, v in enumerate(values) if v != "" and isinstance(v, str) != has_numbers]
    firsts = {(labels.subjects[k], labels.values[k], values[k]): k for k in rows}
    is_between = len(firsts) == len(set(labels.subjects[rows]))
    rows = sorted(firsts.values()) if is_between else rows
    return np.array(rows if len(set(labels.values[rows])) > 1 else [], int)


def _basis(columns: Floats) -> Floats:
    basis, spread, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, spread > _ROUNDING]
