"""What the page shows of an item and of the job, in a real browser."""

import numpy as np
import openpyxl
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, answer, give, query, write_items
from page_support import PHONE, click, press, settled, shown_row, violations
from PIL import Image
from playwright.sync_api import expect

from skordinal import Job
from skordinal.jobs import session_of

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def known(count, wrong=()):
    """A column with the first rows' grades, and the opposite grade in the ``wrong`` rows."""
    ranks = [2 - rank if row in wrong else rank for row, rank in enumerate(RANKS[:count])]
    return [GRADES[rank] for rank in ranks] + [""] * (N_ITEMS - count)


def test_figures_come_with_the_evidence(open_page, open_job):
    job = open_job(target_error=0.001)
    answer(session_of(job), 15)
    page = open_page(job)
    expect(page.locator("#caveat")).to_have_text(job.status().estimate)
    expect(page.locator("#advice")).to_have_text(job.status().advice)
    expect(page.locator("#accuracy, #shares, #curve, #drivers")).to_have_count(0)

    for _ in range(15):
        answer(session_of(job), 1)
        status = job.status()
    expect(page.locator("#tally")).to_contain_text("30 graded")
    low, high = status.mae_interval
    expect(page.locator("#mae")).to_have_text(f"{status.mae:.2f} {low:.2f} to {high:.2f}")
    expect(page.locator("#accuracy")).to_contain_text(f"{status.accuracy:.0%}")
    expect(page.locator("#constant")).to_contain_text(f"{status.constant_mae:.2f}")
    expect(page.locator("#advice")).to_contain_text("target")
    expect(page.locator("#advice")).not_to_have_class("stop")
    expect(page.locator("#shares th")).to_have_text(GRADES)
    expect(page.locator("#drivers th").first).to_contain_text("size")
    assert len(page.locator("#curve polyline").get_attribute("points").split()) >= 5
    words = page.locator("body").text_content().lower().split()
    assert not {"mae", "labels", "mean", "off"} & set(words)

    expect(page.locator("#why")).to_have_count(0)
    refusal = page.evaluate(f"fetch('api/reasons/{shown_row(page) + 1}').then((r) => r.status)")
    assert refusal == 400
    click(page, "#past button")
    page.locator("#why summary").click()
    expect(page.locator("#why li")).to_have_text(job.explain(shown_row(page)))


def test_a_doubted_answer_is_confirmed(open_page, open_job, items):
    slip = int(np.argmax(SIZES[:50]))
    write_items(items, known=known(50, wrong=[slip]))
    page = open_page(open_job(target="known", ignore=[]))
    doubt = page.locator("#slips li").filter(has=page.get_by_text(str(slip + 1), exact=True))
    expect(doubt.locator("small")).to_contain_text("high")
    estimate = page.locator("#mae").text_content()
    doubt.click()
    press(settled(page), "n", "O", "K", "Enter", "c")
    expect(page.locator("#notice")).to_contain_text("confirmed")
    expect(doubt).to_have_count(0)
    expect(page.locator("#past")).to_contain_text("“OK”")
    assert page.locator("#mae").text_content() == estimate


def test_searching_all_past_answers(open_page, open_job, items):
    write_items(items, known=known(110))
    page = open_page(open_job(target="known", ignore=[]))
    numbers, total = page.locator("#past .number"), page.locator("#past-text")
    for reached in ("51 to 100 of 110.", "101 to 110 of 110."):
        page.get_by_role("button", name="Older").click()
        expect(total).to_have_text(reached)
    expect(numbers.last).to_have_text("1")
    page.get_by_label("Find by item number").fill("7")
    expect(numbers).to_have_text(["7"])
    page.get_by_label("Find by item number").fill("")
    page.get_by_label("Find by grade").select_option(label="high")
    page.get_by_label("Find text").fill("green")
    wanted = [str(row + 1) for row in range(110) if RANKS[row] == 2 and row % 3 == 1]
    expect(numbers).to_have_text(wanted[::-1])


def test_ten_grades_and_many_fields_on_a_phone(open_page, open_job, items):
    rng, ten = np.random.default_rng(0), list(map(str, range(1, 11)))
    filler = {f"field {n}": rng.integers(0, 3, N_ITEMS) for n in range(20)}
    weights = rng.uniform(0, 10, N_ITEMS).round(2)
    grades = [ten[int(weight)] for weight in weights[:60]] + [""] * 60
    write_items(items, **filler, weight=weights, known=grades)
    page = open_page(open_job(order=ten, target="known", ignore=[]), **PHONE)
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


