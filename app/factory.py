"""The Flask application."""

import os
from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from sqlalchemy import URL
from werkzeug.routing import BaseConverter

from secondguess.app import admin, database, site, studies
from secondguess.app.participant import drawing, entry, pages
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import FILE


class KeyConverter(BaseConverter):
    """Names, hashes and tokens in addresses. Anything else never reaches the database."""

    regex = r"[a-z0-9_-]{1,64}"


def _published(application: WSGIApplication, public_url: str) -> WSGIApplication:
    """Answer as if at `public_url`, whether or not the proxy strips its path. Headers are not
    asked, as anyone could send them."""
    address = urlsplit(public_url)
    if address.scheme not in ("http", "https") or not address.netloc or address.query:
        raise StudyError(f"The public URL must look like https://host/path, not '{public_url}'.")
    prefix = address.path.rstrip("/")

    def published(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
        environ.update(SCRIPT_NAME=prefix, PATH_INFO=path or "/", HTTP_HOST=address.netloc)
        environ["wsgi.url_scheme"] = address.scheme
        return application(environ, start_response)

    return published


def _add_materials(store: database.Database, path: Path) -> str | None:
    if not path.exists():
        return None
    with store.session() as session:
        return studies.add_version(session, path.read_bytes(), studies.COMMAND_LINE).digest


def create_app(
    folder: str | Path | None = ".",
    *,
    database_url: str | URL | None = None,
    public_url: str | None = None,
) -> Flask:
    """Serve every study in the folder's database, after adding the folder's own materials."""
    public_url = (public_url or os.environ.get("SECONDGUESS_PUBLIC_URL", "")).rstrip("/")
    store = database.Database(database_url or database.locate(folder or "."))
    secret = store.secret("key")
    app = Flask("secondguess.app")
    app.extensions["database"] = store
    app.config.update(
        FOLDER=Path(folder or ".").resolve(),
        MATERIALS=_add_materials(store, Path(folder, FILE)) if folder else None,
        PUBLIC_URL=public_url,
        SECRET_KEY=secret,
        MAX_CONTENT_LENGTH=100_000,
        SEND_FILE_MAX_AGE_DEFAULT=3600,
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),
        # Cookies ignore ports, so two servers on one machine need different names.
        SESSION_COOKIE_NAME=f"secondguess-{sha256(secret.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_PATH=f"{urlsplit(public_url).path}/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=public_url.startswith("https:"),
        # Tokens last as long as their session, and no referrer is ever sent to check.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,
    )
    app.url_map.converters["key"] = KeyConverter
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals["drawing"] = drawing
    for blueprint in (site.blueprint, entry.blueprint, pages.blueprint, admin.blueprint):
        app.register_blueprint(blueprint)
    if public_url:
        app.wsgi_app = _published(app.wsgi_app, public_url)  # type: ignore[method-assign,assignment]
    # A server may fork after this, and workers must not share a connection.
    store.engine.dispose()
    return app
