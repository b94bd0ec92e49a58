"""Answering on the page, in a real browser."""

import mimetypes
import os
import signal

import openpyxl
import pandas as pd
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, write_items
from page_support import (
    PHONE,
    click,
    downloaded,
    new_tab,
    press,
    reach_comparison,
    reopen,
    settled,
    shown_row,
    violations,
)
from playwright.sync_api import expect
from server_support import answer_truly, bring, saved, serving

from skordinal import Job

TEN = list(map(str, range(1, 11)))


def texts(job):
    return [text for _, text in saved(job)]


def test_a_sitting_from_first_key_to_download(open_page, open_job):
    page, rows = open_page(job := open_job()), []
    click(page, "#progress button", "CSV")
    expect(page.locator("#download-outcome")).to_have_class("trouble")
    press(page, "r", "3", "2")
    assert set(downloaded(page)["graded_by"]) == {"model"}
    for _ in range(5):
        rows.append(shown_row(page))
        press(page, str(RANKS[rows[-1]] + 1))
    press(page, "s")
    assert texts(job) == ["medium or high", *(GRADES[RANKS[row]] for row in rows), "skipped"]
    expect(page.locator("#tally")).to_contain_text("5 graded")
    expect(page.locator("#past b").first).to_have_text("skipped")
    assert downloaded(page).query("graded_by == 'person'").index.tolist() == sorted(rows)
    expect(page.locator("#download-outcome")).to_have_text("Downloaded items-result.csv.")


def test_no_key_or_click_answers_an_unseen_item(open_page, open_job):
    page = open_page(job := open_job(), hurry=False)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)

    def wait(milliseconds):
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        page.clock.run_for(milliseconds)

    for again in (lambda: page.keyboard.press("3"), page.locator("#skip").click):
        page.keyboard.press("3")
        wait(120)
        again()
        expect(page.locator("#notice")).to_contain_text("high. A press that came before")
        wait(200)
    page.locator("#grades button").first.hover()
    for count in (1, 2):  # A slow double click.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        wait(400)
    for _ in range(3):  # A held key.
        page.keyboard.down("2")
        wait(400)
    page.keyboard.up("2")
    for key in ("Enter", "Space", "Control+3"):
        page.keyboard.press(key)
    assert texts(job) == ["high", "high", "low", "medium"]


def test_a_key_pressed_while_the_answer_is_on_its_way_is_not_used(open_page, open_job):
    page, held = open_page(job := open_job()), []
    page.route("**/api/answer?*", lambda route: held.append(route))
    page.keyboard.type("13")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(settled(page).locator("#notice")).to_contain_text("low. A press that came before")
    assert texts(job) == ["low"]


def test_words_typed_outside_a_field_fire_no_shortcut(open_page, open_job):
    page = open_page(job := open_job())
    press(page, "1")
    page.evaluate("""() => { for (const key of "this is 3 cm, unsure") {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })) } }""")
    expect(settled(page).locator("#notice")).to_contain_text("looked like typing")
    assert texts(job) == ["low"]


def test_a_1_waits_for_the_0_of_a_10_however_long(open_page, open_job):
    page = open_page(job := open_job(order=TEN))
    press(page, "1")
    expect(page.locator("#grade-hint")).to_contain_text("1 is not saved yet")
    page.wait_for_timeout(1200)
    press(page, "0", "7", "0", "1", "5")
    expect(page.locator("#notice")).to_contain_text("Nothing was saved: 15")
    press(page, "1", "Enter", "1", "Escape", "1", "s")
    expect(page.locator("#notice")).to_contain_text(", 1. A press that came before")
    press(page, "r", "9", "1", "0")
    assert texts(job) == ["10", "7", "10", "1", "1", "9 or 10"]


def test_y_and_n_are_yes_and_no(open_page, open_job):
    page = open_page(job := open_job(order=["no", "yes"]))
    press(page, "y", "w", "=sure", "Enter", "n")
    assert texts(job) == ["yes", "no"]
    assert job.desk().search().items[0].note == "sure"


