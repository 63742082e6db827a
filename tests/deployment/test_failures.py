"""Failures in mid-study lose no acknowledged answer and double none."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from secondguess.app import database
from tests.app.samples import CLASSES
from tests.deployment.crowd import PEOPLE, Crowd
from tests.deployment.site import deployed
from tests.tools import need

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")


@contextmanager
def study(request, folder, parts):
    """Afterwards everyone finishes, and the export must hold just what was acknowledged."""
    with deployed(request, folder, parts) as site, Crowd(site, site.launch()) as crowd:
        yield site, crowd
        acknowledged = crowd.finish()
        database.of(site.app).engine.dispose()
        responses = site.table("responses")
        stored = responses.answer.astype(str).map(CLASSES.index).groupby(responses.participant)
        assert stored.agg(list).to_dict() == acknowledged
        assert len(responses) == 16 * PEOPLE
        assert site.table("participants").status.tolist() == ["finished"] * PEOPLE
        logs = "".join(log.read_text() for log in folder.glob("*.log"))
        assert not any(bot.page.url.rpartition("/")[2] in logs for bot in crowd.bots)
        if site.proxy:
            assert "127.0.0.1" not in site.proxy.log.read_text()


def assert_told_to_retry(pages):
    assert pages
    assert all(page and "try again" in page.text for page in pages)


def limit_files(processes, size):
    """Writes past this size fail, as on a full disk. Unlike a small disk, it needs no root."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            ids = {"user": process.uids().real, "group": process.gids().real}
            command = [need("prlimit"), f"--pid={process.pid}", f"--fsize={size}:"]
            subprocess.run(command, capture_output=True, **(ids if os.geteuid() == 0 else {}))


@pytest.mark.parametrize(
    "parts", ["serve-sqlite", "gunicorn-sqlite-nginx", "gunicorn-postgresql-nginx"]
)
def test_hard_kills(request, tmp_path, parts):
    with study(request, tmp_path, parts) as (site, crowd):
        for steps in (3, 15, 15) if parts.startswith("serve") else (20,):
            crowd.proceed(steps)
            site.server.kill()
            crowd.suffer()
            site.server.start()
    if site.proxy:
        # A page that was half sent at the kill is cut short, which a browser reports itself.
        assert_told_to_retry([page for page in crowd.setbacks if page])


def test_a_postgresql_restart(request, tmp_path, postgres):
    with study(request, tmp_path, "gunicorn-postgresql") as (site, crowd):
        for mode in ("immediate", "fast"):
            crowd.proceed(18)
            postgres.stop(mode)
            try:
                crowd.suffer()
                assert site.client().get(f"{site.url}/health").status_code == 503
            finally:
                postgres.start()
    assert_told_to_retry(crowd.setbacks)


@linux
def test_a_full_disk_under_sqlite(request, tmp_path):
    with study(request, tmp_path, "serve-sqlite") as (site, crowd):
        # The first tears a write in two. The second stops all writing, also to the server's log.
        for room in (1000, None):
            crowd.proceed(18)
            written = (tmp_path / f"{database.FILE}-wal").stat().st_size
            limit_files(site.server.family(), written + room if room else 0)
            crowd.suffer()
            assert site.client().get(f"{site.url}/health").status_code == 503
            limit_files(site.server.family(), "unlimited")
            assert site.client().get(f"{site.url}/health").status_code == 200
    assert_told_to_retry(crowd.setbacks)


@linux
def test_a_full_disk_under_postgresql(request, tmp_path, postgres):
    """PostgreSQL shuts down when it cannot write its log, and recovers when started again."""
    pid_file = postgres.folder / "data/postmaster.pid"
    with study(request, tmp_path, "serve-postgresql") as (_, crowd):
        crowd.proceed(25)
        leader = psutil.Process(int(pid_file.read_text().split()[0]))
        try:
            limit_files([leader, *leader.children()], 0)
            crowd.suffer()
        finally:
            with suppress(subprocess.CalledProcessError):
                postgres.stop()
            postgres.start()
    assert_told_to_retry(crowd.setbacks)
