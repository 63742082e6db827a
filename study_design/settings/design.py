"""[data], [model] and [items]: what a study is made from."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from secondguess.study_design.settings.section import Section

# TOML lets a class be written as 0 or true.
ClassName = Annotated[str, BeforeValidator(str)]
MOST_ITEMS = 2048


class Data(Section):
    path: str | None = Field(
        default=None, description="A CSV, TSV, Excel, Parquet or JSON Lines file."
    )
    example: Literal["movies", "income"] | None = Field(
        default=None, description="A built-in data set, in place of `path`."
    )
    label: str = Field(default="label", description="The column of true classes.")
    text: str | None = Field(
        default=None, description="The column of texts. Leave out for a table."
    )
    id: str | None = Field(
        default=None, description="A column that names each row. By default, its row number."
    )
    columns: tuple[str, ...] | None = Field(
        default=None,
        description="A table's features. By default, the model's own, or every other column.",
    )
    ignore: tuple[str, ...] = Field(
        default=(), description="Columns that neither the model nor participants get."
    )
    names: dict[str, str] = Field(default={}, description="Readable names for columns.")
    classes: dict[str, str] = Field(default={}, description="Readable names for classes.")
    bins: dict[str, tuple[float, ...]] = Field(
        default={},
        description="For a column of numbers, where its bins start; `[]` shows exact values. "
        "By default, about five equally full bins.",
    )
    split: str | None = Field(
        default=None,
        description="A column that says `train` on the rows that the model was trained on.",
    )
    output: str | None = Field(
        default=None, description="A column of the model's outputs, for a study with no model."
    )
    edit_prefix: str | None = Field(
        default=None,
        description="For your own edits: `edited_` reads the edited `review` from "
        "`edited_review`. An empty cell is unchanged.",
    )
    edit_output: str | None = Field(
        default=None, description="With `output`: the column of outputs on your own edits."
    )
    max_words: int = Field(
        default=150, ge=1, le=500, description="Longer texts do not become items."
    )
    encoding: str | None = Field(default=None, description="The file's encoding, if unusual.")
    credit: str | None = Field(
        default=None, description="Where the data comes from, for the report's methods paragraph."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and self.example:
            raise ValueError("give `path` or `example`, not both")
        if bool(self.edit_output) != bool(self.output and self.edit_prefix):
            raise ValueError("`edit_output` goes with both `output` and `edit_prefix`")
        return self


class Model(Section):
    predict: str | None = Field(
        default=None,
        description="`file.py:name` of a fitted estimator, or of a function from a list of texts "
        "or a DataFrame to class probabilities. By default, a small neural network is trained.",
    )
    huggingface: str | None = Field(
        default=None, description="A Hugging Face text classifier's name or folder."
    )
    classes: tuple[ClassName, ...] | None = Field(
        default=None,
        description="The class of each probability column. By default the model's own, or sorted.",
    )
    holdout: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="The share of rows kept from the built-in network's training. "
        "By default 0.2, rising to 0.5 on small data.",
    )

    @model_validator(mode="after")
    def _one(self) -> Self:
        if self.predict and self.huggingface:
            raise ValueError("give `predict` or `huggingface`, not both")
        return self


Size = Annotated[int, Field(ge=2, le=MOST_ITEMS)]


class Items(Section):
    learning: Size | None = Field(
        default=None,
        description="Examples that a participant studies. By default 16, rounded up to fit.",
    )
    test: Size | None = Field(
        default=None,
        description="Items that a participant predicts. By default 32, rounded up to fit.",
    )
    learning_pool: Size | None = Field(
        default=None,
        description="Examples to draw from. By default what the data allows, up to 128.",
    )
    pool: Size | None = Field(
        default=None,
        description="Test items to draw from. By default what the data allows, up to 128.",
    )
    preference: Size = Field(default=16, description="Questions in the preference test.")
