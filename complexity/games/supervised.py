"""Supervised learning against a class of functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from complexity.arrays import Floats
from complexity.errors import InputError, excerpt
from complexity.games.classes import FunctionClass
from complexity.games.finite import FiniteGame
from complexity.games.games import Game, Outcome, check_moves, read_prior
from complexity.games.numbers import (
    Number,
    Table,
    check_cells,
    check_sizes,
    exact,
    exact_list,
    index_below,
    spell,
    spell_all,
)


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
        check_moves(self.functions.points * count, self)
        check_cells(max(table.codes.size, count) * count, "This class with these labels")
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
    return Supervised(cls.functions, read_prior(prior, cls.functions), cls, distinct)
