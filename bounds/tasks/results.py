"""What the results of all tasks share: how they print, alone and over a range."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from bounds.claims import wording

Lines = list[tuple[str, str]]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(ABC):
    """`lower <= quantity <= upper`, rounding included; `value` is the best single number for it."""

    value: float
    lower: float
    upper: float
    evidence: dict[str, str]  # for "lower" and for "upper"
    notes: tuple[str, ...] = ()
    confidence: float = 1.0  # that the interval holds, if anything was sampled

    @property
    @abstractmethod
    def quantity(self) -> str:
        """What was computed."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in a sentence."""

    @abstractmethod
    def asked(self) -> dict[str, Any]:
        """The question as it was read, as plain data."""

    @abstractmethod
    def restated(self) -> Lines:
        """The same for people. The last line is of what a range varies."""

    @property
    def row(self) -> dict[str, str]:
        """Its cells in a table of a range, the first being what varies."""
        ends = wording.interval(self.lower, self.upper)
        return {"n": str(self.asked()["n"]), self.quantity: wording.near(self.value), "interval": ends}

    @property
    def succeeded(self) -> bool | None:
        """True if the answer is yes or a number, False if it is no, and None if it is open."""
        return True

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        numbers = {name: wording.json_number(getattr(self, name)) for name in ("value", "lower", "upper")}
        support = {"evidence": self.evidence, "confidence": self.confidence, "notes": list(self.notes)}
        return {**self.asked(), "quantity": self.quantity, **numbers, **support}

    def figures(self) -> Lines:
        lower, upper = self.evidence["lower"], self.evidence["upper"]
        figure = f"{self.quantity} in {wording.interval(self.lower, self.upper, self.confidence)}"
        return [
            ("interval", figure),
            *([("evidence", lower)] if lower == upper else [("lower end", lower), ("upper end", upper)]),
        ]

    def summary(self) -> str:
        """The question as it was read, the answer, and the evidence."""
        details = [*self.figures(), *(("note", note) for note in self.notes)]
        return "\n\n".join(
            [wording.labelled(self.restated()), wording.paragraph(self.headline), wording.labelled(details)]
        )

    def report(self) -> Iterator[str]:
        """The summary, and then any parts that take more work."""
        yield self.summary()

    def __repr__(self) -> str:
        return self.summary()


R = TypeVar("R", bound=Result, covariant=True)


class Results(tuple[R, ...]):
    """One result for each horizon, or scale, of a range. It prints as a table."""

    def __repr__(self) -> str:
        return "\n".join(table(self))


def table(results: Iterable[Result]) -> Iterator[str]:
    """Lines of a table, each as soon as its result is known."""
    notes: dict[str, list[str]] = {}
    keys: list[str] = []
    for result in results:
        cells = result.row
        if not keys:
            varied = next(iter(cells))
            yield wording.labelled(result.restated()[:-1]) + "\n"
            yield _line(list(cells))
        yield _line(list(cells.values()))
        keys.append(cells[varied])
        sampled = [f"The interval has confidence {wording.odds(result.confidence)}."] * (
            result.confidence < 1
        )
        for note in [*sampled, *result.notes]:
            notes.setdefault(note, []).append(keys[-1])
    lines = [
        note if where == keys else f"For {varied} = {_listed(where)}: {note}" for note, where in notes.items()
    ]
    lines += ["Each row holds for its own horizon, and says nothing of any other."] * (varied == "n")
    if lines:
        yield "\n" + wording.labelled(("note", line) for line in lines)


def _line(cells: list[str]) -> str:
    key, value, interval, *rest = cells
    padded = [f"{key:>7}", f"{value:>16}", f"{interval:<36}", *(f"{cell:<14}" for cell in rest)]
    return "  ".join(padded).rstrip()


def _listed(keys: Sequence[str]) -> str:
    return ", ".join([*keys[:2], "...", keys[-1]] if len(keys) > 5 else keys)
