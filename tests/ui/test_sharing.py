"""A server for a team, which lets people in by invitation only."""

import os
import re
import shutil
import socket
import subprocess
import time

import pytest
from labelling_support import N_ITEMS, events, fetch, give, query, serving, true_answer, write_items
from page_support import press, settled, violations
from PIL import Image
from playwright.sync_api import expect
from support import unavailable

from skordinal.jobs import session_of
from skordinal.ui import create_app, invitation_link

OWNERS = {"audit", "disagreement", "settle", "configure", "result", "report"}
OWN_ANSWERS = {"past_answer", "confirm", "reasons"}


class Visitor:
    """A browser's part in plain requests: it keeps its cookie and its forgery token."""

    def __init__(self, app, secret=None):
        self.client = app.test_client()
        self.csrf = re.search(r'"X-CSRFToken": "(.+?)"', self.client.get("/join").text)[1]
        self.entry = secret and self.call("POST", "/join", {"secret": secret})
        if secret and self.entry.status_code == 200:
            self.csrf = self.state()["csrf"]

    def call(self, method, path, body=None):
        body = (body or {}) if method == "POST" else None
        headers = {"X-CSRFToken": self.csrf}
        return self.client.open(path, method=method, json=body, headers=headers, buffered=True)

    def state(self, query=""):
        return self.call("GET", f"/api/state{query}").json


@pytest.fixture
def job(open_job, items):
    Image.new("RGB", (8, 8)).save(items.parent / "a.png")
    write_items(items, photo=["a.png"] * N_ITEMS)
    job = open_job(picture_column="photo")
    give(session_of(job), 0, 1, annotator="First")
    return job


@pytest.fixture
def app(job):
    return create_app(session_of(job), shared=True)


def routes(app):
    """Every route and method, with arguments that name the first answer and its item."""
    values = {"row": 0, "number": 1, "answer_id": 1, "suffix": "csv", "filename": "page.js"}
    for rule in app.url_map.iter_rules():
        path = rule.build({name: values[name] for name in rule.arguments})[1]
        yield from ((rule.endpoint, method, path) for method in sorted(rule.methods))


def statuses(app, visitor, body=None):
    return {route: visitor.call(*route[1:], body).status_code for route in routes(app)}


@pytest.mark.parametrize("link", ["missing", "wrong", "revoked", "another job's", "forged"])
def test_every_route_refuses(app, job, open_job, job_path, tmp_path, link):
    secret = job.invite("Owner", owner=True)
    if link == "another job's":
        secret = open_job(tmp_path / "other.db").invite("Owner", owner=True)
    visitor = Visitor(
        app, {"missing": None, "forged": None, "wrong": secret[::-1]}.get(link, secret)
    )
    body = {"low": 0, "high": 0, "size": 1, "budget": 5, "token": ""}
    if link == "revoked":
        body |= true_answer(visitor.state()) | {"secret": secret}
        job.revoke("Owner")
    if link == "forged":
        # Whoever has a copy of the job file can sign a cookie, and knows the secret's hash.
        with visitor.client.session_transaction() as cookie:
            [(cookie["secret"],)] = query(job_path, "SELECT digest FROM invitations")
    before = events(job_path), session_of(job).settings
    found = statuses(app, visitor, body)
    # Asking the door which methods it takes is all that anyone can do.
    assert {route for route, status in found.items() if status != 403} <= {
        (endpoint, "OPTIONS", "/join") for endpoint in ("door", "join")
    }
    assert len(found) > 40
    assert (events(job_path), session_of(job).settings) == before
    assert "items.csv" not in visitor.call("GET", "/").text


def test_what_a_guest_may_not_do_an_owner_may(app, job, job_path):
    body = {"low": 0, "high": 0, "size": 1, "token": "none", "request": "1"}
    found = statuses(app, Visitor(app, job.invite("Second")), body)
    used = {route: status for route, status in found.items() if route[1] != "OPTIONS"}
    assert {name for (name, *_), status in used.items() if status == 403} == {
        *OWNERS,
        *OWN_ANSWERS - {"reasons"},
        *("door", "join"),
    }
    assert found["reasons", "GET", "/api/reasons/1"] == 400
    assert len(events(job_path)) == 1

    found = statuses(app, Visitor(app, job.invite("Boss", owner=True)), body)
    assert {status for (name, *_), status in found.items() if name in OWNERS} == {200}


