"""Simulated sources in the shape that the database gives."""

from dataclasses import replace

import numpy as np
import pandas as pd

from secondguess.analysis.simulate import Design, World, simulate
from secondguess.analysis.source import Source
from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Edit, Explanation, Item, Materials, Sequence
from secondguess.study_design.settings.analysis import Analysis
from secondguess.study_design.views import Weights

ARMS = ("control", "lime", "shap")
WHO = ["study", "materials", "test", "arm", "participant", "status", "simulated"]


def answers(per_arm=12, arms=ARMS, effect=1.5, seed=0, scores=False, **design):
    design = Design(per_arm=per_arm, arms=arms, **{"items": 16, "pool": 16} | design)
    table = simulate(World(effect=effect), design, np.random.default_rng(seed), scores=scores)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def plain(**options):
    """The five required columns."""
    return answers(**options)[["participant", "arm", "item", "phase", "correct"]]


def materials(name, arms, rules, scores, text="a superb but slow film"):
    shown = Text.split(text)
    weights = Weights(weights=tuple(np.linspace(0.4, -0.1, len(shown.parts))))
    explained = {a: Explanation(views=(weights,), scores=scores) for a in arms if a != "control"}
    edit = Edit(input=shown.swap({1: "dull"}), output=0)
    order = tuple(range(16))
    return Materials(
        name=name,
        title=name.capitalize(),
        seed=0,
        classes=("negative", "positive"),
        arms={"counterfactual": arms},
        pools={
            "counterfactual": tuple(
                Item(id=f"i{i}", input=shown, label=1, output=1, edit=edit, explanations=explained)
                for i in order
            )
        },
        sequences={"counterfactual": (Sequence(pre=order, post=order),)},
        analysis=rules,
        provenance={"model": "The model was a planted rule."},
    )


def study(name="films", *, digest="abcdef0123456789", simulated=False, rules=None, **options):
    """Participants are p0, p1 and so on, arm by arm; everyone has finished."""
    extra = {
        key: options.pop(key) for key in ("rules_now", "interim", "concurrent") & options.keys()
    }
    table = answers(cells=2, **options).rename(columns={"score_planted": "score_keyword"})
    rng = np.random.default_rng(1)
    table = table.assign(
        study=name,
        materials=digest,
        status="finished",
        simulated=simulated,
        answer=rng.choice(["negative", "positive"], len(table)),
        seconds=np.where(table["phase"] == "pre", 5.0, 8.0),
        rating=np.where(table["phase"] == "post", rng.integers(1, 8, len(table)), np.nan),
    )
    start = pd.Timestamp("2026-01-01", tz="UTC")
    people = table[WHO].drop_duplicates()
    people = people.assign(
        started_at=start,
        finished_at=start + pd.Timedelta(minutes=12),
        reached="end",
        failed_checks=0,
        exclusion_reason=None,
    )
    scores = {"keyword": 0.5} if "score_keyword" in table else {}
    made = materials(name, options.get("arms", ARMS), rules or Analysis(), scores)
    return Source(name, table, people, materials=made, **extra)


def change(source, people, **values):
    """Set columns for some participants, in each table that has them."""
    for table in (source.responses, source.participants):
        for column in values.keys() & set(table):
            table.loc[table["participant"].isin(people), column] = values[column]


def leave(source, people, reached="post", status="abandoned"):
    change(source, people, status=status, reached=reached, finished_at=pd.NaT)
    table = source.responses
    unanswered = table["participant"].isin(people) & (table["phase"] == "post")
    return replace(source, responses=table[~unanswered])


def votes(questions=12, voters=10):
    """Votes from elsewhere: the top-scoring option of three gets seven or eight of each ten."""
    rows = []
    for question in range(questions):
        top = voters - 2 - question % 2
        for option, score, count in (("a", 0.9, top), ("b", 0.4, voters - top - 1), ("c", 0.1, 1)):
            rows.append((question, option, score, count, question < questions // 2))
    return pd.DataFrame(
        rows, columns=["question", "option", "score_keyword", "votes", "has_keywords"]
    )
