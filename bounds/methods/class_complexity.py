"""The Rademacher complexity of a class, with an offset: on one tree, or over all of them."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from bounds.claims.claim import Claim
from bounds.claims.verdict import Bracket
from bounds.methods.on_trees import SWEPT, AllTrees, OnPaths, Sampling
from bounds.methods.reading import Reading, less
from bounds.rates import nodes
from bounds.rates.rate import Rate
from complexity import limits
from complexity.arrays import Floats
from complexity.engine.budget import Budget, OutOfTime
from complexity.errors import InputError, LimitError
from complexity.games.classes import FunctionClass
from complexity.games.numbers import exact, index_below, spell
from complexity.games.supervised import supervised
from complexity.measures import classical
from complexity.measures.candidates import best_paths, block_trees
from complexity.measures.estimates import Estimate, sample_mean
from complexity.measures.forms import TreeGame, square_game, tree_game
from complexity.measures.paths import Paths, exact_mean_of_maxima, rounding_of_sums
from complexity.measures.upper_bounds import MARGIN, best_upper_bound
from trees import Tree, sequence_tree
from trees.tree import CodedTree

_QUICK_SUMS = 2**31  # paths times functions that are listed without being asked to
_FORMULA_COST = 64  # how much longer a path takes with a formula to evaluate


class Square(NamedTuple):
    """Square loss's increments `weight e u - u^2`, with `u = f(x) - mean` and `|mean| <= reach`."""

    weight: Fraction
    reach: Fraction


Found = tuple[Estimate, Callable[[], Tree]]


