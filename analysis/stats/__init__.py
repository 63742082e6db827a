"""Every number in a report, as pure functions from the responses table to tables."""

from secondguess.analysis.stats.bootstrap import Resampling
from secondguess.analysis.stats.correlations import (
    POOLED,
    Correlations,
    gain_correlations,
    rating_correlations,
)
from secondguess.analysis.stats.effects import Comparison, compare, compare_with_leavers
from secondguess.analysis.stats.items import cell_gains, item_gains
from secondguess.analysis.stats.ratings import rating_effects
from secondguess.analysis.stats.tables import holm
from secondguess.analysis.stats.votes import option_shares, preferences

__all__ = [
    "POOLED",
    "Comparison",
    "Correlations",
    "Resampling",
    "cell_gains",
    "compare",
    "compare_with_leavers",
    "gain_correlations",
    "holm",
    "item_gains",
    "option_shares",
    "preferences",
    "rating_correlations",
    "rating_effects",
]
