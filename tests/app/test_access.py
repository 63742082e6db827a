"""Who may see and do what."""

import re

import pytest
from sqlalchemy import select, update

from secondguess.app import accounts, database, jobs
from secondguess.app.export import TABLES, export
from secondguess.app.models import Account, Action, Attempt, Base, ago
from secondguess.app.participant import progress
from secondguess.study_design.errors import StudyError
from tests.app.bot import PASSWORD, Bot, Staff, Visitor, launch

ANYONE = {
    *("static", "site.home", "site.health", "admin.access.sign_in"),
    *("entry.join", "participant.page", "participant.answer", "participant.withdraw"),
}
ANALYSTS = ANYONE | {
    *("admin.overview.index", "admin.overview.arms", "admin.preview.show"),
    *(f"admin.results.{page}" for page in ("index", "report", "archive", "export", "materials")),
    *("admin.results.plan", "admin.access.sign_out"),
}
WORKER = "5f3a9c0e7b21d4a6c8e0b2d4"


def everything(app):
    with database.of(app).engine.connect() as connection:
        return {t.name: connection.execute(select(t)).all() for t in Base.metadata.sorted_tables}


def routes(app):
    """Every route and method, at an address that exists. Signing out comes last."""
    link = launch(app)
    bot = Bot(app.test_client(), f"{link}?PROLIFIC_PID={WORKER}").finish()
    values = {
        "key": link.rpartition("/")[2],
        "token": re.search(r"/p/(\w+)", bot.page.url)[1],
        "participant_id": bot.page.code,
        "digest": app.config["MATERIALS"],
        "arm_id": 1,
        "table": "responses",
        "filename": "style.css",
    }
    rules = sorted(app.url_map.iter_rules(), key=lambda r: ("out" in r.rule, "erase" in r.rule))
    return [
        (rule.endpoint, method, rule.build({name: values[name] for name in rule.arguments})[1])
        for rule in rules
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
    ]


@pytest.fixture
def no_jobs(monkeypatch):
    def refuse(job, **arguments):
        raise StudyError("This test runs no jobs.")

    monkeypatch.setattr(jobs, "run", refuse)


@pytest.mark.parametrize("role", [None, "analyst", "admin"])
def test_every_route_as_each_role(make, database_url, no_jobs, role):
    app = make()
    user = Staff(app, role) if role else Visitor(app.test_client())
    token = user.token if role else user.get("/admin/sign-in").hidden["csrf_token"]
    for endpoint, method, path in routes(app):
        before = everything(app)
        with user.client.open(path, method=method, data={"csrf_token": token}) as reply:
            text = reply.text
        sent_away = reply.location == "/admin/sign-in" and endpoint != "admin.access.sign_out"
        refused = (reply.status_code == 403 and "sign_in" not in endpoint) or sent_away
        allowed = role == "admin" or endpoint in (ANALYSTS if role else ANYONE)
        if (role, endpoint) != (None, "admin.access.sign_out"):
            assert refused != allowed, (endpoint, method, reply.status_code)
        assert reply.status_code not in (404, 405, 500), endpoint
        assert role == "admin" or WORKER not in text
        if refused or method == "GET":
            assert everything(app) == before, endpoint
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert endpoint == "static" or reply.headers["Cache-Control"] == "no-store"


def test_every_admin_form_needs_its_own_sessions_token(make):
    app = make()
    admin, other = Staff(app), Staff(app, "analyst")
    forms = [path for name, method, path in routes(app) if method == "POST" and "admin" in name]
    before = everything(app)
    for path in forms:
        for data in ({}, {"csrf_token": other.token}):
            assert "expired" in admin.post(path, data).words
    assert len(forms) > 8
    assert everything(app) == before


