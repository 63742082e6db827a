"""The commands, as a newcomer runs them."""

import socket
import subprocess
import sys
import tomllib
from contextlib import contextmanager

from click.testing import CliRunner

from secondguess.app.cli import main
from secondguess.app.export import export
from secondguess.study_design.settings.participants import Participants
from tests.app import samples
from tests.app.bot import PASSWORD, Bot, Http, Staff, Visitor


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-m", "secondguess", "serve", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield dict(server.stdout.readline().strip().split(": ") for _ in range(2))
        finally:
            server.kill()


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), **options)


def test_both_printed_links_work_at_once(tmp_path):
    with serving(samples.write(tmp_path, samples.materials()), "--launch") as links:
        assert links["Participants"].startswith("http://127.0.0.1:")
        assert Bot(Http(), links["Participants"]).finish().page.code
        assert "4 of 4 arms open" in Visitor(Http()).get(links["Admin"]).words
        assert "Password" in Visitor(Http()).get(links["Admin"].partition("?")[0]).words
    assert len(export(tmp_path)) == 16


def test_launching_again_leaves_paused_and_closed_arms_alone(make):
    app = make()
    admin = Staff(app)
    admin.send(f"{admin.home}/state", arm="forward", state="open")
    admin.send(f"{admin.home}/state", arm="forward", state="paused")
    admin.send(f"{admin.home}/state", arm=1, state="closed")
    with serving(app.config["FOLDER"], "--launch"):
        states = [badge.text for badge in admin.get(admin.home).soup.select(".badge")]
    assert states == ["closed", "paused", "open", "open"]


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'build'" in run("biuld").stderr


def test_the_server_imports_no_science(tmp_path):
    samples.write(tmp_path, samples.materials())
    code = (
        "import sys, wsgi, secondguess.app.serving; "
        "assert wsgi.app.test_client().get('/health').status_code == 200; print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", code], env={"SECONDGUESS_FOLDER": tmp_path}, text=True
    ).split()
    assert not {"shap", "lime", "spacy", "sklearn", "pandas", "matplotlib"} & set(modules)


def test_serve_explains_what_stops_it(tmp_path):
    (tmp_path / "study.toml").touch()
    assert "secondguess build" in run("serve", tmp_path).stderr
    samples.write(tmp_path, samples.materials())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in run("serve", tmp_path, "--port", taken.getsockname()[1]).stderr
    assert "https://host/path" in run("serve", tmp_path, "--port=0", "--public-url=lab.test").stderr


def test_accounts_are_made_listed_and_removed(tmp_path):
    add = ("accounts", "add", tmp_path, "Lab", "--role", "analyst")
    assert "too short" in run(*add, input="short\n").stderr
    assert run(*add, input=f"{PASSWORD}\n").exit_code == 0
    assert run("accounts", "list", tmp_path).stdout == "lab\tanalyst\n"
    assert "Did you mean 'lab'" in run("accounts", "remove", tmp_path, "labs").stderr
    run("accounts", "remove", tmp_path, "lab")
    assert run("accounts", "list", tmp_path).stdout == ""


def test_the_printed_wording_can_be_pasted_into_study_toml():
    assert Participants(**tomllib.loads(run("wording").stdout)["participants"]) == Participants()
