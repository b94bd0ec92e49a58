import shutil
from pathlib import Path

import numpy as np
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, SIZES, write_items
from page_support import PHONE, violations
from PIL import Image
from server_support import answer_truly, bring
from tag_support import TOPICS, answer_tags, posts

from skordinal import Job, write_report
from skordinal.active import Measure

MARKUP = "<script>alert(1)</script>"


def test_a_full_report_stands_alone_on_a_phone(open_job, items, browser, tmp_path):
    Image.new("RGB", (300, 300), "teal").save(items.parent / "a.png")
    high = [GRADES[min(rank + 1, 2)] for rank in RANKS]
    write_items(items, id=[MARKUP] * N_ITEMS, rule=high, photo=["a.png"] * N_ITEMS)
    job = open_job(rises_with=["rule"], picture_column="photo", instructions=MARKUP)
    slip = int(np.argmax(SIZES[:40]))
    bring(job, "First", {row: 0 if row == slip else RANKS[row] for row in range(40)})
    bring(job, MARKUP, {row: (RANKS[row] + (row == 5)) % 3 for row in range(12)})
    answer_truly(job, 25, "First")
    job.start_audit(10)
    answer_truly(job, 10, "First")
    write_report(job, tmp_path / "report.html")

    status, asked = job.status(), []
    with browser.new_context(**PHONE) as context:
        page = context.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        text = lambda selector: " ".join(page.locator(selector).inner_text().split())  # noqa: E731
        assert [url for url in asked if not url.startswith("data:")] == [page.url]
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert text("#shares") == " ".join(
            f"{s.grade} {s.share:.0%} {s.low:.0%} to {s.high:.0%}" for s in status.shares
        )
        for name, result in [
            ("audited", status.figures.audit),
            ("estimated", status.figures.estimate),
        ]:
            figures = result.accuracy, *result.accuracy_interval, result.constant_accuracy
            assert "Right grade {:.0%} {:.0%} to {:.0%} {:.0%}".format(*figures) in text(f"#{name}")
        assert text("main").startswith("How good the model is Audit")
        assert "from low, the lowest, to high, the highest" in text("header")
        assert sum(map(int, page.locator("td.count").all_inner_texts())) == status.graded
        # Nobody looked at the estimate while these answers came in.
        assert len(page.locator("#curve polyline").get_attribute("points").split()) >= 2
        assert (text("#advice"), text("#audit")) == (status.advice, status.audit)
        assert text("#agreement") == job.agreement().text
        assert "size" in text("#drivers")
        [hint] = job.desk().insights().hints
        assert hint.bias > 0.3
        assert f"rule {hint.n_answers} {hint.bias:+.2f} {hint.error_before:.2f}" in text("#hints")
        assert f"Item {slip + 1} · id: {MARKUP}" in text("#doubts")
        assert f"by {MARKUP}" in text("#disagreements")
        assert page.locator("#doubts img").first.evaluate("(img) => img.naturalWidth") == 128
        assert violations(page) == []


def test_many_groups_leave_no_blank_sheet_on_paper(open_job, items, browser, tmp_path):
    write_items(items, site=[f"site {row % 20}" for row in range(N_ITEMS)])
    answer_truly(job := open_job(goal=Measure(by="site")), 3)
    write_report(job, tmp_path / "report.html")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        page.emulate_media(media="print")
        tallest = page.evaluate("""Math.max(...[...document.querySelectorAll("main *")]
            .filter((part) => getComputedStyle(part).breakInside === "avoid")
            .map((part) => part.offsetHeight))""")
        assert page.locator("#means tr").count() == 20
        assert tallest < 500  # Half a sheet.


def test_no_figure_without_evidence_and_no_audit_before_its_end(open_job, run_command, tmp_path):
    job = open_job()
    answer_truly(job, 5)
    job.start_audit(5)
    answer_truly(job, 4)
    assert run_command("report items.db") == (0, "Wrote items-report.html.\n")
    body = (tmp_path / "items-report.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert "with 1 to go" in body
    assert "%" not in body


def test_a_report_on_tags_explains_its_figures_and_is_as_private_as_the_job(tmp_path):
    with Job.create(posts(60), tmp_path / "posts.db", tags=list(TOPICS)) as job:
        answer_tags(job, 30)
        job.path.chmod(0o600)
        write_report(job, report := tmp_path / "report.html")
        estimate = job.status().figures.estimate
    text = report.read_text(encoding="utf-8")
    assert "Precision is the share of the model's tags" in text
    assert f"<td>{estimate.constant_precision:.0%}</td>" in text
    assert report.stat().st_mode & 0o077 == 0


def test_a_released_job_is_reported_on_unchanged(tmp_path, run_command):
    job = Path(shutil.copy(Path(__file__).parents[1] / "released/e6822ec/job.db", tmp_path))
    before = job.read_bytes()
    assert run_command("report job.db")[0] == 0
    assert "<h2>Agreement" in (tmp_path / "job-report.html").read_text(encoding="utf-8")
    assert job.read_bytes() == before


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("report items.db --out items.csv", "must end in .html"),
        ("report items.db --out items.db", "is the job itself"),
        ("report items.db --out absent/report.html", "Could not write"),
        ("report absent.db", "absent.db"),
    ],
)
def test_mistakes_change_nothing(open_job, run_command, items, command, said):
    open_job()
    before = items.read_bytes()
    status, output = run_command(command)
    assert (status, output.count("\n")) == (2, 1)
    assert said in output
    assert items.read_bytes() == before
