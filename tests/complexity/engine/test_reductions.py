"""The reductions are found from the formula: the states are as few as a count by hand says."""

from math import comb

import pytest

from bounds import verify

N = 12


@pytest.mark.parametrize(
    ("rate", "game", "states"),
    [
        # Sorted gaps to the leader, each at most the rounds played and the rounds left.
        (
            "n/7 + L/3 - Lstar/5",
            "experts(4, levels=2)",
            sum(comb(min(t, N - t) + 3, 3) for t in range(N + 1)),
        ),
        ("sqrt(n*log(1/prior))", "experts(3)", sum(comb(min(t, N - t) + 2, 2) for t in range(N + 1))),
        # The same with the leader's loss, and on corners although the grid is finer.
        (
            "sqrt(L)",
            "experts(2, levels=9)",
            sum(t - g + 1 for t in range(N + 1) for g in range(min(t, N - t) + 1)),
        ),
        (
            "sqrt(sum(loss^2))",
            "experts(2, levels=2)",
            sum(t - g + 1 for t in range(N + 1) for g in range(min(t, N - t) + 1)),
        ),
        # A rank reads every loss, so there is no clipping.
        ("rank", "experts(3, levels=2)", sum(comb(t + 2, 2) for t in range(N + 1))),
        # Arbitrary floats: counts of the three outcomes.
        (
            "0",
            f"loss_table([[{2**-0.5}, {3**-0.5}, 0], [{5**-0.5}, 1, {7**-0.5}]])",
            sum(comb(t + 2, 2) for t in range(N + 1)),
        ),
    ],
)
def test_number_of_states(rate, game, states):
    assert verify(rate, game, N).states == states


def test_part_of_the_comparators_may_be_interchangeable():
    symmetric = verify("[1, 2, 1][k]", "experts(3)", 30)
    plain = verify("[1, 2, 1 + 1e-13][k]", "experts(3)", 30)
    assert symmetric.value == pytest.approx(plain.value)
    assert symmetric.states < 0.6 * plain.states
