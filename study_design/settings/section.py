"""What all sections of `study.toml` share."""

from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo, model_validator

from secondguess.study_design.errors import suggest
from secondguess.study_design.records import Record


class Section(Record):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        unknown = (
            [k for k in values if k not in cls.model_fields] if isinstance(values, dict) else []
        )
        if unknown:
            raise ValueError(
                " ".join(f"Unknown key '{k}'. {suggest(k, cls.model_fields)}" for k in unknown)
            )
        return values


def _inline(value: str, info: ValidationInfo) -> str:
    # Only study.toml is read with a folder, so uploaded materials can never name a file.
    if not info.context or "\n" in value or not value.lower().endswith(".md"):
        return value
    try:
        return str((info.context["folder"] / value).read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise ValueError(f"cannot read {value} as UTF-8 text: {error}") from error


# Markdown written in place, or the name of a .md file in the study's folder.
Markdown = Annotated[str, AfterValidator(_inline)]
