"""Several people on one job."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, answer, give, query, true_reply, write_items

from skordinal import write_report
from skordinal.jobs import NotAllowed, OverBudget, Reply
from skordinal.jobs.people import _claims


def test_places_get_different_items_across_connections(open_job):
    one, other = open_job(), open_job()
    desks = [one.desk(), other.desk(), one.desk(place="a"), other.desk(place="b")]
    assert len({desk.turn().row for desk in desks}) == 4


def test_a_lapsed_item_goes_to_another_and_both_answers_are_kept(open_job, items, monkeypatch):
    write_items(items, known=["", "", *(GRADES[rank] for rank in RANKS[2:])])
    job = open_job(target="known")
    monkeypatch.setattr(_claims, "CLAIM_SECONDS", -1)
    slow, quick = job.desk("Slow"), job.desk("Quick")
    assert "Saved" in slow.answer(slow.turn().token, Reply(0)).text
    lapsed = slow.turn()
    assert quick.turn().row == lapsed.row
    quick.answer(quick.turn().token, Reply(1))
    slow.answer(lapsed.token, Reply(0))
    assert job.disagreements() == {lapsed.row: [("Quick", "medium"), ("Slow", "low")]}


def test_a_claim_ends_with_its_process(open_job, job_path):
    row = open_job().desk().turn().row
    query(job_path, "UPDATE claims SET process = 2000000000")
    assert open_job().desk().turn().row == row


def test_one_name_in_two_letter_cases_is_one_annotator(open_job):
    job = open_job()
    answer(job, 1, "First one")
    answer(job, 1, " FIRST  ONE")
    assert job.status().people == {"First one": 2}
    assert [each.name for each in job.team().annotators] == ["First one"]


def test_an_owner_overrules_another_s_answer_by_a_settlement_that_can_be_changed(open_job):
    job = open_job(target="known")
    theirs, desk = give(job, 10, 0, annotator="First"), job.desk("Owner")
    give(job, 10, 2, annotator="Second")

    def exported():
        return job.results().loc[10, ["predicted_grade", "graded_by"]].tolist()

    turn = desk.correction(theirs)
    assert (turn.mode, turn.others) == ("settling", ("low (by First)", "high (by Second)"))
    desk.answer(turn.token, Reply(1))
    assert (exported(), job.disagreements()) == (["medium", "person"], {})
    turn = desk.undo().turn
    assert (turn.mode, list(job.disagreements())) == ("settling", [10])
    desk.answer(turn.token, Reply(2))
    assert [each.kind for each in desk.answers_to(10)] == ["answer", "answer", "settlement"]
    desk.answer(desk.correction(theirs).token, Reply(0))
    assert exported() == ["low", "person"]
    assert job.answers().iloc[-1, 1:4].tolist() == ["Owner", "low", "settle"]
    guest = job.desk("First", guest=True)
    assert (
        "settled item 11 as low" in guest.answer(guest.correction(theirs).token, Reply(1)).warning
    )
    assert job.agreement().n_items == 1


def test_status_report_and_export_agree(open_job, tmp_path):
    job = open_job()
    given = [(item, "A", "low") for item in range(1, 31)]
    given += [(31, name, grade) for name, grade in zip("ABC", ["low", "low", "high"], strict=True)]
    job.import_answers(pd.DataFrame(given, columns=["item", "annotator", "grade"]))
    for row in range(30):
        job.settle(row, "high")
    job.start_audit(4)
    for _ in range(4):
        job.answer(job.ask(), "medium")
    status, results = job.status(), job.results()
    assert status.per_grade == {"low": 1, "medium": 4, "high": 30}
    assert status.per_grade == results["given_grade"].value_counts().drop("").to_dict()
    assert status.counts == "35 of 120 items graded, 1 disputed."
    assert all(each.low >= status.per_grade[each.grade] / N_ITEMS - 1e-9 for each in status.shares)
    assert (job.grader().predict(job.table.cells[:30]) == "high").all()
    write_report(job, tmp_path / "report.html")
    assert status.counts[:-1] in (tmp_path / "report.html").read_text("utf-8")


def test_a_dispute_is_marked_and_its_grade_is_one_that_was_given(open_job):
    job = open_job()
    for row, first, second in [(0, (0,), (2,)), (1, (2,), (0, 1)), (2, (1,), (0, 1))]:
        give(job, row, *first, annotator="First")
        give(job, row, *second, annotator="Second")
    results = job.results()[:3]
    assert list(job.disagreements()) == [0, 1]
    assert results["disputed"].tolist() == ["yes", "yes", ""]
    assert results["predicted_grade"][0] in ("low", "high")
    assert results["confidence"].tolist() == [0.5, 0.5, 1]
    before = job.team().agreement
    give(job, 3, 2, annotator="First")
    give(job, 3, 2, annotator="Second")
    assert job.team().agreement.kappa > before.kappa


def test_nobody_s_undo_or_end_of_an_audit_drops_another_s_answer(open_job):
    job = open_job(overlap=1, budget=2)
    [first] = answer(job, 1, "First")
    second = job.ask("Second")
    assert second.row == first.row
    job.undo("First")
    assert job.ask("Second").token == second.token
    job.answer(second, "high")
    job.answer(job.ask("First"), "high")
    job.start_audit(3)
    audited = job.ask("Second")
    job.end_audit()
    job.answer(audited, "low")
    assert (job.status().people, job.status().spent) == ({"First": 1, "Second": 2}, 2)


def test_a_team_s_job_stays_one(open_job, tmp_path):
    job, served = open_job(), open_job(tmp_path / "served.db")
    job.invite("", owner=True)
    job.people.remember(port=8000)
    assert not job.people.is_team
    job.invite("Guest")
    job.revoke("Guest")
    version = served.version
    served.people.remember(team=True)
    served.people.remember(team=False, address="")
    assert served.version == version
    served.salvage(served.path, tmp_path / "saved.db")
    for path in (job.path, served.path, tmp_path / "saved.db"):
        assert open_job(path).people.is_team


def test_a_share_of_the_items_goes_to_a_second_person(open_job):
    job = open_job(overlap=0.4)
    rows = {"First": set(), "Second": set(), "Third": set()}
    for _ in range(20):
        for name, own in rows.items():
            own.add(answer(job, 1, name)[0].row)
    times = np.bincount([row for own in rows.values() for row in own])
    assert times.sum() == 60
    assert times.max() == 2
    assert 0.2 < (times == 2).sum() / (times > 0).sum() < 0.6
    found = job.agreement()
    assert (found.n_items, found.kappa, found.alpha) == ((times == 2).sum(), 1, 1)


def test_a_second_opinion_is_asked_without_showing_the_first(open_job, items):
    write_items(items, known=["", *(GRADES[rank] for rank in RANKS[1:])])
    job = open_job(target="known")
    answer(job, 1, "Second")
    desk = job.desk("Second")
    assert desk.turn().row is None
    job.configure(second_opinions=True)
    turn = desk.turn()
    assert turn.remark == "Second opinion"
    assert (desk.search().total, desk.answers_to(turn.row)) == (N_ITEMS - 1, [])


def test_money_is_kept_for_people_at_work_and_not_for_an_idle_tab(open_job):
    job = open_job(target="known", budget=3)
    idle, one, other = (job.desk(name, "tab " + name) for name in ("", "One", "Other"))
    waiting = idle.turn()
    for desk in (one, other):
        desk.answer(desk.turn().token, Reply(0))
    last = one.turn()
    assert other.turn().end == "waiting"
    one.answer(last.token, Reply(0))
    with pytest.raises(OverBudget, match="costs 1, and 0 of the budget of 3"):
        idle.answer(waiting.token, Reply(0))
    assert (idle.turn().end, job.status().finished) == ("budget", True)
    assert "Saved" in one.answer(one.correction(9).token, Reply(1)).text
    with pytest.raises(ValueError, match="3 has been spent"):
        job.configure(budget=2)
    job.configure(budget=1_500_000)
    assert "3 of 1,500,000 spent" in job.status().counts


def test_prices_are_recorded_and_spent(open_job, job_path):
    job, rows = open_job(price_column="minutes", budget=12.5), []
    while job.desk().turn().row is not None:
        rows += [turn.row for turn in answer(job, 1)]
    prices = [price for (price,) in query(job_path, "SELECT price FROM events")]
    assert prices == [1 + 3 * (row % 4) for row in rows]
    assert sum(prices) == job.status().spent == 12
    assert "budget" in job.desk().turn().question


def test_threads_share_a_patient_session_and_never_an_item(open_job, job_path):
    job = open_job(budget=90)
    job.hurry()

    def work(name):
        desk = job.desk(name)
        while (turn := desk.turn()).row is not None:
            with suppress(OverBudget):
                desk.answer(turn.token, true_reply(turn))
            job.status()

    with ThreadPoolExecutor(6) as people:
        list(people.map(work, "abcdef"))
    assert query(job_path, "SELECT count(*), count(DISTINCT row) FROM events") == [(90, 90)]
    while (progress := job.status()).behind:
        time.sleep(0.01)
    assert progress.curve[-1][0] == 90


def test_an_answer_does_not_wait_for_a_busy_model(open_job, job_path, monkeypatch):
    monkeypatch.setattr("skordinal.jobs.tasks._planner.PATIENCE", 0.01)
    job = open_job(budget=9)
    job.hurry()
    answer(job, 1)
    with job._planner.model(), ThreadPoolExecutor(1) as person:
        assert len(person.submit(answer, job, 8).result(timeout=60)) == 8
        assert person.submit(job.desk().turn).result(timeout=60).end == "budget"
        assert person.submit(job.status).result(timeout=60).behind
    assert query(job_path, "SELECT chance FROM events")[-1] == (1 / (N_ITEMS - 8),)


def test_invitations_are_stored_hashed_and_can_be_revoked(open_job, job_path):
    job = open_job()
    secrets = [job.invite("First"), job.invite("first"), job.invite("", owner=True)]
    assert not any(secret.encode() in job_path.read_bytes() for secret in secrets)
    admitted = [job.people.admit(secret) for secret in secrets]
    assert [(a.name, a.owner) for a in admitted] == [("First", False)] * 2 + [("", True)]
    open_job().revoke("FIRST")
    for secret, reason in [(secrets[1], "revoked"), ("", "unknown"), ("\ud800", "unknown")]:
        with pytest.raises(NotAllowed) as refusal:
            job.people.admit(secret)
        assert refusal.value.reason == reason
    assert job.people.admit(secrets[2]).owner
    for act, message in [
        (lambda: job.invite(" "), "needs a name"),
        (lambda: job.revoke("x"), "no"),
    ]:
        with pytest.raises(ValueError, match=message):
            act()


def test_the_annotators_biases_follow_a_change_of_whom_to_trust(open_job):
    job = open_job()
    for row in range(30):
        give(job, row, RANKS[row], annotator="First")
        give(job, row, min(RANKS[row] + 1, 2), annotator="Second")
    before = job.annotators()["bias"].tolist()
    job.configure(trusted=["Second"])
    after = job.annotators()["bias"].tolist()
    assert after != pytest.approx(before, abs=0.05)
    assert after == pytest.approx(open_job().annotators()["bias"].tolist(), abs=0.01)


def test_the_advice_says_once_that_scales_differ(open_job):
    job, rows = open_job(), range(len(RANKS))
    said = [(row + 1, "cheap", GRADES[min(RANKS[row] + 1, 2)]) for row in rows]
    said += [(row + 1, "person", GRADES[RANKS[row]]) for row in rows[:40]]
    job.import_answers(pd.DataFrame(said, columns=["item", "annotator", "grade"]))
    assert job.status().advice.count("so the model leaves them out") == 1
