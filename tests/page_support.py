"""Working the labelling page with Playwright."""

import pandas as pd
from axe_playwright_python.sync_playwright import Axe
from labelling_support import RANKS
from playwright.sync_api import expect

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 740, "height": 360}}
READY = "body[aria-busy=false]:is([data-seen=true], .stopped):not([data-holding])"
#: Runs the page's clocks faster, so that a test need not wait as a person would.
HURRY = """{
  const [later, quick] = [setTimeout, { 300: 0, 700: 100, 1500: 0, 2000: 400 }];
  window.setTimeout = (work, time) => later(work, quick[time] ?? time);
}"""


def settled(page):
    page.wait_for_function("(ready) => document.querySelector(ready)", arg=READY)
    return page


def press(page, *keys):
    """A key that starts with = stands for text to type."""
    for key in keys:
        page.keyboard.type(key[1:]) if key[1:] and key[0] == "=" else page.keyboard.press(key)
        settled(page)


def click(page, selector, text=None):
    page.locator(selector, has_text=text).first.click()
    settled(page)


def shown_row(page):
    return int(page.locator("#question").inner_text().split()[1]) - 1


def reach_comparison(page):
    """Answer truthfully until a comparison is asked."""
    for _ in range(20):
        if page.locator("#outcomes").is_visible():
            return page
        press(page, str(RANKS[shown_row(page)] + 1))
    raise AssertionError("No comparison was asked")


def reopen(page, row):
    """Open the latest answer to a row from the list."""
    expect(page.locator("[data-feed=past].old")).to_have_count(0)
    number = page.locator(".number").get_by_text(str(row + 1), exact=True)
    page.locator("#past button").filter(has=number).first.click()
    settled(page)


def new_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    return settled(other)


def downloaded(page):
    with page.expect_download(timeout=120_000) as download:
        page.locator("#progress").get_by_role("button", name="CSV").click()
    return pd.read_csv(download.value.path(), dtype=str, keep_default_na=False)


def violations(page):
    """What axe-core finds, by all its default rules."""
    found = Axe().run(page).response["violations"]
    return [(each["id"], [node["html"][:120] for node in each["nodes"]]) for each in found]
