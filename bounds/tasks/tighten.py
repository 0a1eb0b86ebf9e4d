"""How small can a rate's constant be?"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Unpack

from bounds.claims.spelling import Horizons
from bounds.claims.verdict import Bracket
from bounds.claims.wording import down, json_number, near, up
from bounds.methods.minimax import FLAT_EVIDENCE, Minimax
from bounds.methods.problem import Problem
from bounds.rates.payoff import UndefinedRate
from bounds.rates.rate import RateSource, read_rate
from bounds.tasks.driver import Options, caveats, over_horizons, solve_each
from bounds.tasks.results import Result
from bounds.tasks.search import BEYOND, Edge, Search, Trial
from complexity.errors import InputError, LimitError
from complexity.games.games import Game
from complexity.games.numbers import Number, exact


class Status(StrEnum):
    LEAST = "least"  # the rate grows with the constant, and starts to work at `value`
    EVERY = "every_value"
    NONE = "no_value"
    SCANNED = "scanned"  # the rate need not grow with the constant; see `achievable`
    UNDECIDED = "undecided"  # no value was found to work, and not all were refuted

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, repr=False, eq=False)
class Tightening(Result):
    """The least value of a constant, from 0 up. `lower` is refuted (or is 0), `upper` is proved, and
    `value` is the least that works up to rounding."""

    constant: str
    status: Status
    achievable: tuple[tuple[float, float], ...]  # stretches of values that work, with proved ends
    sweeps: int

    @property
    def quantity(self) -> str:
        return f"least {self.constant}"

    @property
    def outcome(self) -> str:
        if self.status == Status.SCANNED and self.achievable:
            return f"scanned: {self._stretches()}"
        words = {Status.LEAST: "", Status.EVERY: "every value works", Status.NONE: "no value works"}
        return words.get(self.status, self.status)

    @property
    def succeeded(self) -> bool | None:
        return False if self.status == Status.NONE else True if self.upper < math.inf else None

    def _stretches(self) -> str:
        ends = ((up(low), down(high)) for low, high in self.achievable)
        return " and ".join(f"from {low} " + ("on" if high == "inf" else f"to {high}") for low, high in ends)

    @property
    def headline(self) -> str:
        name = self.constant
        if self.status == Status.EVERY:
            return f"Every {name} from 0 up works: the rate is achievable even at {name} = 0."
        if self.status == Status.NONE:
            return f"No {name} works: the rate is not achievable at any value from 0 up."
        if self.status == Status.UNDECIDED:
            return f"No {name} that was tried works, but not every value could be refuted."
        if self.status == Status.SCANNED and self.achievable:
            return f"The rate is achievable for the values of {name} that were tried {self._stretches()}."
        if self.upper - self.lower <= 1e-5 * self.lower:
            return f"The least {name} is {near(self.value)}. The rate is achievable at {up(self.upper)}."
        refuted = f"is not achievable at {name} = {down(self.lower)}, and " * (self.lower > 0)
        proved = (
            f"is achievable at {name} = {up(self.upper)}"
            if self.upper < math.inf
            else "is proved at no value"
        )
        return (
            f"The least {name} that could not be refuted is {near(self.value)}. The rate {refuted}{proved}."
        )

    def as_dict(self) -> dict[str, Any]:
        stretches = [[json_number(end) for end in stretch] for stretch in self.achievable]
        own = {"constant": self.constant, "status": str(self.status), "achievable": stretches}
        return {**super().as_dict(), **own, "sweeps": self.sweeps}


@over_horizons
def tighten(
    rate: RateSource,
    game: Game | str,
    n: Horizons,
    *,
    constant: str | None = None,
    constants: Mapping[str, Number] | None = None,
    let: Mapping[str, str] | None = None,
    anytime: bool = False,
    **options: Unpack[Options],
) -> Iterator[Tightening]:
    """Find the least value of a constant, from 0 up, at which `rate` is achievable.

    The constant is `constant`, or else the one left unset, or else a multiplier of the whole rate.
    The other arguments are those of `verify`.
    """
    claimed = read_rate(rate, constants, let, free=constant)
    if len(claimed.unset) > 1:
        raise InputError(
            f"The constants {', '.join(claimed.unset)} have no values, and tighten finds one at a time. "
            "Set the others with --set (constants= in Python)."
        )
    hint = 0.0

    def solve(method: Minimax) -> Tightening:
        nonlocal hint
        result = _Tightener(method, hint).result()
        hint = result.lower if result.lower < math.inf else 0.0
        return result

    return solve_each(solve, claimed if claimed.unset else claimed.multiplied(), game, n, anytime, options)


class _Tightener:
    def __init__(self, method: Minimax, start: float) -> None:
        self.method, self.start = method, start
        self.scale = float(method.claim.game.finite.scale)
        self.grows = method.reading.grows_with_constant()
        self.stretches: list[tuple[Edge, Edge]] = []
        self.hopeless = False
        self.sweeps, self.evidence = 0, "none"

    def _search(self, problem: Problem) -> bool:
        """Search one problem as if it were the whole game. True if no finer grid can add anything."""
        undefined: list[UndefinedRate] = []

        def attempt(constant: float) -> Trial:
            setting = exact(constant, "The constant")
            self.sweeps += 1
            try:
                value = problem.value(setting, with_slope=True)
            except UndefinedRate as error:
                if self.grows and constant:
                    raise
                undefined.append(error)
                return Trial(constant, None)
            is_exact = self.method.is_exact_at(setting)
            upper = value.upper if is_exact == self.method.is_exact else math.inf
            bracket = Bracket(value.lower, upper, rounding=value.rounding)
            return Trial(
                constant,
                bracket & self.method.reading.any_learner(setting, checked=is_exact),
                value.slope,
            )

        def is_hopeless(least: float) -> bool:
            self.sweeps += 1
            try:
                return problem.value((math.nextafter(least, 0), math.inf)).lower > 0
            except (UndefinedRate, LimitError):
                return False

        search = Search(attempt)
        if self.grows:
            edge = search.least(self.start, self.scale, is_hopeless)
            if edge is None or not self.stretches or edge.refuted > self.stretches[0][0].refuted:
                self._adopt(problem, [] if edge is None else [(edge, BEYOND)], edge is None)
            self.start = edge.refuted if edge else 0.0
        else:
            stretches = search.scan(self.scale)
            if undefined and len(undefined) == len(search.trials):
                raise undefined[len(undefined) // 2]
            self._adopt(problem, stretches, not stretches and is_hopeless(0.0))
        return self.hopeless or not self.stretches

    def _adopt(self, problem: Problem, stretches: list[tuple[Edge, Edge]], hopeless: bool) -> None:
        self.stretches, self.hopeless = stretches, hopeless
        self.evidence = self.method.evidence(problem)

    def _proved_from_above(self) -> list[tuple[Edge, Edge]]:
        """Where grids only refute, the values that the method's upper end proves."""

        def attempt(constant: float) -> Trial:
            upper = self.method.from_above(exact(constant, "The constant")).upper
            return Trial(constant, Bracket(upper, upper))

        search = Search(attempt)
        if not self.grows:
            return search.scan(self.scale)
        edge = search.least(0.0, self.scale, lambda _: False)
        return [(edge, BEYOND)] if edge else []

    def result(self) -> Tightening:
        method = self.method
        method.refine(self._search)
        proving = self.stretches if method.is_exact or self.hopeless else self._proved_from_above()
        achievable = tuple(
            (start.proved, max(start.proved, stop.proved))
            for start, stop in proving
            if start.proved < math.inf
        )
        upper = achievable[0][0] if achievable else math.inf
        lower, value, _ = self.stretches[0][0] if self.stretches else BEYOND
        if self.hopeless or value == math.inf:
            status, lower = (
                (Status.NONE, math.inf) if self.hopeless else (Status.UNDECIDED, lower if self.grows else 0.0)
            )
        else:
            status = Status.SCANNED if not self.grows else Status.EVERY if upper == 0 else Status.LEAST
        proof = self.evidence if method.is_exact else FLAT_EVIDENCE
        return Tightening(
            claim=method.claim,
            value=value,
            lower=lower,
            upper=upper,
            evidence={"lower": self.evidence, "upper": proof if achievable or self.hopeless else "none"},
            notes=tuple(self._notes(status, lower, upper)),
            constant=method.claim.rate.unset[0],
            status=status,
            achievable=achievable,
            sweeps=self.sweeps,
        )

    def _notes(self, status: Status, lower: float, upper: float) -> list[str]:
        name = self.method.claim.rate.unset[0]
        is_open = status not in (Status.NONE, Status.EVERY) and not upper - lower <= 1e-5 * lower
        notes = caveats(self.method, is_open)
        if not self.grows and not self.hopeless:
            notes.append(
                f"The formula does not show the rate growing with {name}, so values from 1e-6 to 1e6 were "
                "scanned, three to a factor of ten and more near each dip and edge. Nothing is proved "
                "of the values between or beyond those."
            )
        if status == Status.SCANNED and lower == 0 < upper and self.method.is_exact:
            notes.append(f"There may be no least {name}: values work as near to 0 as were tried.")
        if status == Status.LEAST and is_open and self.method.is_exact:
            notes.append(
                f"From the value given, the offset value is 0 up to rounding. It may be exactly 0 there, or "
                f"positive and tiny, in which case the least {name} is larger."
            )
        return notes
