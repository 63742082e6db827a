"""Requests to the application, made without a network."""

from io import BytesIO
from urllib.parse import urlencode

from flask import Flask
from werkzeug.test import create_environ, run_wsgi_app

from secondguess.app.rehearsal.page import Page, read
from secondguess.study_design.errors import StudyError


class Browser:
    """Stays on one participant's link, without the cost of Flask's test client."""

    def __init__(self, app: Flask, path: str) -> None:
        self.app = app
        self.environ = create_environ(path, content_type="application/x-www-form-urlencoded")

    def open(self) -> Page | None:
        """The current step, or None on the last page."""
        return read(self._request("GET", b"", expect="200").decode())

    def submit(self, form: dict[str, str]) -> None:
        self._request("POST", urlencode(form).encode(), expect="303")

    def _request(self, method: str, body: bytes, expect: str) -> bytes:
        environ = self.environ | {
            "REQUEST_METHOD": method,
            "CONTENT_LENGTH": str(len(body)),
            "wsgi.input": BytesIO(body),
        }
        content, status, _ = run_wsgi_app(self.app, environ, buffered=True)
        if not status.startswith(expect):
            raise StudyError(
                f"A simulated participant was stopped by '{status}', as a person would be. "
                "Check that the database is running and has space, and that no other rehearsal "
                "of this study has started."
            )
        return b"".join(content)
