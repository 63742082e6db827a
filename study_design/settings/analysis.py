"""[analysis]: the exclusion rules and the primary comparison, which launch freezes."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, model_validator

from secondguess.study_design.errors import suggest
from secondguess.study_design.settings.section import Section


class Analysis(Section):
    require_finished: bool = Field(
        default=True, description="False also counts the answers of people who did not finish."
    )
    min_seconds: float | None = Field(
        default=None,
        gt=0,
        description="Leave out anyone whose median time for a Pre answer is below this.",
    )
    max_same_answer: float | None = Field(
        default=None,
        ge=0.5,
        lt=1,
        description="Leave out anyone who gave one answer in more than this share of Pre, "
        "such as 0.9.",
    )
    max_failed_checks: int | None = Field(
        default=None, ge=0, description="Leave out anyone who failed more attention checks."
    )
    primary_arm: str | None = Field(
        default=None,
        description="The arm of the one comparison that the study is about. The report leads with "
        "it, and judges it without Holm's correction.",
    )
    primary_against: str = Field(
        default="control", description="The arm that `primary_arm` is compared with."
    )
    primary_test: Literal["forward", "counterfactual"] | None = Field(
        default=None, description="The primary comparison's test; needed when the study has both."
    )

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if self.primary_arm is None and (self.primary_test or self.primary_against != "control"):
            raise ValueError("Set primary_arm too, to say which comparison is primary.")
        if self.primary_arm == self.primary_against:
            raise ValueError("primary_arm and primary_against must be different arms.")
        return self

    def check(self, tests: Collection[str], arms: Collection[str]) -> None:
        """Raise a ValueError unless the primary comparison is one that this study makes."""
        if self.primary_arm is None:
            return
        for arm in (self.primary_arm, self.primary_against):
            if arm not in arms:
                raise ValueError(
                    f"The primary comparison names no arm '{arm}'. {suggest(arm, arms)}"
                )
        paired = [test for test in tests if test != "preference"]
        if self.primary_test not in paired and (self.primary_test or len(paired) != 1):
            raise ValueError("Set analysis.primary_test to one of the study's prediction tests.")