@dataclass(frozen=True)
class ClassComplexity:
    cls: FunctionClass
    n: int
    offset: Rate | Square | None
    budget: Budget
    sampling: Sampling

    @property
    def _claim(self) -> Claim:
        rate = self.offset if isinstance(self.offset, Rate) else Rate("0")
        claim = Claim(rate, supervised(self.cls, labels=[0]), self.n)
        if not rate.function and Reading(claim).reads() & {nodes.loss, nodes.y}:
            raise InputError("A class has no losses or labels. An offset may read f, f[j], x, t, k, n and K.")
        return claim

    def _game(self, means: list[Fraction]) -> TreeGame:
        finite = self._claim.game.finite
        if isinstance(self.offset, Square):
            return square_game(finite, self.offset.weight, means)
        return tree_game(finite, "lipschitz", reads_history=False)

    def _means(self, steps: int) -> list[Fraction]:
        reach = self.offset.reach if isinstance(self.offset, Square) else Fraction(0)
        return sorted({reach * (Fraction(2 * step, steps) - 1) for step in range(steps + 1)})

    def _labels(self, means: list[Fraction]) -> list[object]:
        points = range(self.cls.points)
        return (
            [(x, mean) for x in points for mean in means] if isinstance(self.offset, Square) else list(points)
        )

    def gains(self, points: list[int], means: list[float]) -> Floats:
        """[label, side, function]. Centring a point's values adds a martingale, which has mean 0."""
        values = self.cls.table.floats.T[points][:, None]
        signs = np.array([[-1.0], [1.0]])
        if not isinstance(self.offset, Square):
            return np.asarray(signs * self.cls.centred.T[points][:, None])
        away = values - np.array(means)[:, None, None]
        return np.asarray(float(self.offset.weight) * signs * away - away**2)

    def _rounding(self, gains: Floats) -> float:
        """A gain's own error follows the size of the class's values, unless those were centred exactly."""
        if not isinstance(self.offset, Square):
            return rounding_of_sums(gains, self.n)
        size = np.abs(self.cls.table.floats).max() + float(self.offset.reach) + np.sqrt(np.abs(gains).max())
        return rounding_of_sums(np.array(2 * size * (size + abs(float(self.offset.weight)))), self.n)

    def _mean(self, paths: Paths, gains: Floats) -> Estimate:
        if paths.seed is None:
            return Estimate.around(
                exact_mean_of_maxima(paths.tree, gains, self.budget), self._rounding(gains), "every path"
            )
        self.sampling.check(self.n)
        samples = paths.maxima(gains, self.budget)
        estimate = sample_mean(
            samples, gains, self.n, (0, 0), self._rounding(gains), self.sampling.confidence
        )
        return (
            estimate if self.offset else replace(estimate, lower=max(estimate.lower, 0.0))
        )  # as for one function

    def paths_of(self, tree: Tree, method: str, cost: int = 1) -> Paths:
        """Every path if that is asked for, or is quick; else a sample."""
        sums = (
            2.0 ** min(tree.depth, 99)
            * max(self.cls.functions, 8)
            * cost
            * (1 if isinstance(tree, CodedTree) else 2000)
        )
        if method == "exact" and sums > limits.PATH_SUMS:
            deepest = tree.depth - math.ceil(math.log2(sums / limits.PATH_SUMS)) - max(tree.depth - 99, 0)
            raise LimitError(
                f"This tree has 2^{tree.depth} paths; the largest depth that can be listed is {deepest}."
            )
        if method == "exact" or (method == "auto" and sums <= _QUICK_SUMS):
            return Paths.every(tree)
        self.sampling.check(tree.depth)
        return Paths(tree, self.sampling.paths, self.sampling.seed)

    def on_tree(self, tree: Tree, method: str) -> Estimate:
        if isinstance(self.offset, Square):
            return self._square_on_tree(tree, method, self.offset.reach)
        tree = self.cls.checked(tree)
        if self.offset is None:
            return self._mean(self.paths_of(tree, method), self.gains(list(range(self.cls.points)), []))
        on_paths = OnPaths(self._claim, self._game([]), self.budget)
        return on_paths.estimate(self.paths_of(tree, method, _FORMULA_COST), self.sampling.confidence)

    def _square_on_tree(self, tree: Tree, method: str, reach: Fraction) -> Estimate:
        """A label is a point with its mean, or a point alone for a mean of 0."""
        paths, labels = self.paths_of(tree, method).numbered()
        pairs = [
            label if isinstance(label, tuple | list) and len(label) == 2 else (label, 0) for label in labels
        ]
        points = [index_below(point, self.cls.points, "point") for point, _ in pairs]
        means = [exact(mean, "A mean") for _, mean in pairs]
        if max(map(abs, means)) > reach:
            raise InputError(f"The tree has a mean beyond {spell(reach)}, the m of square(c, m).")
        return self._mean(paths, self.gains(points, list(map(float, means))))

    def over_trees(self, method: str) -> tuple[Estimate, Callable[[], Tree], list[str]]:
        if method == "sample":
            return *self._bracketed(), []
        try:
            return *self._swept(), []
        except LimitError as refusal:
            if method == "exact":
                raise
            return *self._bracketed(), [f"The exact sweep is out of reach. {refusal}"]

    def _maximising_tree(self, means: list[Fraction]) -> Tree:
        return AllTrees(self._claim, self._game(means), self.budget).tree(self._labels(means))

    def _sweep(self, means: list[Fraction], budget: Budget) -> Found:
        """In one mean the value is convex less its square, so a step of h loses at most h^2/4 a round."""
        value = AllTrees(self._claim, self._game(means), budget).value()
        middle, evidence = (
            Bracket(value.lower, value.upper, rounding=value.rounding).value,
            SWEPT,
        )
        estimate = Estimate(middle, value.lower, value.upper, evidence, evidence)
        if len(means) > 1:
            upper = less(self.n * (means[1] - means[0]) ** 2 / 4, -value.upper)
            estimate = replace(estimate, lower_evidence=f"{evidence}, with {len(means)} equally spaced means")
            estimate = estimate.capped(
                *min((upper, "the same, plus what the grid can lose"), self._upper_bound())
            )
        return estimate, partial(self._maximising_tree, means)

    def _swept(self) -> Found:
        found, timed, steps = (
            self._sweep(self._means(2), self.budget),
            self.budget.within(self.budget.seconds),
            4,
        )
        with suppress(OutOfTime, LimitError):
            while len(self._means(steps)) > 1 and found[0].upper - found[0].lower > 1e-4 * abs(
                found[0].upper
            ):
                found, steps = self._sweep(self._means(steps), timed), 2 * steps
        return found

    def _upper_bound(self) -> tuple[float, str]:
        if isinstance(self.offset, Square):
            squared = float(self.offset.weight) ** 2
            return min(
                squared / 2 * math.log(self.cls.functions), squared / 4 * self.n
            ) * MARGIN, "the offset finite-class lemma"
        upper, evidence = best_upper_bound(self.cls.table, self.n)
        if self.offset is None:
            return upper, evidence
        return less(upper, Reading(self._claim).rate_span(None)[0]), f"{evidence}, less the least offset"

    def _bracketed(self) -> Found:
        self.sampling.check(self.n)
        labels = self._labels(means := self._means(8))
        blocks = [] if isinstance(self.offset, Square) else block_trees(self.cls.table, self.n, self.budget)
        if isinstance(self.offset, Rate):
            on_paths = OnPaths(self._claim, self._game([]), self.budget)
            paths = on_paths.best_paths(self.sampling, self.sampling.rng(), also=blocks)
            estimate = on_paths.estimate(paths, self.sampling.confidence)
        else:
            points = np.repeat(np.arange(self.cls.points), len(means)).tolist()
            gains = self.gains(points, [float(mean) for mean in means] * self.cls.points)
            paths = best_paths(
                gains,
                self.n,
                self.sampling.paths,
                lambda pilot: float(pilot.maxima(gains, self.budget).mean()),
                self.sampling.rng(),
                blocks,
            )
            estimate = self._mean(paths, gains)
        estimate = replace(estimate, lower_evidence=f"{estimate.lower_evidence} of the best tree found")
        return estimate.capped(*self._upper_bound()), partial(paths.tree.map, labels.__getitem__)

    def on_worst_sequence(self, upper: float) -> tuple[Estimate, list[int]]:
        """The classical complexity. `upper` bounds the sequential one, which is never smaller."""
        gains = self.gains(list(range(self.cls.points)), [])
        values = self.cls.centred
        if classical.is_listable(self.cls.functions, self.cls.points, self.n):
            value, sequence = classical.worst_sequence(values, self.n, self.budget)
            return Estimate.around(value, self._rounding(gains), "every sequence"), sequence
        self.sampling.check(self.n)

        def pilot_mean(sequence: list[int]) -> float:
            return float(
                Paths(sequence_tree(sequence), 1000, self.sampling.seed + 1).maxima(gains, self.budget).mean()
            )

        sequence = max(classical.promising_sequences(values, self.n), key=pilot_mean)
        estimate = self._mean(self.paths_of(sequence_tree(sequence), "auto"), gains)
        estimate = replace(estimate, lower_evidence=f"{estimate.lower_evidence} of the best sequence found")
        return estimate.capped(upper, "the sequential complexity"), sequence
