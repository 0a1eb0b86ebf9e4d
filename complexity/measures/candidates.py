"""Good trees, for lower bounds where the best one is out of reach."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from complexity.arrays import Floats
from complexity.measures.paths import Paths
from trees.kinds import SampledTree, sampled_tree
from trees.tree import CodedTree, Codes, Nodes, Signs, Tree

_PILOT = 400  # paths on which each candidate is tried
_WORK = 6e9  # multiplications for a greedy tree's pilot and for its estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GreedyTree(CodedTree):
    """A node is the code of its label, and then how far each comparator's sum is below the largest.

    Its label most raises a soft maximum of the sums, which sharpens as the end comes near.
    """

    gains: Floats  # [label, side, comparator], for the labels in `values`
    sharpness: float
    horizon: int

    def _children(self, nodes: Nodes, level: int, signs: Signs) -> Nodes:
        sums = nodes[:, 1:] + self.gains[self._codes(nodes, level), (signs > 0).astype(int)]
        return self.labelled(sums - sums.max(axis=1, keepdims=True), level + 1)

    def _codes(self, nodes: Nodes, level: int) -> Codes:
        return nodes[:, 0].astype(np.int64)

    def labelled(self, sums: Floats, level: int) -> Nodes:
        rate = self.sharpness / math.sqrt(self.horizon - level)
        # Whole numbers make the product exact, so a label does not depend on the other paths in a batch.
        factors = np.rint(np.exp(rate * self.gains) * 2**18).reshape(-1, sums.shape[1])
        growth = np.rint(np.exp(rate * sums) * 2**12) @ factors.T
        return np.column_stack([(growth[:, ::2] * growth[:, 1::2]).argmax(axis=1), sums])


def greedy_tree(gains: Floats, labels: Codes, depth: int, sharpness: float) -> GreedyTree:
    gains = gains[labels]
    tops = gains.max(axis=2, keepdims=True)
    gains = (
        gains - tops + tops.mean(axis=1, keepdims=True) - tops.mean(axis=1).max()
    )  # at most 0, and as good
    gains = gains / (np.ptp(gains, axis=2).max() or 1)
    start = np.zeros((1, gains.shape[2]))
    settings = {
        "depth": depth,
        "values": tuple(labels.tolist()),
        "gains": gains,
        "sharpness": sharpness,
        "horizon": depth,
    }
    return GreedyTree(root=GreedyTree(root=start, **settings).labelled(start, 0), **settings)


def best_paths(
    gains: Floats, depth: int, count: int, mean: Callable[[Paths], float], rng: np.random.Generator
) -> Paths:
    """Fresh paths of the candidate tree with the largest `mean` on a pilot sample.

    The candidates are sampled trees; trees sampled from ever fewer of the labels that spread the
    sums most; and greedy trees, with as many of those labels as the work allows.
    """
    pilot_seed, seed = rng.integers(2**63, size=2).tolist()
    order = np.argsort(
        -(gains.max(axis=2) - gains.mean(axis=2)).sum(axis=1) - gains.std(axis=2).sum(axis=1), kind="stable"
    )
    sizes = sorted({len(order), *(2**power for power in range(min(len(order).bit_length(), 8)))})
    trees: list[Tree] = [sampled_tree(order[:size], depth, rng) for size in sizes]
    trees += [sampled_tree([label], depth, rng) for label in _spaced(order, 12).tolist()]
    each_label = 2 * depth * gains.shape[2]
    affordable = int(_WORK / (8 * _PILOT * each_label)) - 30  # the rest of a step costs about 30 labels
    if affordable > 1 and len(order) > 1 and depth * _PILOT < 10**7:
        trees += [
            greedy_tree(gains, _spaced(order, affordable), depth, sharpness) for sharpness in (1, 2, 4, 8)
        ]
    best = max(trees, key=lambda tree: mean(Paths(tree, _PILOT, pilot_seed)))
    if not isinstance(best, SampledTree):
        count = min(count, int(8 * _WORK / (each_label * (min(affordable, len(order)) + 30))))
    return Paths(best, count, seed)


def _spaced(order: Codes, most: int) -> Codes:
    return order[np.unique(np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int))]
