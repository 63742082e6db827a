"""[keywords] and [metrics]: the automatic scores that each explanation gets."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from secondguess.study_design.settings.section import Section


class Keywords(Section):
    path: str | None = Field(
        default=None,
        description="A file of each class's keywords, or of a table's key features. "
        "`secondguess keywords --suggest` drafts one.",
    )
    lists: dict[str, tuple[str, ...]] = Field(
        default={},
        description='In place of `path`, as in `{ positive = ["superb", "well made"] }`.',
    )
    source: str | None = Field(
        default=None,
        description="Who made the list, for the methods paragraph. By default, the file's "
        "`source` column.",
    )
    wordnet: bool = Field(
        default=True, description="False keeps WordNet from adding similar words to the list."
    )

    @model_validator(mode="after")
    def _one(self) -> Self:
        if self.path and self.lists:
            raise ValueError("give `path` or `lists`, not both")
        return self


class Metrics(Section):
    extra: tuple[str, ...] = Field(
        default=(),
        description="Metrics that cost model calls: any of `fidelity`, `contrast` and `stability`.",
    )
    custom: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")], str] = Field(
        default={}, description='Your own metrics, as in `{ spread = "metrics.py:spread" }`.'
    )
    replacements: int = Field(
        default=20, ge=1, le=1000, description="Replacements tried for each part, for fidelity."
    )
    neighbours: int = Field(
        default=3, ge=1, le=100, description="Edited inputs explained for each stability score."
    )
