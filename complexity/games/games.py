"""The games that users name: who plays what, and what an outcome looks like to them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from complexity import limits
from complexity.arrays import Floats
from complexity.errors import InputError, LimitError, excerpt
from complexity.games.classes import FunctionClass, spell_source
from complexity.games.finite import FiniteGame
from complexity.games.numbers import (
    Number,
    Table,
    check_cells,
    check_sizes,
    counted,
    exact,
    exact_list,
    index_below,
    spell,
    spell_all,
    whole,
)
from complexity.games.reader import TableSource, read_table

Outcome = Any  # a vector of losses, the index of a column, or a pair (point, label)


@dataclass(frozen=True, eq=False, repr=False)
class Game(ABC):
    """An online learning game with finitely many comparators. Its `repr` spells it."""

    comparators: int
    given_prior: tuple[Fraction, ...] | None

    comparator_noun: ClassVar[str]
    outcome_noun: ClassVar[str]
    round_names: ClassVar[frozenset[str]]  # what a rate may read of one round

    @property
    def prior(self) -> tuple[Fraction, ...]:
        return self.given_prior or (Fraction(1, self.comparators),) * self.comparators

    @property
    @abstractmethod
    def finite(self) -> FiniteGame:
        """The game's tables. For losses in an interval, those of its corners."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The game in words."""

    @abstractmethod
    def outcome(self, move: int) -> Outcome:
        """A move of `finite`, as a user writes it."""

    @abstractmethod
    def moves_of(self, outcome: Outcome) -> list[tuple[int, float]]:
        """Moves of `finite`, with probabilities, whose average is this outcome."""

    @abstractmethod
    def spell_outcome(self, move: int) -> str: ...

    def losses(self, outcome: Outcome, decision: Floats | float) -> tuple[float, Floats]:
        """The learner's loss and each comparator's, on an outcome that the game allows."""
        moves = self.moves_of(outcome)
        losses = np.sum([chance * self.finite.losses.floats[move] for move, chance in moves], axis=0)
        return self._own_loss(outcome, decision, losses), losses

    def _own_loss(self, outcome: Outcome, decision: Floats | float, losses: Floats) -> float:
        return float(np.dot(decision, losses))

    @property
    def is_finite(self) -> bool:
        """Whether `finite` is the whole game."""
        return True

    def history_row(self, move: int) -> Floats:
        """A move as a row of the history that a rate in Python is given."""
        return np.asarray(self.finite.losses.floats[move])

    def point(self, index: object) -> int:
        """The point that nature showed before the learner moves. Most games have only one."""
        if index is not None:
            raise InputError(f"{excerpt(self)} shows the learner no point.")
        return 0

    def point_of(self, outcome: Outcome) -> object:
        return None

    def decision(self, weights: Floats) -> Floats | float:
        """What the learner plays when it puts these weights on the decisions of `finite`."""
        return weights

    def _spelled(self, name: str, *arguments: str) -> str:
        prior = [f"prior={spell_all(self.given_prior)}"] if self.given_prior else []
        return f"{name}({', '.join([*arguments, *prior])})"


