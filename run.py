"""Runs a command in the project's own environment, which it sets up in .venv when needed.

python3 run.py seqbounds --help
python3 run.py pytest
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up() -> None:
    """Install the project, unless that was done for this very pyproject.toml."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    installed = ENVIRONMENT / "installed.toml"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print(f"Installing seqbounds in {ENVIRONMENT} ...", file=sys.stderr)
    for step in (
        [sys.executable, "-m", "venv", ENVIRONMENT],
        [SCRIPTS / "python", "-m", "pip", "install", "--quiet", "--editable", ".[dev]"],
    ):
        if subprocess.call(step, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed; the messages above say why.")
    installed.write_bytes(wanted)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    command = [str(SCRIPTS / sys.argv[1]), *sys.argv[2:]]
    try:
        if os.name == "nt":  # exec does not replace the process there
            sys.exit(subprocess.call(command))
        os.execv(command[0], command)
    except FileNotFoundError:
        sys.exit(f"There is no command {sys.argv[1]!r} in {SCRIPTS}.")


if __name__ == "__main__":
    main()
