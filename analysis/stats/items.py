"""Gains by item and by cell. These describe the sample, and have no intervals."""

import numpy as np
import pandas as pd

from secondguess.analysis.stats.arms import split
from secondguess.analysis.stats.tables import Row, means, table
from secondguess.study_design.materials import CONTROL


def item_gains(responses: pd.DataFrame) -> pd.DataFrame:
    """Each item's pairs of answers, how many were right, and its gain less that of control."""
    frames = []
    for arms in split(responses):
        control = np.full(arms[0].at.items.size, np.nan)
        for arm in arms:
            if arm.pre is None:
                continue
            item, items = arm.at.item, arm.at.items
            gain = means(item, arm.post - arm.pre, items.size)
            columns = {
                "item": items.names,
                "answers": np.bincount(item, minlength=items.size),
                "pre_right": np.bincount(item, arm.pre / 100, items.size),
                "post_right": np.bincount(item, arm.post / 100, items.size),
                "gain": gain,
                "effect": gain - control,
            }
            frames.append(pd.DataFrame(arm.key | columns)[np.isfinite(gain)])
            if arm.name == CONTROL:
                control = gain
    if not frames:
        return table([], "study test arm item answers pre_right post_right gain effect")
    return pd.concat(frames, ignore_index=True)


def cell_gains(responses: pd.DataFrame) -> pd.DataFrame:
    """Accuracy by kind of item."""
    rows: list[Row] = []
    if "cell" in responses:
        codes, names = pd.factorize(responses["cell"])
        marked = responses.assign(kind=np.where(codes < 0, np.nan, codes))
        for arm in (arm for arms in split(marked, ["kind"]) for arm in arms):
            for code in np.argsort(names.astype(str)):
                if (own := arm.columns["kind"] == code).any():
                    pre = np.nan if arm.pre is None else arm.pre[own].mean()
                    post = arm.post[own].mean()
                    counts = {"answers": own.sum(), "pre": pre, "post": post, "gain": post - pre}
                    rows.append(arm.key | {"cell": str(names[code])} | counts)
    return table(rows, "study test arm cell answers pre post gain")
