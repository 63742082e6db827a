"""What has gone wrong for people running studies on other servers, on both databases."""

import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pandas as pd
import pytest
from sqlalchemy import event, exc, func, select, update

from secondguess.app import database, places, tables
from secondguess.app import export as exporting
from secondguess.app.export import export
from secondguess.app.models import Answer, Participant, ago
from tests.app.bot import Bot, Staff, launch

pytestmark = pytest.mark.usefixtures("database_url")


def people(app):
    return export(app.config["FOLDER"], "participants")


def responses(app):
    return export(app.config["FOLDER"])


def an_hour_passes(app):
    with database.of(app).session() as session:
        session.execute(update(Participant).values(seen_at=ago(60)))
        session.commit()


def together(work, things):
    """Start all of the work at the same instant."""
    barrier = Barrier(len(things))

    def start(thing):
        barrier.wait()
        return work(thing)

    with ThreadPoolExecutor(len(things)) as pool:
        return list(pool.map(start, things))


def test_the_code_appears_only_once_every_answer_is_committed(make):
    app = make(tests=("counterfactual",))
    admin = Staff(app)
    admin.send(f"{admin.home}/recruit", recruiter="prolific", finished="C0DE1234")
    bot = Bot(app.test_client(), f"{launch(app)}?PROLIFIC_PID=abc&SESSION_ID=1")
    while not ('name="rating"' in bot.page.text and "Question 8 of 8" in bot.page.text):
        assert "C0DE1234" not in bot.page.text
        bot.step()

    def fail(connection):
        raise exc.OperationalError("COMMIT", None, OSError("disk full"))

    event.listen(database.of(app).engine, "commit", fail)
    assert "C0DE1234" not in bot.step().text
    event.remove(database.of(app).engine, "commit", fail)
    assert Bot(app.test_client(), bot.page.url).page.kind == "predict"
    assert len(responses(app)) == 15
    assert bot.step().code == "C0DE1234"
    assert len(responses(app)) == 16


def test_arms_end_even_when_drop_out_differs(make):
    app = make(tests=("counterfactual",), per_arm=3)
    link, leavers = launch(app), 4
    while (bot := Bot(app.test_client(), link)).page.kind:
        if "Reading weights" in bot.until("lesson").page.text and leavers:
            leavers -= 1
            an_hour_passes(app)
        else:
            bot.finish()
    assert "full" in bot.page.words
    everyone = people(app)
    finished = everyone[everyone.status == "finished"].groupby("arm").sequence.agg(sorted)
    assert finished.to_dict() == {"control": [0, 1, 2], "lime": [0, 1, 2]}
    assert everyone[everyone.status == "abandoned"].arm.tolist() == ["lime"] * 4


def test_arms_stay_even_when_people_arrive_at_once_at_two_workers(make):
    apps = [make(per_arm=3), make(per_arm=3)]
    link = launch(apps[0])
    bots = [Bot(apps[n % 2].test_client(), link) for n in range(20)]
    pages = together(Bot.step, bots)
    assert sorted(page.kind or "full" for page in pages) == ["full"] * 8 + ["quiz"] * 12
    assert people(apps[0]).groupby(["test", "arm"]).sequence.agg(sorted).tolist() == [[0, 1, 2]] * 4


def test_assignment_is_random_among_the_least_full_arms(make):
    app = make(tests=("forward",), per_arm=30)
    link = launch(app)
    for _ in range(60):
        Bot(app.test_client(), link).step()
    pairs = people(app).arm.to_numpy().reshape(30, 2)
    assert {tuple(pair) for pair in pairs} == {("control", "lime"), ("lime", "control")}


def test_someone_whose_place_was_refilled_can_still_finish(make):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    link = launch(app)
    slow = Bot(app.test_client(), link).until("predict")
    an_hour_passes(app)
    Bot(app.test_client(), link).finish()
    assert slow.finish().page.code
    assert people(app).status.tolist() == ["finished", "finished"]


def test_someone_who_comes_back_holds_their_place_again(make):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    link = launch(app)
    slow = Bot(app.test_client(), link).until("predict")
    an_hour_passes(app)
    slow.step()
    assert "full" in Bot(app.test_client(), link).page.words


def test_previews_and_simulated_participants_never_count(make):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    digest = app.config["MATERIALS"]
    for _ in range(2):
        Bot(
            app.test_client(), places.enrol_simulated(app, digest, "counterfactual", "lime")
        ).finish()
    admin = Staff(app)
    assert all(admin.get(f"/admin/arms/1/preview?at={at}").status == 200 for at in range(25))
    assert people(app).empty
    assert "0 of 1 finished, 0 under way" in admin.get(admin.home).words
    assert len(admin.get(f"{admin.home}/payments.csv").text.splitlines()) == 1
    Bot(app.test_client(), launch(app)).finish()
    assert people(app).sequence.tolist() == [0]
    simulated = export(app.config["FOLDER"], simulated=True)
    assert (len(simulated), simulated.simulated.all()) == (32, True)
    places.erase_simulated(app, digest)
    assert export(app.config["FOLDER"], simulated=True).empty
    assert len(responses(app)) == 16


def test_excluding_frees_a_place_and_leaves_payment_alone(make):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    link, admin = launch(app), Staff(app)
    bot = Bot(app.test_client(), f"{link}?PROLIFIC_PID=worker1").finish()
    person, last_page = f"/admin/people/{bot.page.code}", bot.page.text
    admin.send(f"{person}/exclude", reason="Too fast")
    assert Bot(app.test_client(), link).page.kind == "consent"
    assert "worker1" in admin.get(f"{admin.home}/payments.csv").text
    assert bot.get(bot.page.url).text == last_page
    assert people(app)[["status", "exclusion_reason"]].values.tolist() == [["excluded", "Too fast"]]
    assert len(responses(app)) == 16
    admin.send(f"{person}/include")
    assert people(app).status.tolist() == ["finished"]
    assert "full" in Bot(app.test_client(), link).page.words


