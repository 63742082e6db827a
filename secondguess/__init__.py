"""Find out whether explanations help people predict a model."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from secondguess.analysis.metrics.keyword import keyword_quality
    from secondguess.analysis.metrics.score import score
    from secondguess.analysis.plan import plan
    from secondguess.app.build import build
    from secondguess.app.export import export
    from secondguess.app.rehearsal import rehearse
    from secondguess.app.report import report
    from secondguess.study_design.errors import StudyError

__version__ = "0.1.0"
__all__ = [
    "StudyError",
    "build",
    "export",
    "keyword_quality",
    "plan",
    "rehearse",
    "report",
    "score",
]

_HOMES = {
    "StudyError": "study_design.errors",
    "build": "app.build",
    "export": "app.export",
    "keyword_quality": "analysis.metrics.keyword",
    "plan": "analysis.plan",
    "rehearse": "app.rehearsal",
    "report": "app.report",
    "score": "analysis.metrics.score",
}

# A checkout without symlinks has the five packages beside this folder only.
if not (Path(__file__).parent / "app").is_dir():
    __path__.append(str(Path(__file__).parent.parent))


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and the server stay light."""
    if name not in _HOMES:
        raise AttributeError(f"module 'secondguess' has no attribute {name!r}")
    return getattr(import_module(f"secondguess.{_HOMES[name]}"), name)
