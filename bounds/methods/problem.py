"""A claim on a finite game, ready to be swept at any value of its unset constant."""

from fractions import Fraction

import numpy as np

from bounds.claims.adversary import Adversary
from bounds.claims.claim import Claim
from bounds.rates.binding import bind
from bounds.rates.history import HistoryPayoff
from bounds.rates.payoff import RatePayoff
from bounds.rates.states import Setting
from bounds.rates.sums import reads_time
from complexity import limits
from complexity.arrays import Floats, Ints
from complexity.engine.budget import Budget
from complexity.engine.planner import Planner
from complexity.engine.sweep import Value
from complexity.values.minimax import minimax_sweep, worst_learner_sweep
from complexity.values.play import Policy

_TRIAL_HORIZON = 40


class Problem:
    """For `experts(K)` with losses in an interval, this is the game on its corners."""

    def __init__(self, claim: Claim, budget: Budget) -> None:
        self.claim, self.budget, self.finite = claim, budget, claim.game.finite
        self.sweeps = self.states = 0
        if claim.horizon > limits.HORIZON or (claim.horizon > _TRIAL_HORIZON and _is_timed(claim)):
            admit(claim, budget)  # before making tables as long as the horizon
        self._payoff = _compile(claim, claim.horizon)
        self._planner = Planner(self.finite, self._payoff)

    def value(self, setting: Setting | None = None, with_slope: bool = False) -> Value:
        payoff = self._payoff.at(setting)
        graph = self._planner.graph(payoff, self.budget)
        self.sweeps, self.states = self.sweeps + 1, graph.states
        return minimax_sweep(self.finite, graph, payoff, self.budget).value(with_slope)

    def is_vacuous(self) -> bool:
        """Whether even a learner who always takes the worst decision meets the rate."""
        payoff, finite = self._payoff.at(None), self.finite
        worst = np.tile(finite.scaled_learner.max(axis=0), finite.points)
        regrets = worst * float(finite.scale) - (finite.losses.floats - float(finite.least_loss)).min(axis=1)
        repeated = np.full(self.claim.horizon, regrets.argmax())  # one sequence settles most rates
        if self._excesses(repeated, worst[repeated]).max() > 0:
            return False
        return (
            worst_learner_sweep(finite, self._planner.graph(payoff, self.budget), payoff, self.budget)
            .value()
            .upper
            <= 0
        )

    def _excesses(self, moves: Ints, scaled_losses: Floats) -> Floats:
        """[round, comparator]: regret less rate, in the last rounds: those in which the rate must hold."""
        ends = slice(0 if self.claim.anytime else -1, None)
        promises = self._payoff.promises(self._payoff.tallies.along(moves).take(ends))
        return np.asarray(scaled_losses.cumsum()[ends, None] * float(self.finite.scale) - promises.lo)

    def policy(self) -> Policy:
        payoff = self._payoff.at(None)
        return Policy(
            self.finite,
            minimax_sweep(self.finite, self._planner.graph(payoff, self.budget), payoff, self.budget),
        )

    def adversary(self, rng: np.random.Generator) -> Adversary:
        finite, horizon, policy = self.finite, self.claim.horizon, self.policy()
        position, moves, mixtures, losses = policy.start(), np.empty(horizon, np.int64), [], np.empty(horizon)
        for t in range(horizon):
            self.budget.report("playing the adversary", t / horizon)
            stage = max(policy.stages(position, range(finite.points)), key=lambda stage: stage.value)
            odds = np.cumsum(list(stage.mixture.values()))
            moves[t] = move = list(stage.mixture)[np.searchsorted(odds, rng.random() * odds[-1])]
            losses[t] = stage.weights @ finite.scaled_learner[:, move % finite.outcomes]
            mixtures.append(stage.mixture)
            position = policy.advance(position, [(move, 1.0)])
        excesses = self._excesses(moves, losses)
        worst = excesses.max()
        end, comparator = np.argwhere(excesses >= worst - 1e-9 * abs(worst))[0].tolist()
        rounds = horizon - len(excesses) + end + 1
        last = self._payoff.tallies.along(moves).take(slice(rounds - 1, rounds))
        return Adversary(
            game=self.claim.game,
            moves=tuple(moves[:rounds].tolist()),
            mixtures=tuple(mixtures[:rounds]),
            comparator=comparator,
            learner_loss=float(
                losses[:rounds].sum() * float(finite.scale) + float(finite.least_loss * rounds)
            ),
            comparator_loss=float(finite.losses.floats[moves[:rounds], comparator].sum()),
            rate=float(self._payoff.rates(last).hi[0, comparator]),
        )


def admit(claim: Claim, budget: Budget) -> None:
    """Refuse a claim that is past the budget, judging by its first rounds."""
    trial = min(claim.horizon, _TRIAL_HORIZON if _is_timed(claim) else limits.HORIZON)
    payoff = _compile(claim, trial).at(Fraction(1) if claim.rate.unset else None)
    Planner(claim.game.finite, payoff).admit(payoff, claim.horizon, budget)


def _is_timed(claim: Claim) -> bool:
    return reads_time(bind(claim.rate.formula, claim.game, claim.horizon))


def _compile(claim: Claim, horizon: int) -> RatePayoff:
    return (HistoryPayoff if claim.rate.function else RatePayoff)(
        claim.rate, claim.game, horizon, claim.anytime
    )
