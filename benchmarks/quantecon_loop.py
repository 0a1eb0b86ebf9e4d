"""The experts' offset value from public parts: a threaded numba loop over QuantEcon's `minmax`.

It has the C program's states: sorted losses and, for plain regret, gaps clipped at the rounds left.
"""

from math import comb

import numpy as np
from numba import njit, prange
from quantecon.optimize import minmax


@njit(parallel=True)
def _layer(states, ranks, later, clip, shifted):
    experts = states.shape[1]
    values = np.empty(len(states))
    for index in prange(len(states)):
        game, child = np.empty((2**experts, experts)), np.empty(experts, np.int64)
        for outcome in range(2**experts):
            for k in range(experts):
                loss, at = states[index, k] + (outcome >> k & 1), k
                while at and child[at - 1] > loss:
                    child[at], at = child[at - 1], at - 1
                child[at] = loss
            shift, rank = child[0] * shifted, 0
            for k in range(shifted, experts):
                rank += ranks[min(child[k] - shift, clip), k + 1 - shifted]
            for k in range(experts):
                game[outcome, k] = later[rank] - shift + (outcome >> k & 1)
        values[index] = minmax(game)[0]
    return values


@njit
def _sorted_states(count, experts, shifted):
    states = np.zeros((count, experts), np.int64)
    for index in range(1, count):
        states[index], k = states[index - 1], shifted
        while k < experts - 1 and states[index, k] == states[index, k + 1]:
            states[index, k], k = 0, k + 1
        states[index, k] += 1
    return states


def offset_value(experts: int, n: int, small_loss: bool) -> float:
    shifted = int(not small_loss)
    free = experts - shifted
    reach = [min(t, n - t) if shifted else t for t in range(n + 1)]
    ranks = np.array([[comb(g + k - 1, k) if g else 0 for k in range(free + 1)] for g in range(n + 2)])
    states = _sorted_states(comb(max(reach) + free, free), experts, shifted)
    values = -states[:, 0] - small_loss * (np.sqrt(states[:, 0]) + 1)
    for t in reversed(range(n)):
        values = _layer(states[: comb(reach[t] + free, free)], ranks, values, reach[t + 1], shifted)
    return float(values[0])
