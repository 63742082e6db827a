"""Set secondguess up in .venv, then run it. Needs only Python 3.11 or later.

python run.py demo    # or any other secondguess command
python run.py test    # the tests; further words go to pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(target: str) -> None:
    """Install at the pinned versions, unless that has been done since the pins last changed."""
    pins, done = ROOT / "requirements.txt", VENV / "installed.txt"
    # The record ends with the target, so that ".[dev]" also counts for ".".
    wanted = pins.read_text() + target
    if done.exists() and done.read_text().startswith(wanted):
        return
    print(f"Installing into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--constraint", pins.name, "--editable", target]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed; pip's reason is above.")
    done.write_text(wanted)


def main(words: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("secondguess needs Python 3.11 or later.")
    if words[:1] == ["test"]:
        install(".[dev]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "--numprocesses=auto", *words[1:]]
    else:
        install(".")
        command = [str(PYTHON), "-m", "secondguess", *words]
    if os.name == "nt":  # where exec would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
