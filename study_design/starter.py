"""Writing a new study's `study.toml`."""

import json
import shutil
from pathlib import Path
from string import Template

from secondguess.study_design.errors import StudyError
from secondguess.study_design.examples import keyword_list
from secondguess.study_design.settings.study import FILE, slug

TITLES = {"movies": "Movie reviews", "income": "Income"}
TEMPLATE = Template("""\
title = $title
name = $name  # in links and in the database; keep it once people have taken part
seed = 0
tests = ["forward", "counterfactual"]  # also "preference"
arms = ["control", "lime", "shap"]  # also anchor, prototype, boundary, composite, random

[data]
$data

# With no model, a small neural network is trained on the data.
# [model]
# predict = "model.py:predict_proba"  # texts or a DataFrame in, class probabilities out
# classes = $classes  # in the order of its columns

# An explainer of your own is an arm too: add its name to `arms`.
# [explainers.mine]
# function = "explainer.py:explain"

$keywords

$items

[participants]
per_arm = 48  # in each arm of each test; `secondguess plan` says how many you need
""")
EXAMPLE_METRICS = """\
[keywords]
path = "keywords.csv"  # model-labelled; an expert should edit it

[metrics]
extra = ["fidelity", "contrast"]  # these cost model calls; so does "stability\""""
NO_KEYWORDS = """\
# The keyword metric needs a list; `secondguess keywords --suggest` drafts one.
# [keywords]
# path = "keywords.csv\""""
USUAL_ITEMS = """\
# [items]
# learning = 16  # examples that a participant studies
# test = 32  # items that they predict"""


def toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def from_example(folder: Path, example: str) -> Path:
    path = write(
        folder,
        TITLES[example],
        data=f"example = {toml(example)}",
        classes='["first class", "second class"]',
        keywords=EXAMPLE_METRICS,
        items=USUAL_ITEMS,
    )
    if not (keywords := folder / "keywords.csv").exists():
        shutil.copyfile(keyword_list(example), keywords)
    return path


def refuse_existing(folder: Path) -> None:
    if (folder / FILE).exists():
        raise StudyError(f"{folder / FILE} exists already. Edit it, or choose another folder.")


def write(folder: Path, title: str, **parts: str) -> Path:
    refuse_existing(folder)
    name = slug(folder.resolve().name)
    folder.mkdir(parents=True, exist_ok=True)
    content = TEMPLATE.substitute(title=toml(title), name=toml(name), **parts)
    (folder / FILE).write_text(content, encoding="utf-8")
    return folder / FILE