def test_a_correction_has_its_own_actions(open_page, open_job):
    first, second = answer_truly(job := open_job(), 2)
    page, before = open_page(job), saved(job)
    reopen(page, first)
    expect(page.locator("#mode")).to_have_text(f"Correcting: {before[0][1]}")
    press(page, "s")
    page.reload()
    assert (shown_row(settled(page)), saved(job)) == (first, before)
    press(page, "r", "1", "3", "u")
    expect(page.locator("#mode")).to_have_text(f"Correcting: {before[0][1]}")
    press(page, "u")
    assert (shown_row(page), [row for row, _ in saved(job)]) == (first, [second])
    expect(page.locator("#mode")).to_have_text("Answering")


def test_a_note_outlasts_a_search_a_cancel_a_reload_and_an_undo(open_page, open_job):
    [earlier] = answer_truly(job := open_job(), 1)
    page = open_page(job)
    row, note = shown_row(page), page.locator("#note")
    press(page, "n", "=3 cracks, unsure", "Enter", "/", f"=#{earlier + 1}", "Escape")
    reopen(page, earlier)
    expect(note).to_be_hidden()
    press(page, "Escape")
    page.reload()
    press(settled(page), "2", "u")
    assert shown_row(page) == row
    expect(note).to_have_value("3 cracks, unsure")
    press(page, "1")
    [found] = job.desk().search("cracks").items
    assert (found.row, found.text) == (row, "low")


def test_a_typed_name_holds_in_every_tab_and_after_a_restart(open_page, open_job):
    page = open_page(job := open_job())
    unnamed = shown_row(page)
    press(page, "1")
    row = shown_row(page)
    page.get_by_label("Your name").press_sequentially("Reader 2")
    click(page, "#grades button", "high")
    assert [each.by for each in job.desk().answers_to(row)] == ["Reader 2"]
    for tab, (target, key) in [(new_tab(page), (row, "1")), (open_page(job), (unnamed, "2"))]:
        expect(tab.get_by_label("Your name")).to_have_value("Reader 2")
        reopen(tab, target)
        expect(tab.locator("#mode")).to_contain_text("Correcting")
        press(tab, key)
    assert downloaded(page)["predicted_grade"][[row, unnamed]].tolist() == ["low", "medium"]

    other = new_tab(page)
    other.get_by_label("Your name").fill("Reader 3")
    press(other, "Enter")
    expect(page.locator("#stop")).to_contain_text("now signed in as Reader 3")


def test_an_update_of_the_item_on_screen(open_page, open_job, items):
    page = open_page(job := open_job(id_column="id"))
    row, table = shown_row(page), pd.read_csv(items, dtype=str, keep_default_na=False)
    page.route("**/api/pulse?*", lambda route: route.abort())
    table.loc[row, "colour"] = "violet"
    job.update(table)
    press(page, "1")
    expect(page.locator("#notice")).to_contain_text(f"Not saved: the cells of item {row + 1} have")
    expect(page.locator("#items")).to_contain_text("violet")
    page.unroute("**/api/pulse?*")
    job.update(table.drop(row))
    expect(page.locator("#notice")).to_have_text(f"Item {row + 1} is no longer in the table.")
    assert (shown_row(page) != row, saved(job)) == (True, [])


def test_a_comparison_follows_its_reference(open_page, open_job):
    job = open_job(target="known", ignore=[], comparison_price=0.01)
    page = reach_comparison(open_page(job))
    reference = int(page.locator("article h3").last.inner_text().split()[1].rstrip(",")) - 1
    job.settle(reference, top := "low" if RANKS[reference] else "high")
    expect(page.locator("article h3").last).to_have_text(f"Item {reference + 1}, graded {top}")
    expect(page.locator("#outcomes button")).to_have_count(2)
    press(settled(page), "=")
    expect(page.locator("#notice")).to_contain_text("Saved")
    assert "same" in texts(job)[-1]


