"""[participants]: what people are told and asked."""

from pydantic import Field

from secondguess.study_design.settings.section import Section


class Participants(Section):
    per_arm: int = Field(
        default=48, ge=1, description="Participants wanted in each arm of each test."
    )
    quiz: bool = Field(default=True, description="False leaves out every quiz.")
