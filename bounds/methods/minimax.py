"""The minimax method: sweep the claim's game, or finite games that stand in for it.

With losses in an interval and a rate that is not concave in them, each grid is a smaller game and
gives a lower end; the rate's least value, which is constant and so concave, gives an upper.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count

from bounds.claims.claim import Claim
from bounds.claims.verdict import Bracket, Verdict
from bounds.methods.compiled import admit
from bounds.methods.method import Finding, Method, Witnesses
from bounds.methods.problem import Problem
from bounds.methods.reading import less
from bounds.rates.rate import Rate
from bounds.rates.states import Setting
from complexity.engine.budget import Budget, OutOfTime
from complexity.errors import LimitError
from complexity.games.moves import Moves

FLAT_EVIDENCE = "minimax regret, less the least value of the rate"


class Minimax(Method):
    """Brackets one claim, at any value of its unset constant."""

    def __init__(self, claim: Claim, budget: Budget) -> None:
        super().__init__(claim, budget)
        self._started = time.monotonic()
        self.problems: list[Problem] = []  # the last is the finest
        self.stopped_by = ""  # why no finer grid was solved

    def refine(self, settles: Callable[[Problem], bool]) -> None:
        """Give `settles` the problem and then, if it only stands in, finer grids until it is content."""
        self.problems.append(Problem(self.first_claim, self.budget))
        if settles(self.problems[0]) or self.is_exact:
            return
        timed = replace(self.budget, deadline=self._started + self.budget.seconds)
        for levels in _grid_levels():
            try:
                timed.report("refining the grid", 0)
                settled = settles(problem := Problem(self._on_grid(levels), timed))
            except OutOfTime:
                self.stopped_by = f"the budget of {self.budget.seconds:g} s (--seconds)"
                return
            except LimitError:
                self.stopped_by = "the limits on outcomes, states and memory"
                return
            self.problems[1:] = [problem]
            if settled:
                return

    def admit(self) -> None:
        admit(self.first_claim, Moves.of(self.first_claim.game.finite), self.budget)

    def caveats(self, is_open: bool) -> list[str]:
        notes = super().caveats(is_open)
        if is_open and not self.is_exact:
            stopped = f" Refining the grid stopped at {self.stopped_by}." * bool(self.stopped_by)
            notes.append(
                "The formula does not show that the rate is concave in the losses, so a grid of losses can "
                f"refute it but not prove it.{stopped} A finer grid might refute more; experts(K, levels=m) "
                "gives a full answer on one grid; a concave rate below this one could prove it."
            )
        return notes

    def evidence(self, problem: Problem) -> str:
        if self._on_corners:
            return "minimax sweep over 0/1 losses, which is enough as the rate is concave in them"
        return "minimax sweep" + f" over {levels_of(problem)} equally spaced losses" * (not self.is_exact)

    def _bracket(self, problem: Problem) -> Bracket:
        """What a problem's value shows about the claim."""
        value, evidence = problem.value(), self.evidence(problem)
        if self.is_exact:
            swept = Bracket(value.lower, value.upper, evidence, evidence, value.rounding)
            return swept & self.reading.any_learner(None, checked=True)
        return Bracket(value.lower, lower_evidence=evidence, rounding=value.rounding) & self.from_above(None)

    def from_above(self, setting: Setting | None) -> Bracket:
        least = float(self.reading.least_rates(setting, checked=False).min())
        if least == -math.inf:
            return Bracket()
        flat = Bracket(upper=less(self._plain_regret, least), upper_evidence=FLAT_EVIDENCE)
        return flat & self.reading.any_learner(setting, checked=False)

    @property
    def _flat_claim(self) -> Claim:
        return replace(self.claim, rate=Rate("0"))

    @cached_property
    def _plain_regret(self) -> float:
        return Problem(self._flat_claim, self.budget).value().upper

    def verify(self) -> Finding:
        bracket, strongest = Bracket(), self.first_claim

        def settles(problem: Problem) -> bool:
            nonlocal bracket, strongest
            found = self._bracket(problem)
            strongest = problem.claim if found.lower > bracket.lower else strongest
            bracket &= found
            return bracket.verdict != Verdict.UNDECIDED

        self.refine(settles)
        vacuous = self.reading.any_learner(None, checked=self.is_exact).upper <= 0 or (
            self.is_exact and bracket.upper <= 0 and self.problems[0].is_vacuous()
        )
        upper = self.first_claim if self.is_exact else self._flat_claim
        notes = self.caveats(is_open=bracket.verdict == Verdict.UNDECIDED)
        if bracket.verdict == Verdict.UNDECIDED and self.is_exact:
            notes.append(
                "The interval is wider than rounding: the infimum over mixtures is only bracketed, the "
                "formula cancels, or rows of the game nearly repeat."
            )
        states = max(problem.states for problem in self.problems)
        return Finding(bracket, Witnesses(self.claim, strongest, upper, self.budget), vacuous, states, notes)


def levels_of(problem: Problem) -> int:
    return len(problem.finite.losses.values)


def _grid_levels() -> Iterator[int]:
    """3, 4, 5, 7, 9, 13, 17, ...: steps of 1/2 and 1/3, halved again and again."""
    return (steps * 2**halvings + 1 for halvings in count() for steps in (2, 3))
