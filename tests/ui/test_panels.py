"""What the page shows of an item and of the job, in a real browser."""

import numpy as np
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, write_items
from page_support import (
    LAPTOP,
    PHONE,
    SIDEWAYS,
    click,
    press,
    reach_comparison,
    settled,
    shown_row,
    violations,
)
from PIL import Image
from playwright.sync_api import expect
from server_support import answer_truly, bring, saved
from tag_support import posts

from skordinal import Job

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def known(count, wrong=()):
    """A column with the first rows' grades, and the opposite grade in the ``wrong`` rows."""
    ranks = [2 - rank if row in wrong else rank for row, rank in enumerate(RANKS[:count])]
    return [GRADES[rank] for rank in ranks] + [""] * (N_ITEMS - count)


def test_figures_come_with_the_evidence_and_stand_beside_a_constant_s(open_page, open_job):
    answer_truly(job := open_job(), 5)
    page = open_page(job)
    expect(page.locator("#caveat")).to_have_text(job.status().estimate)
    expect(page.locator("#estimated, #shares, #curve, #drivers")).to_have_count(0)

    answer_truly(job, 35)
    estimate, advice = (figures := job.status().figures).estimate, figures.advice
    expect(page.locator("#estimated td")).to_have_text(
        [
            "{:.0%} {:.0%} to {:.0%}".format(estimate.accuracy, *estimate.accuracy_interval),
            f"{estimate.constant_accuracy:.0%}",
            "{:.2f} {:.2f} to {:.2f}".format(estimate.mae, *estimate.mae_interval),
            f"{estimate.constant_mae:.2f}",
        ]
    )
    expect(page.locator(f"#advice.{advice.tone}")).to_have_text(advice.text)
    expect(page.locator("#shares th")).to_have_text(GRADES)
    expect(page.locator("#drivers th").first).to_contain_text("size")

    expect(page.locator("#why")).to_have_count(0)
    click(page, "#past button")
    page.locator("#why summary").click()
    expect(page.locator("#why li")).to_have_text(job.explain(shown_row(page)))


def test_a_stop_with_a_useless_model_is_not_green(open_page, open_job):
    job, rng = open_job(budget=40), np.random.default_rng(0)
    while turn := job.ask():
        job.answer(turn, str(rng.choice(GRADES)))
    page = open_page(job)
    expect(page.locator("#advice")).to_have_class("warn")
    expect(page.locator("#tally")).to_have_attribute("data-tone", "warn")


def test_a_slow_figure_looks_old_and_holds_up_no_other(open_page, open_job):
    job, held = open_job(), []
    bring(job, "First", dict(enumerate([0, 1, 2, 0])))
    bring(job, "Second", dict(enumerate([0, 1, 2, 2])))
    page = open_page(job)
    expect(page.locator("[data-feed=team]:not(.old) #agreement")).to_be_visible()
    page.route("**/api/team?*", lambda route: held.append(route), times=1)
    bring(job, "Second", {3: 0})
    expect(page.locator("[data-feed=team] [data-figure]")).to_have_css("opacity", "0.5")
    expect(page.locator("#disputes")).to_be_hidden()
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator("[data-feed=team]:not(.old) #agreement")).to_have_text(job.agreement().text)


def test_a_doubted_answer_is_confirmed(open_page, open_job, items):
    slip = int(np.argmax(SIZES[:50]))
    write_items(items, known=known(50, wrong=[slip]))
    page = open_page(open_job(target="known", ignore=[]))
    doubt = page.locator("#slips li").filter(has=page.get_by_text(str(slip + 1), exact=True))
    expect(doubt.locator("small")).to_contain_text("high")
    doubt.click()
    press(settled(page), "n", "O", "K", "Enter", "c")
    expect(page.locator("#notice")).to_contain_text("confirmed")
    expect(doubt).to_have_count(0)
    expect(page.locator("#past")).to_contain_text("“OK”")


