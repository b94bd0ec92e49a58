"""The main path in Firefox, as a guest of a shared server."""

import shutil

import pytest
from labelling_support import RANKS, query, serving
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from support import unavailable

from skordinal.ui import invitation_link


@pytest.fixture
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver")
    if not (program and driver):
        unavailable("Firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def test_a_guest_s_sitting(firefox, open_job, job_path):
    secret = open_job().invite("Guest")

    def find(selector):
        return WebDriverWait(firefox, 60, 0.05).until(
            lambda _: firefox.find_element("css selector", selector)
        )

    def press(*keys):
        for key in keys:
            find("body[aria-busy=false]")
            webdriver.ActionChains(firefox).send_keys(key).perform()
        find("body[aria-busy=false]")

    def shown_row():
        return int(find("body[aria-busy=false] #question").text.split()[1]) - 1

    with serving("--job", job_path, "--host", "127.0.0.1") as (_, address):
        firefox.get(invitation_link(address, secret))
        rows = []
        for _ in range(4):
            rows.append(shown_row())
            press(str(RANKS[rows[-1]] + 1))
        assert firefox.current_url == address
        press("u")
        assert shown_row() == rows[-1]
        press("r", "1", "2")
        assert find("#notice").text == f"Saved: item {rows[-1] + 1}, low or medium."
        find("#past:has(li:nth-child(4)):has([data-open='answers/6']) li:last-child button").click()
        assert shown_row() == rows[0]
        find(f"#grades [data-rank='{(RANKS[rows[0]] + 1) % 3}']").click()
        press()
    saved = query(job_path, "SELECT row, low, annotator FROM events WHERE kind = 'grade'")
    assert saved[:4] == [(row, RANKS[row], "Guest") for row in rows]
    assert saved[4:] == [(rows[-1], 0, "Guest"), (rows[0], (RANKS[rows[0]] + 1) % 3, "Guest")]
