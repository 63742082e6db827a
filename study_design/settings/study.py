"""The whole of `study.toml`."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import ALL_METHODS, CONTROL, NAME, Test
from secondguess.study_design.records import problems
from secondguess.study_design.settings.analysis import Analysis
from secondguess.study_design.settings.design import Data, Items, Model
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.settings.metrics import Keywords, Metrics
from secondguess.study_design.settings.participants import Participants
from secondguess.study_design.settings.section import Section

FILE = "study.toml"


class Settings(Section):
    title: str = Field(min_length=1, max_length=200, description="Participants see it.")
    name: str = Field(
        pattern=NAME,
        description="Names the study in links and in the database. By default, from the title.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="The same seed, the same materials.")
    tests: tuple[Test, ...] = Field(
        min_length=1, description="Any of `forward`, `counterfactual` and `preference`."
    )
    arms: tuple[str, ...] = Field(
        min_length=1,
        max_length=20,
        description="Any of `control`, `lime`, `shap`, `anchor`, `prototype`, `boundary`, "
        "`composite`, `random` and the names under `[explainers]`.",
    )
    data: Data
    model: Model = Model()
    items: Items = Items()
    participants: Participants = Participants()
    explainers: dict[str, Explainer] = {}
    keywords: Keywords = Keywords()
    metrics: Metrics = Metrics()
    analysis: Analysis = Analysis()

    @model_validator(mode="before")
    @classmethod
    def _named(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"name": slug(str(values.get("title", ""))), **values}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.arms)) < len(self.arms) or len(set(self.tests)) < len(self.tests):
            raise ValueError("list each arm and each test once")
        for arm in self.arms:
            if arm != arm.lower() and re.fullmatch(NAME, arm.lower()):
                raise ValueError(f"write the arm '{arm}' in small letters, as '{arm.lower()}'")
            if arm == ALL_METHODS or not re.fullmatch(NAME, arm):
                raise ValueError(
                    f"the arm '{arm}' needs another name, of small letters, digits, - and _"
                )
        if "preference" in self.tests and len(self.methods) < 2:
            raise ValueError("the preference test compares methods: list at least two in `arms`")
        self.analysis.check(self.tests, self.arms)
        return self

    @property
    def methods(self) -> tuple[str, ...]:
        """The arms that show explanations."""
        return tuple(arm for arm in self.arms if arm != CONTROL)


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower()))[:64] or "study"


def load(folder: Path) -> Settings:
    path = folder / FILE
    if not path.is_file():
        raise StudyError(f"There is no {FILE} in {folder}. Make one with `secondguess init`.")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise StudyError(f"{path} is not TOML in UTF-8: {error}.") from error
    try:
        return Settings.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        raise problems(FILE, error) from error
