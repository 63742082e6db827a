"""What a report is made from: one version of one study, or one file of responses."""

from dataclasses import dataclass

import pandas as pd

from secondguess.study_design.materials import Materials
from secondguess.study_design.settings.analysis import Analysis


@dataclass(frozen=True)
class Source:
    """The tables are those of `export`; a file from elsewhere has only `responses` or `votes`.

    `secondguess export --table codebook` explains every column.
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
