"""Finite classes of functions on finitely many points."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from complexity.arrays import Mask
from complexity.errors import InputError
from complexity.games.numbers import Number, Table, check_cells, exact_list, spell_all, whole
from complexity.games.reader import TableSource, read_table


@dataclass(frozen=True, eq=False, repr=False)
class FunctionClass:
    """A class as a table whose rows are functions and whose columns are points."""

    table: Table
    spelling: str

    @property
    def functions(self) -> int:
        return self.table.shape[0]

    @property
    def points(self) -> int:
        return self.table.shape[1]

    def __repr__(self) -> str:
        return self.spelling


def thresholds(m: int) -> FunctionClass:
    """The m + 1 thresholds on the points 0 to m - 1: function k is 1 from point k on."""
    m = whole(m, "The number of points")
    check_cells((m + 1) * m, f"thresholds({m})")
    return _indicators(np.arange(m) >= np.arange(m + 1)[:, None], f"thresholds({m})")


def intervals(m: int) -> FunctionClass:
    """All intervals of m points: the empty one, then the rest by left end and right end."""
    m = whole(m, "The number of points")
    check_cells((m * (m + 1) // 2 + 1) * m, f"intervals({m})")
    left, right = np.triu_indices(m)
    inside = (left[:, None] <= np.arange(m)) & (np.arange(m) <= right[:, None])
    return _indicators(np.vstack([np.zeros(m, bool), inside]), f"intervals({m})")


def singletons(m: int) -> FunctionClass:
    """The m functions that are 1 on a single point: function k on point k."""
    m = whole(m, "The number of points")
    check_cells(m * m, f"singletons({m})")
    return _indicators(np.eye(m, dtype=bool), f"singletons({m})")


def constant_functions(values: Sequence[Number] | None = None) -> FunctionClass:
    """One constant function for each of the values."""
    if values is None:
        raise InputError(
            "The class of all constants in [0,1] is not supported yet. "
            "List the values, as in constant_functions([0, 0.5, 1])."
        )
    constants = exact_list(values, "the values")
    table = Table.of(np.arange(len(constants))[:, None], constants)
    return FunctionClass(table, f"constant_functions({spell_all(constants)})")


def function_table(values: TableSource) -> FunctionClass:
    """A class from a nested list, an array or a CSV file: rows are functions and columns are points."""
    table = read_table(values, "the function table")
    return FunctionClass(table, f"function_table({spell_source(values, table)})")


def spell_source(source: TableSource, table: Table) -> str:
    """A table as the argument that gives it."""
    return repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else str(table)


def _indicators(members: Mask, spelling: str) -> FunctionClass:
    return FunctionClass(Table(members.astype(np.int64), (Fraction(0), Fraction(1))), spelling)
