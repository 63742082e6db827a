"""Simulated participants, who take a study through its real pages before anyone is paid."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Flask
from joblib import Parallel, cpu_count, delayed
from sqlalchemy import URL, event
from tqdm import tqdm

from secondguess.app import database, places
from secondguess.app.factory import create_app
from secondguess.app.rehearsal.browser import Browser
from secondguess.app.rehearsal.learner import Learner
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import FILE

MOST = 1000
# Fewer participants than this do not repay a process's start.
FOR_A_PROCESS = 25


def rehearse(folder: str | Path, participants: int = 20, *, seed: int = 0) -> int:
    """Run this many simulated participants in each arm of each test, and return the total.

    They replace an earlier rehearsal of the same materials. People's answers are not touched.
    """
    if not Path(folder, FILE).is_file():
        raise StudyError(f"There is no {FILE} in {folder}. Run `secondguess build {folder}` first.")
    place = Path(folder).resolve(), database.locate(folder)
    with _stage(*place) as app:
        digest = app.config["MATERIALS"]
        arms = _begin(app, digest, participants)
    total = participants * len(arms)
    jobs = max(1, min(cpu_count(), len(arms), total // FOR_A_PROCESS))
    done = Parallel(jobs, return_as="generator_unordered")(
        delayed(_arm_apart)(place, digest, test, arm, participants, seed) for test, arm in arms
    )
    return sum(tqdm(done, "Rehearsing", len(arms), unit="arm", disable=None))


def simulate(app: Flask, digest: str, participants: int, *, seed: int = 0) -> int:
    """Rehearse any version in the app's database, in this process."""
    arms = _begin(app, digest, participants)
    return sum(_arm(app, digest, test, arm, participants, seed) for test, arm in arms)


def _begin(app: Flask, digest: str, participants: int) -> list[tuple[str, str]]:
    """Clear the last rehearsal, and list each test's arms."""
    if not 1 <= participants <= MOST:
        raise StudyError(f"Rehearse from 1 to {MOST:,} participants an arm, not {participants}.")
    places.erase_simulated(app, digest)
    arms = database.of(app).materials(digest).arms
    return [(test, arm) for test in arms for arm in arms[test]]


def _arm(app: Flask, digest: str, test: str, arm: str, participants: int, seed: int) -> int:
    for n in range(participants):
        learner = Learner(random.Random(f"{seed} {test} {arm} {n}"))
        browser = Browser(app, places.enrol_simulated(app, digest, test, arm))
        while page := browser.open():
            browser.submit(page.hidden | learner.fill(page))
    return participants


def _arm_apart(
    place: tuple[Path, URL], digest: str, test: str, arm: str, participants: int, seed: int
) -> int:
    with _stage(*place) as app:
        return _arm(app, digest, test, arm, participants, seed)


@contextmanager
def _stage(folder: Path, url: URL) -> Iterator[Flask]:
    """An app for simulated participants alone, whose answers need not wait for the disk."""
    app = create_app(folder, database_url=url)
    store = database.of(app)
    if store.sqlite:
        # With a write-ahead log, this cannot harm what other connections have committed.
        event.listen(store.engine, "connect", lambda c, _: c.execute("PRAGMA synchronous=NORMAL"))
    try:
        yield app
    finally:
        store.engine.dispose()
