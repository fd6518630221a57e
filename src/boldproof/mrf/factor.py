"""A table over a few named variables."""

import math
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from boldproof.errors import InputError
from boldproof.mrf.cells import Cells, Parameters, as_table, check_allocation, is_template
from boldproof.types import Floats


class Factor:
    """A potential for each joint state of some discrete variables.

    Args:
        variables: Their names, one per axis of the table. A mapping also gives each one's number
            of states, which the table is checked against.
        table: Potentials, or a template: the name of a parameter in each cell, whose potential is
            then exp(parameter). Names may repeat within and between factors. All ones by default.
        log: Whether the numbers in the table are already logarithms.
    """

    def __init__(
        self,
        variables: Iterable[Hashable] | Mapping[Hashable, int],
        table: ArrayLike | None = None,
        *,
        log: bool = False,
    ) -> None:
        self.variables = (variables,) if isinstance(variables, str) else tuple(variables)
        if len(set(self.variables)) < len(self.variables):
            raise InputError(f"{self} names a variable twice.")
        shape = tuple(variables.values()) if isinstance(variables, Mapping) else None
        if table is None:
            if shape is None:
                raise InputError(f"{self} needs a table, or a mapping of names to cardinalities.")
            check_allocation(math.prod(shape), f"The table of {self}")
            table, log = np.zeros(shape), True
        cells = as_table(table, f"The table of {self}")
        if cells.ndim != len(self.variables) or not cells.size or shape not in (None, cells.shape):
            expected = shape or "one axis per variable, each with at least one state"
            raise InputError(f"The table of {self} has shape {cells.shape}; expected {expected}.")
        self.cells = cells.copy() if log or is_template(cells) else self._logarithm(cells)
        """Log-potentials, or parameter names."""

    def __repr__(self) -> str:
        return f"Factor({list(self.variables)})"

    def potentials(self, parameters: Parameters = None) -> Floats:
        """The table as numbers. Parameters that it does not name are ignored."""
        cells = Cells.of([self.cells])
        own = {
            name: value for name, value in (parameters or {}).items() if name in cells.parameters
        }
        return np.exp(cells.log_potentials(own)).reshape(self.cells.shape)

    def _logarithm(self, potentials: Floats) -> Floats:
        if not (potentials.min() >= 0 and potentials.max() < np.inf):
            raise InputError(
                f"The table of {self} has a negative, infinite or NaN potential. "
                "If it holds log-potentials, pass log=True."
            )
        with np.errstate(divide="ignore"):
            return np.log(potentials)
