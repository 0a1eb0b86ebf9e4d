"""Whether so many trees can cover a class on a tree, as an integer program for HiGHS.

A binary variable says that a tree serves a function on a path. The scale is loosened by a hair, and
squares are bounded from below by tangents, so "no" stands. A "yes" is only a proposal: the caller
checks it exactly.
"""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from complexity.arrays import Floats, Ints
from complexity.engine.budget import Budget, OutOfTime

_HAIR = 1e-5  # of the range of the values; the solver's own tolerances are 1e-6 and below
_ROUNDS = 12  # of adding tangents


def paths_of(depth: int) -> Ints:
    """[path, level]: the nodes of each path in heap order. The last sign meets no node."""
    return np.asarray(
        ((np.arange(2 ** (depth - 1)) + 2 ** (depth - 1))[:, None] >> np.arange(depth)[::-1]) - 1
    )


class _Program:
    """Rows `sum(coefficient * variable) <= bound`, given as arrays that broadcast together."""

    def __init__(self) -> None:
        self.size = self.rows = 0
        self._entries: list[list[Any]] = []
        self._bounds: list[Floats] = []

    def variables(self, *shape: int) -> Ints:
        self.size += math.prod(shape)
        return np.arange(self.size - math.prod(shape), self.size).reshape(shape)

    def at_most(self, bound: Any, *terms: tuple[Any, Ints]) -> None:
        shape = np.broadcast_shapes(np.shape(bound), *(np.shape(part) for term in terms for part in term))
        rows = self.rows + np.arange(math.prod(shape)).reshape(shape)
        self._entries += [[part.ravel() for part in np.broadcast_arrays(*term, rows)] for term in terms]
        self._bounds.append(np.broadcast_to(bound, shape).ravel())
        self.rows += rows.size

    def solve(
        self, cost: Floats, lower: Floats, upper: Floats, whole: Floats, budget: Budget
    ) -> Floats | None:
        from scipy import optimize, sparse  # slow imports

        budget.report("solving an integer program", 0.0)
        coefficients, columns, rows = map(np.concatenate, zip(*self._entries, strict=True))
        matrix = sparse.csr_array((coefficients.astype(float), (rows, columns)), (self.rows, self.size))
        constraints = optimize.LinearConstraint(matrix, ub=np.concatenate(self._bounds))
        options = {"time_limit": max(budget.deadline - time.monotonic(), 0.01)}
        result = optimize.milp(
            cost, integrality=whole, bounds=(lower, upper), constraints=constraints, options=options
        )
        if result.x is None and result.status != 2:  # 2 is "infeasible"
            raise OutOfTime
        return result.x  # type: ignore[no-any-return]


def proposals(
    values: Floats, scale: float, norm: float, size: int, apart: tuple[int, list[int]], budget: Budget
) -> Iterator[Floats | None]:
    """Sets of trees, as [tree, node], that nearly cover `values[function, node]` in [0,1]. Yields None
    if none can. `apart` is a path, and functions that need a tree each on it."""
    functions, nodes = values.shape
    depth, program = nodes.bit_length(), _Program()
    paths, tangents = paths_of(depth), norm == 2
    trees, radius = program.variables(size, 1, nodes), program.variables(1)
    distances = program.variables(size, functions, nodes)
    serves = program.variables(size, functions, len(paths))

    def add_tangents(at: Floats | float) -> None:
        """The distance is at least `slope * (tree - value) - offset`."""
        slope, offset = (2 * at, np.square(at)) if tangents else (at, 0)
        program.at_most(slope * values + offset, (slope, trees), (-1, distances))

    for at in np.array([-2, -1.4, -1, -0.6, -0.3, 0.3, 0.6, 1, 1.4, 2]) * scale if tangents else (-1, 1):
        add_tangents(at)
    program.at_most(-1, *((-1, each) for each in serves))
    worst = np.maximum(values - values.min(axis=0), values.max(axis=0) - values) ** (1 + tangents)
    along = [(distances[..., level], worst[:, level]) for level in paths.T]
    for group in ([each] for each in along) if norm == math.inf else [along]:
        slack = sum(most for _, most in group) / len(group)
        program.at_most(slack, *((1 / len(group), each) for each, _ in group), (slack, serves), (-1, radius))

    lower, upper, whole, cost = np.zeros(program.size), np.ones(program.size), *np.zeros((2, program.size))
    lower[trees], upper[trees], whole[serves] = values.min(axis=0), values.max(axis=0), 1
    upper[radius], cost[radius] = scale ** (1 + tangents) + _HAIR, 1
    path, separate = apart
    lower[serves[np.arange(len(separate)), separate, path]] = 1
    for _ in range(_ROUNDS):
        if (solution := program.solve(0 * cost, lower, upper, whole, budget)) is None:
            yield None
            return
        low, high = lower.copy(), upper.copy()  # with the service fixed, centre the trees
        low[serves] = high[serves] = solution[serves].round()
        for _ in range(_ROUNDS if tangents else 1):
            if tangents:
                add_tangents(solution[trees] - values)
            if (solution := program.solve(cost, low, high, 0 * whole, budget)) is None:
                break
            yield solution[trees[:, 0]]
        if not tangents:
            return
