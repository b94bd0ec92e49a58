"""A seeded random walk through the page. The download must equal what the page said was saved."""

import os
import random
import re

import pytest
from page_support import click, downloaded, new_tab, press, settled
from tag_support import TOPICS, posts

from skordinal import Job

STEPS = 70
SEEDS = range(int(os.environ.get("SKORDINAL_WALKS", "1")))
KEYS = {
    "grades": [*"123123123rsuuc", "Escape", "Enter", "n"],
    "tags": [*"12341234-suuc", "Escape", "Enter", "Enter", "Enter", "Enter", "Space", "n"],
}
#: Every receipt is heard as it is shown, since a later notice may take its place.
LISTEN = """addEventListener("DOMContentLoaded", () => {
  const notice = document.getElementById("notice");
  new MutationObserver((changes) => changes.forEach(({ addedNodes: [text] }) => {
    if (text && !text.data.includes("A press that came")) told(text.data);
  })).observe(notice, { childList: true });
});"""


def step(rng, tabs, task):
    page = rng.choice(tabs)
    match rng.choices(["key", "button", "past", "type", "reload", "tab"], [12, 4, 3, 2, 1, 1])[0]:
        case "key":
            press(page, key := rng.choice(KEYS[task]))
            if key == "n":
                press(page, "=us 12", "Enter")
        case "button" | "past" as kind:
            where = "#controls" if kind == "button" else "#past"
            # The list may be drawn again at any moment, so the choice is made inside the page.
            page.evaluate(
                """([where, chance]) => {
                  const all = [...document.querySelectorAll(`${where} button:enabled`)];
                  const shown = all.filter((button) => button.offsetParent);
                  shown[Math.floor(chance * shown.length)]?.click();
                }""",
                [where, rng.random()],
            )
        case "type" if task == "tags":
            if page.locator("#find-tag").is_visible():
                click(page, "#find-tag")
                press(page, f"={rng.choice(['sun', 'law', 'sad, us'])}", "Enter", "Escape")
        case "type":
            press(page, "/", f"={rng.choice(['s', '1', 'u'])}", "Backspace", "Escape")
        case "reload":
            page.reload()
        case "tab" if len(tabs) < 3:
            tabs.append(new_tab(page))
        case "tab":
            tabs.remove(page)
            return page.close()
    settled(page)


def standing(receipts):
    """Each item's answers are a stack: "Saved" puts one on, and "Undone" takes it off."""
    stacks = {}
    for receipt in receipts:
        if found := re.match(r"(Saved|Undone): item (\d+), (.+?)(, confirmed)?\.$", receipt):
            verb, number, text, _ = found.groups()
            stack = stacks.setdefault(int(number) - 1, [])
            if verb == "Saved":
                stack.append(text)
            else:
                assert stack.pop() == text, receipts
    return {row: stack[-1] for row, stack in stacks.items() if stack and stack[-1] != "skipped"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", KEYS)
def test_the_download_is_what_the_page_said_was_saved(task, seed, open_job, open_page, tmp_path):
    if task == "tags":
        Job.create(posts(60), tmp_path / "posts.db", tags=list(TOPICS)).close()
    page = open_page(open_job(tmp_path / "posts.db") if task == "tags" else open_job())
    rng, receipts, tabs = random.Random(seed), [], [page]
    page.context.expose_function("told", lambda text: receipts.append(text))
    page.context.add_init_script(LISTEN)
    settled(page.reload() and page)
    for _ in range(STEPS):
        step(rng, tabs, task)
    last = new_tab(tabs[0])
    press(last, "1", "Enter")
    result, said = downloaded(last), standing(receipts)

    assert len(receipts) > 10
    if task == "tags":
        given = result.query("tagged_by == 'person'")["predicted_tags"]
        assert given.str.replace(";", "; ").replace("[]", "no tags").to_dict() == said
        return
    ranges = {row: re.split(" or | to ", text) for row, text in said.items() if " " in text}
    given = result.query("graded_by == 'person'")["predicted_grade"].to_dict()
    assert given == {row: text for row, text in said.items() if row not in ranges}
    for row, ends in ranges.items():
        assert result.loc[row, ["lowest_grade", "highest_grade"]].tolist() == ends
