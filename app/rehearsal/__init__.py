"""Simulated participants, who take a study through its real pages before anyone is paid."""

import random
from pathlib import Path

from flask import Flask
from tqdm import tqdm

from secondguess.app import database, places
from secondguess.app.factory import create_app
from secondguess.app.rehearsal.browser import Browser
from secondguess.app.rehearsal.learner import Learner
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import FILE

MOST = 1000


def rehearse(folder: str | Path, participants: int = 20, *, seed: int = 0) -> int:
    """Run this many simulated participants in each arm of each test, and return the total.

    They replace an earlier rehearsal of the same materials. People's answers are not touched.
    """
    if not Path(folder, FILE).is_file():
        raise StudyError(f"There is no {FILE} in {folder}. Run `secondguess build` first.")
    app = create_app(folder)
    try:
        return simulate(app, app.config["MATERIALS"], participants, seed=seed)
    finally:
        database.of(app).engine.dispose()


def simulate(app: Flask, digest: str, participants: int, *, seed: int = 0) -> int:
    """Rehearse any version in the app's database."""
    if not 1 <= participants <= MOST:
        raise StudyError(f"Rehearse from 1 to {MOST:,} participants an arm, not {participants}.")
    arms = database.of(app).materials(digest).arms
    places.erase_simulated(app, digest)
    # In rounds, so that an interrupted rehearsal leaves the arms even.
    turns = [(test, arm, n) for n in range(participants) for test in arms for arm in arms[test]]
    for test, arm, n in tqdm(turns, "Rehearsing", unit=" simulated participants", disable=None):
        learner = Learner(random.Random(f"{seed} {test} {arm} {n}"))
        browser = Browser(app, places.enrol_simulated(app, digest, test, arm))
        while page := browser.open():
            browser.submit(page.hidden | learner.fill(page))
    return len(turns)
