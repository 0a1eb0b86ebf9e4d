"""The strategies behind a minimax value, in any position.

A position is a distribution over true sums, because outcomes between the game's moves are met by
rounding them at random. The learner then solves the stage game of the *averaged* values. A game's
value is convex in its entries, so that is no worse than averaging the games' values.

If the payoff is convex in the sums jointly, all that matters of a position is its mean sums and its
mean value, so a few of its roundings can stand for the rest.
"""

from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from complexity.arrays import Floats, Ints, label_rows
from complexity.engine.layers import Layers
from complexity.engine.simplex import new_gains, new_simplex
from complexity.engine.steps import matrix_game
from complexity.engine.sweep import Sweep
from complexity.engine.sweep_kernels import solve_games
from complexity.games.finite import FiniteGame
from complexity.values.rational import solve_exactly
from complexity.values.thinning import thinned

_NEGLIGIBLE = 1e-18  # roundings this unlikely are forgotten


class Position(NamedTuple):
    rounds: int
    rows: Ints  # [rounding, column], as in `reductions` but not reduced
    chances: Floats


class Stage(NamedTuple):
    """The solution of one round's matrix game."""

    value: float
    weights: Floats  # the learner's, on decisions
    mixture: dict[int, float]  # the adversary's, on moves


class Policy:
    def __init__(self, game: FiniteGame, sweep: Sweep, jointly_convex: bool = False) -> None:
        self._may_thin = jointly_convex
        self._game, self._dynamics, self._layers = game, sweep.graph.dynamics, Layers(sweep)
        self._step = matrix_game(game.scaled_learner, sweep.rewards)
        self._simplex, self._lock = new_simplex(self._step.tilts, 2), Lock()

    def start(self) -> Position:
        return Position(0, np.zeros((1, len(self._dynamics.drift)), np.int64), np.ones(1))

    def _children(self, position: Position, moves: Ints) -> Ints:
        children = position.rows[:, None] + self._dynamics.true_increments(position.rows[:, 0], moves)
        return children.reshape(-1, children.shape[-1])

    def advance(self, position: Position, moves: Sequence[tuple[int, float]]) -> Position:
        """The position after a round in which each of these moves had its chance."""
        rows = self._children(position, np.array([move for move, _ in moves]))
        chances = np.outer(position.chances, [chance for _, chance in moves]).ravel()
        if len(rows) > 1:
            first, labels = label_rows(self._dynamics.without_shift(rows))
            chances = np.bincount(labels, chances).astype(float)
            rows, chances = rows[first[chances > _NEGLIGIBLE]], chances[chances > _NEGLIGIBLE]
        if self._may_thin and len(rows) > 4 * rows.shape[1]:
            chances = thinned(
                np.column_stack([rows, self._layers.values(position.rounds + 1, rows)]), chances
            )
            rows, chances = rows[chances > _NEGLIGIBLE], chances[chances > _NEGLIGIBLE]
        return Position(position.rounds + 1, rows, chances)

    def stages(self, position: Position, points: Sequence[int]) -> list[Stage]:
        """The next round's game at each of these points."""
        moves = np.array(points)[:, None] * self._game.outcomes + np.arange(self._game.outcomes)
        values = self._layers.values(position.rounds + 1, self._children(position, moves.ravel()))
        values = values.reshape(len(position.rows), -1)
        gains = (position.chances @ (values - values[:, :1])).reshape(moves.shape) + self._step.rewards[
            0, points
        ]
        with self._lock:
            return [self._solve(*game) for game in zip(gains, moves, strict=True)]

    def _solve(self, gains: Floats, moves: Ints) -> Stage:
        simplex, slots, value = self._simplex, np.zeros(1, np.uint16), np.zeros((1, 1))
        simplex.keys[1:] = 0  # so that the answer does not depend on earlier games
        games = new_gains(simplex, 1, 1)
        games[0, 0, : len(gains)] = gains - gains.max()
        if solve_games(simplex, games, 0, slots, 1, 1e-14, value):  # a gap is left
            exact, weights, chances = solve_exactly(np.vstack([0 * gains, self._step.tilts]) + gains)
            return Stage(exact, weights, {int(moves[y]): float(chances[y]) for y in np.flatnonzero(chances)})
        decisions = len(simplex.columns)
        weights = np.append(1 - simplex.prices[1:decisions].sum(), simplex.prices[1:decisions]).clip(0)
        support = zip(
            simplex.basis[slots[0]].tolist(), simplex.inverse[slots[0], :, decisions].tolist(), strict=True
        )
        mixture = {int(moves[outcome]): chance for outcome, chance in sorted(support) if chance > 1e-12}
        return Stage(value.item() + gains.max(), weights / weights.sum(), mixture)
