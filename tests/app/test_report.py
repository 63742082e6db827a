"""`report` on a served study's folder, and on the command line."""

import json

import pytest
from click.testing import CliRunner

import secondguess
from secondguess import StudyError
from secondguess.app.cli import main
from secondguess.study_design.settings.analysis import Analysis
from tests.analysis.report.samples import plain
from tests.app import samples
from tests.app.bot import Bot, Staff, launch


def run(*arguments, **options):
    return CliRunner(**options).invoke(main, ["report", *map(str, arguments), "--replicates=200"])


def test_a_folder_and_its_exports_give_the_same_report(make, tmp_path):
    app = make(
        tests=("forward", "counterfactual", "preference"), arms=("control", "lime", "anchor")
    )
    link, folder = launch(app), tmp_path / "films"
    for n in range(14):
        bot = Bot(app.test_client(), link)
        for turn in range(200):
            if bot.page.kind:
                bot.step(answer=(n + turn * n // 3) % 2)
    exports = [tmp_path / f"{table}.csv" for table in ("responses", "votes")]
    for path in exports:
        secondguess.export(folder, path.stem, out=path)
    direct, exported = (json.loads(run(*given, "--json").stdout) for given in ([folder], exports))
    for table in ("gains", "effects", "correlations", "preferences", "participants", "materials"):
        assert direct[table] == exported[table] != []
    assert direct["interim"]
    counted = 100 * secondguess.export(folder).groupby(["test", "arm", "phase"])["correct"].mean()
    for row in direct["gains"]:
        own = counted[row["test"], row["arm"]]
        assert (row["pre"], row["post"]) == pytest.approx((own["pre"], own["post"]))


def test_a_study_with_mishaps_is_told_alike_from_its_folder_and_its_export(make, tmp_path):
    built = samples.materials("table", ("counterfactual",), ("control", "lime", "anchor"))
    app = make(built.replace(analysis=Analysis(max_same_answer=0.9)))
    link, admin, folder = launch(app), Staff(app), tmp_path / "films"
    admin.send(f"{admin.home}/state", arm="3", state="closed")
    for n in range(8):
        bot = Bot(app.test_client(), link)
        for turn in range(100):
            if bot.page.kind:
                bot.step(answer=(n + turn * n // 3) % 2)
    Bot(app.test_client(), link).until("predict").step()
    Bot(app.test_client(), link).finish()
    bot.post(f"{bot.page.url}/withdraw", {})
    secondguess.export(folder, out=tmp_path / "responses.csv")
    direct, exported = (
        secondguess.report(given, replicates=200) for given in (folder, tmp_path / "responses.csv")
    )
    for table in ("gains", "effects", "exclusions"):
        assert getattr(direct, table).equals(getattr(exported, table))
    assert exported.interim
    assert "(1 still under way; 3 excluded)" in exported.methods
    assert "(1 withdrew; 1 still under way; 3 excluded)" in direct.methods
    assert "had 2 arms (control and lime)" in direct.methods
    edited = direct.items.set_index(["arm", "item"]).loc[("lime", "counterfactual-4"), "edited"]
    assert edited == "Review: dull → superb; Length in minutes: 4 → music"


@pytest.mark.parametrize("test", ["preference", "forward"])
def test_every_table_is_exported_under_rules_before_any_prediction(make, test):
    rules = Analysis(min_seconds=2, max_same_answer=0.9, max_failed_checks=0)
    app = make(samples.materials(tests=(test,), arms=("lime", "shap")).replace(analysis=rules))
    Bot(app.test_client(), launch(app)).step()
    tables = ("participants", "responses", "ratings", "votes")
    marks = [secondguess.export(app.config["FOLDER"], table)["broken_rule"] for table in tables]
    assert [column.isna().tolist() for column in marks] == [[True], [], [], []]


def test_a_rehearsal_is_reported_until_people_come(make, tmp_path):
    app, folder = make(), tmp_path / "films"
    assert "too few answers" in str(secondguess.report(folder))
    with pytest.raises(StudyError, match="no simulated participants"):
        secondguess.report(folder, simulated=True)
    secondguess.rehearse(folder, 2)
    assert "(simulated)" in run(folder).stdout
    person = Bot(app.test_client(), launch(app)).until("predict")
    assert "add --simulated" in run(folder).stderr
    person.finish()
    assert run(folder).stderr == ""
    people = secondguess.report(folder)
    assert (people.simulated, people.gains["participants"].tolist()) == (False, [1])
    assert secondguess.report(folder, simulated=True).gains["participants"].tolist() == [2] * 4


@pytest.fixture
def path(tmp_path):
    plain().rename(columns={"participant": "Who, exactly"}).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


COLUMNS = "--columns=participant=who, exactly,item=item"


def test_json_has_the_promised_tables(path):
    content = json.loads(run(path, COLUMNS, "--json", "--method=paper", "--seed=3").stdout)
    assert (content["method"], content["seed"], content["correlations"]) == ("paper", 3, [])
    assert {"participants", "answers", "pre", "post", "gain", "low", "p"} < set(content["gains"][0])
    assert {"study", "test", "arm", "effect", "high", "p_holm"} < set(content["effects"][0])


def test_saving(path):
    assert run(path, COLUMNS, "--out", path.with_suffix(".html")).stdout == ""
    assert "<svg" in path.with_suffix(".html").read_text(encoding="utf-8")


def test_a_terminal_without_unicode(path):
    renamed = path.rename(path.with_name("фильмы.csv"))
    assert "The answer" in run(renamed, COLUMNS, charset="cp1252").stdout


def test_mistakes_get_a_sentence(path):
    path.with_name("secondguess.db").touch()
    path.with_name("empty").mkdir()
    for arguments, message in [
        ([path.with_name("none.csv")], "no folder or file"),
        ([path.with_name("empty")], "no built study"),
        ([path.with_name("secondguess.db")], "Name its folder"),
        ([path, path], "given twice"),
        ([path, "--columns=worker"], "ours=theirs"),
        ([path, COLUMNS, "--out", path], "overwrite"),
        ([path, COLUMNS, "--out", path.with_suffix(".docx")], "cannot be saved as .docx"),
    ]:
        outcome = run(*arguments)
        assert (outcome.exit_code != 0, outcome.stdout) == (True, "")
        assert message in outcome.stderr
