"""A participant's way from consent to the last page."""

import gzip
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event, exc, func, select

from secondguess.app import database, places
from secondguess.app.export import export
from secondguess.app.models import Answer
from secondguess.study_design.settings.participants import default_wording
from tests.app import samples
from tests.app.bot import Bot, launch

ARMS = ("control", *samples.METHODS)


def table(app, name="responses", **options):
    return export(app.config["FOLDER"], name, **options)


def stored(app):
    with database.of(app).session() as session:
        return session.scalar(select(func.count()).select_from(Answer))


def pages(app, test, arm):
    """Every page of an arm's first sequence, without what is the participant's own."""
    bot = Bot(app.test_client(), places.enrol_simulated(app, app.config["MATERIALS"], test, arm))
    seen = [bot.page]
    while bot.page.kind:
        seen.append(bot.step())
    return [page.text.replace(page.url, "") for page in seen]


def kinds(texts):
    return [match[1] for text in texts if (match := re.search(r'data-step="(\w+)"', text))]


@pytest.mark.parametrize("answer", ["0", "1"])
def test_one_answer_throughout_scores_exactly_half(make, database_url, answer):
    app = make(per_arm=1)
    link = launch(app)
    for _ in range(4):
        Bot(app.test_client(), link).finish(answer=answer)
    accuracy = table(app).groupby(["test", "arm", "phase"]).correct.agg(["mean", "size"])
    assert accuracy.to_numpy().tolist() == [[0.5, 8]] * 8


@pytest.mark.parametrize("kind", ["text", "table"])
def test_an_answer_is_right_when_it_is_the_models_output(make, kind):
    app = make(kind=kind, per_arm=1)
    link = launch(app)
    for _ in range(4):
        bot = Bot(app.test_client(), link)
        while bot.page.kind:
            asked = bot.page.soup.select("#case .input, #edited .input")
            bot.step(answer=int(bool(asked) and asked[-1].span.text == "superb"))
    responses = table(app)
    assert responses.correct.tolist() == [1] * 64
    assert (responses.answer != responses.label).mean() == 0.5


def test_the_steps_come_in_the_protocols_order(make):
    app = make(tests=("forward", "counterfactual", "preference"), arms=ARMS[:2] + ARMS[4:5])
    learn, predict = ["notice", *["learn"] * 4], ["notice", *["predict"] * 8]
    for arm in ("control", "lime"):
        forward, counterfactual = (pages(app, t, arm) for t in ("forward", "counterfactual"))
        assert kinds(forward) == ["quiz", *learn, *predict, "lesson", *learn, *predict]
        assert kinds(counterfactual) == ["quiz", *predict, "lesson", *predict]
        assert kinds(p for p in forward if 'name="rating"' in p) == ["learn"] * 4
        assert kinds(p for p in counterfactual if 'name="rating"' in p) == ["predict"] * 8
    assert kinds(pages(app, "preference", "all")) == ["quiz", "lesson", "lesson", *["vote"] * 8]


@pytest.mark.parametrize("test", ["forward", "counterfactual"])
@pytest.mark.parametrize("kind", ["text", "table"])
def test_arms_look_alike_until_pre_is_over_and_are_never_named(make, test, kind):
    app = make(kind=kind, arms=ARMS, attention_checks=2)
    seen = {arm: pages(app, test, arm) for arm in ARMS}
    lesson = kinds(seen["control"]).index("lesson")
    for arm in ARMS:
        assert seen[arm][:lesson] == seen["control"][:lesson]
        assert seen[arm][lesson] != seen["control"][lesson] or arm == "control"
        words = re.sub(r"<[^>]*>", " ", "".join(seen[arm][:-1])).lower()
        assert not set(ARMS) & set(re.findall(r"\w+", words))
    assert seen["random"][lesson] == seen["lime"][lesson]
    assert kinds(seen["composite"]).count("lesson") == 4


@pytest.mark.parametrize("test", ["forward", "counterfactual"])
def test_no_page_depends_on_the_right_answer(make, test):
    def opposite(item):
        if item.edit:
            return item.replace(edit=item.edit.replace(output=1 - item.edit.output))
        return item.replace(output=1 - item.output, label=1 - item.label)

    first = samples.materials(tests=(test,), arms=("composite",))
    second = first.replace(pools=first.pools | {test: tuple(map(opposite, first.pools[test]))})
    one, other = (
        [page.replace(app.config["MATERIALS"], "") for page in pages(app, test, "composite")]
        for app in (make(first), make(second))
    )
    assert one == other


