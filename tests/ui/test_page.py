"""The page in a real browser, against a real server."""

import shutil
from contextlib import ExitStack

import pytest
from labelling_support import N_ITEMS, RANKS, events, query, read_rows, serving, write_items
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import unavailable

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        unavailable("Chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_page(browser, items):
    """Serve the table with the given options, and open the page. It must raise no error."""
    errors = []
    with ExitStack() as stack:

        def opened(*options, grades="low,medium,high"):
            process, address = stack.enter_context(serving(items, "--grades", grades, *options))
            context = stack.enter_context(browser.new_context())
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda r: r.url.startswith(address) or errors.append(r.url))
            return new_tab(context, address), process

        yield opened
    assert errors == []


def new_tab(context, address):
    page = context.new_page()
    page.goto(address)
    return settled(page)


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def shown_row(page):
    return int(page.locator("#question").inner_text().split()[1]) - 1


def test_a_sitting_from_first_key_to_download(open_page, job_path, tmp_path):
    page, _ = open_page("--target", "known", "--target-error", "0.4")
    rows = []
    for _ in range(18):
        rows.append(shown_row(page))
        press(page, str(RANKS[rows[-1]] + 1))
    assert events(job_path)[6:] == [("grade", row, RANKS[row], RANKS[row]) for row in rows]
    expect(page.locator("#graded")).to_have_text("24")
    expect(page.locator("#advice")).to_contain_text("target")
    assert len(page.locator("#curve polyline").get_attribute("points").split()) >= 10

    press(page, "u")
    assert shown_row(page) == rows[-1]
    press(page, "r", "3", "2")
    expect(page.locator("#notice")).to_have_text(f"Saved: item {rows[-1] + 1}, medium or high.")
    press(page, "s")
    expect(page.locator("#past b").first).to_have_text("skipped")

    page.get_by_placeholder("Find").fill(f"{rows[0]:03} ·")
    expect(page.locator("#past button")).to_have_count(1)
    page.locator("#past button").click()
    expect(page.locator("#badge")).to_contain_text("Correcting")
    assert shown_row(page) == rows[0]
    press(settled(page), "2")
    assert query(job_path, "SELECT row, low, replaces FROM events")[-1] == (rows[0], 1, 7)

    page.locator("#audit-size").fill("3")
    page.get_by_role("button", name="Start audit").click()
    expect(page.locator("#badge")).to_have_text("Audit: 3 to go")
    expect(page.locator("#range")).to_be_disabled()
    press(settled(page), "1", "2", "3")
    expect(page.locator("#audit-text")).to_contain_text("Audit of 3 random items")

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "items-result.csv"
    result = read_rows(download.value.path())
    assert len(result) == N_ITEMS
    assert sum(row["graded_by"] == "person" for row in result) == 6 + 17 + 3


def test_double_clicks_held_keys_and_second_tabs_count_once(open_page, job_path):
    page, _ = open_page()
    other = new_tab(page.context, page.url)
    page.locator("#grades button").first.hover()
    # The next item is already on show when the second click, or the key's repeat, arrives.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page)
    for _ in range(3):
        page.keyboard.down("2")
        settled(page)
    press(page, "Enter", "Space", "Control+3")
    press(other, "3")
    expect(other.locator("#notice")).to_contain_text("Not saved")
    assert shown_row(other) == shown_row(page)
    assert [low for _, _, low, _ in events(job_path)] == [0, 1]


def test_markup_stays_text_and_a_narrow_screen_holds_it_all(open_page, items):
    Image.new("RGB", (900, 600), "teal").save(items.parent / "a.png")
    write_items(items, **{MARKUP: [MARKUP + "w" * 300] * N_ITEMS, "photo": ["a.png"] * N_ITEMS})
    page, _ = open_page("--image-column", "photo", "--annotator", MARKUP, grades=f"low,{MARKUP}")
    page.set_viewport_size({"width": 360, "height": 640})
    press(page, "2")
    for place in ("#items dt", "#items dd", "#grades button", "#past b", "#notice"):
        expect(page.locator(place).last).to_contain_text(MARKUP)
    expect(page.locator("img[src=x], #work b")).to_have_count(0)
    expect(page.locator("#items img")).to_have_js_property("naturalWidth", 900)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#skip")).to_be_in_viewport(ratio=1)


def test_a_comparison_under_a_name_and_a_server_that_has_gone(open_page, job_path):
    page, server = open_page("--target", "known", "--comparison-price", "0.01")
    page.get_by_label("Name").press_sequentially("Reader 2")
    press(page, "Enter")
    page.reload()
    expect(settled(page).locator("article")).to_have_count(2)
    press(page, "ArrowRight")
    assert query(job_path, "SELECT outcome, annotator FROM events")[6:] == [("higher", "Reader 2")]

    server.kill()
    server.join()
    question = page.locator("#question").inner_text()
    press(page, "1")
    expect(page.locator("#notice")).to_contain_text("No reply")
    expect(page.locator("#question")).to_have_text(question)
