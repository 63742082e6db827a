"""What a report is made from: one version of one study, or one file of responses."""

from dataclasses import dataclass

import pandas as pd

from secondguess.study_design.materials import Materials
from secondguess.study_design.settings.analysis import Analysis


@dataclass(frozen=True)
class Source:
    """The tables are those of `export`; a file from elsewhere has only `responses` or `votes`.

    A database's tables all start with study, materials, test, arm, participant, status and
    simulated. The status is started, finished, abandoned, screened_out or excluded (by an admin).

    responses: item, phase, correct, cell, answer, model_output, label, rating, seconds,
        answered_at, has_keywords, studied (the ids of the participant's learning examples,
        separated by spaces) and score_NAME. Scores stand on Pre and Post rows alike: the item's
        explanation in the counterfactual test, the mean over `studied` in the forward test, where
        has_keywords is their share.
    participants: started_at, finished_at, reached (intro, pre, post or end: "post" once Pre is
        over), quiz_attempts, failed_checks, exclusion_reason, and question_NAME.
    ratings: item, rating and score_NAME, for both tests.
    votes: one row for each option shown: question, option, votes (1 if chosen, else 0),
        has_keywords and score_NAME.
    """

    name: str
    responses: pd.DataFrame | None = None
    participants: pd.DataFrame | None = None
    ratings: pd.DataFrame | None = None
    votes: pd.DataFrame | None = None
    # Its `analysis` holds the rules as frozen at launch.
    materials: Materials | None = None
    rules_now: Analysis | None = None
    # Some arm is still open, or somebody is still under way.
    interim: bool = False
    # Whether the arms were open at the same times, which makes assignment random.
    concurrent: bool = True
