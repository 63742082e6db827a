"""The admins' reports, plans and rehearsals, through real child processes."""

import io
import zipfile

import pandas as pd

from secondguess.app import jobs
from secondguess.app.export import export
from tests.app.bot import Bot, Staff, launch

PLAN = "/admin/plan?goal=effect&arms=2&items=32&pool=128&power=0.8&hourly_rate=12&tests=forward"


def test_the_reports_accuracies_are_those_counted_from_the_export(make, database_url):
    app = make(tests=("counterfactual",))
    link = launch(app)
    for n in range(6):
        bot = Bot(app.test_client(), link)
        while bot.page.kind:
            bot.step(answer=int(int(bot.page.hidden.get("turn", 0)) % (n + 2) == 0))
    analyst = Staff(app, "analyst")
    with analyst.client.get(f"{analyst.home}/report.zip") as reply:
        gains = pd.read_csv(
            io.BytesIO(zipfile.ZipFile(io.BytesIO(reply.data)).read("tables/gains.csv"))
        )
    counted = 100 * export(app.config["FOLDER"]).groupby(["arm", "phase"]).correct.mean().unstack()
    difference = gains.set_index("arm")[["pre", "post"]] - counted
    assert (difference.abs() < 0.06).to_numpy().tolist() == [[True, True]] * 2


def test_a_rehearsal_gives_a_simulated_report_and_leaves_people_out_of_it(make):
    app = make(tests=("counterfactual",))
    admin = Staff(app)
    page = admin.send(f"{admin.home}/rehearse", count=3)
    assert "The last rehearsal had 6." in page.words
    reply = admin.client.get(page.soup.find("a", string="Open the simulated report")["href"])
    assert (reply.status_code, "simulated" in reply.text.lower()) == (200, True)
    assert "script-src" not in reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert export(app.config["FOLDER"]).empty


def test_the_plan_answers_or_says_what_to_change(make):
    analyst = Staff(make(), "analyst")
    assert "participants" in analyst.get(f"{PLAN}&size=8").soup.select_one(".plan").text
    assert "give a number" in analyst.get(f"{PLAN}&size=big").words
    refused = analyst.get(f"{PLAN}&size=-1")
    assert (refused.status, "effect" in refused.soup.select_one(".notice").text) == (400, True)


def test_jobs_cannot_take_all_of_the_servers_threads(make):
    analyst = Staff(make(), "analyst")
    with jobs._slots, jobs._slots:
        page = analyst.get(f"{analyst.home}/report")
    assert (page.status, "Try again" in page.words) == (503, True)
