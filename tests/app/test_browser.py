"""The pages in real Chromium, on a phone's screen."""

from pathlib import Path
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from secondguess.app.export import export
from tests.app import samples
from tests.app.bot import PASSWORD, RIGHT, Bot, Staff, launch
from tests.tools import need

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
QUESTIONS = [
    {"name": "age", "text": "Your age?", "options": ["Under 40", "40 or more"]},
    {"name": "comments", "text": "Any comments?"},
]


@pytest.fixture(scope="module")
def chromium():
    path = need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Serves an app on loopback, and opens a page of it that must raise no error."""
    servers, contexts, errors = [], [], []

    def visit(app, path, **options):
        servers.append(make_server("127.0.0.1", 0, app, threaded=True))
        Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        root = f"http://127.0.0.1:{servers[-1].port}"
        size = {"width": 360, "height": 740}
        contexts.append(chromium.new_context(base_url=root, viewport=size, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and errors.append(m.text))
        page.on("request", lambda r: r.url.startswith(root) or errors.append(r.url))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    for server in servers:
        server.shutdown()
        server.server_close()
    assert errors == []


def check(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.title()
    # Preloading would fetch the stylesheet in a way that the pages' policy forbids.
    results = Axe().run(page, options=WCAG | {"preload": False, "resultTypes": ["violations"]})
    assert results.violations_count == 0, results.generate_report()


def right_option(page):
    labels = [label.strip() for label in page.locator(".options label").all_inner_texts()]
    return next((n for n, label in enumerate(labels) if label in RIGHT), 0)


def test_the_forward_test_is_finished_without_scripts(make, visit):
    app = make(tests=("forward",), arms=("lime",))
    page = visit(app, launch(app), java_script_enabled=False)
    while page.locator("#step").count():
        page.context.clear_cookies()
        if page.locator(".options").count():
            page.locator(".options input").nth(right_option(page)).check(force=True)
        if page.locator(".rating").count():
            page.locator(".rating input").last.check(force=True)
        with page.expect_navigation():
            page.locator("#step button").first.click(force=True)
    responses = export(app.config["FOLDER"])
    assert responses.participant.tolist() == [page.inner_text("#code")] * 16
    assert responses.correct.mean() == 0.5


def test_the_counterfactual_test_is_finished_by_keyboard(make, visit):
    app = make(kind="table", tests=("counterfactual",), arms=("anchor",))
    page = visit(app, launch(app))
    with page.expect_navigation():
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    while page.locator("#step").count():
        if page.locator("[name=answer]").count():
            page.keyboard.type("25" if page.locator(".rating").count() else "12")
        elif page.locator(".options").count():
            page.keyboard.type(str(right_option(page) + 1))
        with page.expect_navigation():
            page.keyboard.press("Enter")
    responses = export(app.config["FOLDER"])
    assert responses.answer.tolist() == ["good"] * 16
    assert responses.rating.dropna().tolist() == [5] * 8
    assert (responses.seconds > 0).all()


@pytest.mark.parametrize(
    ("kind", "test"), [("text", "forward"), ("table", "counterfactual"), ("text", "preference")]
)
def test_each_kind_of_page_is_accessible_light_and_fits(make, visit, kind, test):
    arms = ("composite",) if test != "preference" else ("lime", "anchor", "boundary", "expert")
    app = make(kind=kind, tests=(test,), arms=arms, attention_checks=1, questions=QUESTIONS)
    bot = Bot(app.test_client(), launch(app))
    page, seen = visit(app, bot.page.url), set()
    files = ("style.css", "participant.js", "icon.svg")
    assets = sum(Path(app.static_folder, name).stat().st_size for name in files)
    # What does not depend on the test is looked at once.
    if test != "forward":
        seen = {"consent", "quiz", "notice", "check", "question", None}
    while True:
        assert len(bot.page.text.encode()) + assets < 40_000
        traits = [bot.page.find(r"<h1>(Reading.*?)<"), bot.page.find('name="(rating|reply)"')]
        if not seen & {bot.page.kind, look := (bot.page.kind, *traits)}:
            seen.add(look)
            page.goto(bot.page.url)
            check(page)
        if not bot.page.kind:
            break
        bot.step()
    page.goto(f"{bot.page.url}/withdraw")
    check(page)


def test_a_wide_screen_pairs_the_copies_and_ends_below_the_explanation(make, visit):
    app = make(kind="table", tests=("counterfactual",), arms=("composite",))
    page = visit(app, Bot(app.test_client(), launch(app)).until("lesson").until("predict").page.url)
    page.set_viewport_size({"width": 1200, "height": 700})
    case, edited, explanation, button = (
        page.locator(part).bounding_box() for part in ("#case", "#edited", ".explanation", "button")
    )
    assert edited["y"] == case["y"]
    assert edited["x"] > case["x"] + case["width"]
    assert button["y"] > explanation["y"] + explanation["height"] - 150


def test_a_long_word_does_not_widen_the_page(make, visit, monkeypatch):
    monkeypatch.setattr(samples, "DECIDERS", ("d" * 80, "s" * 80))
    monkeypatch.setattr(samples, "CLASSES", ("b" * 60, "g" * 60))
    for kind in ("text", "table"):
        app = make(kind=kind, name=kind, tests=("counterfactual",), arms=("composite",))
        bot = Bot(app.test_client(), launch(app)).until("lesson").until("predict")
        assert visit(app, bot.page.url).evaluate("document.documentElement.scrollWidth") <= 360


def test_an_admin_launches_arms_and_watches_them_fill(make, visit):
    app = make(tests=("counterfactual",), arms=("lime",))
    home = Staff(app).home
    page = visit(app, "/admin/")
    check(page)
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="A study of films").click()
    page.clock.install()
    with page.expect_navigation():
        page.get_by_role("button", name="Launch all").click()
    link = "/join/" + page.input_value("#link").rpartition("/")[2]
    person = Bot(app.test_client(), link).finish().page.code
    page.clock.fast_forward(6000)
    expect(page.locator(".lines")).to_contain_text("1 of 48 finished", timeout=120_000)
    tabs = [home + tab for tab in ("", "/recruit", "/people", "/results")]
    others = ["", "plan", "log", f"people/{person}", "arms/1/preview?at=4"]
    for path in tabs + [f"/admin/{other}" for other in others]:
        page.goto(path)
        check(page)
