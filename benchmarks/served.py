"""A study of the usual size for the serving benchmarks, with as many stored answers as wanted."""

import random
import secrets
from pathlib import Path

from flask import Flask
from sqlalchemy import insert, select, update

from secondguess.app import database
from secondguess.app.factory import create_app
from secondguess.app.models import Answer, Arm, Participant
from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Explanation, Item, Materials, Sequence
from secondguess.study_design.views import Weights
from tests.app import samples
from tests.app.bot import Bot, launch

ARMS = ("control", "lime", "shap")
ITEMS, POOL = 32, 128
# With this, an input has as many words as the average movie review.
REST = " It goes on, as reviews do, for about ten words more."


def _lengthened(item: Item, rng: random.Random) -> Item:
    def longer(text: Text) -> Text:
        return Text.split(" ".join(text.parts) + REST)

    shown = longer(item.input)
    weights = Weights(weights=[rng.gauss(0, 0.1) for _ in shown.parts], baseline=0.5)
    explained = {
        arm: Explanation(views=[weights], scores={"keyword": rng.random()}) for arm in ARMS[1:]
    }
    edit = item.edit.replace(input=longer(item.edit.input))
    return item.replace(input=shown, edit=edit, explanations=explained)


def materials() -> Materials:
    """The counterfactual test, whose pages are the largest."""
    rng, test = random.Random(0), "counterfactual"
    pool = tuple(_lengthened(item, rng) for item in samples.pool("text", test, [], POOL))
    blocks = [range(start, start + ITEMS) for start in range(0, POOL, ITEMS)] * 12
    orders = [Sequence(pre=rng.sample(b, ITEMS), post=rng.sample(b, ITEMS)) for b in blocks]
    small = samples.materials(tests=(test,), arms=ARMS, per_arm=10_000)
    return small.replace(pools={test: pool}, sequences={test: tuple(orders)})


def study(folder: Path, answers: int = 0) -> tuple[Flask, str]:
    """A launched study on SQLite, and the path of its link."""
    samples.write(folder, materials())
    app = create_app(folder, database_url=f"sqlite:///{folder / database.FILE}")
    link = launch(app)
    if answers:
        rng = random.Random(0)
        for _ in range(4 * len(ARMS)):
            bot = Bot(app.test_client(), link)
            while bot.page.kind:
                bot.step(answer=rng.choice("01"), rating=rng.choice("1234567"))
        _multiply(app, answers)
    database.of(app).engine.dispose()
    return app, link


def _multiply(app: Flask, answers: int) -> None:
    """Copy the finished participants, each under a new id, until this many answers are stored."""
    people, table = Participant.__table__, Answer.__table__
    with database.of(app).engine.begin() as connection:
        models = connection.execute(select(people)).mappings().all()
        columns = [column.name for column in table.c if column.name != "participant_id"]
        copy = (
            f"INSERT INTO answers (participant_id, {', '.join(columns)}) "
            f"SELECT ?, {', '.join(columns)} FROM answers WHERE participant_id = ?"
        )
        stored, number = sum(model["turn"] for model in models), len(models)
        while stored < answers:
            model, name = models[number % len(models)], secrets.token_hex(5)
            place = model["place"] + 4 * (number // len(models))
            own = {"id": name, "token": secrets.token_hex(16), "place": place, "sequence": place}
            connection.execute(insert(people), dict(model) | own)
            stored += connection.exec_driver_sql(copy, (name, model["id"])).rowcount
            number += 1
        connection.execute(update(Arm).values(target=10_000 + number))
