"""The cells of a model's tables: fixed log-potentials, or multiples of named parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError, suggest
from boldproof.types import AnyArray, Floats, Ints

Parameters = Mapping[str, float] | None

# Messages take 16 bytes per number, and there is as much again in indices and results.
MOST_NUMBERS = 500_000_000


def check_allocation(numbers: float, what: str) -> None:
    if numbers > MOST_NUMBERS:
        raise InputError(
            f"{what} would take {numbers:.3g} numbers, and the limit is {MOST_NUMBERS:.3g}. "
            "Use fewer variables, states or neighbours."
        )


def as_table(table: ArrayLike, what: str) -> AnyArray:
    """An array of either parameter names or floats."""
    try:
        array = np.asarray(table)
        if array.dtype.kind not in "UO":
            return array.astype(float, copy=False)
        # NumPy turns a number among names into text, which would pass for one more parameter.
        is_name = [isinstance(cell, str) for cell in np.asarray(table, object).flat]
        if all(is_name) or not any(is_name):
            return array.astype(str if any(is_name) else float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{what} must be a rectangular table of numbers, or of parameter names."
        ) from error
    raise InputError(
        f"{what} mixes numbers with parameter names. Name every cell; fixed potentials can go in "
        "a factor of their own."
    )


def is_template(table: AnyArray) -> bool:
    return table.dtype.kind == "U"


@dataclass(frozen=True)
class Cells:
    """Tables laid end to end, each in C order."""

    values: Floats
    """A fixed cell's log-potential, or what another cell's parameter is multiplied by."""
    named: Ints
    """The cells that name a parameter."""
    codes: Ints
    """Which parameter each of those names."""
    parameters: tuple[str, ...]

    @classmethod
    def of(cls, tables: Sequence[AnyArray], scales: Sequence[float] | None = None) -> "Cells":
        """From tables of log-potentials or of names, each multiplied by its positive scale."""
        sizes = [table.size for table in tables]
        templates = np.array([is_template(table) for table in tables], bool)
        named = np.repeat(templates, sizes)
        values = np.ones(len(named))
        values[~named] = np.concatenate([[], *(t.ravel() for t in tables if not is_template(t))])
        if not (values < np.inf).all():
            raise InputError("A log-potential is NaN or +inf. Use -inf to forbid a state.")
        if scales is not None:
            values *= np.repeat(scales, sizes)
        names = np.concatenate([np.empty(0, str), *(t.ravel() for t in tables if is_template(t))])
        parameters, codes = np.unique(names, return_inverse=True)
        return cls(values, np.flatnonzero(named), codes, tuple(parameters.tolist()))

    def log_potentials(self, parameters: Parameters) -> Floats:
        given = parameters or {}
        self.check(given)
        logs = self.values.copy()
        logs[self.named] *= np.array([given[name] for name in self.parameters], float)[self.codes]
        return logs

    def check(self, given: Mapping[str, float]) -> None:
        """Refuse anything but one number for each parameter."""
        for name, value in given.items():
            if name not in self.parameters:
                hint = suggest(name, self.parameters) if self.parameters else "It has none."
                raise InputError(f"The model has no parameter '{name}'. {hint}")
            if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf" or not value < np.inf:
                raise InputError(f"Parameter '{name}' is {value!r}; give a finite number or -inf.")
        if missing := [name for name in self.parameters if name not in given]:
            raise InputError(f"No value was given for the parameters {', '.join(missing)}.")

    def parameter_counts(self, cell_counts: Floats) -> Floats:
        """The gradient of log Z, from how often each cell is expected to be used."""
        weights = cell_counts[self.named] * self.values[self.named]
        return np.bincount(self.codes, weights, len(self.parameters)).astype(float)
