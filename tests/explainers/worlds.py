"""Small subjects whose models follow rules that the tests know."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from secondguess.explainers import method
from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Item
from secondguess.study_design.prepare import example
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.table import TableSpace
from secondguess.study_design.spaces.text import TextSpace
from secondguess.study_design.subject import Subject, generator

CLASSES = ("first", "second", "third")
# The word or the colour that gives each class; the first class is also the default.
WORDS = ("boring", "superb", "strange")
COLOURS = ("blue", "red", "green")

real = cache(example)


def confident(outputs, classes):
    return np.eye(classes)[np.asarray(outputs, int)] * (1 - 0.1 * classes) + 0.1


def _subject(space, frame, model, classes):
    labels = np.argmax(model(space.original(frame)), axis=1)
    return Subject(CLASSES[:classes], space, model, space.show(frame), labels)


@cache
def texts(classes=2):
    """Each class has its word, and a text without any gets even odds."""

    def model(batch):
        counts = np.array([[word in text for word in WORDS[:classes]] for text in batch])
        odds = np.exp(3 * counts + 0.1 * (np.arange(classes) == 0))
        return odds / odds.sum(axis=1, keepdims=True)

    rng = generator("texts")
    nouns, others = ["film", "story", "actor", "script", "music"], ["long", "new", "old", "short"]
    rows = [
        f"the {rng.choice(others)} {rng.choice(nouns)} was {rng.choice(WORDS[:classes])} , "
        f"and the {rng.choice(nouns)} is {rng.choice(others)} ."
        for _ in range(300)
    ]
    frame = pd.DataFrame({"review": rows})
    return _subject(TextSpace("review", frame), frame, model, classes)


@cache
def table(classes=2, extra=0):
    """Colour decides. Shade mostly follows colour but is ignored, and age has gaps."""

    def model(batch):
        return confident(batch["colour"].map(COLOURS.index), classes)

    rng, count = generator("table"), 600
    colour = rng.choice(COLOURS[:classes], count)
    columns = {
        "age": np.where(rng.random(count) < 0.2, np.nan, rng.integers(18, 80, count)),
        "colour": colour,
        "shade": np.where(rng.random(count) < 0.7, colour, rng.choice(COLOURS, count)),
        "home-town": rng.choice(["Leeds", "York", "Hull"], count),
    }
    frame = pd.DataFrame(columns | {f"x{i}": rng.integers(3, size=count) for i in range(extra)})
    features = [describe(frame[c], {"home-town": "Born in"}.get(c, c), None) for c in frame]
    return _subject(TableSpace(features, frame), frame, model, classes)


def constant(subject):
    return replace(subject, model=lambda batch: confident(np.ones(len(batch)), 2))


def item(subject, shown, name="1"):
    shown = Text.split(shown) if isinstance(shown, str) else shown
    output = int(subject.predict([shown])[0].argmax())
    return Item(id=name, input=shown, label=output, output=output)


def planted(subject, output):
    """An item of that class, and the position of the part that decides it."""
    found = item(subject, subject.train[list(subject.labels).index(output)])
    return found, 4 if found.input.kind == "text" else 1


def make(name, subject, folder=Path(), **options):
    return method(name, Explainer(**options), subject, folder, 0)


def explain(name, subject, found, **options):
    (view,) = make(name, subject, **options).explain(found, generator(found.id))
    return view
