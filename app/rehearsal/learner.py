"""A simple learner, who links the cues on a page to the model's outputs.

It knows no language and nothing of the model. It is for testing a study, and its gains are no
forecast of people's.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import fmean

from secondguess.app.rehearsal.page import Page

# How far an example moves a belief: alone, and through its explanation's strongest cue.
FROM_EXAMPLE, FROM_EXPLANATION = 0.1, 2.0
# The emphasis that an edit must remove for a flip to seem likely.
TIPPING_POINT = 0.25
SLIP = 0.1  # the chance of a wrong first try at a quiz


class Learner:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.memory = rng.uniform(0.5, 1)  # the share of examples that stick
        self.trust = rng.lognormvariate(0, 0.4)  # in explanations
        self.noise = rng.uniform(0.2, 0.6)
        self.lapses = rng.uniform(0, 0.25)  # the share of answers that are guesses
        self.caution = rng.gauss(0.1, 0.15)  # a leaning to "the edit changes nothing"
        self.leniency = rng.gauss(0, 0.8)
        self.pace = rng.lognormvariate(math.log(8), 0.3)  # seconds a page
        self.beliefs: defaultdict[str, dict[str, float]] = defaultdict(dict)  # by class, then cue
        self.slipped = False

    def fill(self, page: Page) -> dict[str, str]:
        """The form's fields. Reading a page that shows an output also teaches."""
        seconds = self.pace * (1 + 0.5 * len(page.explanations)) * self.rng.lognormvariate(0, 0.4)
        form = {"seconds": f"{seconds:.2f}"}
        if page.options.get("answer"):
            form["answer"] = self._predict(page)
        if "rating" in page.options:
            appeal = self._appeal(page, page.explanations[0]) if page.explanations else 0
            rating = round(self.rng.gauss(3.5 + self.leniency + 2 * appeal, 1))
            form["rating"] = str(min(max(rating, 1), 7))
        if "choice" in page.options:
            form["choice"] = self._choose(page)
        if page.asks_reply:
            form["reply"] = "simulated"
        if page.kind in ("learn", "predict", "vote") and self.rng.random() < self.memory:
            self._study(page)
        return form

    def _study(self, page: Page) -> None:
        if page.output is None:
            return
        beliefs = self.beliefs[page.output]
        for cue, emphasis in zip(page.cues, _standing_out(page), strict=True):
            lesson = FROM_EXAMPLE + FROM_EXPLANATION * self.trust * emphasis
            old = beliefs.get(cue, 0)
            # Repetition teaches less and less, so common words do not drown the rest.
            beliefs[cue] = old + lesson / (1 + 4 * abs(old))

    def _support(self, name: str, cues: Sequence[str]) -> float:
        beliefs = self.beliefs[name]
        return sum(beliefs.get(cue, 0) for cue in set(cues))

    def _predict(self, page: Page) -> str:
        options = page.options["answer"]
        if self.rng.random() < self.lapses:
            return self.rng.choice(list(options))
        return max(options, key=lambda v: self.rng.gauss(self._case(page, options[v]), self.noise))

    def _case(self, page: Page, name: str) -> float:
        """How much speaks for a class. After an edit, only what changed does."""
        if not page.edited:
            return self._support(name, page.cues)
        change = self._support(name, page.edited) - self._support(name, page.cues)
        if name != page.output:
            return change
        if any(emphasis := _standing_out(page)):
            lost = sum(e for c, e in zip(page.cues, emphasis, strict=True) if c not in page.edited)
            change += 2 * self.trust * (TIPPING_POINT - lost)
        return change + self.caution

    def _appeal(self, page: Page, emphasis: Sequence[float]) -> float:
        """Learners like an explanation that singles out few cues, and those they believe in."""
        if not (total := sum(map(abs, emphasis))):
            return 0
        beliefs = self.beliefs[page.output or ""]
        agreement = sum(e * beliefs.get(c, 0) for c, e in zip(page.cues, emphasis, strict=True))
        return (max(emphasis) + agreement) / total

    def _choose(self, page: Page) -> str:
        options = list(page.options["choice"])
        if page.kind == "vote":
            appeals = [self.rng.gauss(self._appeal(page, e), self.noise) for e in page.explanations]
            return options[appeals.index(max(appeals))]
        if page.taught is None:
            return self.rng.choice(options)
        self.slipped = page.kind != "check" and not self.slipped and self.rng.random() < SLIP
        return next(o for o in options if o != page.taught) if self.slipped else page.taught


def _standing_out(page: Page) -> list[float]:
    """Each cue's emphasis over the average one's: shading everything alike says nothing."""
    if len(page.explanations) != 1 or not page.cues:
        return [0.0] * len(page.cues)
    mean = fmean(page.explanations[0])
    return [emphasis - mean for emphasis in page.explanations[0]]