def test_searching_all_past_answers(open_page, open_job, items):
    write_items(items, known=known(110))
    page = open_page(open_job(target="known", ignore=[]))
    numbers, total = page.locator("#past .number"), page.locator("#past-text")
    for reached in ("51 to 100 of 110.", "101 to 110 of 110."):
        page.get_by_role("button", name="Older").click()
        expect(total).to_have_text(reached)
    expect(numbers.last).to_have_text("1")
    page.locator("#search").fill("#7")
    expect(numbers).to_have_text(["7"])
    page.locator("#search").fill("high")
    expect(numbers).to_have_text([str(row + 1) for row in range(110) if RANKS[row] == 2][::-1])


def test_ten_grades_and_many_fields_on_a_phone(open_page, open_job, items):
    rng, ten = np.random.default_rng(0), list(map(str, range(1, 11)))
    filler = {f"field {n}": rng.integers(0, 3, N_ITEMS) for n in range(20)}
    weights = rng.uniform(0, 10, N_ITEMS).round(2)
    write_items(items, **filler, weight=weights)
    job = open_job(order=ten)
    for _ in range(40):
        job.answer(turn := job.ask(), ten[int(weights[turn.row])])
    page = open_page(job, **PHONE)
    for button in page.locator("#controls button:visible").all():
        expect(button).to_be_in_viewport(ratio=1)
        assert min(button.bounding_box()[side] for side in ("width", "height")) >= 44
    expect(page.locator("#drivers")).to_be_attached()
    page.locator("#grades button").last.tap()
    expect(page.locator("#items dt").first).to_have_text("weight")

    page.get_by_role("button", name="Fields").tap()
    page.get_by_role("button", name="None").tap()
    for name in ("size", "colour"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("Move colour to the top").tap()
    assert violations(page) == []
    page.reload()
    expect(page.locator("#items dt")).to_have_text(["colour", "size"])


def in_view(page, selector):
    """How many of these elements are wholly inside the item's room."""
    return page.evaluate(
        """(selector) => {
          const room = document.getElementById("items").getBoundingClientRect();
          const found = [...document.querySelectorAll(selector)];
          const boxes = found.map((each) => each.getBoundingClientRect());
          return boxes.filter(({ bottom }) => bottom <= Math.min(room.bottom, innerHeight)).length;
        }""",
        selector,
    )


@pytest.mark.parametrize(("screen", "least"), [(LAPTOP, 45), (PHONE, 30), (SIDEWAYS, 25)])
def test_a_long_row_has_room_beside_instructions(open_page, open_job, items, screen, least):
    write_items(items, **{f"field {n}": np.arange(N_ITEMS) % (n + 2) for n in range(75)})
    words = {"instructions": "Look hard. " * 60, "descriptions": dict.fromkeys(GRADES, "So. " * 30)}
    page = open_page(open_job(**words), **screen)
    assert in_view(page, "#items dl div") >= least
    for button in page.locator("#controls button:visible").all():
        expect(button).to_be_in_viewport(ratio=1)
    page.locator("#guide summary").click()
    expect(page.locator("#instructions")).to_be_hidden()
    page.wait_for_function("() => Object.values(localStorage).includes('yes')")
    page.reload()
    expect(settled(page).locator("#instructions")).to_be_hidden()


def test_28_tags_on_the_smallest_phone(open_page, tmp_path):
    tags = [f"feeling {number}" for number in range(28)]
    with Job.create(posts(20), tmp_path / "posts.db", tags=tags) as job:
        page = open_page(job, **PHONE | {"viewport": {"width": 320, "height": 568}})
        save = page.locator("#save-tags")
        expect(save).to_be_in_viewport(ratio=1)
        assert min(save.bounding_box()[side] for side in ("width", "height")) >= 44
        assert page.evaluate("tags.scrollHeight <= tags.clientHeight")
        page.locator("#tags button").last.tap()
        save.tap()
        expect(page.locator("#notice")).to_contain_text("feeling 27")
        expect(page.locator("#items dd")).to_be_in_viewport(ratio=1)
        page.close()


def test_pictures(open_page, open_job, items):
    Image.new("RGB", (2000, 1500), "teal").save(items.parent / "a.png")
    (items.parent / "broken.png").write_text("not a picture")
    write_items(items, photo=["gone.png", "broken.png", "", *["a.png"] * (N_ITEMS - 3)])
    job = open_job(picture_column="photo", instructions="Look hard. " * 60)
    for row in (3, 2, 1, 0):
        bring(job, "First", {row: 1})
    page = open_page(job, **LAPTOP)
    page.locator("#past").scroll_into_view_if_needed()
    expect(page.locator("#past img")).to_have_count(1)
    expect(page.locator("#past img")).to_have_js_property("naturalWidth", 128)
    picture = page.locator("#items img")
    expect(picture).to_have_js_property("naturalWidth", 2000)
    assert picture.bounding_box()["height"] > 400

    press(page, "z")
    expect(page.locator("#zoom-level")).to_have_text("43%")
    press(page, "+", "+", "+", "1")
    assert page.locator("#zoom-picture").bounding_box()["width"] > 2000
    assert violations(page) == []
    press(page, "Escape")
    assert job.status().graded == 4
    for place, said in enumerate(["gone.png", "broken.png", "No picture"], 1):
        click(page, f"#past li:nth-child({place}) button")
        expect(page.locator(".no-picture")).to_contain_text(said)


def test_two_pictures_to_compare_share_a_phone_s_screen(open_page, open_job, items):
    Image.new("RGB", (800, 800), "teal").save(items.parent / "a.png")
    write_items(items, photo=["a.png"] * N_ITEMS)
    job = open_job(picture_column="photo", target="known", ignore=[], comparison_price=0.01)
    page = reach_comparison(open_page(job, **PHONE))
    expect(page.locator("#items img")).to_have_count(2)
    for part in page.locator("#items img, #outcomes button").all():
        expect(part).to_be_in_viewport(ratio=1)
    assert min(each.bounding_box()["height"] for each in page.locator("#items img").all()) > 200


def test_markup_stays_text_and_a_narrow_screen_holds_it_all(open_page, open_job, items):
    names = ["low", MARKUP]
    grades = [names[int(size > 0)] for size in SIZES[:40]] + [""] * 80
    write_items(items, size=["w" * 300 + MARKUP] * N_ITEMS, known=grades, **{MARKUP: SIZES})
    words = {"instructions": MARKUP, "descriptions": {"low": MARKUP}}
    job = open_job(order=names, target="known", ignore=[], **words)
    for name in (MARKUP, "Other"):
        bring(job, name, {100: int(name == MARKUP)})
    page = open_page(job, **PHONE)
    press(page, "2")
    places = "#items #grades #past #notice #guide #people #disagreements"
    for place in places.split():
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("img[src=x], #work b, table b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#skip")).to_be_in_viewport(ratio=1)


