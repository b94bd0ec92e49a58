"""The main paths in Firefox and WebKitGTK. The other tests use Chromium."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from labelling_support import GRADES, N_ITEMS, write_items
from page_support import READY
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from server_support import saved
from support import unavailable
from tag_support import posts

from skordinal import Job
from skordinal.ui import invitation_link


@contextmanager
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


@contextmanager
def webkit():
    driver = shutil.which("WebKitWebDriver")
    if not (driver and shutil.which("Xvfb")):
        unavailable("WebKitWebDriver and Xvfb are not both on PATH")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(driver, env=os.environ | display)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
                browser.set_window_size(1300, 740)
                yield browser
        finally:
            screen.terminate()


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")
@pytest.mark.parametrize("start", [firefox, webkit])
def test_a_guest_grades_and_an_owner_tags(start, open_job, serve_here, items, tmp_path):
    Image.new("RGB", (300, 200), "teal").save(items.parent / "a.png")
    write_items(items, photo=["a.png"] * N_ITEMS)
    job = open_job(picture_column="photo")
    address = urljoin(serve_here(job, shared=True), "/")

    def find(selector):
        wait = WebDriverWait(browser, 120, 0.05)
        return wait.until(lambda _: browser.find_element("css selector", selector))

    def press(*keys):
        for key in keys:
            find(READY)
            webdriver.ActionChains(browser).send_keys(key).perform()
        find(READY)

    def shown_row():
        return int(find(f"{READY} #question").text.split()[1]) - 1

    with start() as browser, Job.create(posts(30), tmp_path / "t.db", tags=["law"]) as tagged:
        browser.get(invitation_link(address, job.invite("Guest")))
        rows = []
        for key in "123":
            rows.append(shown_row())
            press(key)
        assert browser.current_url == address
        assert find("#items img").get_property("naturalWidth") == 300
        press("u", "r", "1", "2")
        assert find("#notice").text == f"Saved: item {rows[2] + 1}, low or medium."
        find("[data-feed=past]:not(.old) #past li:nth-child(3) button").click()
        assert shown_row() == rows[0]
        find("#grades [data-rank='2']").click()
        press()
        assert dict(saved(job)) == dict(zip(rows, [*GRADES[:0:-1], "low or medium"], strict=True))

        browser.get(serve_here(tagged))
        row = shown_row()
        press("1", "/", "sad", Keys.ENTER, "sun", Keys.ENTER)
        browser.refresh()
        press(Keys.ENTER)
        assert saved(tagged) == [(row, "law; sad; sun")]
