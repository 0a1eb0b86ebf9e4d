"""Draws, plots and saves the tree that a result holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from bounds.tasks.results import Result
from complexity.errors import InputError, excerpt
from trees import draw_tree, plot_tree, save_tree
from trees.drawing import MOST_LEVELS


@dataclass(frozen=True)
class Witnesses:
    draw: int | None
    plot: str | None
    save_tree: str | None

    @property
    def _wanted(self) -> bool:
        return any(option is not None for option in vars(self).values())

    def check(self, is_range: bool, options: dict[str, Any]) -> None:
        """Refuse before the work, not after it."""
        if self._wanted and is_range:
            raise InputError("--draw, --plot and --save-tree are for one answer, not for a range.")
        if (
            self._wanted
            and "rate" in options
            and options.get("method", "minimax").strip().lower() == "minimax"
        ):
            raise InputError("The minimax method finds no tree. Add --method rademacher or --method sample.")
        if self.draw is not None and not 1 <= self.draw <= MOST_LEVELS:
            raise InputError(f"--draw takes from 1 to {MOST_LEVELS} levels.")
        if self.plot and Path(self.plot).suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--plot writes .png, .pdf or .svg, not '{excerpt(self.plot)}'.")
        for path in filter(None, (self.plot, self.save_tree)):
            if not Path(path).resolve().parent.is_dir():
                raise InputError(f"Cannot write {excerpt(path, 200)}: its folder does not exist.")

    def write(self, result: Result, screen: TextIO) -> None:
        if not self._wanted:
            return
        tree, levels, covers = (getattr(result, name, None) for name in ("tree", "witness", "trees"))
        if tree is None:
            raise InputError("No tree is shattered, so there is none to draw or save.")
        if self.draw is not None:
            others: list[tuple[str, Any]] = [("The levels that the functions clear", levels)] * (
                levels is not None
            )
            others += [(f"Covering tree {place}", each) for place, each in enumerate(covers or (), 1)]
            for title, each in [("The tree", tree), *others]:
                print(f"\n{title}:\n{draw_tree(each, self.draw)}", file=screen)
        if self.save_tree:
            save_tree(tree, self.save_tree)
        if self.plot:
            try:
                plot_tree(tree, self.draw or 4).figure.savefig(self.plot, dpi=150)
            except OSError as error:
                raise InputError(f"Cannot write {excerpt(self.plot, 200)}: {error.strerror}.") from None
