"""The backward sweep: from the payoff at the end of the game to bounds on its value at the start.

Layers hold `(W - origin) / scale`. Where the shift is dropped, W is taken less its linear part in
the mean loss tally, and each move pays that part as it is made.

No step enlarges an error, so one array of values and one running bound on its error suffice. That
bound follows the largest value in a layer, so payoffs that cannot matter are first raised to a
floor: the adversary can force any leaf, and under best play it reaches only leaves whose payoff
is within `2 n reach` of the largest.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from complexity.arrays import ROUNDOFF, Floats, Ints, enclose
from complexity.engine import sweep_kernels as kernels
from complexity.engine.budget import Budget
from complexity.engine.graph import StateGraph
from complexity.engine.payoff import Payoff, Sums
from complexity.engine.steps import Step
from complexity.engine.workers import Crew

T = TypeVar("T")

_WIDE = 16  # payoffs that spread over more depths than this are given a floor


@dataclass(frozen=True)
class Value:
    lower: float
    upper: float
    rounding: float  # the part of the width that floating point accounts for
    slope: float = math.nan  # roughly, the derivative in the payoff's free constant


class _Frame(NamedTuple):
    origin: float  # an upper bound on the largest payoff
    surveyed_floor: float | None = None  # a lower bound on it, if only reachable states were counted


class _Irregular(Exception):
    """Some payoff is undefined or far from the rest, so it matters which states are reachable."""


class Sweep:
    """One payoff on one graph. `make_step` takes the reward of each move, in units of `scale`."""

    def __init__(
        self,
        graph: StateGraph,
        payoff: Payoff,
        make_step: Callable[[Floats], Step],
        scale: float,
        budget: Budget,
    ) -> None:
        self.graph, self.payoff, self.scale, self.budget = graph, payoff, scale, budget
        dynamics, rewards = graph.dynamics, np.zeros(payoff.tallies.moves)
        self.shift, self._drift_error, largest_cut = 0.0, 0.0, 0.0
        if dynamics.collapsed and payoff.invariances.shift:
            low, high = payoff.invariances.shift
            steps = payoff.tallies.own[0, 0, :, 0]
            self.shift, rewards = low / scale, -low / scale * steps.mean(axis=1)
            largest = float(np.abs(steps).max())
            self._drift_error = (high - low + 8 * ROUNDOFF * abs(low)) / scale * largest * graph.horizon
            largest_cut = abs(self.shift) * graph.layout.cuts.max(initial=0)
        self.rewards = rewards
        step = make_step(rewards)
        self.step = step._replace(reach=float(step.reach + largest_cut))
        self._depth = 2.01 * graph.horizon * self.step.reach + 2
        self._frame: _Frame | None = None
        self._doubt = 0.0  # the widest interval around a payoff that may matter

    def value(self, with_slope: bool = False) -> Value:
        return self._surveying_if_needed(lambda: self._solve(1 + with_slope))

    def layers(self, start: int, layer: Floats | None, rounds: list[int]) -> list[Floats]:
        """The layers of falling rounds, from the layer of `start` or else from the payoff.

        The first call must go from the payoff to round 1, so that it meets every payoff.
        """
        return self._surveying_if_needed(lambda: list(self._layers(start, layer, rounds)))

    def _surveying_if_needed(self, run: Callable[[], T]) -> T:
        try:
            return run()
        except _Irregular:
            self._frame, self._doubt = self._survey(), 0.0
            return run()

    def _layers(self, start: int, layer: Floats | None, rounds: list[int]) -> Iterator[Floats]:
        with Crew(self.graph, self.step, self.shift, 1, self.budget) as crew:
            if layer is None:
                self._fill(crew.values[start % 2], start)
            else:
                crew.values[start % 2, 0, self.graph.extent(start)] = layer
            crew.start(start)
            for t in rounds:
                self._run(crew, start, t, "finding strategies")
                start = t
                yield crew.values[t % 2, 0, self.graph.extent(t)].copy()

    def _solve(self, channels: int) -> Value:
        horizon = self.graph.horizon
        with Crew(self.graph, self.step, self.shift, channels, self.budget) as crew:
            self._fill(crew.values[horizon % 2], horizon)
            crew.start(horizon)
            self._run(crew, horizon, 0, "solving")
        assert self._frame is not None
        origin, floor = self._frame
        root = crew.values[0, :, 0].tolist()
        if origin == -math.inf:
            return Value(origin, origin, 0.0, 0.0)
        error = 1.001 * (crew.error + self._drift_error)  # the margin covers the rounding of the error itself
        if not math.isfinite(root[0] + error):
            return Value(-math.inf, math.inf, 0.0)

        def unscaled(base: float, *terms: float) -> tuple[float, float]:
            return enclose(Fraction(base) + sum(map(Fraction, terms)) * Fraction(self.scale))

        upper = unscaled(origin, root[0], error)[1]
        if floor is not None and not origin - floor < self.scale:  # so the floor may have been too high
            lower = floor if floor == -math.inf else unscaled(floor, -self._depth)[0]
        else:
            lower = unscaled(origin, root[0], -error, -1.001 * self._doubt)[0]
        rounding = 2.1 * error * self.scale + 1e-11 * (abs(origin) + self._depth * self.scale)
        return Value(lower, upper, rounding, *root[1:])

    def _run(self, crew: Crew, start: int, stop: int, stage: str) -> None:
        channels = crew.values.shape[1]
        if self.payoff.anytime and start > max(stop, 1):
            stops = np.zeros((channels, self.graph.size))
            for t in range(start - 1, max(stop, 1) - 1, -1):
                self._fill(stops, t)
                crew.run(t + 1, t, stops, stage)
            start = max(stop, 1)
        crew.run(start, stop, np.empty((channels, 0)), stage)

    def _payoffs(self, t: int, sums: Sums) -> tuple[Floats, Floats]:
        lower, upper = self.payoff.bounds(t, sums)
        if self.shift:
            linear = self.shift * self.scale * sums.own[:, 0].mean(axis=1)
            slack = 8 * ROUNDOFF * linear * np.sign(self.shift)
            with np.errstate(over="ignore", invalid="ignore"):
                lower, upper = (lower + linear) - slack, (upper + linear) + slack
                lower = lower * (1 - 4 * ROUNDOFF * np.sign(lower))
                upper = upper * (1 + 4 * ROUNDOFF * np.sign(upper))
        return lower, upper

    def _fill(self, layer: Floats, t: int) -> None:
        """Write the payoffs after round t into `layer[channel, state]`."""
        for states, sums in self.graph.live(t):
            self.budget.report("solving", 1 - t / self.graph.horizon)
            lower, upper = self._payoffs(t, sums)
            self._frame = self._frame or _Frame(float(upper.max()))
            origin, floor = self._frame
            with np.errstate(over="ignore", invalid="ignore"):
                lower, upper = (lower - origin) / self.scale, (upper - origin) / self.scale
            if floor is not None:  # whatever is undefined or above the origin is unreachable
                unreachable = ~(upper <= 0)
                lower, upper = (
                    np.where(unreachable, 0, np.fmax(end, -self._depth)) for end in (lower, upper)
                )
            elif not np.all((upper <= _WIDE * self._depth) & (lower >= -_WIDE * self._depth)):
                raise _Irregular
            self._doubt = max(self._doubt, float((upper - lower).max()))
            layer[0, states] = upper
            if len(layer) > 1:
                layer[1, states] = self.payoff.slopes(t, sums)

    def _survey(self) -> _Frame:
        """Bound the largest payoff over the states that play can reach; refuse if one has none."""
        graph, least, most = self.graph, -math.inf, -math.inf
        reached = np.zeros((2, graph.size), bool)
        reached[0, 0] = True
        for t in range(1, graph.horizon + 1):
            self.budget.report("checking states", t / graph.horizon)
            reached[t % 2, graph.extent(t)] = False
            kernels.reach_forward(graph.layout, t - 1, reached[1 - t % 2], reached[t % 2])
            for states, sums in graph.live(t) if self.payoff.anytime or t == graph.horizon else ():
                real: Ints = np.flatnonzero(reached[t % 2, states])
                if not len(real):
                    continue
                lower, upper = self._payoffs(t, sums.take(real))
                if len(undefined := real[~(upper < math.inf)]):
                    self.payoff.refuse(t, sums.take(undefined[:1]), graph.dynamics.collapsed)
                least, most = max(least, float(lower.max())), max(most, float(upper.max()))
        return _Frame(most, least)
