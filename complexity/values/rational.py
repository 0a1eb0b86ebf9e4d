"""Solves one matrix game in rationals, for the few that floating point cannot."""

from fractions import Fraction

import numpy as np

from complexity.arrays import Floats


def solve_exactly(losses: Floats) -> tuple[float, Floats, Floats]:
    """The value of `losses[decision, outcome]`, and the best mixtures of decisions and of outcomes.

    With all entries positive, maximise sum(x) subject to x @ losses <= 1, by Bland's rule.
    """
    decisions, outcomes = losses.shape
    lift = 1 - Fraction(losses.min())
    entries = np.block(
        [[losses.T, np.eye(outcomes), np.ones((outcomes, 1))], [-np.ones(decisions), np.zeros(outcomes + 1)]]
    )
    tableau = np.vectorize(Fraction, otypes=[object])(entries)
    tableau[:-1, :decisions] += lift
    basis = list(range(decisions, decisions + outcomes))
    while len(gaining := np.flatnonzero(tableau[-1] < 0)):
        column = tableau[:, gaining[0]].copy()
        row = min(np.flatnonzero(column > 0), key=lambda at: (tableau[at, -1] / column[at], basis[at]))
        pivot_row = tableau[row] / column[row]
        tableau -= np.outer(column, pivot_row)
        tableau[row], basis[row] = pivot_row, int(gaining[0])
    total, solution = tableau[-1, -1], np.zeros(decisions + outcomes)
    solution[basis] = tableau[:-1, -1] / total
    return float(1 / total - lift), solution[:decisions], (tableau[-1, decisions:-1] / total).astype(float)
