"""Tagging on the page, in a real browser."""

import pytest
from page_support import click, downloaded, new_tab, press, reopen, settled, shown_row, violations
from playwright.sync_api import expect
from server_support import saved
from tag_support import answer_tags, posts

from skordinal import Job

MANY = ["sport", "law", "<b>bold</b>", *(f"topic {number}" for number in range(300))]


@pytest.fixture
def job(tmp_path):
    path = tmp_path / "posts.db"
    with Job.create(posts(40), path, tags=MANY, descriptions={"law": "Courts"}) as job:
        yield job


def texts(job):
    return [text for _, text in saved(job)]


def test_tags_are_toggled_found_and_added(job, open_page):
    page = open_page(job)
    expect(page.locator("#descriptions")).to_contain_text("Courts")
    press(page, "1", "2", "3", "2")
    expect(page.locator("#tags [aria-pressed=true]")).to_have_text(["1sport", "3<b>bold</b>"])
    assert violations(page) == []
    press(page, "Enter", "Enter")
    expect(page.locator("#notice")).to_contain_text("Choose some tags")
    press(page, "-", "/", "=PIC 299", "Enter", "=sushi", "Enter", "=top", "Shift+Enter")
    press(page, "=sushi", "Enter", "Enter", "=joy, law", "Enter", "Enter")
    assert texts(job) == ["<b>bold</b>; sport", "no tags", "sushi; top; topic 299", "joy; law"]


def test_a_word_typed_outside_the_box_goes_into_it(job, open_page):
    page = open_page(job)
    press(page, "1", "Enter")
    page.evaluate("""() => { for (const key of "su") {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })) } }""")
    press(page, "=n", "Enter", "Enter", "Escape", "s")
    assert texts(job) == ["sport", "sun", "skipped"]


def test_a_tag_left_in_the_box_is_kept_or_asked_about(job, open_page):
    page = open_page(job)
    press(page, "1", "/", "=LAW")
    click(page, "#save-tags")
    press(page, "Escape", "1", "/", "=lwa")
    click(page, "#save-tags")
    expect(page.locator("#notice")).to_contain_text("“lwa” is still in the box")
    assert texts(job) == ["law; sport"]


def test_a_selection_stays_and_confirm_saves_what_is_shown(job, open_page):
    page = open_page(job)
    first, hint = shown_row(page), page.locator("#tag-hint")
    press(page, "1", "Enter")
    second = shown_row(page)
    page.locator("#tags button", has_text="law").focus()
    press(page, "Space", "3")
    reopen(page, first)
    press(page, "2", "Escape")
    page.reload()
    expect(hint).to_contain_text("Chosen: law; <b>bold</b>.")
    reopen(settled(page), first)
    expect(hint).to_contain_text("not saved yet: sport; law")
    expect(page.locator("#skip")).to_be_hidden()
    press(page, "c")
    page.locator("#tags button", has_text="law").focus()
    press(page, "Enter")
    assert saved(job) == [(first, "law; sport"), (second, "<b>bold</b>; law")]
    press(page, "u", "u")
    expect(hint).to_contain_text("Chosen: sport.")


def test_a_typo_is_found_renamed_and_merged_for_every_window(job, open_page):
    page = open_page(job)
    other, row = new_tab(page), shown_row(page)
    press(page, "/", "=lwa", "Enter", "Enter", "Escape", "1", "Enter")
    press(other, "/", "=lw")
    expect(other.locator("#tags button").first).to_have_text("lwa")
    press(other, "Enter")
    page.locator("#search").fill("lwa")
    expect(page.locator("#past .number")).to_have_text([str(row + 1)])
    click(page, "#open-settings")
    expect(page.locator("#meanings")).to_contain_text("lwa")
    press(page, "Escape")

    click(page, "#open-tag-names")
    for old, new, verb in [("sport", "games", "Rename"), ("lwa", "law", "Merge into")]:
        page.locator("#tag-names select").select_option(old)
        page.get_by_label("New name").fill(new)
        click(page, "#rename", verb)
        expect(page.locator("#tag-names-outcome")).to_contain_text(new)
    assert violations(page) == []
    press(page, "Escape")
    press(other, "Enter")
    assert texts(job) == ["law", "games", "law"]
    assert downloaded(page)["predicted_tags"][row] == "law"


def test_a_disagreement_is_settled_and_an_audit_leads(job, open_page):
    job.configure(overlap=1)
    job.answer(job.ask("First"), ["sport"])
    job.answer(job.ask("Second"), ["law"])
    job.configure(overlap=0)
    answer_tags(job, 2)
    page = open_page(job)
    expect(page.locator("#agreement")).to_contain_text("kappa")
    click(page, "#disagreements button")
    press(page, "1", "2", "Enter")
    expect(page.locator("#notice")).to_contain_text("law; sport, settled")
    page.fill("#audit-size", "2")
    click(page, "#audit-form button")
    press(page, "1", "Enter", "-")
    expect(page.locator("#audited")).to_contain_text("Always the same tags")


def test_keys_are_shown_only_while_they_work(job, open_page):
    page = open_page(job)
    keys = [page.locator(each).first for each in ("#tags kbd", "#undo kbd", "#no-tags kbd")]
    press(page, "/", "=law", "Enter", "Enter")
    assert not any(key.is_visible() for key in keys) and page.is_visible("#box-hint")
    press(page, "Escape")
    assert all(key.is_visible() for key in keys) and not page.is_visible("#box-hint")