def test_no_export_holds_a_recruiters_id_and_nothing_holds_an_address(make, database_url):
    app = make()
    browser = app.test_client()
    browser.environ_base.update(REMOTE_ADDR="192.0.2.7", HTTP_X_FORWARDED_FOR="192.0.2.7")
    bot = Bot(browser, f"{launch(app)}?PROLIFIC_PID={WORKER}").finish()
    admin = Staff(app, client=browser)
    exclude = f"/admin/people/{bot.page.code}/exclude"
    assert admin.send(exclude, reason=f"{WORKER} was rude").status == 400
    assert admin.send(exclude, reason="Rude").status == 200
    exported = "".join(export(app.config["FOLDER"], table).to_csv() for table in TABLES)
    assert WORKER not in exported
    assert bot.page.url.rpartition("/")[2] not in exported
    assert [name for name, rows in everything(app).items() if WORKER in str(rows)] == ["identities"]
    assert "192.0.2.7" not in str(everything(app))


def test_a_fault_is_logged_without_the_participants_link(make, monkeypatch, caplog):
    app = make()
    bot = Bot(app.test_client(), launch(app)).until("predict")
    app.testing = False
    monkeypatch.setattr(progress, "record", lambda *arguments: 1 / 0)
    assert bot.step().status == 500
    assert "Please reload" in bot.page.words
    assert "ZeroDivisionError" in caplog.text
    assert bot.page.url.rpartition("/")[2] not in caplog.text


def test_signing_in_is_throttled_by_name_for_a_while(make, database_url):
    app = make()
    admin, analyst = Staff(app), Staff(app, "analyst")
    for name in ("admin", "nobody"):
        tries = [admin.send("/admin/sign-in", name=name, password="guess").status for _ in range(6)]
        assert tries == [403] * 5 + [429]
    assert admin.send("/admin/sign-in", name=" Admin", password=PASSWORD).status == 429
    assert analyst.send("/admin/sign-in", name="analyst", password=PASSWORD).status == 200
    with database.of(app).session() as session:
        session.execute(update(Attempt).values(at=ago(6)))
        session.commit()
    assert admin.send("/admin/sign-in", name=" Admin", password=PASSWORD).status == 200


def test_passwords_are_hashed_and_each_database_has_its_own_key(make):
    first, second = make(name="first"), make(name="second")
    assert everything(first)["accounts"] == []
    Staff(first)
    assert PASSWORD not in str(everything(first))
    assert everything(first)["accounts"][0].password_hash.startswith("scrypt:")
    assert first.secret_key != second.secret_key
    assert first.secret_key == make(name="first").secret_key


@pytest.mark.parametrize("how", ["sign out", "new password", "removed"])
def test_a_copied_cookie_stops_working(make, how):
    app = make()
    admin, thief = Staff(app), Visitor(app.test_client())
    cookie = admin.client.get_cookie(app.config["SESSION_COOKIE_NAME"])
    thief.client.set_cookie(cookie.key, cookie.value)
    assert thief.get("/admin/").url == "/admin/"
    with database.of(app).session() as session:
        if how == "sign out":
            admin.send("/admin/sign-out")
        elif how == "new password":
            accounts.save(session, "admin", "another long password", "admin")
        else:
            accounts.remove(session, "admin")
            assert session.get(Account, "admin") is None
    assert thief.get("/admin/").url == "/admin/sign-in"


def test_the_printed_key_works_only_until_there_is_an_admin(make):
    app = make()
    owner = Visitor(app.test_client())
    for key in ("", "None"):
        assert owner.get(f"/admin/?key={key}").url == "/admin/sign-in"
    app.config["OWNER_KEY"] = "printed"
    assert owner.get("/admin/?key=wröng").url == "/admin/sign-in"
    assert owner.get("/admin/?key=printed").url == "/admin/"
    Staff(app, "analyst")
    assert owner.get("/admin/log").url == "/admin/log"
    Staff(app)
    assert owner.get("/admin/?key=printed").url == "/admin/sign-in"
    with database.of(app).session() as session:
        assert "printed" not in str(session.scalars(select(Action.what)).all())