def test_a_settlement_is_undone_found_and_changed(open_page, open_job):
    job = open_job()
    bring(job, "First", {4: 0, 5: 1})
    bring(job, "Second", {4: 2, 5: 1})
    page = open_page(job)
    click(page, "#disagreements button")
    expect(page.locator(".past li")).to_have_text(["low (by First)", "high (by Second)"])
    press(page, "2", "u")
    expect(page.locator("#work")).to_have_attribute("data-mode", "settling")
    press(page, "3", "/", "=settled")
    expect(page.locator("#past b")).to_have_text(["high"])
    reopen(page, 4)
    press(page, "1")
    expect(page.locator("#disputes")).to_be_hidden()
    assert downloaded(page)["predicted_grade"][4] == "low"


def test_an_answer_whose_reply_was_lost(open_page, open_job):
    [earlier] = answer_truly(job := open_job(), 1)
    page = open_page(job)
    row = shown_row(page)
    page.route("**/api/pulse?*", lambda route: route.abort())
    for key, route, receipt in [("2", "answer", "Saved"), ("u", "undo", "Undone")]:
        page.route(f"**/api/{route}?*", lambda each: (each.fetch(), each.abort()), times=1)
        press(page, key)
        expect(page.locator("#notice")).to_contain_text("No reply")
        press(page, key)
        expect(page.locator("#notice")).to_have_text(f"{receipt}: item {row + 1}, medium.")
    assert [row for row, _ in saved(job)] == [earlier]


def test_a_server_that_hangs_dies_and_returns(visit, items, job_path):
    with serving(items, "--grades", "low,medium,high", "--ignore", "known") as (server, link):
        page = settled(visit(link))
        press(page, "1")
        row = shown_row(page)
        os.kill(server.pid, signal.SIGSTOP)
        expect(page.locator("#connection")).to_contain_text("Connection lost")
        expect(page.locator("#notice")).to_be_hidden()
    press(page, "3")
    expect(page.locator("#notice")).to_contain_text("No reply")
    with serving("--job", job_path):
        expect(page.locator("#connection")).to_be_empty()
        press(settled(page), "3")
        expect(page.locator("#notice")).to_have_text(f"Saved: item {row + 1}, high.")


def test_scripts_run_where_the_system_calls_them_plain_text(open_page, open_job, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    expect(open_page(open_job()).locator("#work")).to_have_css("display", "flex")


def test_two_tabs_get_different_items_and_share_one_budget(open_page, open_job):
    page = open_page(job := open_job(budget=3))
    other = new_tab(page)
    assert shown_row(page) != shown_row(other)
    for tab in (page, other, page, other):
        press(tab, "1")
    assert len(saved(job)) == 3
    for tab in (page, other):
        expect(tab.locator("#question")).to_contain_text("budget")

    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Budget", exact=True).fill("2")
    press(page, "Enter")
    expect(page.locator("#settings-outcome")).to_have_class("trouble")
    page.get_by_label("Budget", exact=True).fill("1500000")
    press(page, "Enter")
    expect(page.locator("#counts")).to_contain_text("3 of 1,500,000 spent")


def test_an_audit_is_cancelled_then_finished_and_leads(open_page, open_job):
    answer_truly(job := open_job(), 3)
    page = open_page(job)
    page.locator("#audit-size").fill("2")
    press(page, "Enter", "u")
    expect(page.locator("#notice")).to_have_text("The audit is cancelled.")
    assert len(saved(job)) == 3
    click(page, "#audit-form button")
    expect(page.locator("#mode")).to_have_text("Audit: 2 to go")
    expect(page.locator("#range")).to_be_hidden()
    press(page, "1")
    expect(page.locator("#audit-left")).to_contain_text("1 to go")
    press(page, "2")
    expect(page.locator("#announcement")).to_contain_text("The audit is complete.")
    page.reload()
    expect(page.locator("[data-figure=standing] > :first-child")).to_contain_text("Audit of 2")


def test_the_end_leads_back_to_skipped_items(open_page, open_job, items):
    items.write_text("size,known\n1,\n5,\n9,\n")
    page = open_page(job := open_job())
    press(page, "s", "2", "s")
    expect(page.locator("#question")).to_have_text("No item is left to grade.")
    assert violations(page) == []
    for offer in ("the 2 items", "the item"):
        click(page, "#to-skipped", offer)
        press(page, "3")
    expect(page.locator("#to-skipped")).to_be_hidden()
    assert sorted(texts(job)) == ["high", "high", "medium"]


@pytest.mark.filterwarnings("ignore:.*has moved")
def test_a_workbook_is_shown_and_found_as_formatted_and_missed_when_moved(open_page, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "cost", "size"])
    for row in range(2, 14):
        book.active.append([0.14, 22003.5, row])
        book.active.cell(row, 1).number_format = "0%"
        book.active.cell(row, 2).number_format = "$#,##0.00"
    book.save(source := tmp_path / "book.xlsx")
    with Job.create(source, tmp_path / "book.db", order=GRADES) as job:
        page = open_page(job)
        assert page.locator("#items dd").all_text_contents()[:2] == ["14%", "$22,003.50"]
        press(page, "1", "/", "=$22,003.50")
        expect(page.locator("[data-feed=past]:not(.old) #past li")).to_be_in_viewport()
        source.rename(tmp_path / "moved.xlsx")
        with page.expect_download():
            click(page, "#progress button", "Excel")
        expect(page.locator("#download-outcome.trouble")).to_contain_text("book.xlsx")
        page.close()


