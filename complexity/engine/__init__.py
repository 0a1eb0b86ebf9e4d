"""The state graph, its reductions, and the backward sweep over it."""
