"""Who is let in, as whom, and to do what."""

import os
import re
import shutil
import socket
import subprocess
import time
from urllib.parse import urljoin

import pexpect
import pytest
from labelling_support import COMMAND, GRADES, N_ITEMS, RANKS, write_items
from page_support import click, press, settled, violations
from PIL import Image
from playwright.sync_api import expect
from server_support import answer_truly, bring, fetch, saved, serving, true_answer
from support import unavailable

from skordinal.ui import invitation_link

OPEN = {"page", "static", "figure_styles"}
OWNERS = {
    *("audit", "settlement", "configure", "rename_tag", "result", "report"),
    *("people", "invite", "revoke"),
}
BODY = {"low": 0, "high": 0, "size": 1, "budget": 50, "token": "none", "request": "1"}
BODY |= {"name": "Third", "owner": True, "old": "a", "new": "b"}


@pytest.fixture
def job(open_job, items):
    Image.new("RGB", (8, 8)).save(items.parent / "a.png")
    write_items(items, photo=["a.png"] * N_ITEMS)
    bring(job := open_job(picture_column="photo"), "First", {0: 1})
    return job


def link_for(link, secret):
    return invitation_link(urljoin(link, "/"), secret)


def statuses(app, link, body):
    """Call every route, with arguments that name the first answer and its item."""
    values = {"row": 0, "number": 1, "answer_id": 1, "suffix": "csv", "filename": "page.js"}
    found = {}
    for rule in app.url_map.iter_rules():
        path = rule.build({name: values.get(name, "progress") for name in rule.arguments})[1]
        found[rule.endpoint] = fetch(link, path, body if "POST" in rule.methods else None)[0]
    return found


@pytest.mark.parametrize("shared", [False, True])
def test_without_a_good_secret_only_the_page_s_own_files_are_served(job, serve_here, shared):
    link = serve_here(job, shared=shared)
    revoked = link_for(link, job.invite("Gone", owner=True))
    body = BODY | true_answer(fetch(revoked, "/api/state")[1])
    job.revoke("Gone")
    before = job.version, job.people.invitations()
    stored = job.people.remembered.get("links", [])
    for each in [urljoin(link, "/"), link[:-1], revoked, *(link_for(link, s) for s in stored)]:
        found = statuses(serve_here.app, each, body)
        assert {name for name, status in found.items() if status != 401} == OPEN
    assert len(found) > 20
    assert (job.version, job.people.invitations()) == before
    assert b"items.csv" not in fetch(link, "/")[1]
    assert link.partition("#")[2].encode() not in job.path.read_bytes()
    refusal = fetch(revoked, "/api/answer", body)[1]["error"]
    assert refusal.startswith("Not saved. The job's owner has revoked")


def test_what_a_guest_may_not_do_an_owner_may(job, serve_here):
    link = serve_here(job, shared=True)
    found = statuses(serve_here.app, link_for(link, job.invite("Second")), BODY)
    assert {name for name, status in found.items() if status == 403} == {
        *OWNERS,
        *("past_answer", "name"),
    }
    assert (found["reasons"], len(saved(job))) == (400, 1)
    found = statuses(serve_here.app, link, BODY)
    assert {found[name] for name in OWNERS - {"rename_tag"}} == {200}


def test_a_guest_cannot_act_as_another(job, serve_here):
    link = serve_here(job, shared=True)
    first, second = (link_for(link, job.invite(name)) for name in ("First", "Second"))
    theirs, own = (fetch(each, "/api/state?seat=a")[1] for each in (first, second))
    assert (own["annotator"], own["turn"]["row"] != theirs["turn"]["row"]) == ("Second", True)
    assert fetch(second, "/api/answer?as=First", true_answer(theirs))[0] == 401
    for token in (theirs["turn"]["token"], fetch(first, "/api/answers/1")[1]["token"]):
        assert fetch(second, "/api/answer?seat=a", BODY | {"token": token})[0] == 409
    assert fetch(second, "/api/undo", BODY)[0] == 400
    assert fetch(second, "/api/past")[1]["total"] == 0
    assert len(saved(job)) == 1


def test_a_guest_hears_nothing_of_hidden_columns(open_job, serve_here, items):
    write_items(items, known=[GRADES[rank] for rank in RANKS[:60]] + [""] * 60)
    job = open_job(target="known", ignore=[], show=["colour"])
    [row] = answer_truly(job, 1, "Guest")
    link = serve_here(job, shared=True)
    paths = ["state", "progress", "past", "review", "insights", "team", f"reasons/{row + 1}"]

    def heard(link):
        replies = [fetch(link, f"/api/{path}") for path in paths]
        assert {status for status, *_ in replies} == {200}
        return re.findall(r"\b(size|minutes)\b", str([content for _, content, _ in replies]))

    assert heard(link)
    assert not heard(link_for(link, job.invite("Guest")))


