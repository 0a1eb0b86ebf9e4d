"""Times the measures of a class, beside vectorised numpy where that can do the same job."""

from functools import partial

import numpy as np
from harness import header, row, timed

from bounds import cover, dimension, function_table, heap_tree, is_cover, rademacher, sampled_tree
from trees.kinds import LEFT_STEP, RIGHT_STEP, key_code, scramble

rng = np.random.default_rng(0)


def numpy_exact(values, labels, depth, top=12):
    """Level by level, with the lower levels in blocks that stay in the cache."""

    def descend(sums, first, levels):
        for _ in range(levels):
            steps = values[labels[first : first + len(sums)]]
            sums = np.stack([sums - steps, sums + steps], axis=1).reshape(-1, sums.shape[1])
            first = 2 * first + 1
        return sums

    starts = descend(np.zeros((1, values.shape[1])), 0, top)
    blocks = (descend(start[None], 2**top - 1 + place, depth - top) for place, start in enumerate(starts))
    return sum(block.max(axis=1).sum() for block in blocks) / 2**depth


def numpy_sampled(values, tree, paths, batch=4000):
    """Count each point's signs along a batch of paths; one matrix product then gives all the sums."""
    total, points = 0.0, len(values)
    for _ in range(paths // batch):
        keys, counts, rows = np.repeat(tree.root, batch), np.zeros(batch * points), np.arange(batch) * points
        for sides in rng.integers(2, size=(tree.depth, batch), dtype=np.uint8):
            counts[rows + key_code(keys, points).astype(np.intp)] += 2.0 * sides - 1
            keys = scramble(keys + np.array([LEFT_STEP, RIGHT_STEP])[sides])
        total += (counts.reshape(batch, points) @ values).max(axis=1).sum()
    return total / paths


def main() -> None:
    header("job", "numpy (s)", "seqbounds (s)", "speed-up")
    values, labels = rng.uniform(-1, 1, (32, 64)), rng.integers(32, size=2**22 - 1)
    job = partial(
        rademacher, function_table(values.T), tree=heap_tree(labels), method="exact", progress=False
    )
    job()
    (theirs, expected), (ours, result) = timed(partial(numpy_exact, values, labels, 22), 3), timed(job)
    assert abs(result.value - expected) < 1e-9
    row("exact, depth 22, 64 functions on 32 points", f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.1f}")
    for points in (32, 256):
        values, tree = rng.uniform(-1, 1, (points, 256)), sampled_tree(points, 1000, 0)
        job = partial(rademacher, function_table(values.T), tree=tree, paths=100_000, progress=False)
        job()
        (theirs, expected) = timed(partial(numpy_sampled, values, tree, 100_000), 3)
        (ours, result) = timed(job)
        assert result.lower <= expected <= result.upper
        name = f"100,000 paths, depth 1,000, 256 functions on {points} points"
        row(name, f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.1f}")

    header("job", "seconds", "answer")
    seconds, result = timed(partial(dimension, rng.integers(2, size=(1000, 30))))
    row("Littlestone dimension, 1,000 random functions on 30 points", f"{seconds:.3f}", result.value)
    cls, tree = function_table(rng.random((500, 20))), sampled_tree(20, 12, 0)
    cover("thresholds(3)", 2, scale=0.4, norm=1)
    for norm, scale in (("inf", 0.1), ("inf", 0.3), (2, 0.1), (2, 0.3), (1, 0.2)):
        seconds, result = timed(partial(cover, cls, tree=tree, scale=scale, norm=norm, progress=False), 1)
        assert is_cover(cls, tree, result.trees, scale, norm)
        name = f"cover, 500 random functions on 20 points, depth 12, norm {norm}, scale {scale}"
        row(name, f"{seconds:.2f}", f"{result.lower} to {result.upper}")


if __name__ == "__main__":
    main()
