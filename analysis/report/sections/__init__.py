"""The report's sections, in order. Each is a function from the findings to blocks."""

from secondguess import __version__
from secondguess.analysis.report.blocks import SIMULATED, Document
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.sections import answer, arms, details, methods, metrics, people
from secondguess.analysis.report.wording import listing

SECTIONS = {
    "The answer": answer.answer,
    "Effects": arms.effects,
    "Gains": arms.gains,
    "Pooled results": arms.pooled,
    "Automatic metrics": metrics.correlations,
    "Preferences": metrics.preferences,
    "Ratings": details.ratings,
    "Items": details.items,
    "Participants": people.participants,
    "Changes since launch": people.changes,
    "Methods": methods.methods,
}


def compose(found: Findings) -> Document:
    titles = dict.fromkeys(s.materials.title if s.materials else s.name for s in found.studies)
    title = listing(titles) if len(titles) <= 3 else f"{len(titles)} studies"
    marks = ["simulated"] * found.simulated + ["interim"] * found.interim
    stamp = [
        *[SIMULATED] * found.simulated,
        f"secondguess {__version__}",
        f"{found.how.method} bootstrap, {found.how.replicates:,} replicates, seed {found.how.seed}",
        *(f"materials of {study}: {digest}" for study, digest in found.materials.items()),
    ]
    return Document(
        title=f"{title} ({', '.join(marks)})" if marks else title,
        sections={name: blocks for name, section in SECTIONS.items() if (blocks := section(found))},
        stamp="; ".join(stamp) + ".",
        simulated=found.simulated,
    )
