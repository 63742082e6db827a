"""`study.toml`, data and a model in; `materials.json` out."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from secondguess import __version__, explainers
from secondguess.app.build.designs import DESIGNS
from secondguess.app.build.explaining import Explaining
from secondguess.app.build.workers import cores
from secondguess.study_design.files import whole_file
from secondguess.study_design.materials import FILE, Materials
from secondguess.study_design.pools import Pools
from secondguess.study_design.prepare import prepare
from secondguess.study_design.settings.study import Settings, load

log = logging.getLogger(__name__)


def build(
    folder: str | Path,
    *,
    model: Any = None,
    data: pd.DataFrame | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Materials:
    """Build the study in `folder`, write its `materials.json`, and return the materials.

    `model` (a function or a fitted estimator) and `data` stand in for those that `study.toml`
    names. The work runs in `jobs` processes (all cores by default), or on the Dask cluster at
    `scheduler`; the result is the same. Finished work is kept, so a second build resumes.
    """
    folder = Path(folder)
    settings = load(folder)
    for arm in settings.methods:
        explainers.check(arm, settings.explainers.get(arm))
    # Threaded arithmetic would round differently from one machine to the next.
    with threadpool_limits(1), cores(jobs, scheduler):
        log.info("Reading the data and preparing the model")
        prepared = prepare(folder, settings, model, data)
        work = Explaining(folder, settings, prepared)
        materials = _assemble(settings, Pools(prepared, settings, work.accepts), work)
    items = {item.id: item for pool in materials.pools.values() for item in pool}
    log.info(work.scorer.coverage(items.values()))
    with whole_file(folder / FILE) as file:
        file.write(materials.model_dump_json().encode())
    return materials


def _assemble(settings: Settings, draw: Pools, work: Explaining) -> Materials:
    designs = {test: kind(draw, work) for test, kind in DESIGNS.items() if test in settings.tests}
    for design in designs.values():
        design.explain()
    orders = {test: designs[test].sequences() for test in settings.tests}

    provenance = draw.prepared.provenance | draw.describe()
    provenance |= {f"arm {arm}": work.describe(arm) for arm in work.arms}
    provenance["keywords"] = work.scorer.description
    provenance["software"] = f"The materials were built with secondguess {__version__}."
    return Materials(
        name=settings.name,
        title=settings.title,
        seed=settings.seed,
        classes=draw.classes,
        arms={test: designs[test].arms() for test in settings.tests},
        pools={name: pool for design in designs.values() for name, pool in design.pools.items()},
        sequences=orders,
        participants=settings.participants,
        analysis=settings.analysis,
        audit=tuple(row for test in orders for row in designs[test].audit(orders[test])),
        provenance=provenance,
    )
