"""The steps from one layer of values to the layer before it.

Each gives a state the most that the adversary can get from the values `v` of its children. Each is
monotone and commutes with adding a constant, so it never enlarges an error in `v`.
"""

from typing import NamedTuple

import numpy as np

from complexity.arrays import Floats, Ints


class Step(NamedTuple):
    """The best of some fixed mixtures of two moves, or else the best of one matrix game per point.

    A mixture j is worth `weights[j] @ v[pairs[j]] + constants[j]`. The matrix game at point x is
    `min_q max_y (v + rewards)[x * outcomes + y] + q @ tilts[:, y]`, over q >= 0 with sum(q) <= 1.
    """

    pairs: Ints  # [mixture, 2]
    weights: Floats  # [mixture, 2]
    constants: Floats  # [mixture]
    rewards: Floats  # [move]
    tilts: Floats  # [decision - 1, outcome]: its losses less those of decision 0
    reach: float  # bounds the size of every gain in one round
    roundings: float  # one step errs by at most so many roundings of the largest number in it
    steepest: float = 0.0  # the size of the largest tilt
    tolerance: float = 0.0  # in those roundings: a gap between the strategies that counts as closed


def best_mixture(pairs: Ints, weights: Floats, constants: Floats, reach: float) -> Step:
    """`weights` may be off by three roundings, unless all are 0, 1/2 or 1."""
    roundings = 2.0 if np.all(weights * 2 % 1 == 0) else 10.0
    return Step(pairs, weights, constants, np.empty(0), np.empty((0, 0)), reach, roundings)


def best_move(gains: Floats) -> Step:
    """The adversary takes the move with the most gain now and value later."""
    moves = np.arange(len(gains))
    weights = np.column_stack([np.ones(len(gains)), np.zeros(len(gains))])
    return best_mixture(np.column_stack([moves, moves]), weights, gains, float(np.abs(gains).max()))


def matrix_game(learner: Floats, rewards: Floats) -> Step:
    """The learner mixes the rows of `learner[decision, outcome]`; the adversary also gets `rewards`."""
    decisions, outcomes = learner.shape
    return Step(
        pairs=np.empty((0, 2), np.int64),
        weights=np.empty((0, 2)),
        constants=np.empty(0),
        rewards=rewards + np.tile(learner[0], len(rewards) // outcomes),
        tilts=np.ascontiguousarray(learner[1:] - learner[0]),
        reach=float(np.abs(learner).max() + np.abs(rewards).max()),
        roundings=3.0 * decisions + 6,
        steepest=float(np.abs(learner - learner[0]).max()),
        tolerance=32.0 * decisions,
    )


def minimax_step(learner: Floats, rewards: Floats) -> Step:
    """The matrix game, in closed form where the learner has two decisions and the list is short.

    The adversary then either plays one outcome, or mixes two so that the learner is indifferent.
    """
    outcomes = learner.shape[1]
    tilt = learner[-1] - learner[0]
    up, down = np.flatnonzero(tilt > 0), np.flatnonzero(tilt < 0)
    if len(learner) > 2 or len(up) * len(down) > 4 * outcomes:
        return matrix_game(learner, rewards)
    first, second = np.repeat(up, len(down)), np.tile(down, len(up))
    balance = np.column_stack([-tilt[second], tilt[first]]) / (tilt[first] - tilt[second])[:, None]
    pure = best_move(learner.min(axis=0))
    pairs = np.vstack([pure.pairs, np.column_stack([first, second])])
    weights = np.vstack([pure.weights, balance])
    losses = (learner[:, pairs] * weights).sum(axis=-1).min(axis=0)

    points = np.arange(0, len(rewards), outcomes)
    pairs = (points[:, None, None] + pairs).reshape(-1, 2)
    weights = np.tile(weights, (len(points), 1))
    constants = np.tile(losses, len(points)) + (rewards[pairs] * weights).sum(axis=1)
    return best_mixture(pairs, weights, constants, float(np.abs(learner).max() + np.abs(rewards).max()))
