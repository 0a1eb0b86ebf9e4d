"""The command line's options and help. Nothing heavy is imported here."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from complexity import limits

_GAMES = """\
games:
  experts(K, levels=None, prior=None)   losses in [0,1], or on `levels` equally spaced values
  loss_table(losses, prior=None)        rows are decisions, columns are outcomes; a list or 'file.csv'
  supervised(cls, labels=[0, 1], prior=None)
                                        absolute loss; cls is thresholds(m), intervals(m), singletons(m),
                                        constant_functions(values) or function_table(values)

rates, in plain text or LaTeX:
  n, K, L, Lstar, k, prior, rank        horizon, comparators, this one's loss, the best loss, ...
  sum(e)                                over rounds, with t, loss, loss[j], prev(e), and x, y, f
  min_k(e), max_k(e), mean_k(e)         over comparators
  sqrt log exp abs min max floor ceil where(a < b, x, y) pi e inf [a, b][k]
  any other name is a constant
"""
_VERIFY = """\
examples:
  seqbounds verify "sqrt(n/2*log(K))" --game "experts(3)" -n 1000
  seqbounds verify "c*sqrt(V) + 1" --let "V=sum(loss^2)" --set c=0.5 --game "experts(2, levels=3)" -n 20

exit status: 0 achievable, 1 not achievable, 3 borderline or undecided, 2 bad input or past a limit
"""
_TIGHTEN = """\
examples:
  seqbounds tighten "c*sqrt(L*log(K)) + log(K)" --game "experts(2)" -n 10..200:10
  seqbounds tighten "sqrt(n/2*log(K))" --game "experts(3)" -n 100

exit status: 0 some value is proved, 1 no value works, 3 neither, 2 bad input or past a limit
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = " Put a formula or a game in quotes." * ("unrecognized" in message)
        self.exit(2, f"{self.prog}: {message}.{hint} See {self.prog} --help.\n")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Options that were not given are absent, so the Python functions' defaults apply."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(prog="seqbounds", description="Verify and tighten regret bounds in online learning.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose, examples in (
        ("verify", "decide whether any learner can meet a rate", _VERIFY),
        ("tighten", "find the least value of a constant at which a rate is achievable", _TIGHTEN),
    ):
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog=f"{_GAMES}\n{examples}",
            formatter_class=layout,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        _add_claim(command)
        if name == "verify":
            command.add_argument(
                "--seed", dest="rng", metavar="S", type=int, help="draws the losing sequence"
            )
        else:
            command.add_argument("--constant", metavar="NAME", help="default: the unset one, or a multiplier")
        _add_work(command)
    # A rate may start with a minus sign; a space keeps argparse from taking it for an option.
    spaced = [f" {word}" if re.match(r"-(?!-|h$|n[\d=]|n$)", word) else word for word in arguments]
    return parser.parse_args(spaced or ["--help"])


def _add_claim(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("rate", metavar="RATE", help="the bound on regret, in quotes")
    add("--game", required=True, help='such as "experts(3)"')
    add("-n", required=True, help="a horizon, or several: 10..200, 10..200:10 or 10,20,50")
    add("--set", dest="constants", action="append", metavar="NAME=VALUE", help="give a constant a value")
    add("--let", action="append", metavar="NAME=FORMULA", help="name a formula that the rate uses")
    add("--anytime", action="store_true", help="the rate must hold after every round up to n")
    add("--json", action="store_true", help="print one JSON object for each horizon")


def _add_work(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("how much work to do").add_argument
    add("--method", help="minimax, the only one")
    add("--max-states", metavar="COUNT", help=f"in one sweep (default {limits.STATES:.0e})")
    add("--max-memory", metavar="SIZE", help=f"such as 500M or 16G (default {limits.MEMORY // 2**30}G)")
    add("--seconds", metavar="S", help=f"for refining a grid of losses (default {limits.SECONDS:g})")
    add("--threads", metavar="COUNT", type=int, help="default: one for each core")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: a bar if this is a terminal")
