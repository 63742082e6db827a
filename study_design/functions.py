"""A researcher's own code, named in `study.toml` as "file.py:name"."""

import ast
import hashlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from secondguess.study_design.errors import StudyError, suggest

# The folders that were put on the import path, and every study file that has been run.
_added: list[str] = []
_imported: set[str] = set()


@dataclass(frozen=True)
class Function:
    """Travels to workers as a path, so that whatever the file loads need not be picklable."""

    path: Path
    name: str
    # Changes with the file and with those that it uses, and so dates cached work.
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
        found = cls(path, name, _version(path))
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


def _version(path: Path) -> str:
    digest = hashlib.sha256()
    for file in _used(path):
        # Weights can be gigabytes, so they are known by size and time.
        facts = (file.name, file.stat().st_size, file.stat().st_mtime_ns)
        digest.update(file.read_bytes() if file.suffix == ".py" else repr(facts).encode())
    return digest.hexdigest()


def _used(path: Path) -> list[Path]:
    """A Python file, the modules beside it that it imports, and the files that any of them name."""
    files = [path]
    for file in files:
        if file.suffix == ".py":
            files += sorted(set(_named(file, path.parent)).difference(files))
    return files


def _named(file: Path, folder: Path) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return  # running it will say what is wrong
    modules = [node.name for node in nodes if isinstance(node, ast.alias)]
    modules += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    for top in {module.partition(".")[0] for module in modules} - {"", "*"}:
        yield from (*folder.glob(f"{top}.py"), *folder.glob(f"{top}/**/*.py"))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    for text in (text for text in texts if text.strip("./")):
        for place in (folder / text, Path(text)):
            with suppress(OSError, ValueError):  # most texts are not paths
                inside = place.iterdir() if place.is_dir() and not Path(text).root else [place]
                yield from (found.resolve() for found in inside if found.is_file())


def _import_from(path: Path) -> None:
    """Let a file import those beside it as they are now, and not another study's."""
    if (folder := str(path.parent)) in _added or folder not in sys.path:
        # After the installed packages, so that a study's shap.py cannot shadow one.
        _added[:] = dict.fromkeys([folder, *_added])
        sys.path[:] = [place for place in sys.path if place not in _added] + _added
    _imported.update(str(file) for file in _used(path) if file.suffix == ".py")
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file in _imported and not name.startswith(("__", "secondguess")):
            del sys.modules[name]
    importlib.invalidate_caches()


@cache
def _run(path: Path, version: str) -> ModuleType:
    name = f"secondguess_study_{hashlib.sha256(f'{path}{version}'.encode()).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _import_from(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise StudyError(f"Running {path} failed with {error!r}.") from error
    return module
