"""Answering on the page, in a real browser."""

import mimetypes
import os
import signal

import pytest
from labelling_support import (
    N_ITEMS,
    RANKS,
    answer,
    events,
    give,
    put,
    query,
    read_rows,
    serving,
)
from page_support import answer_truly, click, press, settled, shown_row, violations
from playwright.sync_api import expect

from skordinal.jobs import Reply, session_of

TEN = list(map(str, range(1, 11)))


def new_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return settled(other)


def test_a_sitting_from_first_key_to_download(visit, items, job_path):
    with serving(items, "--grades", "low,medium,high", "--target", "known") as (_, address):
        page = settled(visit(address))
        rows = answer_truly(page, 18)
        assert events(job_path)[6:] == [("grade", row, RANKS[row], RANKS[row]) for row in rows]
        expect(page.locator("#tally")).to_contain_text("24 graded")

        press(page, "u")
        assert shown_row(page) == rows[-1]
        press(page, "r", "3", "2")
        expect(page.locator("#notice")).to_have_text(f"Saved: item {rows[-1] + 1}, medium or high.")
        press(page, "s")
        expect(page.locator("#past b").first).to_have_text("skipped")

        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.suggested_filename == "items-result.csv"
        result = read_rows(download.value.path())
    assert len(result) == N_ITEMS
    assert sum(row["graded_by"] == "person" for row in result) == 6 + 17


def test_double_clicks_and_held_keys_count_once_and_undos_all_count(open_page, open_job, job_path):
    page = open_page(open_job())
    page.locator("#grades button").first.hover()
    # The next item is already on show when the second click, or the key's repeat, arrives.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page)
    for _ in range(3):
        page.keyboard.down("2")
        settled(page)
    page.keyboard.up("2")
    press(page, "Enter", "Space", "Control+3", "3")
    assert [low for _, _, low, _ in events(job_path)] == [0, 1, 2]

    page.locator("#undo").click(click_count=3)
    settled(page)
    assert [kind for kind, *_ in events(job_path)[3:]] == ["undo"] * 3
    assert shown_row(page) == events(job_path)[0][1]


def test_a_key_pressed_before_the_next_item_appears_is_not_its_answer(
    open_page, open_job, job_path
):
    page, held = open_page(open_job()), []
    page.route("**/api/answer?*", held.append)
    page.keyboard.type("13")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(settled(page).locator("#notice")).to_contain_text("low. A second press was ignored.")
    assert len(events(job_path)) == 1


def test_two_digit_grades(open_page, open_job, job_path):
    page = open_page(open_job(order=TEN))
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
    for keys in ["10", "7", "0", "15"]:
        for key in keys:
            press(page, key)
            page.clock.run_for(180)
    expect(page.locator("#notice")).to_contain_text("Nothing was saved: 15")
    press(page, "1", "Enter", "1", "Escape", "1")
    page.clock.run_for(1000)
    press(settled(page), "r", "9", "1", "0")
    assert [event[2:] for event in events(job_path)] == [
        (9, 9),
        (6, 6),
        (9, 9),
        (0, 0),
        (0, 0),
        (8, 9),
    ]


def test_undoing_a_correction_shows_its_item(open_page, open_job, job_path):
    job = open_job()
    give(session_of(job), 50, 0)
    page = open_page(job)
    press(page, "1")
    click(page, "#past li:nth-child(2) button")
    expect(page.locator("#badge")).to_have_text("Correcting: low")
    press(page, "3", "u")
    assert shown_row(page) == 50
    press(page, "2")
    assert events(job_path)[-1] == ("grade", 50, 1, 1)


def test_a_name_typed_mid_job(open_page, open_job, job_path):
    page = open_page(open_job())
    skipped = shown_row(page)
    press(page, "s")
    row = shown_row(page)
    page.get_by_label("Name").press_sequentially("Reader 2")
    click(page, "#grades button")
    assert query(job_path, "SELECT row, annotator FROM events")[1:] == [(row, "Reader 2")]
    page.reload()
    expect(settled(page).get_by_label("Name")).to_have_value("Reader 2")
    assert skipped not in answer_truly(page, 2)
    press(page, "u", "u", "u", "u")
    expect(page.locator("#notice")).to_have_text(f"Undone: item {skipped + 1}, skipped.")


def test_an_answer_whose_reply_was_lost(open_page, open_job, job_path):
    page = open_page(open_job())
    row = shown_row(page)
    for key, route, receipt in [("2", "answer", "Saved"), ("u", "undo", "Undone")]:
        page.route(f"**/api/{route}?*", lambda each: (each.fetch(), each.abort()), times=1)
        press(page, key)
        expect(page.locator("#notice")).to_contain_text("No reply")
        press(page, key)
        expect(page.locator("#notice")).to_have_text(f"{receipt}: item {row + 1}, medium.")
    assert [kind for kind, *_ in events(job_path)] == ["grade", "undo"]


def test_a_server_that_hangs_dies_and_returns(visit, items, job_path):
    with serving(items, "--grades", "low,medium,high") as (server, address):
        page = settled(visit(address))
        press(page, "1")
        row = shown_row(page)
        os.kill(server.pid, signal.SIGSTOP)
        expect(page.locator("#connection")).to_contain_text("Connection lost", timeout=10_000)
        expect(page.locator("#notice")).to_be_hidden()
    press(page, "3")
    expect(page.locator("#notice")).to_contain_text("No reply")
    with serving("--job", job_path) as (_, again):
        assert again == address
        expect(page.locator("#connection")).to_have_text("Connected again.")
        press(settled(page), "3")
        expect(page.locator("#notice")).to_have_text(f"Saved: item {row + 1}, high.")


