import os
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy import exc

from secondguess.app import backup as backing
from secondguess.app import database
from secondguess.app.backup import backup, restore
from secondguess.app.cli import main
from secondguess.app.export import export
from secondguess.app.factory import create_app
from secondguess.app.models import Base
from secondguess.study_design.errors import StudyError
from tests.app import samples
from tests.app.bot import PASSWORD, Bot, Staff, launch


def contents(app):
    with database.of(app).engine.connect() as connection:
        tables = Base.metadata.sorted_tables
        return {
            t.name: connection.execute(t.select().order_by(*t.primary_key)).all() for t in tables
        }


@pytest.fixture
def app(make):
    app = make(tests=("counterfactual",))
    Bot(app.test_client(), launch(app)).until("predict").step()
    return app


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_study_goes_on_from_its_backup(
    request, database_url, make, target, tmp_path, monkeypatch
):
    monkeypatch.setattr(backing, "BATCH", 7)
    old = make(tests=("preference", "counterfactual"), arms=("lime", "anchor"), per_arm=1)
    link, _ = launch(old), Staff(old)
    for n in range(2):
        Bot(old.test_client(), f"{link}?PROLIFIC_PID=p{n}&SESSION_ID=s").finish()
    under_way = Bot(old.test_client(), link).until("lesson")
    made = CliRunner().invoke(main, ["backup", str(old.config["FOLDER"])])
    [file] = (old.config["FOLDER"] / "backups").iterdir()
    assert made.stdout == f"{file}\n"
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    saved, exported = file.read_bytes(), export(old.config["FOLDER"])

    url = request.getfixturevalue("postgres").fresh() if target == "postgresql" else ""
    monkeypatch.setenv(database.VARIABLE, url)
    folder = tmp_path / "new"
    assert CliRunner().invoke(main, ["restore", str(file), str(folder)]).exit_code == 0
    new = create_app(folder)
    assert contents(new) == contents(old)
    assert export(folder).equals(exported)
    assert file.read_bytes() == saved
    resumed = Bot(new.test_client(), under_way.page.url)
    assert resumed.page.text == under_way.page.text
    assert resumed.finish().page.code
    admin = Bot(new.test_client(), "/admin/sign-in")
    signed = admin.page.hidden | {"name": "admin", "password": PASSWORD}
    assert "films" in admin.post(admin.page.url, signed).words
    # New arms and log entries must get numbers that the restored ones do not have.
    later = create_app(samples.write(folder, samples.materials(name="later")))
    assert Bot(later.test_client(), launch(later)).step().kind == "quiz"
    for app in (new, later):
        database.of(app).engine.dispose()


def test_a_backup_holds_one_moment_and_stops_nobody(database_url, app, tmp_path, monkeypatch):
    link, before, copy_table = launch(app), contents(app), backing._copy_table

    def someone_joins(*arguments):
        count = copy_table(*arguments)
        assert Bot(app.test_client(), link).until("predict").step().status == 200
        return count

    with monkeypatch.context() as patch:
        patch.setattr(backing, "_copy_table", someone_joins)
        file = backup(app.config["FOLDER"], tmp_path / "saved.db")
    monkeypatch.delenv(database.VARIABLE)
    restore(file, tmp_path / "new")
    assert contents(create_app(tmp_path / "new")) == before != contents(app)


def test_nothing_is_overwritten(app, tmp_path):
    folder = app.config["FOLDER"]
    file = backup(folder, tmp_path)
    Bot(app.test_client(), launch(app)).step()
    saved, before = file.read_bytes(), contents(app)
    for taken in (file, folder / database.FILE):
        with pytest.raises(StudyError, match="never overwritten"):
            backup(folder, taken)
    with pytest.raises(StudyError, match="never overwritten"):
        restore(file, folder)
    assert (file.read_bytes(), contents(app)) == (saved, before)


def test_a_copy_that_fails_leaves_nothing_and_can_be_repeated(app, tmp_path, monkeypatch):
    folder, copy_table = app.config["FOLDER"], backing._copy_table
    file = backup(folder, tmp_path / "saved.db")

    def fills_up(table, source, target):
        if table.name == "identities":
            raise exc.OperationalError("INSERT", None, OSError("disk is full"))
        return copy_table(table, source, target)

    with monkeypatch.context() as patch:
        patch.setattr(backing, "_copy_table", fills_up)
        with pytest.raises(StudyError, match="disk is full"):
            backup(folder)
        with pytest.raises(StudyError, match="disk is full"):
            restore(file, tmp_path / "new")
    assert not list((folder / "backups").iterdir())
    restore(file, tmp_path / "new")
    assert contents(create_app(tmp_path / "new")) == contents(app)


def test_what_is_no_whole_backup_is_refused(app, tmp_path):
    folder = app.config["FOLDER"]
    whole = backup(folder).read_bytes()
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")
    for content in (b"", b"arm,item\n", whole[:-4096], (tmp_path / "other.db").read_bytes()):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(StudyError, match="damaged, or is no secondguess backup"):
            restore(tmp_path / "file", tmp_path / "new")
    with pytest.raises(StudyError, match="live database"):
        restore(folder / database.FILE, tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_folder_without_a_database_is_not_backed_up_as_empty(tmp_path):
    with pytest.raises(StudyError, match="no database"):
        backup(tmp_path)
    assert not list(tmp_path.iterdir())
