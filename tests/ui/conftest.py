import logging
import shutil
import threading
from contextlib import ExitStack

import pytest
from page_support import HURRY, settled
from playwright.sync_api import expect, sync_playwright
from support import unavailable
from werkzeug.serving import make_server

from skordinal.ui import invitation_link
from skordinal.ui._unsaved import Unsaved
from skordinal.ui.web._app import create_app
from skordinal.ui.web._door import Door


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        unavailable("Chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, serve_here):
    """Open a link in a browser of its own, which must raise no error and stay on that site."""
    errors = []
    with ExitStack() as stack:

        def visited(link, hurry=True, **options):
            site = "/".join(link.split("/")[:3])
            context = stack.enter_context(browser.new_context(**options))
            context.set_default_timeout(60_000)
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda r: site in r.url[: len(site) + 5] or errors.append(r.url))
            if hurry:
                context.add_init_script(HURRY)
            page = context.new_page()
            page.goto(link)
            return page

        yield visited
    assert errors == []


@pytest.fixture
def serve_here(open_job):
    """Serve a job from a thread, which starts faster than a process. Returns the owner's link."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with ExitStack() as stack:

        def served(job, **options):
            server = make_server("127.0.0.1", 0, None, threaded=True)
            address, door = f"http://127.0.0.1:{server.port}/", Door(job, **options)
            server.app = served.app = create_app(job, door, address, Unsaved())
            server.daemon_threads = False  # So that closing waits for the last request.
            thread = threading.Thread(target=server.serve_forever, args=[0.02])
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.shutdown)
            return invitation_link(address, door.owners_secret())

        yield served


@pytest.fixture
def open_page(serve_here, visit):
    return lambda job, **options: settled(visit(serve_here(job), **options))
