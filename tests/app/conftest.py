import pytest

from secondguess.app import accounts, database
from secondguess.app.factory import create_app
from tests.app import samples
from tests.app.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, monkeypatch):
    """Each kind of database in turn, named in the environment as a user would."""
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path / 'shared.db'}"
    else:
        url = request.getfixturevalue("postgres").fresh()
    monkeypatch.setenv(database.VARIABLE, url)
    return url


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Makes apps for sample materials: on SQLite, or on both databases with `database_url`."""
    hashing = accounts.generate_password_hash
    monkeypatch.setattr(accounts, "generate_password_hash", lambda p: hashing(p, "scrypt:1024:8:1"))
    apps = []

    def make(materials=None, public_url=None, **options):
        materials = materials or samples.materials(**options)
        folder = samples.write(tmp_path / materials.name, materials)
        apps.append(create_app(folder, public_url=public_url))
        apps[-1].testing = True
        return apps[-1]

    yield make
    for app in apps:
        database.of(app).engine.dispose()
