"""Ties a formula to a game and a horizon.

A *bound* formula has only these variables: `k`; `n` if the claim is for any time; unset constants; `KL`;
and, inside `Total`, `t` and the *readings* of a move, which are `loss`, `f`, `x`, `y`, `Of` and
`Earlier`.
"""

from fractions import Fraction

from sympy import Expr, S

from bounds.rates import nodes
from bounds.rates.exact import fold
from bounds.rates.mixtures.form import averaged, is_mixture_rate
from bounds.rates.printing import show
from complexity import limits
from complexity.errors import InputError, LimitError, excerpt
from complexity.games.games import Game

LOSS = nodes.Total(nodes.loss)


def is_reading(node: Expr) -> bool:
    return node in nodes.MOVE_VARIABLES or isinstance(node, nodes.Of | nodes.Earlier)


def in_round(node: Expr) -> list[Expr]:
    """What a term reads of its own round, and not through a total within it."""
    found = nodes.outermost(
        node, lambda part: is_reading(part) or part == nodes.t or part.func is nodes.Total
    )
    return [part for part in found if part.func is not nodes.Total]


def bind(formula: Expr, game: Game, horizon: int | None) -> Expr:
    """`horizon` is None if n is to stay a variable."""
    _check(formula, game, in_sum=False)
    if is_mixture_rate(formula):
        if nodes.KL in nodes.walk(formula) and min(game.given_prior or [1]) < 1e-200:
            raise InputError("KL needs a prior that is at least 1e-200 for every comparator.")
        formula = averaged(formula)
    return fold(_Binder(game, horizon).bind(formula))


def _check(node: Expr, game: Game, in_sum: bool, as_condition: bool = False) -> None:
    if isinstance(node, nodes.Condition) and not as_condition:
        raise InputError(
            f"The comparison {excerpt(show(node))} can only be the first argument of where(...). "
            "A rate is just the right-hand side of a bound."
        )
    if as_condition and not isinstance(node, nodes.Condition):
        raise InputError(f"{excerpt(show(node))} is not a condition, as in where(L < 1, 0, 2).")
    variable = node.args[0] if isinstance(node, nodes.Of) else node
    if variable in nodes.MOVE_VARIABLES:
        name = "y[i]" if variable == nodes.y != node else variable.name
        if name not in game.round_names:
            have = ", ".join(sorted(game.round_names))
            raise InputError(f"{excerpt(game)} has no {name}. Of a round, a rate can read t, {have}.")
    if not in_sum and (variable in nodes.ROUND_VARIABLES or isinstance(node, nodes.Prev)):
        hint = {nodes.t: " The number of rounds is n.", nodes.loss: " The total loss is L."}.get(node, "")
        raise InputError(f"{excerpt(show(node))} belongs to one round, so it must be inside sum(...).{hint}")
    if isinstance(node, nodes.Pick) and node.args[0] == nodes.k and len(node.args) - 1 != game.comparators:
        raise InputError(
            f"The list in {excerpt(show(node))} has {len(node.args) - 1} entries, "
            f"but there are {game.comparators} comparators."
        )
    for place, argument in enumerate(node.args):
        tested = isinstance(node, nodes.Both | nodes.Either) or (isinstance(node, nodes.Where) and place == 0)
        if place or not isinstance(node, nodes.Of):
            _check(argument, game, in_sum or isinstance(node, nodes.Total), tested)


class _Binder:
    def __init__(self, game: Game, horizon: int | None) -> None:
        self.game = game
        weights = [nodes.number(weight) for weight in game.given_prior or [Fraction(1, game.comparators)]]
        self.meanings = {
            nodes.K: nodes.number(game.comparators),
            nodes.L: LOSS,
            nodes.Lstar: nodes.MinK(LOSS),
            nodes.rank: nodes.Rank(LOSS),
            nodes.prior: nodes.Pick(nodes.k, *weights) if len(set(weights)) > 1 else weights[0],
        }
        if horizon is not None:
            self.meanings[nodes.n] = nodes.number(horizon)
        if 0 in weights:  # no weight, no promise
            inverses = (1 / weight if weight else S.Infinity for weight in weights)
            self.meanings[nodes.reciprocal(nodes.prior)] = nodes.Pick(nodes.k, *inverses)

    def bind(self, formula: Expr) -> Expr:
        return nodes.rewrite(formula, self._meaning)

    def _meaning(self, node: Expr) -> Expr | None:
        if isinstance(node, nodes.Of):
            return self._indexed(node, fold(self.bind(node.args[1])))
        if isinstance(node, nodes.Prev):
            earlier = nodes.rewrite(self.bind(node.args[0]), _one_round_earlier)
            return nodes.Where(nodes.Earlier(S.One, S.One), earlier, S.Zero)
        return self.meanings.get(node)

    def _indexed(self, node: Expr, index: Expr) -> Expr:
        variable = nodes.loss if node.args[0] == nodes.y else node.args[0]
        comparators = self.game.comparators
        if index == nodes.k:
            return self.bind(variable)
        if not index.is_Rational:
            if comparators > limits.FORMULA_NODES or nodes.contains(
                index, lambda part: part.func is nodes.Pick
            ):
                raise LimitError(f"The index in {excerpt(show(node))} is too involved; use a number or k.")
            return nodes.Pick(index, *(self._indexed(node, nodes.number(j)) for j in range(comparators)))
        if not index.is_Integer or not 0 <= index < comparators:
            raise InputError(f"{excerpt(show(node))}: comparators are numbered from 0 to {comparators - 1}.")
        if variable == nodes.prior:
            return nodes.substitute(self.meanings[nodes.prior], {nodes.k: index})
        return nodes.Total(nodes.Of(nodes.loss, index)) if variable == nodes.L else nodes.Of(variable, index)


def _one_round_earlier(node: Expr) -> Expr | None:
    if isinstance(node, nodes.Earlier):
        return nodes.Earlier(node.args[0], node.args[1] + 1)
    if is_reading(node):
        return nodes.Earlier(node, S.One)
    if node == nodes.t:
        return nodes.add(node, S.NegativeOne)
    return node if isinstance(node, nodes.Total) else None
