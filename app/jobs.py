"""Slow work for the admins' pages, in a child process of low priority.

In the server itself it would hold the interpreter's lock, and participants would wait.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from threading import BoundedSemaphore
from typing import IO, TYPE_CHECKING, Any

from secondguess.study_design.errors import StudyError

if TYPE_CHECKING:
    from secondguess.analysis.source import Source

# Each job keeps one of the server's threads waiting.
AT_ONCE = 2
MINUTES = 15
REFUSED = 3
_slots = BoundedSemaphore(AT_ONCE)


class BusyError(StudyError):
    pass


def run(job: str, **arguments: Any) -> IO[bytes]:
    """What the job wrote, as an open file that vanishes when closed."""
    if not _slots.acquire(blocking=False):
        raise BusyError("Other reports or downloads are being made. Try again in a moment.")
    try:
        output = tempfile.TemporaryFile()  # noqa: SIM115
        # -P keeps the working folder, which may hold anyone's modules, off the child's path.
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, job],
            input=json.dumps(arguments).encode(),
            stdout=output,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            timeout=60 * MINUTES,
        )
    except subprocess.TimeoutExpired as error:
        raise StudyError(f"That took over {MINUTES} minutes. Use the command line.") from error
    finally:
        _slots.release()
    output.seek(0)
    if child.returncode == 0:
        return output
    with output:
        if child.returncode == REFUSED:
            raise StudyError(output.read().decode())
    raise StudyError(f"The {job} failed. The server's log says why; no answer was lost.")


def _sources(url: str, folder: str, **which: Any) -> list["Source"]:
    from secondguess.app.database import Database
    from secondguess.app.export import stored_sources

    return stored_sources(Database(url), Path(folder), **which)


def report(out: IO[bytes], method: str, links: dict[str, str], **data: Any) -> None:
    """The page's content security policy on one line, then the page."""
    from secondguess.analysis.report.html import POLICY
    from secondguess.analysis.report.result import analyse

    page = analyse(_sources(**data), method=method).html(links=links)
    out.write(f"{POLICY}\n{page}".encode())


def archive(out: IO[bytes], method: str, **data: Any) -> None:
    from secondguess.analysis.report.result import analyse

    out.write(analyse(_sources(**data), method=method).archive())


def export(out: IO[bytes], url: str, folder: str, **which: Any) -> None:
    from secondguess.app.database import Database
    from secondguess.app.export import stored_table, write_csv

    write_csv(stored_table(Database(url), **which), out)


def rehearse(out: IO[bytes], url: str, folder: str, digest: str, participants: int) -> None:
    from secondguess.app.factory import create_app
    from secondguess.app.rehearsal import simulate

    simulate(create_app(None, database_url=url), digest, participants)


def plan(
    out: IO[bytes], url: str, folder: str, pilot: dict[str, Any] | None, options: dict[str, Any]
) -> None:
    from secondguess.analysis import plan as planning
    from secondguess.analysis.report.sample import counted

    answers = counted(_sources(url, folder, **pilot)).answers if pilot else None
    out.write(planning.plan(pilot=answers, **options).html().encode())


def main(name: str) -> int:
    if hasattr(os, "nice"):
        os.nice(19)
    job: Any = {job.__name__: job for job in (report, archive, export, rehearse, plan)}[name]
    out = sys.stdout.buffer
    try:
        with redirect_stdout(sys.stderr):
            job(out, **json.load(sys.stdin))
    except StudyError as error:
        out.write(str(error).encode())
        return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
