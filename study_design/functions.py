"""A researcher's own code, named in `study.toml` as "file.py:name"."""

import hashlib
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from secondguess.study_design.errors import StudyError, suggest


@dataclass(frozen=True)
class Function:
    """Travels to workers as a path, so that whatever the file loads need not be picklable."""

    path: Path
    name: str
    # The hash of the file, for telling when cached work is out of date.
    version: str

    @classmethod
    def find(cls, folder: Path, reference: str) -> Self:
        file, _, name = reference.rpartition(":")
        path = (folder / file).resolve()
        if not (file.endswith(".py") and path.is_file()):
            raise StudyError(
                f"'{reference}' must name a Python file in {folder} and something in it, "
                "as in 'model.py:predict_proba'."
            )
        found = cls(path, name, hashlib.sha256(path.read_bytes()).hexdigest())
        found.load()
        return found

    def load(self) -> Any:
        module = _run(self.path, self.version)
        if not hasattr(module, self.name):
            names = (name for name in vars(module) if not name.startswith("_"))
            raise StudyError(f"{self.path.name} has no '{self.name}'. {suggest(self.name, names)}")
        return getattr(module, self.name)

    def __call__(self, *arguments: Any) -> Any:
        function = self.load()
        try:
            return function(*arguments)
        except Exception as error:
            raise StudyError(f"{self.path.name}:{self.name} failed with {error!r}.") from error


@cache
def _run(path: Path, version: str) -> ModuleType:
    name = f"secondguess_study_{hashlib.sha256(f'{path}{version}'.encode()).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # so that it can import the files beside it
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise StudyError(f"Running {path} failed with {error!r}.") from error
    return module
