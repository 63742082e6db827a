"""1,000 participants at once on `secondguess serve`, each answering every 8 seconds.

They arrive, answer, and go on answering while an analyst runs one report after another. Each keeps
a connection open, as a browser does. A wait runs from when an answer was due until its next page is
in, so a server that falls behind cannot hide it. The client shares the server's cores.
"""

import asyncio
import random
import re
import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from flask import Flask
from sqlalchemy import func, select, update

from benchmarks.served import ITEMS, study
from secondguess.app import database
from secondguess.app.models import Answer, Participant
from tests.app.bot import Bot, Http, Page, Staff
from tests.deployment.servers import Serve, Server

PEOPLE, EVERY, TIMEOUT, TARGET = 1000, 8, 15, 0.2
PERIOD = 32
PERIODS = ("1,000 arrive in 32 s", "All answer", "All answer, and an analyst runs reports")
# Enough for the report to have 1,000 finished participants.
STORED = 68_000
# The first step of Post: after the quiz, a notice, Pre, the lesson and another notice.
POST = ITEMS + 4


class Browser(Bot):
    """The tests' bot, on a connection light enough for a thousand to share one thread."""

    def __init__(self, port: int) -> None:
        self.port, self.reader, self.writer = port, None, None

    async def _exchange(self, request: bytes) -> bytes:
        # Like a browser, try once more if the server had closed a connection that was idle.
        if self.writer:
            with suppress(ConnectionError, asyncio.IncompleteReadError):
                self.writer.write(request)
                return await self.reader.readuntil(b"\r\n\r\n")
            self.writer.close()
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.writer.write(request)
        return await self.reader.readuntil(b"\r\n\r\n")

    async def fetch(self, path: str, form: dict[str, str] | None = None) -> Page:
        body = urlencode(form or {})
        request = (
            f"{'POST' if form else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            "Content-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        head = (await self._exchange(request.encode())).decode()
        text = await self.reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))
        status = int(head.split()[1])
        if status == 303:
            return await self.fetch(re.search(r"Location: (\S+)", head)[1])
        if status != 200:
            raise ConnectionError(f"status {status}")
        return Page(path, status, text.decode())

    async def answer(self) -> None:
        self.page = await self.fetch(self.page.url, self.form(answer=random.choice("01")))

    async def join(self, link: str) -> None:
        self.page = await self.fetch(link)
        for asset in re.findall(r'"(/static/[^"]+)"', self.page.text):
            await self.fetch(asset)
        self.page = await self.fetch(link, self.form())
        assert self.page.kind == "quiz"


class Run:
    def __init__(self, app: Flask, server: Server, link: str) -> None:
        self.app, self.server, self.link = app, server, link
        self.analyst = Staff(app, "analyst", client=Http(), root=server.url)
        self.waits, self.errors = defaultdict(list), Counter()
        self.answers, self.reports = 0, []
        self.start = time.monotonic() + 1

    async def _until(self, second: float) -> None:
        await asyncio.sleep(self.start + second - time.monotonic())

    async def _timed(self, action: Awaitable[None], due: float) -> None:
        await asyncio.wait_for(action, TIMEOUT)
        self.waits[due // PERIOD].append(time.monotonic() - self.start - due)

    def _skip_ahead(self, page: Page) -> None:
        person = update(Participant).where(Participant.token == page.url.rpartition("/")[2])
        with database.of(self.app).engine.begin() as connection:
            connection.execute(person.values(position=POST))

    async def participant(self, number: int) -> None:
        browser, due = Browser(self.server.port), random.uniform(0, PERIOD)
        await self._until(due)
        try:
            await self._timed(browser.join(self.link), due)
            # So short a run would never reach the explanations, so half are moved there.
            if number % 2:
                await asyncio.to_thread(self._skip_ahead, browser.page)
                browser.page = await asyncio.wait_for(browser.fetch(browser.page.url), TIMEOUT)
            while (due := due + EVERY) < PERIOD * len(PERIODS):
                await self._until(due)
                await self._timed(browser.answer(), due)
                self.answers += 1
        except (OSError, asyncio.IncompleteReadError):
            self.errors[due // PERIOD] += 1
        if browser.writer:
            browser.writer.close()

    def _report(self) -> None:
        begun = time.monotonic()
        assert self.analyst.get(f"{self.analyst.home}/report").status == 200
        self.reports.append(time.monotonic() - begun)

    async def everything(self) -> None:
        crowd = asyncio.gather(*map(self.participant, range(PEOPLE)))
        await self._until(2 * PERIOD)
        while not crowd.done():
            await asyncio.to_thread(self._report)
        await crowd


def stored(app: Flask) -> int:
    with database.of(app).session() as session:
        return session.scalar(select(func.count()).select_from(Answer))


def main() -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        app, link = study(Path(scratch), STORED)
        before = stored(app)
        with Serve(Path(scratch)) as server:
            # Only now, so that the server starts with the limit that a user's would have.
            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * PEOPLE), hard))
            run = Run(app, server, link)
            asyncio.run(run.everything())
            cpu = sum(server.family()[0].cpu_times()[:2])
        kept = stored(app) - before
    print("| 1,000 participants | Steps | Errors | Median | 95th percentile | Longest | Target |")
    print("|---|---|---|---|---|---|---|")
    for number, name in enumerate(PERIODS):
        waits, errors = run.waits[number] or [TIMEOUT], run.errors[number]
        high = np.percentile(waits, 95)
        met = "met" if high < TARGET and not errors else "NOT met"
        print(
            f"| {name} | {len(run.waits[number]):,} | {errors} | {1000 * np.median(waits):,.0f} ms "
            f"| {1000 * high:,.0f} ms | {1000 * max(waits):,.0f} ms "
            f"| no errors, under {1000 * TARGET:.0f} ms: {met} |"
        )
    print(
        f"\n{run.answers:,} answers were acknowledged and {kept:,} stored. The server used "
        f"{cpu:.0f} s of CPU. {len(run.reports)} reports took {np.mean(run.reports):.1f} s each."
    )


if __name__ == "__main__":
    main()