@dataclass(frozen=True, eq=False, repr=False)
class Experts(Game):
    levels: int | None

    comparator_noun = "expert"
    outcome_noun = "losses"
    round_names = frozenset({"loss", "y[i]"})

    @property
    def is_finite(self) -> bool:
        return self.levels is not None

    def on_grid(self, levels: int | None) -> "Experts":
        return self if levels == self.levels else replace(self, levels=levels)

    @cached_property
    def finite(self) -> FiniteGame:
        levels = self.levels or 2
        if self.comparators > 64 or levels**self.comparators > limits.MOVES:
            raise LimitError(
                f"{self!r} has {levels}^{self.comparators} outcomes in each of its states, "
                f"past the limit of {limits.MOVES:,}, so no horizon fits."
            )
        digits = np.arange(levels**self.comparators)[:, None] // self._places % levels
        losses = Table(digits, tuple(Fraction(level, levels - 1) for level in range(levels)))
        return FiniteGame(losses.recoded(digits.T), losses)

    @property
    def _places(self) -> Any:
        return (self.levels or 2) ** np.arange(self.comparators)

    @property
    def summary(self) -> str:
        grid = "0 or 1" if self.levels == 2 else f"on {self.levels} equally spaced values in [0,1]"
        return f"{counted(self.comparators, 'expert')}, losses {grid if self.levels else 'anywhere in [0,1]'}"

    def outcome(self, move: int) -> tuple[float, ...]:
        return tuple(self.finite.losses.floats[move].tolist())

    def spell_outcome(self, move: int) -> str:
        return f"({', '.join(f'{loss:g}' for loss in self.outcome(move))})"

    def moves_of(self, outcome: Outcome) -> list[tuple[int, float]]:
        """Round each loss to the grid at random, independently of the others."""
        losses = np.array([float(loss) for loss in exact_list(outcome, "an outcome")])
        if len(losses) != self.comparators or losses.min() < 0 or losses.max() > 1:
            raise InputError(f"An outcome is {self.comparators} losses in [0,1], not {excerpt(outcome)}.")
        steps = losses * ((self.levels or 2) - 1)
        steps = np.where(np.isclose(steps, steps.round(), rtol=1e-15, atol=0), steps.round(), steps)
        below, excess = np.divmod(steps, 1)
        if self.levels and excess.any():
            raise InputError(f"The losses {excerpt(outcome)} are not on the grid of {self!r}.")
        moves = [(int(below @ self._places), 1.0)]
        for place, up in zip(self._places[excess > 0].tolist(), excess[excess > 0].tolist(), strict=True):
            moves = [part for move, p in moves for part in ((move, p * (1 - up)), (move + place, p * up))]
        return moves

    def __repr__(self) -> str:
        return self._spelled("experts", str(self.comparators), *[f"levels={self.levels}"] * bool(self.levels))


@dataclass(frozen=True, eq=False, repr=False)
class LossTable(Game):
    table: Table
    source: str

    comparator_noun = "row"
    outcome_noun = "column"
    round_names = frozenset({"loss", "y", "y[i]"})

    @cached_property
    def finite(self) -> FiniteGame:
        columns = self.table.shape[1]
        _check_moves(columns, self)
        indices = Table(np.arange(columns), tuple(map(Fraction, range(columns))))
        return FiniteGame(self.table, self.table.recoded(self.table.codes.T), indices)

    @property
    def summary(self) -> str:
        return f"{counted(self.comparators, 'decision')} (rows), {counted(self.table.shape[1], 'outcome')}"

    def outcome(self, move: int) -> int:
        return move

    def spell_outcome(self, move: int) -> str:
        return f"column {move}"

    def moves_of(self, outcome: Outcome) -> list[tuple[int, float]]:
        if isinstance(outcome, Real):
            return [(index_below(outcome, self.table.shape[1], "column"), 1.0)]
        losses = [float(loss) for loss in exact_list(outcome, "an outcome")]
        columns = self.table.floats.T.tolist()
        if losses not in columns:
            raise InputError(f"No column of the loss table is {excerpt(outcome)}.")
        return [(columns.index(losses), 1.0)]

    def __repr__(self) -> str:
        return self._spelled("loss_table", self.source)


