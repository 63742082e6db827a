"""A participant and an admin who know only what the pages show, and fill in the real forms."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

from secondguess.app import accounts, database, studies
from secondguess.app.models import Version
from secondguess.study_design.settings.participants import default_wording

RIGHT = {text[1] for key, text in default_wording().items() if key.endswith("_quiz")}
PASSWORD = "a password for tests"


def launch(app, digest=None):
    """Open every arm, and give the path of the study's link."""
    with database.of(app).session() as session:
        version = session.get_one(Version, digest or app.config["MATERIALS"])
        studies.set_state(session, version.arms, "open", "tests")
        session.commit()
        return f"/join/{version.study.key}"


class Http:
    """In place of Flask's test client, for a server on loopback. Links must be whole URLs."""

    def __init__(self):
        self.session = requests.Session()
        self.session.trust_env = False

    def get(self, url):
        return self.session.get(url, allow_redirects=False, timeout=60)

    def post(self, url, data):
        return self.session.post(url, data=data, allow_redirects=False, timeout=60)


@dataclass
class Page:
    url: str
    status: int
    text: str

    @cached_property
    def soup(self):
        return BeautifulSoup(self.text, "html.parser")

    @property
    def words(self):
        return " ".join(self.soup.body.get_text(" ").split())

    def find(self, pattern):
        match = re.search(pattern, self.text, re.DOTALL)
        return match and unescape(match[1])

    @property
    def kind(self):
        """The step's kind; None on a last page."""
        return self.find(r'<form id="step"[^>]* data-step="(\w+)"')

    @property
    def code(self):
        return self.find(r'<code id="code">(.*?)<')

    @property
    def exit(self):
        return self.find(r'<a id="return"[^>]* href="(.*?)"')

    @property
    def hidden(self):
        fields = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.text)
        return {name: unescape(value) for name, value in fields}

    def options(self, name):
        """Each radio button's value, by its label."""
        radios = re.findall(rf'name="{name}" value="(\w+)"[^>]*>(.*?)</label>', self.text)
        return {unescape(label.strip()): value for value, label in radios}


class Visitor:
    def __init__(self, client):
        self.client = client

    def _follow(self, url, response):
        while response.status_code == 303:
            url = urljoin(url, response.headers["Location"])
            response = self.client.get(url)
        self.page = Page(url, response.status_code, response.text)
        return self.page

    def get(self, url):
        return self._follow(url, self.client.get(url))

    def post(self, url, data):
        return self._follow(url, self.client.post(url, data=data))


class Bot(Visitor):
    """Passes quizzes and checks, and otherwise takes the first option."""

    def __init__(self, client, link):
        super().__init__(client)
        self.get(link)

    def form(self, **fields):
        """What this step's form would send. `fields` count only where the form has them."""
        page, data = self.page, self.page.hidden
        if page.kind == "retry":
            return data
        if page.kind == "consent":
            data["consent"] = "yes"
        if 'name="reply"' in page.text:
            data["reply"] = "Nothing to add"
        for name in ("answer", "rating", "choice"):
            if options := page.options(name):
                right = RIGHT | {page.find(r"choose <strong>(.*?)<")}
                # A lesson in other wording is passed by trying each option in turn.
                guess = int(data["turn"]) % len(options) if page.kind == "lesson" else 0
                data[name] = next(
                    (options[o] for o in options if o in right), [*options.values()][guess]
                )
        return data | {name: value for name, value in fields.items() if name in data}

    def step(self, **fields):
        if self.page.kind == "retry" and 'method="get"' in self.page.text:
            return self.get(self.page.url)
        return self.post(self.page.url, self.form(**fields))

    def until(self, kind, **fields):
        for _ in range(1000):
            if self.page.kind == kind:
                return self
            assert self.page.kind, f"The study ended before any {kind} step: {self.page.words}"
            assert self.step(**fields).status == 200, self.page.words
        raise AssertionError("The study does not end.")

    def finish(self, **fields):
        return self.until(None, **fields)

    def fail(self):
        """Give a wrong answer to a quiz or a check."""
        right = self.form()["choice"]
        return self.step(choice=next(v for v in self.page.options("choice").values() if v != right))


class Staff(Visitor):
    """Signed in through the real form, with an account made for the purpose."""

    def __init__(self, app, role="admin", client=None, root=""):
        super().__init__(client or app.test_client())
        with database.of(app).session() as session:
            accounts.save(session, role, PASSWORD, role)
        self.home = f"{root}/admin/versions/{app.config['MATERIALS']}"
        self.token = self.get(f"{root}/admin/sign-in").hidden["csrf_token"]
        self.token = self.send(self.page.url, name=role, password=PASSWORD).hidden["csrf_token"]

    def send(self, url, **fields):
        return self.post(url, {"csrf_token": self.token, **fields})
