"""Games, function classes, and how large their values are. Arrays only: no formulas, no printing."""

from complexity.errors import InputError, LimitError, SeqboundsError
from complexity.games.classes import (
    FunctionClass,
    constant_functions,
    function_table,
    intervals,
    singletons,
    thresholds,
)
from complexity.games.games import Game, experts, loss_table, supervised

__all__ = [
    "FunctionClass",
    "Game",
    "InputError",
    "LimitError",
    "SeqboundsError",
    "constant_functions",
    "experts",
    "function_table",
    "intervals",
    "loss_table",
    "singletons",
    "supervised",
    "thresholds",
]
