"""Runs the search for shapes in slices, enlarging its arrays between them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from complexity.arrays import Ints
from complexity.engine import shape_kernels as kernels
from complexity.engine.reductions import Dynamics
from complexity.engine.shape_kernels import BIRTH, DEATH, GHOSTS, HASHED, ROUND, SHAPES, Registry


def bytes_per_shape(dynamics: Dynamics) -> int:
    """Children, the row, its life and hash slots, and what a sweep keeps for it; a quarter to spare."""
    _, moves, columns = dynamics.increments.shape
    return (4 * moves + 8 * columns + 160) * 5 // 4


class Exploration:
    """The shapes that can be reached, as far as they have been found."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        _, moves, columns = dynamics.increments.shape
        self.registry = Registry(
            rows=np.empty((0, columns), np.int64),
            lives=np.empty((0, 4), np.int64),
            children=np.empty((0, moves), np.uint32),
            slots=np.empty(0, np.uint32),
            ghosts=np.empty((64, 4), np.int64),
            due=np.zeros(dynamics.horizon + 1, np.int64),
            cursor=np.zeros(5, np.int64),
        )
        self.orbit = np.empty(dynamics.memories, np.int64)

    @property
    def rounds(self) -> int:
        """The rounds before this one are complete."""
        return int(self.registry.cursor[ROUND])

    @property
    def done(self) -> bool:
        return self.rounds > self.dynamics.horizon

    @property
    def shapes(self) -> int:
        return int(self.registry.cursor[SHAPES])

    @property
    def ghosts(self) -> Ints:
        return self.registry.ghosts[: self.registry.cursor[GHOSTS]]

    @property
    def births(self) -> Ints:
        return self.registry.lives[: self.shapes, BIRTH]

    @property
    def deaths(self) -> Ints:
        return self.registry.lives[: self.shapes, DEATH]

    @property
    def memory(self) -> int:
        return self.shapes * bytes_per_shape(self.dynamics) + 2 * self.ghosts.nbytes

    def advance(self, work: float) -> None:
        """Do about so many operations on single tallies; each takes a few nanoseconds."""
        _, moves, columns = self.dynamics.increments.shape
        row, cursor = np.empty(columns, np.int64), self.registry.cursor
        shape_cost, other_cost = moves * (columns + 4), 20 + columns
        while work > 0 and not self.done:
            self._make_room(moves)
            before = cursor.copy()
            kernels.explore(self.dynamics, self.registry, row, self.orbit, int(work / shape_cost) + 1)
            rounds, shapes, expanded, ghosts, _ = (cursor - before).tolist()
            work -= expanded * shape_cost + (rounds + shapes + ghosts) * other_cost

    def _make_room(self, moves: int) -> None:
        old = self.registry
        if self.shapes + moves >= len(old.rows):
            capacity = max(4 * len(old.rows), 1 << (self.shapes + moves).bit_length(), 1024)
            self.registry = old._replace(
                rows=_enlarged(old.rows, self.shapes, capacity),
                lives=_enlarged(old.lives, self.shapes, capacity),
                children=_enlarged(old.children, old.cursor[kernels.EXPANDED], capacity),
                slots=np.zeros(2 * capacity, np.uint32),
            )
            old.cursor[HASHED] = 0
        if len(self.ghosts) == len(old.ghosts):
            larger = _enlarged(old.ghosts, len(old.ghosts), 4 * len(old.ghosts))
            self.registry = self.registry._replace(ghosts=larger)


def _enlarged(array: NDArray[Any], used: int, length: int) -> NDArray[Any]:
    larger = np.zeros((length, array.shape[1]), array.dtype)
    larger[:used] = array[:used]
    return larger
