"""The entry for WSGI servers: `SECONDGUESS_FOLDER=my-study gunicorn --threads 8 wsgi:app`."""

import os

from secondguess.app.factory import create_app

app = application = create_app(os.environ.get("SECONDGUESS_FOLDER", "."))