def test_pictures(open_page, open_job, items):
    Image.new("RGB", (2000, 1500), "teal").save(items.parent / "a.png")
    (items.parent / "broken.png").write_text("not a picture")
    write_items(items, photo=["gone.png", "broken.png", "", *["a.png"] * (N_ITEMS - 3)])
    job = open_job(picture_column="photo")
    for row in (3, 2, 1, 0):
        give(session_of(job), row, 1)
    page = open_page(job, viewport={"width": 1366, "height": 900})
    page.locator("#past").scroll_into_view_if_needed()
    expect(page.locator("#past img")).to_have_count(1)
    expect(page.locator("#past img")).to_have_js_property("naturalWidth", 128)
    picture = page.locator("#items img")
    expect(picture).to_have_js_property("naturalWidth", 2000)
    assert picture.bounding_box()["height"] > 550

    press(page, "z")
    expect(page.locator("#zoom-level")).to_have_text("60%")
    press(page, "+", "+", "1")
    assert page.locator("#zoom-picture").bounding_box()["width"] > 2000
    assert violations(page) == []
    press(page, "Escape")
    assert job.status().graded == 4
    for place, said in enumerate(["gone.png", "broken.png", "No picture"], 1):
        click(page, f"#past li:nth-child({place}) button")
        expect(page.locator(".no-picture")).to_contain_text(said)


def test_a_workbook_is_shown_as_it_is_formatted(open_page, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "cost", "size"])
    for row in range(2, 14):
        book.active.append([0.15, 3703.5, row])
        book.active.cell(row, 1).number_format = "0%"
        book.active.cell(row, 2).number_format = "$#,##0.00"
    book.save(tmp_path / "book.xlsx")
    with Job.create(tmp_path / "book.xlsx", tmp_path / "book.db", order=GRADES) as job:
        page = open_page(job)
        assert page.locator("#items dd").all_text_contents()[:2] == ["15%", "$3,703.50"]
        page.close()


def test_markup_stays_text_and_a_narrow_screen_holds_it_all(open_page, open_job, items):
    names = ["low", MARKUP]
    grades = [names[int(size > 0)] for size in SIZES[:40]] + [""] * 80
    write_items(items, size=["w" * 300 + MARKUP] * N_ITEMS, known=grades, **{MARKUP: SIZES})
    words = {"instructions": MARKUP, "descriptions": {"low": MARKUP}}
    job = open_job(order=names, target="known", ignore=[], **words)
    for name in (MARKUP, "Other"):
        give(session_of(job), 100, int(name == MARKUP), annotator=name)
    page = open_page(job, **PHONE)
    press(page, "2")
    places = "#items #grades #past #notice #guide #shares #drivers #people #disagreements"
    for place in places.split():
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("img[src=x], #work b, table b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#skip")).to_be_in_viewport(ratio=1)


def test_a_team_s_page_with_every_panel_passes_axe(open_page, open_job, items, job_path):
    write_items(items, known=known(40, wrong=[int(np.argmax(SIZES[:40]))]))
    job = open_job(target="known", ignore=[])
    for row in range(40, 52):
        give(session_of(job), row, RANKS[row], annotator="First")
        give(session_of(job), row, (RANKS[row] + (row == 45)) % 3, annotator="Second")
    page = open_page(job)
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Instructions, shown").fill("Judge the size alone.")
    page.get_by_label("high", exact=True).fill("Over 1")
    assert violations(page) == []
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#guide")).to_contain_text("Judge the size alone. highOver 1")
    assert session_of(job).settings.descriptions == {"high": "Over 1"}

    expect(page.locator("#agreement")).to_have_text(job.agreement().text)
    expect(page.locator("#people tr", has_text="Second").locator("td").first).to_have_text("12")
    click(page, "#disagreements button")
    expect(page.locator(".past li")).to_contain_text(["First: ", "Second: "])
    expect(page.locator("#drivers")).to_be_attached()
    page.evaluate(
        "document.querySelectorAll('aside details').forEach((each) => (each.open = true))"
    )
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert violations(page) == []
    press(page, "2")
    assert query(job_path, "SELECT kind, row, low FROM events")[-1] == ("settle", 45, 1)
    expect(page.locator("#disputes")).to_be_hidden()

    click(page, "#past button")
    press(page, str((RANKS[51] + 1) % 3 + 1))
    page.get_by_label("Find by item number").fill("52")
    expect(page.locator("#past button")).to_have_count(3)
