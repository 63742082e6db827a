"""[participants]: what people are told and asked."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from pydantic import Field, field_validator

from secondguess.study_design.errors import suggest
from secondguess.study_design.settings.section import Markdown, Section

Wording = dict[str, Markdown | tuple[str, ...]]
BLANK = re.compile(r"\{(\w+)\}")
# Blanks that any piece of wording may hold.
NOUNS = ("input", "inputs", "part", "parts")


@cache
def default_wording() -> Wording:
    text = files("secondguess.study_design.settings").joinpath("wording.toml").read_text("utf-8")
    return {k: v if isinstance(v, str) else tuple(v) for k, v in tomllib.loads(text).items()}


def _check_wording(key: str, value: str | tuple[str, ...]) -> None:
    if key not in default_wording():
        raise ValueError(f"Unknown key '{key}'. {suggest(key, default_wording())}")
    default = default_wording()[key]
    if isinstance(default, str) and not isinstance(value, str):
        raise ValueError(f"'{key}' must be one piece of text, not a list.")
    if isinstance(default, tuple) and (isinstance(value, str) or len(value) != len(default)):
        raise ValueError(f"'{key}' must be a list of {len(default)}, like {list(default)}.")
    known = [*BLANK.findall("".join(default)), *NOUNS]
    if unknown := [name for name in BLANK.findall("".join(value)) if name not in known]:
        raise ValueError(f"'{key}' has no blank {{{unknown[0]}}}. {suggest(unknown[0], known)}")


class Question(Section):
    name: str = Field(
        pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$",
        description="Its column in the participants table is question_NAME.",
    )
    text: str = Field(min_length=1, description="The question, in Markdown.")
    options: tuple[str, ...] = Field(
        default=(), max_length=30, description="The choices. Leave out for a written reply."
    )
    required: bool = Field(default=False, description="True lets nobody skip the question.")


class Participants(Section):
    per_arm: int = Field(
        default=48, ge=1, le=100_000, description="Participants wanted in each arm of each test."
    )
    quiz: bool = Field(default=True, description="False leaves out every quiz.")
    consent: Markdown | None = Field(
        default=None, description="The consent form: Markdown, or the name of a .md file."
    )
    instructions: Markdown | None = Field(
        default=None, description="Shown above the lesson on the task: Markdown, or a .md file."
    )
    debrief: Markdown | None = Field(
        default=None, description="Shown on the last page: Markdown, or a .md file."
    )
    contact: str = Field(default="", description="Whom to ask for help; shown on every page.")
    language: str = Field(
        default="en",
        pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$",
        description="The language of the wording, for browsers and screen readers.",
    )
    attention_checks: int = Field(
        default=0, ge=0, le=10, description="Attention checks, spread evenly among the items."
    )
    questions: tuple[Question, ...] = Field(
        default=(), max_length=30, description="Your own questions, asked after the last item."
    )
    idle_minutes: int = Field(
        default=30,
        ge=1,
        le=100_000,
        description="After this long without an answer, a participant's place is offered again.",
    )
    # The defaults are copied in, so that materials hold every word that was shown. Stored materials
    # are checked against wording.toml, so it must never lose a key or a blank, or resize a list.
    # It may gain keys: older materials then get the default.
    wording: Wording = Field(
        default={},
        validate_default=True,
        description="Replacements for any other wording, by key. `secondguess wording` lists them.",
    )

    @field_validator("questions")
    @classmethod
    def _distinct(cls, questions: tuple[Question, ...]) -> tuple[Question, ...]:
        if len({question.name for question in questions}) < len(questions):
            raise ValueError("Two questions have the same name. Give each its own.")
        return questions

    @field_validator("wording")
    @classmethod
    def _complete(cls, wording: Wording) -> Wording:
        for key, value in wording.items():
            _check_wording(key, value)
        return default_wording() | wording
