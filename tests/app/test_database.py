import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event, exc, func, select, text

from secondguess import migrations
from secondguess.app import database
from secondguess.app.database import Database
from secondguess.app.models import Answer, Base
from secondguess.study_design.errors import StudyError
from tests.app.bot import Bot, launch
from tests.app.test_mishaps import together


def test_the_migrations_match_the_models(make, database_url):
    with database.of(make()).engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, Base.metadata) == []
        assert context.get_current_revision() == database.REVISION
    assert ScriptDirectory(migrations.__path__[0]).get_current_head() == database.REVISION


def test_workers_that_start_together_share_one_key(make, database_url):
    make()
    stores = [Database(database_url) for _ in range(4)]
    assert len(set(together(lambda store: store.secret("new"), stores))) == 1
    for store in stores:
        store.engine.dispose()


def test_a_later_releases_database_is_left_alone(make, database_url):
    with database.of(make()).engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(StudyError, match="later secondguess"):
        make()


def test_sqlite_syncs_each_commit_and_is_private(make):
    app = make()
    with database.of(app).engine.connect() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
        assert connection.scalar(text("PRAGMA synchronous")) == 2
    assert (app.config["FOLDER"] / database.FILE).stat().st_mode & 0o077 == 0


def test_a_snapshot_neither_sees_nor_blocks_new_answers(make, database_url):
    app = make()
    bot = Bot(app.test_client(), launch(app)).until("predict")
    count = select(func.count()).select_from(Answer)
    with database.of(app).snapshot() as session:
        before = session.scalar(count)
        assert bot.step().status == 200
        assert session.scalar(count) == before


@pytest.mark.parametrize(
    "address", ["mysql://host/name", "nonsense", "sqlite://", "postgres://a:b/"]
)
def test_an_unusable_address_is_explained(monkeypatch, address):
    monkeypatch.setenv(database.VARIABLE, address)
    with pytest.raises(StudyError, match="must look like"):
        database.locate(".")


def test_a_database_that_cannot_be_opened_is_explained_without_its_password(
    make, monkeypatch, tmp_path
):
    monkeypatch.setenv(database.VARIABLE, f"postgres://me:hunter2@/name?host={tmp_path}")
    with pytest.raises(StudyError, match="Cannot open the database") as refusal:
        make()
    assert "hunter2" not in str(refusal.value)
    (tmp_path / "notes.db").write_text("These are notes, and no database. " * 9)
    monkeypatch.setenv(database.VARIABLE, f"sqlite:///{tmp_path / 'notes.db'}")
    with pytest.raises(StudyError, match="not a database"):
        make()


def test_the_health_check_asks_the_database(make, database_url):
    app = make()
    assert app.test_client().get("/health").json == {"status": "ok"}

    @event.listens_for(database.of(app).engine, "before_cursor_execute")
    def fail(*arguments):
        raise exc.OperationalError("SELECT", None, OSError("gone"))

    assert app.test_client().get("/health").status_code == 503