def test_a_guest_cannot_act_as_another(app, job, job_path):
    first, second = (Visitor(app, job.invite(name)) for name in ("First", "Second"))
    pretence = "?annotator=First&seat=a&unnamed=1"
    theirs, own = first.state("?seat=a"), second.state(pretence)
    assert own["annotator"] == "Second"
    assert own["turn"]["item"] != theirs["turn"]["item"]
    correction = first.call("GET", "/api/answers/1").json["token"]
    for token in (theirs["turn"]["token"], correction):
        body = {"token": token, "low": 0, "high": 0}
        assert second.call("POST", f"/api/answer{pretence}", body).status_code == 403
    assert second.call("POST", f"/api/undo{pretence}", {"request": "1"}).status_code == 400
    assert second.call("GET", f"/api/panels{pretence}").json["past"]["total"] == 0

    body = true_answer(own) | {"annotator": "First"}
    assert second.call("POST", f"/api/answer{pretence}", body).status_code == 200
    second.call("POST", f"/api/leave{pretence}")
    assert first.call("POST", "/api/answer?seat=a", true_answer(theirs)).status_code == 200
    assert query(job_path, "SELECT annotator FROM events") == [("First",), ("Second",), ("First",)]


def test_every_change_needs_the_page_s_own_forgery_token(app, job, job_path):
    owner, other = Visitor(app, job.invite("Boss", owner=True)), Visitor(app, job.invite("Second"))
    body = true_answer(owner.state()) | {"size": 1, "secret": job.invite("Third")}
    for owner.csrf in ("", other.csrf):
        found = statuses(app, owner, body)
        assert {status for (_, method, _), status in found.items() if method == "POST"} == {403}
    assert len(events(job_path)) == 1


def test_a_tab_left_open_cannot_answer_as_the_next_person_in_that_browser(app, job):
    visitor = Visitor(app, job.invite("First"))
    visitor.call("POST", "/join", {"secret": job.invite("Second")})
    assert visitor.call("POST", "/api/undo", {"request": "1"}).status_code == 403


def test_a_link_in_a_browser(job, serve_here, visit, job_path):
    address, secret = serve_here(job, shared=True), job.invite("Second")
    page = visit(invitation_link(address, "wrong"))
    expect(page.locator("p")).to_contain_text("Ask the job's owner")
    assert violations(page) == []
    asked = []
    page.context.on("request", lambda r: asked.append(r.url.partition("#")[0] + str(r.headers)))
    page.goto(invitation_link(address, secret))
    expect(page.locator("#member")).to_have_text("Second")
    assert page.url == address
    press(settled(page), "2")
    assert query(job_path, "SELECT annotator FROM events")[-1] == ("Second",)
    expect(page.locator("#past button")).to_have_count(1)
    expect(
        page.locator("a[download]:visible, #open-settings:visible, input#annotator:visible")
    ).to_have_count(0)
    assert secret not in "".join(asked)

    job.revoke("Second")
    expect(page.locator("#connection")).to_contain_text("no longer valid")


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
            assert address == session_of(job).settings.address == f"{public}/"
            assert fetch(f"http://127.0.0.1:{inner}", "/api/state")[0] == 403
            while "certificate obtained" not in log.read_text() and proxy.poll() is None:
                time.sleep(0.05)
            page = visit(invitation_link(address, secret), ignore_https_errors=True)
            expect(page.locator("#items img")).to_have_js_property("naturalWidth", 8)
            press(settled(page), "3")
    finally:
        proxy.terminate()
        proxy.wait()
    assert query(job_path, "SELECT low, annotator FROM events")[-1] == (2, "Second")
    [cookie] = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/wine/")
    assert "/wine/join" in log.read_text()
    assert secret not in log.read_text()