def test_only_simulated_pages_mark_a_quizs_right_option(make):
    app = make()
    assert "data-right" not in Bot(app.test_client(), launch(app)).until("quiz").page.text
    simulated = pages(app, "forward", "lime")
    assert kinds(p for p in simulated if "data-right" in p) == ["quiz", "lesson"]
    assert all("simulated" in page for page in simulated)


def test_the_task_quiz_has_two_tries(make, database_url):
    app = make(tests=("forward",), arms=("lime",), per_arm=1)
    link = launch(app)
    failing = Bot(app.test_client(), link).until("quiz")
    assert "one more try" in failing.fail().words
    assert "The study ends here" in failing.fail().words
    assert failing.page.code is None
    passing = Bot(app.test_client(), link).until("quiz")
    passing.fail()
    passing.finish()
    people = table(app, "participants")
    assert people.status.tolist() == ["screened_out", "finished"]
    assert people.quiz_attempts.tolist() == [2, 2]


def test_the_lessons_quiz_is_retried_until_right(make):
    app = make()
    bot = Bot(app.test_client(), launch(app)).until("lesson")
    assert table(app, "participants").reached.tolist() == ["post"]
    assert [bot.fail().kind for _ in range(3)] == ["lesson"] * 3
    bot.finish()
    assert table(app, "participants")[["status", "lesson_attempts"]].values.tolist() == [
        ["finished", 4]
    ]


def test_quizzes_can_be_left_out(make):
    assert not any('name="choice"' in page for page in pages(make(quiz=False), "forward", "lime"))


def test_attention_checks_are_spread_out_and_exclude_nobody(make, database_url):
    app = make(tests=("counterfactual",), attention_checks=2)
    steps = kinds(pages(app, "counterfactual", "lime"))
    assert [n for n, kind in enumerate(steps) if kind == "check"] == [6, 17]
    bot = Bot(app.test_client(), launch(app)).until("check")
    bot.fail()
    bot.finish()
    [person] = table(app, "participants").itertuples()
    assert (person.status, person.failed_checks) == ("finished", 1)
    assert len(table(app)) == 16


def test_the_researchers_own_questions(make, database_url):
    questions = [
        {"name": "age", "text": "Age?", "options": ["Under 40", "40 or more"], "required": True},
        {"name": "skipped", "text": "Pets?", "options": ["Yes", "No"]},
        {"name": "comments", "text": "Comments?"},
    ]
    app = make(questions=questions)
    bot = Bot(app.test_client(), launch(app)).until("question")
    assert bot.step(choice="").status == 422
    bot.step(choice=1)
    bot.step(choice="")
    assert bot.step(reply=" Fine\0,\r\nthanks 🙂 ").kind is None
    replies = table(app, "participants").filter(like="question_").fillna("")
    assert replies.values.tolist() == [["40 or more", "", "Fine,\nthanks 🙂"]]


def test_an_incomplete_form_stores_nothing_and_keeps_what_was_chosen(make):
    app = make(tests=("counterfactual",))
    bot = Bot(app.test_client(), launch(app)).until("lesson").until("predict")
    before = stored(app)
    for fields in ({"answer": "2"}, {"answer": "-1"}, {"rating": "8"}, {"answer": 1, "rating": ""}):
        assert bot.step(**fields).status == 422
    assert stored(app) == before
    assert [radio["value"] for radio in bot.page.soup.select("[checked]")] == ["1"]


def test_any_form_gets_a_page(make, database_url):
    app = make(tests=("counterfactual",), quiz=False, per_arm=99)
    link = launch(app)
    bot = Bot(app.test_client(), link).until("predict")
    names = ["answer", "seconds", "turn", "ticket", "materials", "PROLIFIC_PID", "invitation"]
    odd = st.text() | st.sampled_from(["nan", "inf", "-1", "1e999", "\0", "²", "9" * 5000])

    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.dictionaries(st.sampled_from(names), odd))
    def send(fields):
        assert bot.step(**fields).status in (200, 422)
        data = {"consent": "yes", **fields}
        assert bot.client.post(link, data=data, query_string=fields).status_code in (200, 303)

    send()
    assert table(app).seconds.between(0, 600).all()


def test_the_browsers_timing_counts_unless_it_exceeds_the_servers(make):
    app = make()
    bot = Bot(app.test_client(), launch(app)).until("predict")
    for seconds in ("0", "5000", ""):
        bot.step(seconds=seconds)
    first, *rest = table(app).seconds
    assert first == 0
    assert all(0 < seconds < 5000 for seconds in rest)


def test_a_link_resumes_after_a_restart(make, database_url):
    first = make()
    bot = Bot(first.test_client(), launch(first)).until("predict")
    bot.step()
    again = Bot(make().test_client(), bot.page.url)
    assert again.page.text == bot.page.text
    assert again.finish().page.code


