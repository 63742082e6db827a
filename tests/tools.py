"""The outside programs that some tests drive."""

import os
import shutil
from pathlib import Path

import pytest

# Debian keeps these servers off an ordinary user's PATH.
PLACES = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]


def need(program):
    """The program's path. Where it is missing the test skips, except in CI, where it fails."""
    path = shutil.which(program, path=os.pathsep.join([*PLACES, os.environ["PATH"]]))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path
