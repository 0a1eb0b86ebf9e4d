"""The infimum of a formula over all mixtures, bracketed by branch and bound in many states at once.

The formula does not fall as the divergence rises, so its least value on the hull of a cell's corners
bounds the cell from below. By the mean value theorem that bound errs by the square of the cell's size.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Expr, S, Symbol

from bounds.rates import nodes
from bounds.rates.derivatives import derivative
from bounds.rates.intervals import Interval, Intervals, RoughIntervals
from bounds.rates.mixtures.cells import Cells, GibbsCells, SimplexCells
from bounds.rates.mixtures.form import is_mixture_rate
from complexity.arrays import ROUNDOFF, Floats, Ints

_HALVINGS = 48  # of each edge, after which weights would no longer be exact
_MOST_NUMBERS = 2**22  # in the cells of one group
_TOGETHER = 2**14  # sizes the groups of states whose cells are worked on at once
_MOST_WORK = 3000  # cells for each state, on average


class Infimum(NamedTuple):
    lower: Floats  # [state]; both ends are NaN if some mixture has no value
    upper: Floats
    weights: Floats  # [comparator, state]: a mixture that attains `upper`


class Objective:
    """A formula as a function of its averages and of KL. Its other parts are `fixed` in each state."""

    def __init__(self, formula: Expr, prior: Floats) -> None:
        self.prior = prior
        self.averaged = [
            node.args[0] for node in nodes.outermost(formula, lambda node: isinstance(node, nodes.Avg))
        ] or [S.Zero]
        self.fixed: dict[Expr, Expr] = {}
        self.variables = [*(Symbol(f"#average{place}") for place in range(len(self.averaged))), nodes.KL]
        self.radicands: list[Expr] = []
        self.formula = nodes.rewrite(formula, self._plain)
        self.slopes = [derivative(self.formula, variable) for variable in self.variables]

    def _plain(self, node: Expr) -> Expr | None:
        """On a box, intervals may stray below 0 under a root although no mixture does."""
        if isinstance(node, nodes.Avg):
            return self.variables[self.averaged.index(node.args[0])]
        if node == nodes.KL:
            return nodes.Most(node, S.Zero)
        if not is_mixture_rate(node):
            return (
                node if node.is_Rational else self.fixed.setdefault(node, Symbol(f"#fixed{len(self.fixed)}"))
            )
        if node.func is not sympy.log and not (node.is_Pow and not node.exp.is_Integer):
            return None
        self.radicands.append(nodes.rewrite(node.args[0], self._plain))
        return nodes.rebuild(
            node,
            [
                nodes.Most(self.radicands[-1], S.Zero),
                *(nodes.rewrite(part, self._plain) for part in node.args[1:]),
            ],
        )

    def on(self, averaged: list[Interval], fixed: list[Interval]) -> "InStates":
        """`averaged` are [comparator, state], and `fixed` are [state]."""
        return InStates(self, averaged, dict(zip(self.fixed.values(), fixed, strict=True)))


class InStates:
    def __init__(
        self, objective: Objective, averaged: list[Interval], fixed: Mapping[Expr, Interval]
    ) -> None:
        self._objective, self._fixed, self._prior = objective, fixed, objective.prior
        lo, hi = np.array([each.lo for each in averaged]), np.array([each.hi for each in averaged])
        self._values = lo / 2 + hi / 2
        self._ends, self._hull = (lo, hi), (lo.min(axis=1), hi.max(axis=1))
        self._doubts = hi - lo + 8 * ROUNDOFF * (len(self._prior) + 2) * np.maximum(-lo, hi)
        divergence_doubt = 32 * ROUNDOFF * (len(self._prior) - np.log(self._prior.min()))
        self._blurs = np.vstack([self._doubts.max(axis=1), np.full(lo.shape[2], divergence_doubt)])

    def _evaluator(self, kind: type[Intervals], states: Ints, lo: Floats, hi: Floats) -> Intervals:
        fixed = {name: Interval(value.lo[states], value.hi[states]) for name, value in self._fixed.items()}
        least, most = (end[:, states] for end in self._hull)  # so that no rounding crosses a jump at an end
        lo, hi = (
            np.vstack([lo[:-1].clip(least, most), lo[-1]]),
            np.vstack([hi[:-1].clip(least, most), hi[-1]]),
        )
        return kind(1, fixed | dict(zip(self._objective.variables, map(Interval, lo, hi), strict=True)))

    def _at(self, kind: type[Intervals], states: Ints, weights: Floats) -> tuple[Floats, Interval]:
        """The averages and the divergence of mixtures, as [variable, cell], and the formula there."""
        prior = self._prior[:, None]
        divergence = (weights * np.log(np.maximum(weights, 1e-300) / prior)).sum(axis=0)
        is_prior = (weights == prior).all(axis=0)  # where a root of the rounding would matter
        point = np.vstack([(self._values[..., states] * weights).sum(axis=1), divergence])
        doubt = np.vstack([(self._doubts[..., states] * weights).sum(axis=1), self._blurs[-1, 0] * ~is_prior])
        lo, hi = point - doubt, point + doubt
        if len(single := np.flatnonzero(np.count_nonzero(weights, axis=0) == 1)):  # which involve no rounding
            which = weights[:, single].argmax(axis=0)
            lo[:-1, single], hi[:-1, single] = (end[:, which, states[single]] for end in self._ends)
        evaluate = self._evaluator(kind, states, lo, hi)
        value = evaluate(self._objective.formula)
        if kind is RoughIntervals:  # where NaN may only be a doubt
            value = Interval(np.fmax(value.lo, -np.inf), np.fmin(value.hi, np.inf))
        for radicand in self._objective.radicands:
            value = value.unless(evaluate(radicand).hi < 0)
        return point, value.arranged(lambda end: np.broadcast_to(end, len(states)))

    def at(self, weights: Floats) -> Interval:
        """At one mixture in each state."""
        return self._at(Intervals, np.arange(weights.shape[1]), weights)[1]

    def _bounds(self, cells: Cells) -> tuple[Floats, Interval]:
        """[cell]: a bound from below on the whole cell, and the value at its centre."""
        point, centre = self._at(RoughIntervals, cells.states, cells.centres)
        (averages, divergences), blurs = cells.corners(), self._blurs[:, cells.states]
        corners = np.vstack([averages, divergences[None]])
        lo, hi = np.minimum(corners.min(axis=1), point), np.maximum(corners.max(axis=1), point)
        on_box = self._evaluator(RoughIntervals, cells.states, lo - blurs, hi + blurs)
        change = np.zeros(corners.shape[1:])
        for derivative_of, away, blur in zip(
            self._objective.slopes, corners - point[:, None], blurs, strict=True
        ):
            slope = on_box(derivative_of)
            change += np.minimum(slope.lo * away, slope.hi * away)
            change -= np.maximum(-slope.lo, slope.hi) * (blur + 32 * ROUNDOFF * np.abs(away))
        by_slopes = centre.lo - 4 * ROUNDOFF * np.abs(centre.lo) + change.min(axis=0)
        return np.fmax(np.fmax(by_slopes, on_box(self._objective.formula).lo), -np.inf), centre

    def infimum(self, tolerance: Floats) -> Infimum:
        comparators, count = self._values.shape[1:]
        found = Infimum(np.full(count, np.inf), np.full(count, np.inf), np.zeros((comparators, count)))
        for weights in self._prior, *np.eye(comparators):
            value = self.at(np.repeat(weights[:, None], count, axis=1))
            found.weights[:, value.hi <= found.upper] = weights[:, None]
            np.minimum(found.upper, value.hi, out=found.upper)
        if comparators == 1:
            return found._replace(lower=value.lo)
        is_simple = len(self._values) == 1
        together = _TOGETHER // (comparators if is_simple else 4 ** min(comparators, 7))
        for states in np.array_split(np.arange(count), count // max(together, 1) + 1):
            kind = GibbsCells if is_simple else SimplexCells
            cells = kind.whole(self._values, self._prior, states)
            with np.errstate(invalid="ignore", over="ignore"):
                self._narrow(cells, _HALVINGS * (1 if is_simple else comparators - 1), found, tolerance)
        return found._replace(lower=np.minimum(found.lower, found.upper))

    def _narrow(self, cells: Cells, levels: int, found: Infimum, tolerance: Floats) -> None:
        """Halve each cell that might hold a better mixture, until none is left or the work is spent."""
        work, most = _MOST_WORK * (len(cells.states) + 30), _MOST_NUMBERS // len(self._prior) ** 2
        for level in range(levels):
            states, (below, centre) = cells.states, self._bounds(cells)
            np.minimum.at(found.upper, states, centre.hi)
            wins = centre.hi == found.upper[states]
            found.weights[:, states[wins]] = cells.centres[:, wins]
            noise = np.fmin(
                4 * (centre.hi - centre.lo), 1e6 * tolerance[states]
            )  # which halving cannot remove
            is_open = below < found.upper[states] - tolerance[states] - noise
            work -= len(states)
            is_open &= level < levels - 1 and work > 0 and is_open.sum() <= most
            np.minimum.at(found.lower, states[~is_open], below[~is_open])
            if not is_open.any():
                return
            cells = cells.halves(is_open)