def test_scripts_run_where_the_system_calls_them_plain_text(open_page, open_job, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    expect(open_page(open_job()).locator("#work")).to_have_css("display", "flex")


def test_two_tabs_get_different_items_and_share_one_budget(open_page, open_job, job_path):
    page = open_page(open_job(budget=3))
    other = new_tab(page)
    assert shown_row(page) != shown_row(other)
    for tab in (page, other, page, other):
        press(tab, "1")
    assert len(events(job_path)) == 3
    for tab in (page, other):
        expect(tab.locator("#question")).to_contain_text("budget")

    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Budget", exact=True).fill("4")
    press(page, "Enter")
    expect(page.locator("#counts")).to_contain_text("3 of 4 spent")


def test_an_audit_from_start_to_end(open_page, open_job):
    page = open_page(open_job())
    page.locator("#audit-size").fill("2")
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("Grade some items first")
    answer_truly(page, 3)
    click(page, "#audit-form button")
    expect(page.locator("#badge")).to_have_text("Audit: 2 to go")
    expect(page.locator("#range")).to_be_disabled()
    press(page, "1")
    expect(page.locator("#audit-text")).to_have_text(
        "1 to go. The result stays hidden until the end."
    )
    expect(new_tab(page).locator("#badge")).to_be_hidden()
    press(page, "2")
    expect(page.locator("#announcement")).to_contain_text(
        "The audit is complete. Audit of 2 random"
    )
    expect(page.locator("#audit-text")).to_contain_text("Audit of 2 random items")


def test_downloading_nothing_and_finishing_everything(open_page, open_job, items):
    items.write_text("size,known\n1,\n5,\n9,\n")
    page = open_page(open_job())
    expect(page.locator("#tally")).to_contain_text("0 graded")
    page.get_by_role("link", name="CSV").click()
    expect(page.locator("#notice")).to_contain_text("nothing to download yet")
    press(page, "1", "2", "3")
    expect(page.locator("#question")).to_have_text("No item is left to grade.")
    expect(page.locator("#tally")).to_contain_text("3 graded")
    assert violations(page) == []
    with page.expect_download() as download:
        press(page, "Tab", "Enter")
    assert {row["graded_by"] for row in read_rows(download.value.path())} == {"person"}


@pytest.mark.parametrize(("rank", "offered"), [(1, "Lower Same Higher"), (2, "Lower Same")])
def test_a_comparison_offers_what_is_possible(open_page, open_job, job_path, rank, offered):
    job = open_job(comparison_price=0.01)
    give(session_of(job), 0, rank)
    desk = session_of(job).desk()
    desk.answer(put(session_of(job), 1, reference=0).token, Reply(outcome="same"))
    page = open_page(job)
    click(page, "#past button")
    expect(page.locator("article")).to_have_count(2)
    names = [text[1:] for text in page.locator("#outcomes button").all_text_contents()]
    assert names == offered.split()
    press(page, "ArrowLeft")
    assert query(job_path, "SELECT row, outcome FROM events")[-1] == (1, "lower")


def test_a_whole_sitting_by_keyboard_alone(open_page, open_job, job_path):
    job = open_job()
    answer(session_of(job), 2)
    page = open_page(job)

    def tab_to(name):
        for _ in range(80):
            page.keyboard.press("Tab")
            label = "document.activeElement.ariaLabel ?? document.activeElement.textContent"
            if page.evaluate(f"document.activeElement !== document.body && ({label})") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    row = shown_row(page)
    press(page, "n")
    page.keyboard.type("3 cracks, unsure")
    press(page, "Enter", "1")
    assert query(job_path, "SELECT row, low, note FROM events")[2:] == [
        (row, 0, "3 cracks, unsure")
    ]
    press(page, "/")
    page.keyboard.type("cracks")
    expect(page.locator("#past button")).to_have_count(1)
    tab_to(page.locator("#past button").text_content())
    press(page, "Enter")
    expect(page.locator("#note")).to_have_value("3 cracks, unsure")
    press(page, "2")
    assert events(job_path)[-1] == ("grade", row, 1, 1)

    tab_to("Fields")
    press(page, "Enter")
    tab_to("Move colour to the top")
    press(page, "Enter", "Escape")
    expect(page.locator("#items dt").first).to_have_text("colour")
    tab_to("Start audit")
    press(page, "Enter")
    expect(page.locator("#badge")).to_contain_text("Audit")


def test_a_tab_that_is_left_alone_or_closed_lets_go_of_its_item(open_page, open_job, job_path):
    page = open_page(open_job())
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.install()
    page.clock.set_system_time(page.evaluate("Date.now() / 1000") + 360)
    while sum("api/pulse" in url for url in asked) < 2:
        page.wait_for_timeout(100)
    assert not any("api/state" in url for url in asked)
    with page.expect_request("**/api/state?*"):
        page.mouse.move(9, 9)
    settled(page)
    assert query(job_path, "SELECT row FROM claims") == [(shown_row(page),)]
    page.goto("about:blank")
    for _ in range(200):
        if not query(job_path, "SELECT row FROM claims"):
            return
        page.wait_for_timeout(50)
    pytest.fail("The item is still held")
