"""Rates against mixtures, beside a dense scan of the simplex and closed forms."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, rel_entr, softmax

from bounds import InputError, experts, tighten, verify
from tests import oracle

# Each term is its text, and a function of KL, the averaged L and Q = avg(sum(loss^2)).
TERMS = [
    ("sqrt(KL)", lambda kl, loss, q: np.sqrt(kl)),
    ("KL^2", lambda kl, loss, q: kl**2),
    ("sqrt(max(KL, 1/2))", lambda kl, loss, q: np.sqrt(np.maximum(kl, 0.5))),
    ("min(4*KL, 1 + KL/4)", lambda kl, loss, q: np.minimum(4 * kl, 1 + kl / 4)),
    ("log(1 + 9*KL)", lambda kl, loss, q: np.log1p(9 * kl)),
    ("sqrt(L*KL)", lambda kl, loss, q: np.sqrt(loss * kl)),
    ("abs(L - 1)", lambda kl, loss, q: np.abs(loss - 1)),
    ("exp(-2*L)", lambda kl, loss, q: np.exp(-2 * loss)),
    ("sqrt((KL + 1)*avg(sum(loss^2)))", lambda kl, loss, q: np.sqrt((kl + 1) * q)),
    ("(L - sum(avg(loss^2)) - 1/4)^2", lambda kl, loss, q: (loss - q - 0.25) ** 2),
]


def scanned(terms, weights, prior):
    """A rate for the plain solver, with which every comparator's L + B is the least on a fine grid."""
    steps = 4000 if len(prior) == 2 else 240
    grid = np.array([p for p in product(range(steps + 1), repeat=len(prior) - 1) if sum(p) <= steps]) / steps
    grid = np.vstack([np.column_stack([grid, (1 - grid.sum(axis=1)).clip(0)]), prior])
    divergence = rel_entr(grid, prior).sum(axis=1).clip(0)

    def rate(history, k):
        losses = np.array([each.losses for each in history], float)
        loss, q = grid @ losses.sum(axis=0), grid @ (losses**2).sum(axis=0)
        promises = loss + sum(
            w * term(divergence, loss, q) for (_, term), w in zip(terms, weights, strict=True)
        )
        return promises.min() - losses[:, k].sum()

    return rate


@pytest.mark.parametrize("seed", range(24))
def test_infimum_agrees_with_a_dense_scan(seed):
    rng = random.Random(seed)
    size, terms, weights = 2 + seed % 2, rng.sample(TERMS, 3), [rng.randint(1, 8) / 4 for _ in range(3)]
    shares = [rng.choice([1, 1, 6]) for _ in range(size)]
    prior = [Fraction(share, sum(shares)) for share in shares]
    rows = [[Fraction(rng.randint(0, 4), 4) for _ in range(3)] for _ in range(size)]
    game = oracle.plain_experts(2, 3, prior) if seed % 4 == 0 else oracle.plain_table(rows, prior)
    text = " + ".join(f"{w}*{term}" for (term, _), w in zip(terms, weights, strict=True)) + " + 0*KL"
    result = verify(text, game.spelling, 3, anytime=seed % 3 == 0)
    rate = scanned(terms, weights, np.array(prior, float))
    expected = oracle.offset_value(game, rate, 3, anytime=seed % 3 == 0, any_order=True)
    assert expected - 1e-9 <= result.upper <= expected + (2e-3 if size == 2 else 2e-2), text
    assert result.upper - result.lower < 1e-4, text


@pytest.mark.parametrize("eta", [0.1, 1, 30])
def test_linear_divergence_is_a_soft_minimum(eta):
    """The infimum of L + KL/eta is -log(sum prior exp(-eta L))/eta, by Donsker and Varadhan."""
    prior = "[0.4, 0.3, 0.2, 0.05, 0.05]"
    mixed = verify("KL/eta", f"experts(5, prior={prior})", 4, constants={"eta": eta})
    soft = "Lstar - L - log(K*mean_k(prior*exp(eta*(Lstar - L))))/eta"
    plain = verify(soft, f"experts(5, levels=2, prior={prior})", 4, constants={"eta": eta})
    assert mixed.lower <= plain.upper
    assert plain.lower <= mixed.upper < mixed.lower + 1e-9


