"""[explainers.NAME]: an arm of the researcher's own, or a built-in method with other options."""

from typing import Literal, Self

from pydantic import Field, model_validator

from secondguess.study_design.settings.section import Section


class Explainer(Section):
    method: str | None = Field(
        default=None, description="The built-in method that the arm uses; by default, its name."
    )
    function: str | None = Field(
        default=None, description="Your own explainer, as in 'explain.py:explain'."
    )
    file: str | None = Field(default=None, description="A table of precomputed explanations.")
    description: str | None = Field(
        default=None, description="One sentence on the method, for the report's methods paragraph."
    )
    algorithm: Literal["permutation", "partition", "sampling"] = Field(
        default="permutation", description="shap: which of the library's explainers to use."
    )
    samples: int | None = Field(
        default=None,
        ge=100,
        le=100_000,
        description="lime, shap: the variants tried for each input; more is steadier and slower. "
        "By default 2,048 for lime (up to 8,192 on long inputs), and 700 for shap.",
    )
    precision: float = Field(
        default=0.95, ge=0.5, le=0.99, description="anchor: the precision that a rule must reach."
    )
    prototypes: int = Field(
        default=100, ge=1, le=1000, description="prototype: the most prototypes that a class keeps."
    )
    towards: str | None = Field(
        default=None,
        description="function, file: the class that positive weights speak for; by default "
        "'output', the model's output on each input.",
    )
    encoding: str | None = Field(
        default=None, description="file: its text encoding, if it is not UTF-8."
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.method, self.function, self.file)) > 1:
            raise ValueError("give only one of 'method', 'function' and 'file'")
        return self
