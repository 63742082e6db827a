"""The package as users get it: from a wheel or a git URL, outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import requires
from pathlib import Path
from urllib.request import urlopen

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.tools import need

ROOT = Path(__file__).parent.parent


def run(*words, cwd=ROOT):
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(source, folder):
    """A new environment with our package, which borrows this one's libraries. Its two folders."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    scripts, site = Path(paths["scripts"]), Path(paths["purelib"])
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(scripts / "python", "-m", "pip", "install", *offline, source, cwd=folder)
    return scripts, site / "secondguess"


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    return install(next(folder.glob("*.whl")), folder / "venv")


def test_the_wheel_runs_the_whole_job_beside_a_users_own_modules(wheel, tmp_path):
    scripts, package = wheel
    for name in ("analysis", "app", "explainers", "migrations", "study_design"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    command = [scripts / "python", "-m", "secondguess"]  # -m puts the user's folder first
    where = "import secondguess.app; print(secondguess.app.__file__)"
    assert Path(run(command[0], "-c", where, cwd=tmp_path).strip()).is_relative_to(package)

    run(scripts / "secondguess", "init", "demo", "--example", "movies", cwd=tmp_path)
    with (tmp_path / "demo/study.toml").open("a") as settings:
        settings.write("[items]\nlearning_pool = 32\npool = 32\n")
    demo = [*command, "demo", "demo", "--port", "0"]
    with subprocess.Popen(demo, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            links = dict(server.stdout.readline().split() for _ in range(2))
            with urlopen(links["Participants:"]) as page:
                assert '<form id="step"' in page.read().decode()
        finally:
            server.terminate()
    (tmp_path / "answers.csv").write_text(
        run(*command, "export", "demo", "--simulated", cwd=tmp_path)
    )
    result = json.loads(run(*command, "report", "answers.csv", "--json", cwd=tmp_path))
    assert [row["arm"] for row in result["gains"]] == ["control", "lime", "shap"] * 2
    assert all(row["low"] < row["effect"] < row["high"] for row in result["effects"])
    assert any(row["metric"] == "keyword" and row["r"] for row in result["correlations"])


def test_a_git_url_installs_what_the_repository_holds(tmp_path):
    git = need("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    _, package = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    folders = ["analysis", "app", "explainers", "migrations", "study_design"]
    held = run(git, "ls-tree", "-r", "--name-only", "HEAD", *folders).splitlines()
    assert files(package) == set(map(Path, [*held, "__init__.py", "__main__.py", "py.typed"]))


def test_every_dependency_is_pinned_within_its_range():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.lstrip().startswith("#")]
    versions = {pin.name: next(iter(pin.specifier)).version for pin in pins}
    for wanted in map(Requirement, requires("secondguess")):
        if wanted.name != "secondguess":
            assert versions[canonicalize_name(wanted.name)] in wanted.specifier


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from secondguess.app.cli import main;"
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = set(run(sys.executable, "-c", code).split())
    assert "secondguess.app.cli.report" in loaded
    assert not loaded & {"flask", "lime", "numpy", "pydantic", "shap", "sklearn", "spacy"}