@dataclass(frozen=True, eq=False, repr=False)
class Supervised(Game):
    """Absolute loss is linear between neighbouring labels and convex, so predicting a number is
    exactly as good as mixing labels, and the mixture's mean is the number to predict."""

    functions: FunctionClass
    labels: tuple[Fraction, ...]

    comparator_noun = "function"
    outcome_noun = "label"
    round_names = frozenset({"loss", "x", "y", "f"})

    @cached_property
    def finite(self) -> FiniteGame:
        table, count = self.functions.table, len(self.labels)
        _check_moves(self.functions.points * count, self)
        check_cells(max(table.codes.size, count) * count, excerpt(self))
        predictions = np.repeat(table.codes.T, count, axis=0)
        label = np.tile(np.arange(count), self.functions.points)[:, None]
        return FiniteGame(
            self._distances(self.labels, np.arange(count * count).reshape(count, count)),
            self._distances(table.values, predictions * count + label),
            Table(np.arange(count), self.labels),
            table.recoded(predictions),
        )

    def _distances(self, predictions: Sequence[Fraction], codes: Any) -> Table:
        return Table.of(codes, [abs(value - label) for value in predictions for label in self.labels])

    @property
    def summary(self) -> str:
        return f"{self.functions.summary}, absolute loss, labels {excerpt(spell_all(self.labels))}"

    def outcome(self, move: int) -> tuple[int, float]:
        point, label = divmod(move, len(self.labels))
        return point, float(self.labels[label])

    def spell_outcome(self, move: int) -> str:
        point, label = divmod(move, len(self.labels))
        return f"(x={point}, y={spell(self.labels[label])})"

    def moves_of(self, outcome: Outcome) -> list[tuple[int, float]]:
        pair = exact_list(outcome, "an outcome")
        labels = [float(label) for label in self.labels]
        if len(pair) != 2 or float(pair[1]) not in labels:
            raise InputError(
                f"An outcome is a point and a label from {spell_all(self.labels)}, not {excerpt(outcome)}."
            )
        return [(self.point(pair[0]) * len(labels) + labels.index(float(pair[1])), 1.0)]

    def history_row(self, move: int) -> Floats:
        return np.array(self.outcome(move))

    def point(self, index: object) -> int:
        if index is None and self.functions.points > 1:
            raise InputError("A prediction needs the point that nature showed, as in predict(state, x=0).")
        return index_below(index or 0, self.functions.points, "point")

    def point_of(self, outcome: Outcome) -> object:
        return exact_list(outcome, "an outcome")[0]

    def _own_loss(self, outcome: Outcome, decision: Floats | float, losses: Floats) -> float:
        return abs(float(decision) - float(exact(outcome[1], "A label")))

    def decision(self, weights: Floats) -> float:
        return float(weights @ [float(label) for label in self.labels])

    def __repr__(self) -> str:
        labels = [f"labels={spell_all(self.labels)}"] * (self.labels != (Fraction(0), Fraction(1)))
        return self._spelled("supervised", repr(self.functions), *labels)


def experts(K: int, levels: int | None = None, prior: Sequence[Number] | None = None) -> Experts:
    """K experts with losses anywhere in [0,1], or on `levels` equally spaced values from 0 to 1."""
    K = whole(K, "The number of experts")
    return Experts(K, _prior(prior, K), None if levels is None else whole(levels, "levels", least=2))


def loss_table(losses: TableSource, prior: Sequence[Number] | None = None) -> LossTable:
    """A game whose rows are decisions and comparators and whose columns are outcomes.

    `losses` is a nested list, an array or the path of a CSV file.
    """
    table = read_table(losses, "the loss table")
    check_sizes(table.values)
    return LossTable(table.shape[0], _prior(prior, table.shape[0]), table, spell_source(losses, table))


def supervised(
    cls: FunctionClass,
    loss: str = "absolute",
    labels: Sequence[Number] = (0, 1),
    prior: Sequence[Number] | None = None,
) -> Supervised:
    """Nature shows a point, the learner predicts a number, and nature shows one of the labels."""
    if not isinstance(cls, FunctionClass):
        raise InputError(f"supervised takes a class, such as thresholds(3), not {excerpt(cls)}.")
    if loss != "absolute":
        known = "is not supported yet" if loss in ("square", "log") else "is unknown"
        raise InputError(f"The loss '{excerpt(loss)}' {known}; the loss must be 'absolute'.")
    distinct = tuple(sorted(set(exact_list(labels, "the labels"))))
    check_sizes(distinct)
    return Supervised(cls.functions, _prior(prior, cls.functions), cls, distinct)


def _prior(prior: Sequence[Number] | None, comparators: int) -> tuple[Fraction, ...] | None:
    if prior is None:
        return None
    weights = exact_list(prior, "the prior")
    if len(weights) != comparators:
        raise InputError(f"The prior has {len(weights)} weights, but there are {comparators} comparators.")
    if min(weights) < 0:
        raise InputError(f"The prior has a negative weight, {excerpt(spell(min(weights)))}.")
    total = sum(weights, Fraction(0))
    if abs(total - 1) > Fraction(1, 10**9):
        raise InputError(
            f"The prior sums to {excerpt(spell(total))}, not 1. Fractions such as 1/3 are read exactly."
        )
    return tuple(weight / total for weight in weights)


def _check_moves(moves: int, game: Game) -> None:
    if moves > limits.MOVES:
        raise LimitError(
            f"{excerpt(game)} has {moves:,} outcomes in each of its states, "
            f"past the limit of {limits.MOVES:,}."
        )
