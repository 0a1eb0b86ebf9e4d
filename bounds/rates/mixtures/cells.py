"""Cuts the mixtures of each state into cells, for branch and bound.

A cell has a mixture at its centre, and some *corners*: points (averages, divergence) whose convex hull
has, for each mixture of the cell, its averages with a divergence that is no larger than its own.
The divergences come from a tangent, by the convexity of KL.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from complexity.arrays import ROUNDOFF, Floats, Ints, Mask


class Corners(NamedTuple):
    averages: Floats  # [average, corner, cell]
    divergences: Floats  # [corner, cell]


class Cells(Protocol):
    @property
    def states(self) -> Ints:
        """[cell]"""

    @property
    def centres(self) -> Floats:
        """[comparator, cell]: weights that add up to 1, but for rounding."""

    def corners(self) -> Corners: ...

    def halves(self, kept: Mask) -> Self: ...


@dataclass(frozen=True, eq=False)
class GibbsCells:
    """With one average, the least divergence at each value of it is that of a Gibbs mixture, with weights
    `prior * exp(-theta * value)`. A cell is a stretch of theta, squeezed into [-1,1], and of the average."""

    values: Floats  # [comparator, state]
    prior: Floats  # [comparator, 1]
    states: Ints
    places: Floats  # [2, cell]
    ends: Floats  # [2, cell]: averages. Neighbours share theirs, so no rounding leaves a gap

    @classmethod
    def whole(cls, values: Floats, prior: Floats, states: Ints) -> "GibbsCells":
        """`values` is [1, comparator, state]."""
        theirs, places = values[0][:, states], np.repeat([[-1.0], [1.0]], len(states), axis=1)
        return cls(
            values[0], prior[:, None], states, places, np.array([theirs.max(axis=0), theirs.min(axis=0)])
        )

    @cached_property
    def _gibbs(self) -> tuple[Floats, Floats, Floats, Floats]:
        """theta, the value that is taken as 0, the weights and their sum."""
        values, place = self.values[:, self.states], self.places.mean(axis=0)
        least, most = values.min(axis=0), values.max(axis=0)
        theta = 4 * place / (1 - np.abs(place) + 1e-17) / np.where(most > least, most - least, np.inf)
        origin = np.where(theta < 0, most, least)
        weights = self.prior * np.exp(theta * (origin - values))
        return theta, origin, weights, weights.sum(axis=0)

    @cached_property
    def centres(self) -> Floats:
        return self._gibbs[2] / self._gibbs[3]

    def corners(self) -> Corners:
        theta, origin, _, total = self._gibbs
        tilt, log_total = theta * (origin - self.ends), np.log(total)
        rounding = 32 * ROUNDOFF * (np.abs(tilt) + np.abs(log_total) + len(self.prior))
        return Corners(self.ends[None], tilt - log_total - rounding)

    def halves(self, kept: Mask) -> "GibbsCells":
        states, places, ends = self.states[kept], self.places[:, kept], self.ends[:, kept]
        average = (self.centres[:, kept] * self.values[:, states]).sum(axis=0)

        def cut(pairs: Floats, middles: Floats) -> Floats:
            return np.array([np.append(pairs[0], middles), np.append(middles, pairs[1])])

        places, ends = cut(places, places.mean(axis=0)), cut(ends, average.clip(ends[1], ends[0]))
        return replace(self, states=np.tile(states, 2), places=places, ends=ends)


@dataclass(frozen=True, eq=False)
class SimplexCells:
    """With several averages, a cell is a small simplex of mixtures, halved along its longest edge."""

    values: Floats  # [average, comparator, state]
    prior: Floats  # [comparator, 1]
    states: Ints
    vertices: Floats  # [corner, comparator, cell]

    @classmethod
    def whole(cls, values: Floats, prior: Floats, states: Ints) -> "SimplexCells":
        return cls(
            values, prior[:, None], states, np.repeat(np.eye(len(prior))[..., None], len(states), axis=2)
        )

    @cached_property
    def centres(self) -> Floats:
        return np.asarray(self.vertices.mean(axis=0))

    def corners(self) -> Corners:
        logs = np.log(self.centres / self.prior)
        tangents = np.einsum(
            "jkc,kc->jc", self.vertices, logs - 32 * ROUNDOFF * len(logs) * (np.abs(logs) + 1)
        )
        return Corners(np.einsum("jkc,akc->ajc", self.vertices, self.values[..., self.states]), tangents)

    def halves(self, kept: Mask) -> "SimplexCells":
        vertices, cells = self.vertices[..., kept], np.arange(np.count_nonzero(kept))
        edges = np.array(np.triu_indices(len(vertices), 1))
        one, other = edges[:, np.square(vertices[edges[0]] - vertices[edges[1]]).sum(axis=1).argmax(axis=0)]
        middles, both = (vertices[one, :, cells] + vertices[other, :, cells]) / 2, np.tile(vertices, 2)
        both[one, :, cells] = both[other, :, cells + len(cells)] = middles
        return replace(self, states=np.tile(self.states[kept], 2), vertices=both)
