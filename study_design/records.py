"""The base of everything that is read from `study.toml` or `materials.json`."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from secondguess.study_design.errors import StudyError


class Record(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def problems(source: str, error: ValidationError) -> StudyError:
    """A file's errors at once, each with its place."""
    lines = [
        ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"]])).replace(
            "Value error, ", ""
        )
        for e in error.errors()[:20]
    ]
    return StudyError("\n  ".join([f"{source} cannot be used:", *lines]))