def test_the_first_answer_stands(make):
    app = make()
    bot = Bot(app.test_client(), launch(app)).until("predict")
    url, form = bot.page.url, bot.form(answer="1")
    bot.post(url, form)
    bot.post(url, form | {"answer": "0"})
    bot.finish(answer="0")
    bot.post(url, form | {"answer": "0"})
    assert responses(app).answer.tolist() == ["good"] + ["bad"] * 15


def test_a_double_click_neither_doubles_an_answer_nor_answers_the_next_item(make):
    app = make(tests=("counterfactual",))
    bot = Bot(app.test_client(), launch(app))
    while bot.page.kind:
        url, form = bot.page.url, bot.form()
        replies = together(lambda data, url=url: app.test_client().post(url, data=data), [form] * 3)
        [(status, location)] = {(reply.status_code, reply.location) for reply in replies}
        assert status == 303
        page = bot.get(location)
        assert not page.kind or int(page.hidden["turn"]) == int(form.get("turn", -1)) + 1
    assert len(people(app)) == 1
    assert responses(app).groupby(["phase", "item"]).size().tolist() == [1] * 16


@pytest.fixture(params=["NZST-13", "HST10"])
def far_time_zone(request):
    before = os.environ.get("TZ")
    os.environ["TZ"] = request.param
    time.tzset()
    yield
    os.environ.pop("TZ") if before is None else os.environ.update(TZ=before)
    time.tzset()


def test_times_are_utc_in_any_time_zone(make, far_time_zone):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    link, start = launch(app), datetime.now(UTC) - timedelta(seconds=1)
    bot = Bot(app.test_client(), link).until("lesson")
    assert people(app).status.tolist() == ["started"]
    bot.finish()
    for times in (responses(app).answered_at, people(app).started_at, people(app).finished_at):
        assert times.between(start, datetime.now(UTC)).all()


def test_a_participant_can_finish_without_cookies(make):
    app = make()
    assert Bot(app.test_client(use_cookies=False), launch(app)).finish().page.code


@pytest.mark.parametrize("stripped", [True, False])
def test_every_page_works_under_a_prefix(make, stripped):
    root = "https://lab.test/our/study"
    app = make(public_url=root, tests=("counterfactual",))
    served = app.wsgi_app

    def proxy(environ, start_response):
        assert environ["PATH_INFO"].startswith("/our/study/")
        if stripped:
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix("/our/study")
        return served(environ, start_response)

    app.wsgi_app = proxy
    bot, admin = Bot(app.test_client(), root + launch(app)), Staff(app, root=root)
    pages = [bot.page]
    while bot.page.kind:
        pages.append(bot.step())
    pages += [admin.get(admin.home + tab) for tab in ("", "/recruit", "/people", "/results")]
    pages += [admin.get(f"{root}/admin/{page}") for page in ("", "plan", "arms/1/preview")]
    assert {page.status for page in pages} == {200}
    for page in pages:
        for tag in page.soup.select("[href], [src], [action]"):
            assert (tag.get("href") or tag.get("src") or tag["action"]).startswith("/our/study/")
    assert admin.get(admin.home).soup.select_one("#link")["value"] == pages[0].url
    with bot.client.get(f"{root}/static/style.css") as style:
        assert style.status_code == 200


def test_two_studies_work_in_one_browser(make):
    apps = {"AAA111": make(name="first"), "BBB222": make(name="second")}
    browser, bots = apps["AAA111"].test_client(), {}
    for code, app in apps.items():
        admin = Staff(app)
        admin.send(f"{admin.home}/recruit", recruiter="prolific", finished=code)
        bots[code] = Bot(browser, f"{launch(app)}?PROLIFIC_PID=abc&SESSION_ID={code}")
    while any(bot.page.kind for bot in bots.values()):
        for bot in bots.values():
            if bot.page.kind:
                bot.step()
    assert {code: bot.page.code for code, bot in bots.items()} == {code: code for code in apps}
    assert [set(responses(app).study) for app in apps.values()] == [{"first"}, {"second"}]


def test_rejoining_keeps_one_record(make):
    app = make()
    link = f"{launch(app)}?PROLIFIC_PID=abc&STUDY_ID=s&SESSION_ID=one"
    tabs = [Bot(app.test_client(), link) for _ in range(4)]
    assert len({page.url for page in together(Bot.step, tabs)}) == 1
    tabs[0].until("predict")
    assert Bot(app.test_client(), link).page.text == tabs[0].page.text
    assert "already begun" in Bot(app.test_client(), link.replace("=one", "=two")).page.words
    rebuilt = make(per_arm=7)
    launch(rebuilt)
    assert Bot(rebuilt.test_client(), link).page.text == tabs[0].page.text
    assert len(people(app)) == 1


def test_an_exports_rows_equal_the_databases(make, monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "BATCH", 7)
    monkeypatch.setattr(exporting, "BATCH", 11)
    app = make()
    link = launch(app)
    for _ in range(4):
        Bot(app.test_client(), link).finish()
    Bot(app.test_client(), link).until("lesson")
    with database.of(app).session() as session:
        count = session.scalar(select(func.count()).where(Answer.step == "predict"))
    export(app.config["FOLDER"], out=tmp_path / "answers.csv")
    saved = (tmp_path / "answers.csv").read_bytes()
    assert len(pd.read_csv(io.BytesIO(saved))) == count == 72
    analyst = Staff(app, "analyst")
    with analyst.client.get(f"{analyst.home}/tables/responses.csv") as download:
        assert (download.data, download.content_length) == (saved, len(saved))
