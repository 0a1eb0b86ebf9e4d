"""Times `verify` beside a C program written for the experts game, and beside QuantEcon.

Needs a C compiler and the `bench` extra. QuantEcon takes a few minutes.
"""

import json
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import header, row, timed
from quantecon_loop import offset_value

from bounds import experts, verify

PROBLEMS = [  # rate, experts, horizon
    ("0", 2, 30_000),
    ("0", 3, 1000),
    ("0", 4, 200),
    ("0", 5, 80),
    ("sqrt(L) + 1", 2, 1000),
    ("sqrt(L) + 1", 3, 200),
    ("sqrt(L) + 1", 4, 70),
]


def run_c(rate: str, size: int, n: int) -> tuple[float, float]:
    """The median of the program's own timings, which leave out compiling and starting it."""
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "experts"), Path(__file__).with_name("experts.c")
        flags = ["-O3", "-march=native", f"-DK={size}", *["-DSMALL_LOSS"] * (rate != "0")]
        subprocess.run(["cc", *flags, source, "-o", program, "-lm"], check=True)
        runs = [json.loads(subprocess.check_output([program, str(n)])) for _ in range(3)]
    return statistics.median(run["seconds"] for run in runs), runs[0]["value"]


def main() -> None:
    verify("0", experts(5), 4)
    offset_value(2, 2, False)
    offset_value(2, 2, True)
    header("rate", "K", "n", "verify (s)", "interval width", "C (s)", "speed-up", "QuantEcon (s)", "speed-up")
    ratios = []
    for rate, size, n in PROBLEMS:
        in_c, c_value = run_c(rate, size, n)
        ours, result = timed(partial(verify, rate, experts(size), n, progress=False))
        in_numba, numba_value = timed(partial(offset_value, size, n, rate != "0"), repeats=1)
        assert result.lower - 1e-9 <= c_value <= result.upper + 1e-9
        assert abs(numba_value - result.value) < 1e-3
        ratios.append((in_c / ours, in_numba / ours))
        cells = f"{in_c:.2f}", f"{in_c / ours:.1f}", f"{in_numba:.1f}", f"{in_numba / ours:.0f}"
        row(rate, size, n, f"{ours:.3f}", f"{result.upper - result.lower:.0e}", *cells)
    means = (f"{statistics.geometric_mean(column):.1f}" for column in zip(*ratios, strict=True))
    row("geometric mean", "", "", "", "", "", next(means), "", next(means))


if __name__ == "__main__":
    main()
