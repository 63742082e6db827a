"""A whole study through wsgi.py with several workers, as an admin and participants would run it."""

import io
from collections import Counter
from urllib.parse import urljoin

import pandas as pd
import pytest

from tests.app import samples
from tests.app.bot import Bot, Staff
from tests.app.test_mishaps import together
from tests.deployment.site import deployed


@pytest.fixture(
    scope="module", params=["gunicorn-sqlite", "gunicorn-postgresql", "gunicorn-sqlite-nginx"]
)
def site(request, tmp_path_factory):
    with deployed(request, tmp_path_factory.mktemp("site"), request.param) as site:
        yield site


@pytest.fixture(scope="module")
def admin(site):
    return Staff(site.app, client=site.client(), root=site.url)


def publish(site, admin, materials):
    """Upload and launch. Gives the address of the study's admin page, and its link."""
    # Past the size that nginx takes by default.
    content = materials.model_dump_json() + " " * 2_000_000
    reply = admin.client.session.post(
        f"{site.url}/admin/upload",
        data={"csrf_token": admin.token},
        files={"materials": ("materials.json", content)},
        timeout=60,
    )
    page = admin.send(f"{reply.url}/state", arm="all", state="open")
    return reply.url, page.soup.select_one("#link")["value"]


def test_a_study_from_upload_to_report(site, admin):
    home, link = publish(site, admin, samples.materials(name="whole", per_arm=2))
    assert link.startswith(f"{site.url}/join/")
    admin.send(f"{home}/recruit", recruiter="prolific", finished="C0DE1234")
    bots = [Bot(site.client(), f"{link}?PROLIFIC_PID=p{n}&SESSION_ID=s{n}") for n in range(8)]
    assert {bot.page.code for bot in together(Bot.finish, bots)} == {"C0DE1234"}
    back = Bot(site.client(), f"{link}?PROLIFIC_PID=p0&SESSION_ID=s0")
    assert back.page.url == bots[0].page.url
    assert admin.get(home).words.count("2 of 2 finished") == 4
    assert len(admin.get(f"{home}/payments.csv").text.splitlines()) == 1 + 8

    back.post(f"{back.page.url}/withdraw", {})
    analyst = Staff(site.app, "analyst", client=site.client(), root=site.url)
    responses = pd.read_csv(io.StringIO(analyst.get(f"{home}/tables/responses.csv").text))
    assert responses.groupby("participant").size().tolist() == [16] * 7
    assert analyst.get(f"{home}/payments.csv").status == 403
    report = analyst.get(f"{home}/report")
    assert report.status == 200
    assert "50.0" in report.words  # for anyone who always gives the same answer

    admin.send(f"{home}/state", arm="all", state="closed")
    assert Bot(site.client(), f"{link}?PROLIFIC_PID=late&SESSION_ID=s").page.kind is None


def test_arms_stay_even_in_a_rush(site, admin):
    _, link = publish(site, admin, samples.materials(name="rush", per_arm=9))
    before = len(site.server.workers())
    for arrivals, sizes in [(22, [5, 5, 6, 6]), (24, [9, 9, 9, 9])]:
        bots = together(lambda _: Bot(site.client(), link), range(arrivals))
        pages = together(Bot.step, bots)
        places = site.table("participants", "rush").groupby(["test", "arm"]).sequence.agg(sorted)
        assert sorted(places) == [list(range(size)) for size in sizes]
    assert Counter((page.status, page.kind) for page in pages) == {
        (200, "quiz"): 14,
        (200, None): 10,
    }
    assert len(set(site.server.workers()[before:])) > 1


def test_links_and_assets_lead_somewhere(site, admin):
    home, link = publish(site, admin, samples.materials(name="links"))
    pages = [Bot(site.client(), link).until("predict").page]
    pages += [admin.get(home + tab) for tab in ("", "/recruit", "/people")]
    targets = {
        urljoin(page.url, tag[name])
        for page in pages
        for name in ("href", "src")
        for tag in page.soup.find_all(attrs={name: True})
    }
    assert f"{site.url}/static/style.css" in {target.partition("?")[0] for target in targets}
    assert all(target.startswith(f"{site.url}/") for target in targets)
    assert {admin.get(target).status for target in targets} == {200}
    assert {cookie.secure for cookie in admin.client.session.cookies} == {bool(site.proxy)}
