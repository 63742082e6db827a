"""`secondguess serve`: the app under waitress."""

import logging
import secrets
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from flask import Flask, url_for
from waitress import create_server, wasyncore

from secondguess.app import accounts, database, studies
from secondguess.app.factory import create_app
from secondguess.app.models import Version
from secondguess.app.participant.recruiters import study_link
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import FILE

# Two may be waiting for jobs. More threads only queue for SQLite's lock, which is not fair.
THREADS = 4
REST_SECONDS = 2e-6


def _note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StudyError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error


def _connection_limit() -> int:
    """Browsers hold their connections open, and each takes one of the process's files."""
    if sys.platform == "win32":
        return 500  # all that select() can watch there
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(8192, hard % 2**63)), hard))
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 8192) // 2


def _announce(app: Flask, base_url: str, launch: bool) -> None:
    with database.of(app).session() as session, app.test_request_context(base_url=base_url):
        if digest := app.config["MATERIALS"]:
            version = session.get_one(Version, digest)
            # What an admin has paused or closed stays so when the server restarts.
            if launch and (waiting := [arm for arm in version.arms if arm.state == "draft"]):
                studies.set_state(session, waiting, "open", studies.COMMAND_LINE)
                session.commit()
            if all(arm.state != "open" for arm in version.arms):
                _note(f"No arm of version {digest} is open. Launch them on the admin's page.")
            print("Participants:", study_link(version.study))
        if not accounts.has_admin(session):
            app.config["OWNER_KEY"] = secrets.token_hex(16)
            _note("The Admin link signs you in until the server stops, so keep it to yourself.")
        link = url_for("admin.overview.index", key=app.config.get("OWNER_KEY"), _external=True)
        print("Admin:", link, flush=True)


def _run(connections: dict[int, object]) -> None:
    """Waitress's loop, with rests. Each pass looks at every open connection while it holds the
    interpreter's lock, so in a crowd, passes back to back would starve the threads that answer."""
    while True:
        wasyncore.loop(timeout=1, use_poll=True, map=connections, count=1)
        time.sleep(REST_SECONDS * len(connections))


def serve(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    launch: bool = False,
    public_url: str | None = None,
) -> None:
    """Print the links, and serve until interrupted. Port 0 picks a free one."""
    if not Path(folder, FILE).exists() and (launch or Path(folder, "study.toml").exists()):
        raise StudyError(f"{folder} has no {FILE}. Run `secondguess build {folder}` first.")
    with _listen(host, port) as listener:
        app = create_app(folder, public_url=public_url)
        # Waitress warns whenever a request waits for a thread, which is normal in a rush.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        connections: dict[int, object] = {}
        server = create_server(
            app,
            map=connections,
            sockets=[listener],
            threads=THREADS,
            connection_limit=_connection_limit(),
            channel_timeout=30,
            cleanup_interval=5,
            max_request_body_size=(studies.MAX_MEGABYTES + 10) * 10**6,
            ident="secondguess",
        )
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
            host, f"[{host}]" if ":" in host else host
        )
        local = f"http://{name}:{listener.getsockname()[1]}"
        _announce(app, app.config["PUBLIC_URL"] or local, launch)
        with suppress(KeyboardInterrupt):
            _run(connections)
        server.task_dispatcher.shutdown()
