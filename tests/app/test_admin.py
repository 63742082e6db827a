import io
import json

import pytest

from secondguess.app.export import export, sources
from tests.app import samples
from tests.app.bot import Bot, Staff, launch
from tests.app.test_access import everything
from tests.app.test_mishaps import an_hour_passes


def upload(admin, content):
    content = content if isinstance(content, bytes) else content.model_dump_json().encode()
    return admin.send("/admin/upload", materials=(io.BytesIO(content), "materials.json"))


def rows(page, selector):
    return [
        [c.get_text(" ", strip=True) for c in r.select("th, td")]
        for r in page.soup.select(f"{selector} tbody tr")
    ]


def link_on(page):
    return page.soup.select_one("#link")["value"]


def test_a_study_is_run_from_the_browser_and_logged(make, database_url):
    app = make()
    admin = Staff(app)
    page = upload(admin, samples.materials(name="uploaded", tests=("forward",)))
    home, link = page.url, link_on(page)
    control, lime = (
        arm["value"] for arm in page.soup.select(".lines form[action$=state] [name=arm]")
    )
    assert "not open" in Bot(app.test_client(), link).page.words
    admin.send(f"{home}/target", arm=lime, target=2)
    admin.send(f"{home}/state", arm=lime, state="open")
    assert [
        Bot(app.test_client(), link).page.kind and Bot(app.test_client(), link).step().kind
        for _ in range(3)
    ] == ["quiz", "quiz", None]
    admin.send(f"{home}/state", arm=lime, state="closed")
    admin.send(f"{home}/state", arm=control, state="open")
    page = admin.send(f"{home}/state", arm="all", state="paused")
    assert [badge.text for badge in page.soup.select(".badge")] == ["paused", "closed"]
    assert (
        export(app.config["FOLDER"], "participants", study="uploaded").arm.tolist() == ["lime"] * 2
    )
    lines = [line.text for line in admin.get("/admin/log").soup.select(".lines li")]
    logged = [line.split()[0] for line in lines if line.endswith("by admin, in uploaded")]
    assert logged == ["Paused", "Launched", "Closed", "Launched", "Set", "Added"]


def test_a_tests_arms_are_launched_together(make):
    admin = Staff(make())
    form = admin.get(admin.home).soup.select(".heading form")[1]
    page = admin.send(form["action"], arm=form.select_one("[name=arm]")["value"], state="open")
    assert [b.text for b in page.soup.select(".badge")] == ["not launched"] * 2 + ["open"] * 2


def test_an_upload_says_what_became_of_it(make):
    admin = Staff(make())
    assert "here already" in upload(admin, samples.materials()).words
    assert "Added." in upload(admin, samples.materials(name="other")).words
    page = admin.send("/admin/upload", materials=(io.BytesIO(b'title = "Films"'), "study.toml"))
    assert "Choose the materials.json" in page.words


def test_materials_from_before_a_piece_of_wording_existed_are_served(make):
    app = make()
    admin, old = Staff(app), samples.materials(name="old").model_dump(mode="json")
    old["participants"]["wording"] = {"finished_title": "Merci"}
    page = upload(admin, json.dumps(old).encode())
    admin.send(f"{page.url}/state", arm="all", state="open")
    last = Bot(app.test_client(), link_on(page)).finish().page
    assert "Merci You have finished" in last.words


@pytest.mark.parametrize("target", ["0", "-3", "1.5", "many", "", "9" * 30])
def test_a_target_must_be_a_sensible_number(make, target):
    admin = Staff(make())
    assert "whole number" in admin.send(f"{admin.home}/target", arm="all", target=target).words


def test_a_rebuilt_study_is_a_new_version_that_leaves_the_old_one_alone(make, database_url):
    old = make(tests=("counterfactual",), consent="Old form")
    link = launch(old)
    Bot(old.test_client(), link).finish()
    under_way = Bot(old.test_client(), link).until("predict")
    before = export(old.config["FOLDER"])
    new = make(kind="table", tests=("counterfactual",), consent="New form")
    reading = Bot(new.test_client(), link)
    assert "Old form" in reading.page.words
    assert launch(new) == link
    assert "New form" in reading.step().words
    reading.finish()
    assert Bot(new.test_client(), under_way.page.url).page.text == under_way.page.text
    first, second = sources(new.config["FOLDER"])
    assert first.responses.equals(before.drop(columns="broken_rule"))
    assert set(second.responses.materials) == {new.config["MATERIALS"]}
    assert (len(first.participants), len(second.participants)) == (2, 1)
    admin = Staff(old)
    assert {badge.text for badge in admin.get(admin.home).soup.select(".badge")} == {"paused"}