def test_a_team_s_job_stays_a_team_s_however_it_is_resumed(job, serve_here, job_path):
    alone = serve_here(job)
    serve_here(job, shared=True)
    kept, gone = job.invite("Kept"), job.invite("Gone")
    job.revoke("Gone")
    with serving("--job", job_path) as (_, address):
        assert "#" not in address
        for secret in ("", gone, alone.partition("#")[2]):
            assert fetch(link_for(address, secret), "/result.csv")[0] == 401
        assert fetch(link_for(address, kept), "/api/state")[1]["owner"] is False


def test_the_link_on_the_browser_s_command_line_works_once(job, job_path, tmp_path):
    (opener := tmp_path / "opener").write_text('#!/bin/sh\necho "opened $1 ."\n')
    opener.chmod(0o700)
    arguments = [*COMMAND[1:], "label", "--job", str(job_path), "--web"]
    environment = os.environ | {"BROWSER": str(opener)}
    child = pexpect.spawn(COMMAND[0], arguments, env=environment, timeout=240, encoding="utf-8")
    try:
        child.expect(r"(?s)Grade at (\S+) .*opened (\S+) \.")
        printed, opened = child.match.groups()
        assert fetch(opened, "/api/person")[1]["secret"] == printed.partition("#")[2]
        assert fetch(opened, "/api/person")[0] == fetch(opened, "/result.csv")[0] == 401
        child.sendintr()
        child.expect_exact(f"To go on: skordinal label --job {job_path} --web\r\n")
        child.expect(pexpect.EOF)
        assert child.wait() == 0
    finally:
        child.close(force=True)


def test_people_are_invited_and_revoked_on_the_page(job, serve_here, visit):
    owner = settled(visit(serve_here(job, shared=True)))
    click(owner, "#open-people")
    owner.get_by_label("Name to invite").fill("Second")
    press(owner, "Enter")
    expect(owner.locator("#link")).to_be_visible()
    assert violations(owner) == []
    link, asked = owner.locator("#link").input_value(), []

    page = visit(link[:-1])
    expect(page.locator("#stop")).to_contain_text("Open the whole link")
    assert violations(page) == []
    page.context.on("request", lambda request: asked.append(request.url.partition("#")[0]))
    page.goto(link)
    expect(page.locator("#member")).to_have_text("Second")
    press(settled(page), "2")
    assert job.desk().search().items[0].by == "Second"
    expect(page.locator("#past button")).to_have_count(1)
    expect(page.locator("[data-file]:visible, nav [data-owner]:visible")).to_have_count(0)
    assert link.partition("#")[2] not in "".join([page.url, *asked])

    page.route("**/api/pulse?*", lambda route: route.abort())
    owner.get_by_label("Revoke Second").click()
    expect(owner.locator("#people-outcome")).to_contain_text("no longer work")
    press(page, "1")
    expect(page.locator("#stop")).to_contain_text("Not saved. The job's owner has revoked")
    assert len(saved(job)) == 2


def test_a_window_stops_when_another_person_signs_in(job, serve_here, visit):
    link = serve_here(job, shared=True)
    first = settled(visit(link_for(link, job.invite("First"))))
    second = first.context.new_page()
    second.goto(link_for(link, job.invite("Second")))
    press(settled(second), "1")
    press(first, "u")
    first.reload()
    expect(first.locator("#stop")).to_contain_text("now signed in as Second")
    assert len(saved(job)) == 2
    first.get_by_role("button", name="Go on as Second").click()
    expect(first.locator("#member")).to_have_text("Second")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


CADDYFILE = """{{
    admin off
    auto_https disable_redirects
    skip_install_trust
    default_bind 127.0.0.1
}}
https://localhost:{outer} {{
    tls internal
    log
    reverse_proxy /wine/* 127.0.0.1:{inner}
}}
"""


def test_https_behind_a_real_proxy(job, job_path, visit, tmp_path):
    if not shutil.which("caddy"):
        unavailable("Caddy is not on PATH")
    inner, outer, secret = free_port(), free_port(), job.invite("Second")
    (tmp_path / "Caddyfile").write_text(CADDYFILE.format(inner=inner, outer=outer))
    folders = dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(tmp_path))
    public, log = f"https://localhost:{outer}/wine", tmp_path / "proxy.log"
    with log.open("w") as output:
        proxy = subprocess.Popen(
            ["caddy", "run"], cwd=tmp_path, env=os.environ | folders, stderr=output
        )
    try:
        with serving("--job", job_path, "--port", inner, "--public-url", public) as (_, address):
            assert address == job.people.remembered["address"] == f"{public}/"
            assert fetch(f"http://127.0.0.1:{inner}", "/api/state")[0] == 401
            while "certificate obtained" not in log.read_text() and proxy.poll() is None:
                time.sleep(0.05)
            page = visit(invitation_link(address, secret), ignore_https_errors=True)
            expect(page.locator("#items img")).to_have_js_property("naturalWidth", 8)
            press(settled(page), "3")
    finally:
        proxy.terminate()
        proxy.wait()
    assert (saved(job)[-1][1], page.url) == ("high", address)
    assert "/wine/join" in log.read_text()
    assert secret not in log.read_text()