def test_a_team_s_page_with_every_panel_passes_axe(open_page, open_job, items):
    write_items(items, known=known(40, wrong=[int(np.argmax(SIZES[:40]))]))
    job = open_job(target="known", ignore=[])
    bring(job, "First", {row: RANKS[row] for row in range(40, 52)})
    bring(job, "Second", {row: (RANKS[row] + (row == 45)) % 3 for row in range(40, 52)})
    page = open_page(job)
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Instructions, shown").fill("Judge the size alone.")
    page.get_by_label("high", exact=True).fill("Over 1")
    assert violations(page) == []
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#guide")).to_contain_text("Judge the size alone. highOver 1")
    assert job.settings.descriptions == {"high": "Over 1"}

    expect(page.locator("#agreement")).to_have_text(job.agreement().text)
    expect(page.locator("#people tr", has_text="Second").locator("td").first).to_have_text("12")
    click(page, "#disagreements button")
    expect(page.locator(".past li")).to_contain_text(["(by First)", "(by Second)"])
    expect(page.locator("aside .old")).to_have_count(0)
    page.evaluate(
        "document.querySelectorAll('aside details').forEach((each) => (each.open = true))"
    )
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []
    press(page, "2")
    assert saved(job)[-1] == (45, "medium")
    expect(page.locator("#disputes")).to_be_hidden()