def test_two_averages_and_four_comparators():
    """With one outcome, the value is the least loss less the infimum, which is convex here."""
    losses = np.array([0.9, 0.1, 0.5, 0.3])
    costs = np.array([0, 3, 1, 2])
    prior = np.array([0.4, 0.1, 0.2, 0.3])
    game = f"loss_table({losses[:, None].tolist()}, prior={prior.tolist()})"
    result = verify(f"KL + avg({costs.tolist()}[k])^2/4", game, 2)

    def promise(scores):
        weights = softmax(scores)
        return (
            weights @ (2 * losses + scores - logsumexp(scores) - np.log(prior)) + (weights @ costs) ** 2 / 4
        )

    expected = 0.2 - minimize(promise, np.zeros(4), tol=1e-12).fun
    assert result.lower - 1e-9 <= expected <= result.upper < result.lower + 1e-6


@pytest.mark.parametrize(
    ("rate", "game", "n", "value"),
    [
        ("KL + n/8", "experts(3, prior=[0.5, 0.3, 0.2])", 5, -0.11640182130083603),
        ("0.5*sqrt(n*max(KL, 1))", "experts(2, prior=[0.9, 0.1])", 8, -0.5621045543089339),
        (
            "sqrt((KL + 1)*avg(sum(loss^2)))/8 + KL/8",
            "experts(2, levels=3, prior=[0.9, 0.1])",
            3,
            0.5102095385,
        ),
    ],
)
def test_values_of_a_brute_force_solve(rate, game, n, value):
    assert verify(rate, game, n).value == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("rate", "like"),
    [
        ("KL + floor(L/10)", "KL"),
        ("KL + 0*max(log(L), 1)", "KL"),
        ("KL + (L - Lstar)^pi/1e12", "KL"),
    ],
)
def test_jumps_and_extremes_at_the_ends_of_the_averages(rate, like):
    result, expected = (verify(formula, experts(2, levels=2), 3) for formula in (rate, like))
    assert [result.lower, result.upper] == pytest.approx([expected.value] * 2, abs=1e-6)


def test_steep_divergence_is_still_refuted():
    assert verify("exp(100*KL) - 1.5", experts(2, levels=2), 3).lower > 0.5 - 1e-6


def test_adversary_names_a_mixture_and_the_strategy_meets_all_of_them():
    prior = np.array([0.5, 0.3, 0.2])
    result = verify("KL/2", experts(3, prior=prior), 6)
    adversary, weights = result.adversary, np.array(result.adversary.comparator)
    assert adversary.rate == pytest.approx(rel_entr(weights, prior).sum() / 2)
    assert adversary.regret - adversary.rate == pytest.approx(result.value)
    assert "the mixture (" in str(result)
    for losses in np.random.default_rng(0).beta(0.2, 0.2, (20, 6, 3)):
        assert logsumexp(2 * result.strategy.play(losses).regret, b=prior) / 2 <= result.upper + 1e-12


def test_tighten_and_the_rademacher_test():
    """Hedge shows that c = 1/8 is enough, and the Rademacher test can only be more cautious."""
    result = tighten("KL + c*n", experts(3), 12)
    assert result.upper - 1e-9 < result.lower < 1 / 8
    assert result.value * 12 == pytest.approx(verify("KL", experts(3), 12).value)
    assert (
        verify("KL", experts(3), 4).value < verify("KL", experts(3), 4, method="rademacher").upper < math.inf
    )
    assert tighten("c*sqrt(L*KL) + KL", experts(2), 8).status == "no_value"


@pytest.mark.parametrize(
    ("rate", "cause"),
    [
        ("sqrt(sum(avg(loss)^2))", "sum(avg(loss)^2) is not supported"),
        ("KL + sum(loss^2)", "inside avg"),
        ("KL + log(1/prior)", "prior belongs to one comparator"),
        ("(KL - 1)^2", "never falls as KL rises"),
        ("KL + L[where(L > 0, 0, 1)]", "belongs to one comparator"),
        ("avg(KL)", "no meaning"),
        ("KL(q||p)", "no arguments"),
        ("sqrt(KL - 1/10)", "no value for some mixture"),
        ("KL + sqrt(abs(L - 1/2) - 1/4)", "no value for some mixture"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(rate, cause):
    with pytest.raises(InputError) as refusal:
        verify(rate, experts(2, levels=2), 1)
    assert cause in str(refusal.value)
