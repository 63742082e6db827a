"""Small studies of made-up data, whose models follow rules that the tests know."""

import numpy as np
import pandas as pd

GOOD = ["good", "happy", "clean", "strong", "easy", "warm"]
BAD = ["bad", "unhappy", "dirty", "weak", "difficult", "cold"]
THINGS = ["room", "meal", "service", "garden", "view", "bed", "music", "journey", "coffee", "staff"]

MODEL = f"""
import numpy as np

def texts(batch):
    score = np.array([
        sum(word in {GOOD} for word in text.split()) - sum(word in {BAD} for word in text.split())
        for text in batch
    ])
    p = 1 / (1 + np.exp(-2 * score))
    return np.column_stack([1 - p, p])

def rows(batch):
    p = 1 / (1 + np.exp(-(batch["age"].fillna(30) - 45) / 6 - 2 * (batch["job"] == "pilot")))
    return np.column_stack([1 - p, p])
"""
RULES = {}
exec(MODEL, RULES)


def noisy(outputs, rng, names):
    """Labels that the model gets wrong three times in ten."""
    shift = (rng.random(len(outputs)) < 0.3) * rng.integers(1, len(names), len(outputs))
    return np.array(names)[(outputs + shift) % len(names)]


def reviews(count=600):
    rng = np.random.default_rng(0)
    texts = [
        "The {} was {} and the {} was {} but the {} was {} .".format(
            *np.column_stack([rng.choice(THINGS, 3), rng.choice(GOOD + BAD, 3)]).ravel()
        )
        for _ in range(count)
    ]
    labels = noisy(RULES["texts"](texts).argmax(axis=1), rng, ["no", "yes"])
    return pd.DataFrame({"review": texts, "label": labels})


def people(count=900):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, count),
            "job": rng.choice(["pilot", "cook", "clerk", "nurse"], count),
            "town": rng.choice(list("ABCDEF"), count),
            "debt": rng.lognormal(8, 1, count).round(2),
        }
    )
    table["label"] = noisy(RULES["rows"](table).argmax(axis=1), rng, ["no", "yes"])
    return table


def study(
    folder,
    table,
    *,
    arms=("control",),
    tests=("forward", "counterfactual"),
    data="",
    model=None,
    items="learning = 4\ntest = 8\nlearning_pool = 8\npool = 16",
    more="",
):
    text = "review" in table
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "data.csv", index=False)
    (folder / "model.py").write_text(MODEL)
    if model is None:
        model = f'predict = "model.py:{"texts" if text else "rows"}"'
    data = 'text = "review"\n' * text + data
    (folder / "study.toml").write_text(
        f'title = "Trial"\ntests = {list(tests)}\narms = {list(arms)}\n'
        f'[data]\npath = "data.csv"\n{data}\n[model]\n{model}\n[items]\n{items}\n{more}'
    )
    return folder
