"""Several people on one job."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, answer, give, query, true_reply, write_items

from skordinal.jobs import OverBudget, Reply, StaleTurn, _claims, session_of


def test_places_get_different_items_across_connections(open_session):
    one, other = open_session(), open_session()
    desks = [one.desk(), other.desk(), one.desk(place="a"), other.desk(place="b")]
    assert len({desk.turn().row for desk in desks}) == 4


def test_a_lapsed_claim_holds_until_its_item_goes_to_someone_else(open_session, items, monkeypatch):
    write_items(items, known=["", "", *(GRADES[rank] for rank in RANKS[2:])])
    session = open_session(target="known")
    monkeypatch.setattr(_claims, "CLAIM_SECONDS", -1)
    slow, quick = session.desk("Slow"), session.desk("Quick")
    assert "Saved" in slow.answer(slow.turn().token, Reply(0)).text
    lapsed = slow.turn()
    assert quick.turn().row == lapsed.row
    with pytest.raises(StaleTurn):
        slow.answer(lapsed.token, Reply(0))


def test_a_claim_ends_with_its_process(open_session, job_path):
    row = open_session().desk().turn().row
    query(job_path, "UPDATE claims SET process = 2000000000")
    assert open_session().desk().turn().row == row


def test_one_name_in_two_letter_cases_is_one_annotator(open_session):
    session = open_session()
    answer(session, 1, "First one")
    answer(session, 1, " FIRST  ONE")
    assert session.progress().people == {"First one": 2}
    assert [each.name for each in session.team().annotators] == ["First one"]


def test_a_correction_never_hides_another_s_answer_and_the_owner_settles(open_job):
    job = open_job(target="known")
    theirs, desk = give(session_of(job), 10, 0, annotator="First"), session_of(job).desk("Second")
    turn = desk.correction(theirs)
    assert "low (by First)" in turn.remark
    desk.answer(turn.token, Reply(2))
    assert job.disagreements() == {10: [("First", "low"), ("Second", "high")]}
    assert desk.correction(theirs).others == ("high (by Second)",)
    # It was given with the other on screen.
    assert job.agreement() is None
    job.settle(10, "medium")
    assert not job.disagreements()
    assert job.results().loc[10, ["predicted_grade", "graded_by"]].tolist() == ["medium", "person"]
    assert set(job.annotators()["name"]) == {"", "First", "Second"}
    job.undo()
    assert list(job.disagreements()) == [10]


def test_a_share_of_the_items_goes_to_a_second_person(open_job):
    job = open_job(overlap=0.4)
    rows = {"First": set(), "Second": set(), "Third": set()}
    for _ in range(20):
        for name, own in rows.items():
            own.add(answer(session_of(job), 1, name)[0].row)
    times = np.bincount([row for own in rows.values() for row in own])
    assert times.sum() == 60
    assert times.max() == 2
    assert 0.2 < (times == 2).sum() / (times > 0).sum() < 0.6
    found = job.agreement()
    assert (found.n_items, found.kappa, found.alpha) == ((times == 2).sum(), 1, 1)


def test_a_second_opinion_is_asked_without_showing_the_first(open_session, items):
    write_items(items, known=["", *(GRADES[rank] for rank in RANKS[1:])])
    session = open_session(target="known")
    answer(session, 1, "Second")
    desk = session.desk("Second")
    assert desk.turn().row is None
    desk.configure(second_opinions=True)
    turn = desk.turn()
    assert turn.remark == "Second opinion"
    assert (desk.past().total, desk.past(item=turn.row + 1).total) == (N_ITEMS - 1, 0)


def test_the_budget_is_checked_when_an_answer_is_saved(open_session):
    session = open_session(target="known", budget=2)
    one, other, third = (session.desk(place=place) for place in "abc")
    turns = one.turn(), other.turn()
    assert third.turn().end == "waiting"
    third.answer(third.correction(1).token, Reply(0, 2))
    one.answer(turns[0].token, Reply(0))
    with pytest.raises(OverBudget, match="costs 1, and 0 of the budget of 2"):
        other.answer(turns[1].token, Reply(0))
    assert (other.turn().end, session.progress().finished) == ("budget", True)
    other.configure(budget=1)
    assert "Saved" in one.answer(one.correction(8).token, Reply(1)).text


def test_prices_are_recorded_and_spent(open_session, job_path):
    session, rows = open_session(price_column="minutes", budget=12.5), []
    while session.desk().turn().row is not None:
        rows += [turn.row for turn in answer(session, 1)]
    prices = [price for (price,) in query(job_path, "SELECT price FROM events")]
    assert prices == [1 + 3 * (row % 4) for row in rows]
    assert sum(prices) == session.progress().spent == 12
    assert "budget" in session.desk().turn().question


def test_threads_share_a_patient_session_and_never_an_item(open_session, job_path):
    session = open_session(budget=90)
    session.hurry(0.01)

    def work(name):
        desk = session.desk(name)
        while (turn := desk.turn()).row is not None:
            desk.answer(turn.token, true_reply(turn))
            session.progress()

    with ThreadPoolExecutor(6) as people:
        list(people.map(work, "abcdef"))
    assert query(job_path, "SELECT count(*), count(DISTINCT row) FROM events") == [(90, 90)]
    while (progress := session.progress()).behind:
        time.sleep(0.01)
    assert progress.curve[-1][0] == 90


def test_an_answer_does_not_wait_for_a_busy_model(open_session, job_path):
    session = open_session()
    session.hurry(0.01)
    answer(session, 1)
    with session.planner.model(), ThreadPoolExecutor(1) as person:
        assert len(person.submit(answer, session, 8).result(timeout=60)) == 8
    assert query(job_path, "SELECT chance FROM events")[-1] == (1 / (N_ITEMS - 8),)


def test_invitations_are_stored_hashed_and_can_be_revoked(open_job, job_path):
    job = open_job()
    secrets = [job.invite("First"), job.invite("first"), job.invite("", owner=True)]
    assert not any(secret.encode() in job_path.read_bytes() for secret in secrets)
    admitted = [session_of(job).admit(secret) for secret in secrets]
    assert [(a.name, a.owner) for a in admitted] == [("First", False)] * 2 + [("", True)]
    open_job().revoke("FIRST")
    assert [bool(session_of(job).admit(s)) for s in [*secrets, "", "\ud800"]] == [0, 0, 1, 0, 0]
    for act, message in [
        (lambda: job.invite(" "), "needs a name"),
        (lambda: job.revoke("x"), "no"),
    ]:
        with pytest.raises(ValueError, match=message):
            act()


def test_the_annotators_biases_follow_a_change_of_whom_to_trust(open_job):
    job = open_job()
    for row in range(30):
        give(session_of(job), row, RANKS[row], annotator="First")
        give(session_of(job), row, min(RANKS[row] + 1, 2), annotator="Second")
    before = job.annotators()["bias"].tolist()
    job.configure(trusted=["Second"])
    after = job.annotators()["bias"].tolist()
    assert after != pytest.approx(before, abs=0.05)
    assert after == pytest.approx(open_job().annotators()["bias"].tolist(), abs=0.01)
