"""Working the labelling page with Playwright."""

from axe_playwright_python.sync_playwright import Axe
from labelling_support import RANKS
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def click(page, selector):
    page.locator(selector).first.click()
    settled(page)


def shown_row(page):
    return int(page.locator("#question").inner_text().split()[1]) - 1


def answer_truly(page, count):
    """Returns the rows."""
    rows = []
    for _ in range(count):
        rows.append(shown_row(page))
        press(page, str(RANKS[rows[-1]] + 1))
    return rows


def violations(page):
    """What axe-core finds, by all its default rules."""
    found = Axe().run(page).response["violations"]
    return [(each["id"], [node["html"][:120] for node in each["nodes"]]) for each in found]
