"""What every task does alike: read its options, and run over the horizons."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypedDict, TypeVar, cast, overload

from bounds.claims.claim import Claim
from bounds.claims.spelling import Horizons, is_one_horizon, read_game, read_horizons
from bounds.methods.minimax import Minimax
from bounds.methods.problem import admit
from bounds.rates.rate import Rate, RateSource
from bounds.tasks.progress import ProgressBar
from bounds.tasks.results import Result, Results
from complexity.engine.budget import Budget, Progress
from complexity.errors import InputError, excerpt, suggestion
from complexity.games.games import Game
from complexity.games.numbers import exact, whole

P = ParamSpec("P")
R = TypeVar("R", bound=Result, covariant=True)

METHODS = ("minimax",)
_BYTES = re.compile(r"(.*?)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)


class Options(TypedDict, total=False):
    """How a task works, as against what it is asked."""

    method: str | None
    max_states: float | str  # in one sweep
    max_memory: float | str  # bytes, or text such as "8G"
    seconds: float | str  # for refining a grid, at each horizon
    threads: int
    progress: bool | Progress | None  # a bar, no bar, or a function; by default, a bar if watched


class Task(Protocol[P, R]):
    """A function whose result is one answer for one horizon, and a tuple for several."""

    @overload
    def __call__(
        self, rate: RateSource, game: Game | str, n: int, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...

    @overload
    def __call__(
        self, rate: RateSource, game: Game | str, n: Horizons, *args: P.args, **kwargs: P.kwargs
    ) -> Results[R]: ...

    def each(
        self, rate: RateSource, game: Game | str, n: Horizons, *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[R]:
        """The answers one by one, each as soon as it is known."""


def over_horizons(
    each: Callable[Concatenate[RateSource, Game | str, Horizons, P], Iterator[R]],
) -> Task[P, R]:
    @wraps(each)
    def task(
        rate: RateSource, game: Game | str, n: Horizons, *args: P.args, **kwargs: P.kwargs
    ) -> R | Results[R]:
        results = Results(each(rate, game, n, *args, **kwargs))
        return results[0] if is_one_horizon(n) else results

    vars(task)["each"] = each
    return cast(Task[P, R], task)


def caveats(method: Minimax, is_open: bool) -> list[str]:
    """Notes on how a claim was solved and, if the answer is open, on what would close it."""
    notes = []
    if method.claim.rate.function:
        notes.append(
            "The rate is a Python function, so every history is a state of its own and the work is "
            "exponential in n. Its values are taken as exact."
        )
    if is_open and not method.is_exact:
        stopped = f" Refining the grid stopped at {method.stopped_by}." * bool(method.stopped_by)
        notes.append(
            "The formula does not show that the rate is concave in the losses, so a grid of losses can "
            f"refute it but not prove it.{stopped} A finer grid might refute more; experts(K, levels=m) "
            "gives a full answer on one grid; a concave rate below this one could prove it."
        )
    return notes


def solve_each(
    solve: Callable[[Minimax], R], rate: Rate, game: Game | str, n: Horizons, anytime: bool, options: Options
) -> Iterator[R]:
    budget, horizons = _budget(options), read_horizons(n)
    longest = Claim(rate, read_game(game), max(horizons), bool(anytime))
    if len(horizons) > 1:  # refuse at once, not after the horizons that fit
        admit(Minimax(longest, budget).first_claim, budget)
    for horizon in horizons:
        with showing_progress(budget, f"n = {horizon}: " * (len(horizons) > 1)):
            result = solve(Minimax(replace(longest, horizon=horizon), budget))
        yield result


@contextmanager
def showing_progress(budget: Budget, prefix: str = "") -> Iterator[None]:
    bar = budget.progress if isinstance(budget.progress, ProgressBar) else ProgressBar(False)
    bar.prefix = prefix
    try:
        yield
    finally:
        bar.clear()


def _budget(options: Options) -> Budget:
    for name in options.keys() - Options.__annotations__.keys():
        known = [*Options.__annotations__, "constants", "let", "anytime"]
        raise InputError(f"There is no option {name}.{suggestion(name, known)}")
    if options.get("method") not in (None, *METHODS):
        raise InputError(f"There is no method '{excerpt(options['method'])}'. The only one is minimax.")
    default, progress = Budget(), options.get("progress")
    if progress is None or progress is True:
        progress = ProgressBar(always=progress is True)
    return Budget(
        max_states=_amount(options.get("max_states", default.max_states), "The limit on states"),
        max_memory=_bytes(options.get("max_memory", default.max_memory)),
        seconds=_amount(options.get("seconds", default.seconds), "The budget in seconds"),
        threads=min(whole(options.get("threads", default.threads), "The number of threads"), 256),
        progress=progress or None,
    )


def _amount(given: object, what: str) -> float:
    amount = 1e300 if given in (float("inf"), "inf") else exact(given, what)
    if amount < 0:
        raise InputError(f"{what} cannot be negative.")
    return float(min(amount, 1e300))


def _bytes(given: float | str) -> float:
    match = _BYTES.fullmatch(given.strip()) if isinstance(given, str) else None
    number, unit = match.groups(" ") if match else (given, " ")
    return float(
        min(_amount(number, "The limit on memory, such as 8G,"), 2.0**60)
        * 1024 ** " kmgt".index(unit.lower())
    )
