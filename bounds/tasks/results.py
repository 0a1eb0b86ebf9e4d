"""What the results of all tasks share: how they print, alone and over a range of horizons."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from bounds.claims import wording
from bounds.claims.claim import Claim


@dataclass(frozen=True, repr=False, eq=False)
class Result(ABC):
    """`lower <= quantity <= upper`, rounding included; `value` is the best single number for it."""

    claim: Claim
    value: float
    lower: float
    upper: float
    evidence: dict[str, str]  # for "lower" and for "upper"
    notes: tuple[str, ...]

    confidence: ClassVar[float] = 1.0  # nothing is sampled

    @property
    def n(self) -> int:
        return self.claim.horizon

    @property
    @abstractmethod
    def quantity(self) -> str:
        """What was computed."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in a sentence."""

    @property
    @abstractmethod
    def outcome(self) -> str:
        """The answer in a word or two, for a table."""

    @property
    @abstractmethod
    def succeeded(self) -> bool | None:
        """True if the answer is yes, False if it is no, and None if it is open."""

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        numbers = {name: wording.json_number(getattr(self, name)) for name in ("value", "lower", "upper")}
        support = {"evidence": self.evidence, "confidence": self.confidence, "notes": list(self.notes)}
        return {**self.claim.as_dict(), "quantity": self.quantity, **numbers, **support}

    def summary(self) -> str:
        """The claim as it was read, the answer, and the evidence."""
        lower, upper = self.evidence["lower"], self.evidence["upper"]
        evidence = [("evidence", lower)] if lower == upper else [("lower end", lower), ("upper end", upper)]
        figure = f"{self.quantity} in {wording.interval(self.lower, self.upper)}"
        blocks = [
            wording.labelled(self.claim.restated()),
            wording.paragraph(self.headline),
            wording.labelled([("interval", figure), *evidence, *(("note", note) for note in self.notes)]),
        ]
        return "\n\n".join(blocks)

    def report(self) -> Iterator[str]:
        """The summary, and then any parts that take more work."""
        yield self.summary()

    def __repr__(self) -> str:
        return self.summary()


R = TypeVar("R", bound=Result, covariant=True)


class Results(tuple[R, ...]):
    """One result for each horizon of a range. It prints as a table."""

    def __repr__(self) -> str:
        return "\n".join(table(self, [result.n for result in self]))


def table(results: Iterable[Result], horizons: Sequence[int]) -> Iterator[str]:
    """Lines of a table, each as soon as its result is known."""

    def row(n: object, value: str, interval: str, outcome: str) -> str:
        return f"{n:>{len(str(max(horizons)))}}  {value:>14}  {interval:<38}  {outcome}".rstrip()

    notes: dict[str, list[int]] = {}
    for index, result in enumerate(results):
        if not index:
            yield wording.labelled(result.claim.restated(_listed(horizons))) + "\n"
            yield row("n", result.quantity, "interval", "")
        yield row(
            result.n, wording.near(result.value), wording.interval(result.lower, result.upper), result.outcome
        )
        for note in result.notes:
            notes.setdefault(note, []).append(result.n)
    yield ""
    for note, where in notes.items():
        yield wording.labelled(
            [("note", f"For n = {_listed(where)}: {note}" if where != list(horizons) else note)]
        )
    yield wording.labelled([("note", "Each row holds for its own horizon, and says nothing of any other.")])


def _listed(horizons: Sequence[int]) -> str:
    shown = [*horizons[:2], "...", horizons[-1]] if len(horizons) > 5 else horizons
    return ", ".join(map(str, shown))
