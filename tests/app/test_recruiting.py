import csv

import pytest

from secondguess.app.export import export
from tests.app.bot import Bot, Staff, launch

pytestmark = pytest.mark.usefixtures("database_url")
CODES = {"finished": "DONE1", "declined": "NOPE2", "screened_out": "QUIZ3"}
RETURN = "https://app.prolific.com/submissions/complete?cc="
CREDIT = "https://uni.sona-systems.com/webstudy_credit.aspx?experiment_id=12&credit_token=4e48f9"


def recruit(app, **settings):
    """The link as the admin copies it."""
    launch(app)
    admin = Staff(app)
    page = admin.send(f"{admin.home}/recruit", **settings)
    assert page.status == 200, page.words
    return page.find(r'id="link"[^>]* value="(.*?)"')


def from_prolific(app, link, person):
    for name, value in {"PROLIFIC_PID": person, "STUDY_ID": "s", "SESSION_ID": person * 2}.items():
        assert f"{name}={{{{%{name}%}}}}" in link
        link = link.replace(f"{{{{%{name}%}}}}", value)
    return Bot(app.test_client(), link)


def people(app):
    return export(app.config["FOLDER"], "participants")


def test_opening_a_link_takes_no_place(make):
    app = make(tests=("forward",), arms=("lime",), per_arm=1)
    link = launch(app)
    readers = [Bot(app.test_client(), link) for _ in range(3)]
    assert "Nothing about you has been stored" in readers[0].step(consent="no").words
    assert people(app).empty
    assert readers[1].step().kind == "quiz"
    assert "This study is full" in readers[2].step().words


def test_a_plain_link_offers_to_resume_in_the_same_browser(make):
    app = make()
    link = launch(app)
    bot = Bot(app.test_client(), link).until("predict")
    assert Bot(bot.client, link).page.soup.select_one(".notice a")["href"] == bot.page.url
    assert not Bot(app.test_client(), link).page.soup.select(".notice")


@pytest.mark.parametrize(("state", "told"), [("paused", "not open just now"), ("closed", "ended")])
def test_newcomers_are_turned_away_and_those_under_way_finish(make, state, told):
    app = make()
    link, admin = launch(app), Staff(app)
    early = Bot(app.test_client(), link).until("predict")
    reading = Bot(app.test_client(), link)
    admin.send(f"{admin.home}/state", arm="all", state=state)
    assert told in Bot(app.test_client(), link).page.words
    assert told in reading.step().words
    assert Bot(early.client, link).finish().page.code
    assert len(people(app)) == 1


def test_each_ending_goes_back_to_prolific_with_its_own_code(make):
    app = make(tests=("counterfactual",), arms=("lime",), per_arm=1)
    link = recruit(app, recruiter="prolific", **CODES | {"finished": f" {RETURN}DONE1"})
    assert from_prolific(app, link, "a").step(consent="no").exit == RETURN + "NOPE2"
    failing = from_prolific(app, link, "b").until("quiz")
    failing.fail()
    assert failing.fail().exit == RETURN + "QUIZ3"
    assert from_prolific(app, link, "b").page.exit == RETURN + "QUIZ3"
    assert from_prolific(app, link, "c").finish().page.exit == RETURN + "DONE1"
    late = from_prolific(app, link, "d").page
    assert (late.code, "return your submission" in late.words) == (None, True)


def test_a_recruiters_link_without_its_id_admits_nobody(make):
    app = make()
    unfilled = recruit(app, recruiter="prolific", **CODES)
    for link in (unfilled, unfilled.partition("?")[0], f"{launch(app)}?survey_code=1234"):
        assert "incomplete" in Bot(app.test_client(), link).page.words


def test_a_related_study_bars_its_participants(make):
    earlier, later = make(name="earlier"), make(name="later")
    from_prolific(earlier, recruit(earlier, recruiter="prolific", **CODES), "a").step()
    link = recruit(later, recruiter="prolific", **CODES)
    reading = from_prolific(later, link, "a")
    assert reading.page.kind == "consent"
    recruit(later, recruiter="prolific", **CODES, **{"bar-earlier": "on"})
    assert "related study" in reading.step().words
    assert from_prolific(later, link, "b").step().kind == "quiz"


def test_sona_grants_credit_and_its_code_alone_opens_no_record(make):
    app = make()
    link = recruit(app, recruiter="sona", credit_url=f"{CREDIT}&survey_code=XXXX")
    link = link.replace("%SURVEY_CODE%", "30039")
    assert Bot(app.test_client(), link).step(consent="no").exit is None
    guesser = Bot(app.test_client(), link)
    bot = Bot(app.test_client(), link).until("predict")
    for page in (guesser.step(), Bot(app.test_client(), link).page):
        assert "already begun" in page.words
        assert "/p/" not in page.url + page.text
    assert Bot(bot.client, link).finish().page.exit == f"{CREDIT}&survey_code=30039"
    assert len(people(app)) == 1


def test_a_single_use_link_admits_one_person(make):
    app = make()
    recruit(app, recruiter="lab")
    admin = Staff(app)
    admin.send(f"{admin.home}/invitations", count=2)

    def links():
        return list(csv.DictReader(admin.get(f"{admin.home}/invitations.csv").text.splitlines()))

    first, second = (row["link"] for row in links())
    browser = app.test_client()
    bot = Bot(browser, first).finish()
    assert Bot(app.test_client(), first).page.code == bot.page.code
    assert [row["used"] for row in links()] == ["True", "False"]
    assert Bot(browser, second).step().kind == "quiz"
    admin.send(f"/admin/people/{bot.page.code}/erase", sure="yes")
    for link in (first, second[:-1], launch(app)):
        assert "incomplete" in Bot(app.test_client(), link).page.words


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recruiter": "prolific"}, "needs the completion code"),
        ({"recruiter": "prolific", "finished": "A1", "declined": "A1"}, "its own code"),
        ({"recruiter": "prolific", "finished": "a b"}, "no completion code"),
        ({"recruiter": "sona", "credit_url": "javascript:alert(1)?survey_code="}, "https://"),
        ({"recruiter": "sona", "credit_url": CREDIT}, "survey_code="),
        ({"recruiter": "turk"}, "Choose where"),
    ],
)
def test_unusable_settings_are_refused(make, settings, cause):
    app = make()
    admin = Staff(app)
    page = admin.send(f"{admin.home}/recruit", **settings)
    assert (page.status, cause in page.words) == (400, True)
    assert Bot(app.test_client(), launch(app)).page.kind == "consent"


def test_a_class_of_200_behind_one_address_is_not_throttled(make):
    app = make(per_arm=50)
    link, browser = launch(app), app.test_client(use_cookies=False)
    assert {Bot(browser, link).step().kind for _ in range(200)} == {"quiz"}
