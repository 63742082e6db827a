import numpy as np
import pandas as pd

from secondguess.analysis import stats
from secondguess.analysis.simulate import Design, World, simulate

HOW = stats.Resampling(replicates=400)


def study(per_arm=12, *, world=None, seed=0, scores=False, **design):
    """A simulated study, with plain text in place of categories."""
    rng = np.random.default_rng(seed)
    table = simulate(world or World(), Design(per_arm, **design), rng, scores=scores)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def grids(responses, arm):
    """Pre and Post in percent, each participants × items."""
    own = responses[responses["arm"] == arm]
    wide = 100.0 * own.pivot(index="participant", columns=["phase", "item"], values="correct")
    return [wide[phase].sort_index(axis=1).to_numpy(float) for phase in ("pre", "post")]


def same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
