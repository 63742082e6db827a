"""Explanation methods. A built-in one is a module here, with a class of the same name."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from secondguess.explainers.base import Context, Method
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.subject import Subject

__all__ = ["Method", "built_in", "check", "method"]


def built_in() -> list[str]:
    return [m.name for m in iter_modules(__path__) if not m.ispkg and m.name != "base"]


def check(arm: str, settings: Explainer | None) -> None:
    """Refuse an unknown arm, or an option that its method would ignore."""
    kind = _kind(arm, settings)
    given = settings.model_dump(exclude_defaults=True) if settings else {}
    if unused := given.keys() - {"method", "description", *kind.options}:
        raise StudyError(
            f"[explainers.{arm}]: '{min(unused)}' does not apply to "
            f"{kind.__name__.lower()} explanations. Remove it."
        )


def method(
    arm: str,
    settings: Explainer | None,
    subject: Subject | None,
    folder: Path,
    seed: int,
    classes: tuple[str, ...] = (),
) -> Method:
    """An arm's method, ready to explain. A study with no model gives `classes` instead."""
    check(arm, settings)
    context = Context(subject, subject.classes if subject else classes, folder, seed)
    return _kind(arm, settings)(settings or Explainer(), context)


def _kind(arm: str, settings: Explainer | None) -> type[Method]:
    settings = settings or Explainer()
    if settings.file is not None:
        name = "own.file"
    elif settings.function is not None:
        name = "own.function"
    elif (name := settings.method or arm) not in built_in():
        raise StudyError(
            f"There is no explanation method '{name}'. {suggest(name, built_in())} For an arm "
            f"of your own, give [explainers.{arm}] a 'method', a 'function' or a 'file'."
        )
    kind: type[Method] = getattr(
        import_module(f"{__name__}.{name}"), name.rpartition(".")[2].title().replace("_", "")
    )
    return kind
