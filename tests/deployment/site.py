"""A deployed secondguess: a database, a server and perhaps a proxy."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
from flask import Flask

from secondguess.app import database
from secondguess.app.export import stored_table
from secondguess.app.factory import create_app
from tests.app import samples
from tests.app.bot import Http, launch
from tests.deployment.servers import Gunicorn, Nginx, Serve, Server
from tests.tools import need


@dataclass
class Site:
    server: Server
    proxy: Nginx | None
    # On the same database, for looking behind the pages.
    app: Flask

    @property
    def url(self):
        return (self.proxy or self.server).url

    def client(self):
        client = Http()
        if self.proxy:
            client.session.verify = str(self.proxy.certificate)
        return client

    def launch(self):
        return self.url + launch(self.app)

    def table(self, table, study="films"):
        return stored_table(database.of(self.app), table=table, name=study, simulated=False)


@contextmanager
def deployed(request, folder, parts):
    """`parts` names a server, a database and any proxy, as in "gunicorn-postgresql-nginx"."""
    pytest.importorskip("gunicorn", reason="these tests need a Unix system")
    samples.write(folder, samples.materials(tests=("counterfactual",)))
    url = request.getfixturevalue("postgres").fresh() if "postgresql" in parts else None
    proxy = Nginx(folder, need("nginx"), need("openssl")) if "nginx" in parts else None
    server = (Gunicorn if "gunicorn" in parts else Serve)(
        folder,
        SECONDGUESS_FOLDER=folder,
        SECONDGUESS_DATABASE_URL=url,
        SECONDGUESS_PUBLIC_URL=proxy and proxy.url,
    )
    with ExitStack() as stack:
        stack.enter_context(server)
        # The workers, not this process, must be the ones that race to set the database up.
        assert Http().get(f"{server.url}/health").json() == {"status": "ok"}
        if proxy:
            stack.enter_context(proxy.front(server))
        app = create_app(folder, database_url=url or f"sqlite:///{folder / database.FILE}")
        stack.callback(database.of(app).engine.dispose)
        yield Site(server, proxy, app)
