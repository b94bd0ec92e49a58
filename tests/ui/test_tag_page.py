import pytest
from axe_playwright_python.sync_playwright import Axe
from page_support import settled
from playwright.sync_api import expect
from tag_support import answer_tags, posts

from skordinal import Job
from skordinal.jobs import session_of
from skordinal.ui import Terminal
from skordinal.ui.terminal._input import Keyboard

MANY = ["sport", "law", "<b>bold</b>", *(f"topic {number}" for number in range(300))]


@pytest.fixture
def job(tmp_path):
    with Job.create(
        posts(40), tmp_path / "posts.db", tags=MANY, descriptions={"law": "Courts"}
    ) as job:
        yield job


def press(page, *keys):
    for key in keys:
        page.keyboard.type(key[1:]) if key.startswith("=") else page.keyboard.press(key)
        settled(page)


def test_tags_are_toggled_found_added_corrected_and_undone(job, open_page):
    page = open_page(job)
    expect(page.locator("#descriptions")).to_contain_text("Courts")
    press(page, "1", "2", "3", "2")
    expect(page.locator("#tags [aria-pressed=true]")).to_have_text(["1sport", "3<b>bold</b>"])
    assert Axe().run(page).violations_count == 0
    press(page, "Enter", "Enter")
    expect(page.locator("#notice")).to_contain_text("Choose some tags")
    press(
        page, "/", "=PIC 299", "Enter", "/", "=sushi", "Enter", "/", "=top", "Shift+Enter", "Enter"
    )
    press(page, "-")
    saved = ["<b>bold</b>; sport", "sushi; top; topic 299", "no tags"]
    assert [cell.strip('[]"').replace('", "', "; ") for cell in job.answers()["tags"]] == saved

    page.locator("#past button", has_text="sushi").click()
    expect(page.locator("#hint")).to_contain_text("sushi; top; topic 299")
    page.locator("#tags button", has_text="sushi").click()
    page.locator("#save-tags").click()
    expect(page.locator("#notice")).to_contain_text("top; topic 299.")
    press(page, "u")
    expect(page.locator("#hint")).to_contain_text("sushi")


def test_a_disagreement_is_settled_and_an_audit_announced(job, open_page):
    job.configure(overlap=1)
    job.answer(job.ask("Ann"), ["sport"])
    job.answer(job.ask("Bo"), ["law"])
    job.configure(overlap=0)
    answer_tags(job, 2)
    page = open_page(job)
    expect(page.locator("#agreement")).to_contain_text("kappa")
    page.locator("#disagreements button").click()
    press(settled(page), "1", "2", "Enter")
    expect(page.locator("#notice")).to_contain_text("law; sport, settled")
    page.fill("#audit-size", "2")
    page.get_by_text("Start audit").click()
    press(settled(page), "1", "Enter", "-")
    expect(page.locator("#announcement")).to_contain_text("recall")


def test_in_a_terminal_keys_toggle_and_enter_saves(job):
    keys = [*"122", "enter", "enter", "/", *"c 299", "enter", "/", *"+new", "enter", "enter", *"-q"]
    said = []
    Terminal(session_of(job), "", Keyboard(keys), said.append).run()
    assert job.answers()["tags"].tolist() == ["sport", "new; topic 299", "no tags"]
    assert "Choose some tags, or press - for none." in said
