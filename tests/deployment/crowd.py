"""People who answer at the same time, note what was acknowledged, and retry when told to."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore
from urllib.parse import urljoin

import requests

from tests.app.bot import Bot, Page
from tests.deployment.servers import wait_until

PEOPLE = 6


class Crowd:
    """Steps are rationed, so that a failure always comes in mid-study."""

    def __init__(self, site, link):
        self.bots = [Bot(site.client(), link) for _ in range(PEOPLE)]
        self.predictions = [[] for _ in self.bots]
        self.acknowledged = []
        # The page that each failed request gave; None if the connection broke.
        self.setbacks = []
        self.permits, self.over = Semaphore(0), False

    def __enter__(self):
        self.pool = ThreadPoolExecutor(PEOPLE)
        self.runs = [self.pool.submit(self._take_part, n) for n in range(PEOPLE)]
        return self

    def __exit__(self, *_):
        self.over = True
        self.permits.release(PEOPLE)
        self.pool.shutdown()

    def _insist(self, send, url, *form):
        """Send until there is an answer other than "try again"."""

        def attempt():
            assert not self.over
            try:
                reply = send(url, *form)
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                return self.setbacks.append(None)
            if reply.status_code != 503:
                return [reply]
            page = Page(url, 503, reply.text)
            if page.kind and form:
                assert page.hidden == form[0], "The retry page must hand the answer back."
            return self.setbacks.append(page)

        return wait_until(attempt)[0]

    def _take_part(self, number):
        bot, whim = self.bots[number], random.Random(number)
        while bot.page.kind and self.permits.acquire() and not self.over:
            page, form = bot.page, bot.form(answer=whim.choice("01"))
            reply = self._insist(bot.client.post, page.url, form)
            assert reply.status_code == 303, reply.text
            self.acknowledged.append(form)
            if "answer" in form:
                self.predictions[number].append(int(form["answer"]))
            # As someone would who never saw the reply.
            if whim.random() < 0.2:
                assert self._insist(bot.client.post, page.url, form).status_code == 303
            url = urljoin(page.url, reply.headers["Location"])
            reply = self._insist(bot.client.get, url)
            bot.page = Page(url, reply.status_code, reply.text)
            assert bot.page.status == 200
            if bot.page.kind:
                turn = int(form.get("turn", -1)) + 1
                assert bot.page.hidden["turn"] == str(turn), "A step was lost or skipped."

    def _wait(self, condition):
        def met():
            for run in self.runs:
                if run.done():
                    run.result()
            return condition()

        wait_until(met)

    def proceed(self, steps):
        """Return after this many steps, while as many again are under way."""
        goal = len(self.acknowledged) + steps
        self.permits.release(2 * steps)
        self._wait(lambda: len(self.acknowledged) >= goal)

    def suffer(self):
        """Return once people have run into the failure."""
        goal = len(self.setbacks) + 2 * PEOPLE
        self.permits.release(PEOPLE)
        self._wait(lambda: len(self.setbacks) >= goal)

    def finish(self):
        """Each person's acknowledged predictions, by their id."""
        self.permits.release(10_000)
        self._wait(lambda: all(run.done() for run in self.runs))
        for run in self.runs:
            run.result()
        return {bot.page.code: own for bot, own in zip(self.bots, self.predictions, strict=True)}
