"""Times `verify` beside a C program written for the experts game, and beside QuantEcon.

Needs a C compiler and the `bench` extra. QuantEcon takes minutes at the full horizons, so it and
`verify` are also compared at shorter ones; `--full` compares them at the full ones.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import header, row, timed
from quantecon_loop import offset_value

from bounds import experts, verify

PROBLEMS = [  # rate, experts, horizon, shorter horizon
    ("0", 2, 30_000, 6000),
    ("0", 3, 1000, 400),
    ("0", 4, 200, 120),
    ("0", 5, 80, 56),
    ("sqrt(L) + 1", 2, 1000, 400),
    ("sqrt(L) + 1", 3, 200, 90),
    ("sqrt(L) + 1", 4, 70, 44),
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
    header("rate", "K", "n", "C (s)", "verify (s)", "speed-up", "interval width")
    ratios = []
    for rate, size, n, _ in PROBLEMS:
        theirs, value = run_c(rate, size, n)
        ours, result = timed(partial(verify, rate, experts(size), n, progress=False))
        assert result.lower - 1e-9 <= value <= result.upper + 1e-9
        ratios.append(theirs / ours)
        width = result.upper - result.lower
        row(rate, size, n, f"{theirs:.2f}", f"{ours:.3f}", f"{ratios[-1]:.1f}", f"{width:.0e}")
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}")

    header("rate", "K", "n", "QuantEcon (s)", "verify (s)", "speed-up", "QuantEcon's error")
    for rate, size, full, shorter in PROBLEMS:
        n = full if "--full" in sys.argv else shorter
        theirs, value = timed(partial(offset_value, size, n, rate != "0"), repeats=1)
        ours, result = timed(partial(verify, rate, experts(size), n, progress=False))
        error = abs(value - result.value)
        row(rate, size, n, f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.0f}", f"{error:.0e}")


if __name__ == "__main__":
    main()