def damaged(change):
    content = json.loads(samples.materials(arms=("composite",)).model_dump_json())
    change(content["pools"]["learning"][0]["explanations"]["composite"]["views"])
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"import os", id="not JSON"),
        pytest.param(b"\xff\xfe{}", id="not UTF-8"),
        pytest.param(b"[" * 100_000, id="deep"),
        pytest.param(b'{"format": 2}', id="later format"),
        pytest.param(damaged(lambda views: views[0]["weights"].pop()), id="weights"),
        pytest.param(damaged(lambda views: views[1]["positions"].append(99)), id="rule"),
        pytest.param(damaged(lambda views: views[2]["weights"].append(1)), id="prototype"),
        pytest.param(damaged(lambda views: views[3].update(output=2)), id="boundary"),
        pytest.param(damaged(lambda views: views[3].update(kind="../page")), id="template"),
    ],
)
def test_materials_that_would_strand_someone_are_refused(make, content):
    app = make()
    admin = Staff(app)
    page = upload(admin, content)
    assert (page.status, "materials.json cannot be used" in page.words) == (400, True)
    assert len(everything(app)["versions"]) == 1


def test_uploads_have_a_limit_and_can_name_no_file(make, tmp_path):
    app = make()
    admin = Staff(app)
    too_large = {"CONTENT_LENGTH": str(51 * 10**6)}
    reply = admin.client.post("/admin/upload", data={"a": "b"}, environ_overrides=too_large)
    assert (reply.status_code, "50 MB" in reply.text) == (413, True)
    (tmp_path / "private.md").write_text("Private notes")
    upload(admin, samples.materials(name="other", consent=str(tmp_path / "private.md")))
    preview = admin.get(admin.page.soup.select_one("a[href$=preview]")["href"])
    assert "private.md" in preview.words
    assert "Private notes" not in preview.words


def test_any_item_of_any_arm_can_be_previewed(make):
    analyst = Staff(make(tests=("counterfactual",), arms=("control", "anchor")), "analyst")
    page = analyst.get("/admin/arms/2/preview?at=14")
    assert page.hidden["at"] == "15"
    items = [option["value"] for option in page.soup.select("[name=item] option")]
    assert len(items) == 16
    for number, item in enumerate(items):
        page = analyst.get(f"/admin/arms/2/preview?at=14&item={item}")
        assert f"<{number}>" in page.soup.select_one("#case").text
        assert page.soup.select("[data-view=rule]")


def test_the_live_view_counts_by_arm_and_step(make, database_url):
    app = make(tests=("forward",), arms=("lime",))
    link, admin = launch(app), Staff(app)
    for kind in ("learn", "lesson", "lesson"):
        Bot(app.test_client(), link).until(kind)
    an_hour_passes(app)
    Bot(app.test_client(), link).until("predict")
    Bot(app.test_client(), link).finish()
    page = admin.get(admin.home)
    assert "1 of 48 finished, 1 under way" in page.words
    assert rows(page, "#progress")[0][:-1] == ["lime forward", "5", "1", "1", "3", "0", "0"]
    assert rows(page, "#now") == [["lime forward", "–", "–", "1", "–", "–", "–", "–"]]
    assert rows(page, "#left") == [["lime forward", "–", "1", "–", "2", "–", "–", "–"]]


def test_flags_are_raised_and_exclude_nobody(make, database_url):
    app = make(tests=("counterfactual",), attention_checks=1, idle_minutes=600)
    link, admin = launch(app), Staff(app)
    for habit in ("careful", "speeding", "one answer", "failed check"):
        bot = Bot(app.test_client(), link)
        while bot.page.kind:
            an_hour_passes(app)
            if (bot.page.kind, habit) == ("check", "failed check"):
                bot.fail()
            answer = 0 if habit == "one answer" else int(bot.page.hidden.get("turn", 0)) % 2
            bot.step(answer=answer, seconds=0.4 if habit == "speeding" else 6)
    people = export(app.config["FOLDER"], "participants")
    assert people["flags"].fillna("").tolist() == ["", "speeding", "one answer", "failed check"]
    assert set(people.status) == {"finished"}
    flagged = rows(admin.get(f"{admin.home}/people?flagged=on"), "")
    assert [row[2] for row in flagged] == ["failed check", "one answer", "speeding"]


def test_erasing_leaves_nothing_of_one_person_and_all_of_another(make, database_url):
    app = make()
    link, admin = launch(app), Staff(app)
    gone, kept = (
        Bot(app.test_client(), f"{link}?PROLIFIC_PID={p}").finish() for p in ("P1x", "P2x")
    )
    [found] = rows(admin.get(f"{admin.home}/people?find=p1x"), "")
    assert admin.send(f"/admin/people/{found[0]}/erase").status == 400
    admin.send(f"/admin/people/{found[0]}/erase", sure="yes")
    left = everything(app)
    assert [name for name in left if gone.page.code in str(left[name])] == ["actions"]
    assert "P1x" not in str(left)
    assert gone.get(gone.page.url).status == 404
    assert export(app.config["FOLDER"]).participant.tolist() == [kept.page.code] * 16
    [_, paid] = admin.get(f"{admin.home}/payments.csv").text.splitlines()
    assert paid.startswith(f"P2x,prolific,{kept.page.code},")
