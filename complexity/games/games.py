"""What every game is: who plays what, and what an outcome looks like to a user."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from complexity import limits
from complexity.arrays import Floats
from complexity.errors import InputError, LimitError, excerpt
from complexity.games.finite import FiniteGame
from complexity.games.numbers import (
    Number,
    exact_list,
    spell,
    spell_all,
)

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
    def extremes(self) -> FiniteGame:
        """A finite game with the same largest and least of everything."""
        return self.finite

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


def read_prior(prior: Sequence[Number] | None, comparators: int) -> tuple[Fraction, ...] | None:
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


def check_moves(moves: int, game: Game) -> None:
    if moves > limits.MOVES:
        raise LimitError(
            f"{excerpt(game)} has {moves:,} outcomes in each of its states, "
            f"past the limit of {limits.MOVES:,}."
        )
