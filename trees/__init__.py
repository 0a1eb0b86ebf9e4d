"""Rademacher-indexed trees: stored or lazy, with enumeration, sampling, drawing and files."""

from trees.drawing import draw_tree, plot_tree
from trees.enumeration import all_trees
from trees.errors import TreeError
from trees.files import load_tree, save_tree
from trees.kinds import function_tree, heap_tree, sampled_tree, sequence_tree
from trees.tree import Tree

__all__ = [
    "Tree",
    "TreeError",
    "all_trees",
    "draw_tree",
    "function_tree",
    "heap_tree",
    "load_tree",
    "plot_tree",
    "sampled_tree",
    "save_tree",
    "sequence_tree",
]