def test_withdrawing_erases_the_answers_and_frees_the_place(make, database_url, tmp_path):
    app = make(tests=("forward",), arms=("lime",), per_arm=1)
    link = launch(app)
    bot = Bot(app.test_client(), link).until("lesson")
    own, form = bot.page.url, bot.form()
    assert bot.get(bot.page.soup.select_one("footer a")["href"]).status == 200
    assert stored(app) > 0
    assert "erased" in bot.post(bot.page.url, {}).words
    assert bot.post(own, form).kind is None
    assert stored(app) == 0
    assert table(app, "participants")[["status", "withdrew"]].values.tolist() == [
        ["abandoned", True]
    ]
    assert Bot(app.test_client(), link).page.kind == "consent"


def test_withdrawn_words_leave_the_databases_files(make):
    app = make(questions=[{"name": "comments", "text": "Comments?"}])
    bot = Bot(app.test_client(), launch(app)).finish(reply="a private remark")
    code, files = bot.page.code, list(app.config["FOLDER"].glob("secondguess.db*"))
    assert any(b"a private remark" in file.read_bytes() for file in files)
    assert bot.post(f"{bot.page.url}/withdraw", {}).code == code
    assert not any(b"a private remark" in file.read_bytes() for file in files)


def test_a_failed_write_hands_the_form_back(make, database_url):
    app = make(wording={"retry_button": "Noch einmal"})
    bot = Bot(app.test_client(), launch(app)).until("predict")

    def fail(connection, cursor, statement, *rest):
        if statement.startswith("INSERT INTO answers"):
            raise exc.OperationalError(statement, None, OSError("disk full"))

    event.listen(database.of(app).engine, "before_cursor_execute", fail)
    page = bot.step(answer=1)
    assert (page.status, page.kind) == (503, "retry")
    assert "Noch einmal" in page.words
    event.remove(database.of(app).engine, "before_cursor_execute", fail)
    assert "Question 2 of 8" in bot.step().words
    assert table(app).answer.tolist() == ["good"]


def test_a_long_text_still_makes_a_light_page(make, monkeypatch):
    words = " ".join(f"word{n}" for n in range(1000))
    monkeypatch.setattr(samples, "DECIDERS", (f"dull {words}", f"superb {words}"))
    app = make(tests=("counterfactual",), arms=("composite",))
    bot = Bot(app.test_client(), launch(app)).until("lesson").until("predict")
    sent = bot.client.get(bot.page.url, headers={"Accept-Encoding": "gzip"}).data
    assert len(sent) < 25_000 < len(bot.page.text)
    assert gzip.decompress(sent).decode() == bot.page.text


def test_own_markdown_is_shown_and_stays_text(make):
    attack = "<script>alert(1)</script> [x](javascript:alert(1)) ![](https://example.org/a.png)"
    app = make(
        consent=f"**Our form** {attack} {{{{ 7 * 7 }}}} {{input.upper}}",
        instructions="Our *steps*",
        debrief="Our reasons",
        contact="[the lab](mailto:lab@example.org)",
    )
    bot = Bot(app.test_client(), launch(app))
    main = bot.page.soup.main
    assert main.strong.text == "Our form"
    assert not main.select("script, img, a[href^='javascript']")
    assert "{{ 7 * 7 }} {input.upper}" in main.text
    assert bot.page.soup.footer.a["href"] == "mailto:lab@example.org"
    assert "Our <em>steps</em>" in bot.step().text
    assert "Our reasons" in bot.finish().page.words


@pytest.mark.parametrize("kind", ["text", "table"])
def test_every_word_can_be_replaced(make, kind):
    wording = {
        key: "ж" if isinstance(text, str) else [f"ж{n}" for n in range(len(text))]
        for key, text in default_wording().items()
    }
    tests = ("forward", "counterfactual", "preference")
    app = make(
        kind=kind, tests=tests, arms=ARMS, wording=wording, quiz=False, language="ru", per_arm=1
    )
    own = set(
        re.findall(
            "[a-z]+",
            samples.materials(kind, tests, ARMS).model_dump_json(exclude={"participants"}).lower(),
        )
    )
    link = launch(app)
    for _ in range(2 * len(ARMS) + 1):
        bot = Bot(app.test_client(), link)
        while bot.page.kind:
            words = re.findall("[a-z]+", re.sub(r"<[^>]*>|&\w+;", " ", bot.page.text).lower())
            assert set(words) <= own
            bot.step()
    assert '<html lang="ru">' in bot.page.text