def test_a_whole_sitting_by_keyboard_alone(open_page, open_job):
    answer_truly(job := open_job(), 2)
    page = open_page(job)

    def tab_to(name):
        for _ in range(80):
            page.keyboard.press("Tab")
            label = "document.activeElement.ariaLabel ?? document.activeElement.textContent"
            if page.evaluate(f"document.activeElement !== document.body && ({label})") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    row = shown_row(page)
    press(page, "n", "=cracks", "Enter", "1", "/", "=cracks")
    expect(page.locator("[data-feed=past]:not(.old) #past button")).to_have_count(1)
    tab_to(page.locator("#past button").text_content())
    press(page, "Enter", "2")
    assert saved(job)[-1] == (row, "medium")
    tab_to("Fields")
    press(page, "Enter")
    tab_to("Move colour to the top")
    press(page, "Enter", "Escape")
    expect(page.locator("#items dt").first).to_have_text("colour")
    tab_to("Start audit")
    press(page, "Enter")
    expect(page.locator("#mode")).to_contain_text("Audit")


def test_a_tab_that_is_left_alone_stops_renewing_and_one_closed_lets_go(open_page, open_job, items):
    write_items(items, size=SIZES, known=[GRADES[r] for r in RANKS[: N_ITEMS - 1]] + [""])
    page, asked = open_page(job := open_job(target="known", ignore=[])), []
    page.on("request", lambda request: asked.append(request.url))
    page.evaluate("{ const now = Date.now; Date.now = () => now() + 360000 }")
    while sum("api/pulse" in url for url in asked) < 2:
        page.wait_for_timeout(100)
    assert not any("api/state" in url for url in asked)
    with page.expect_request("**/api/state?*"):
        page.mouse.move(9, 9)
    settled(page)
    assert job.ask("Other") is None
    page.goto("about:blank")
    for _ in range(1200):
        if job.ask("Other"):
            return
        page.wait_for_timeout(50)
    pytest.fail("The item is still held")


def test_a_long_row_on_a_phone_cuts_no_word_or_number(open_page, open_job, items):
    write_items(
        items, **{f"months_since_inquiry_{at}": 1250000.25 + SIZES.round() for at in range(12)}
    )
    page = open_page(open_job(), **PHONE)
    cut = page.evaluate("""() => [...document.querySelectorAll("#items dt, #items dd")]
        .flatMap((element) => [...element.childNodes]).filter((node) => {
            const range = new Range();
            range.selectNodeContents(node);
            return range.getClientRects().length > 1;
        }).map((node) => node.textContent)""")
    assert cut == []
    expect(page.locator("#items")).to_contain_text("months_since_inquiry_11")
