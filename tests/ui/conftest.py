import logging
import shutil
import threading
from contextlib import ExitStack

import pytest
from page_support import settled
from playwright.sync_api import expect, sync_playwright
from support import unavailable
from werkzeug.serving import make_server

from skordinal.jobs import session_of
from skordinal.ui import create_app


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        unavailable("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open an address in a browser of its own, which must raise no error and stay on that site."""
    errors = []
    with ExitStack() as stack:

        def visited(address, **options):
            site = "/".join(address.split("/")[:3])
            context = stack.enter_context(browser.new_context(**options))
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda r: r.url.startswith(site) or errors.append(r.url))
            page = context.new_page()
            page.goto(address)
            return page

        yield visited
    assert errors == []


@pytest.fixture
def serve_here(open_job):
    """Serve a job from a thread, which starts faster than a process. Returns the address."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with ExitStack() as stack:

        def served(job, **options):
            server = make_server(
                "127.0.0.1", 0, create_app(session_of(job), **options), threaded=True
            )
            server.daemon_threads = False  # So that closing waits for the last request.
            thread = threading.Thread(target=server.serve_forever, args=[0.02])
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.port}/"

        yield served


@pytest.fixture
def open_page(serve_here, visit):
    return lambda job, **options: settled(visit(serve_here(job), **options))
