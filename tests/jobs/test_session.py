"""Asking, answering, undoing and correcting."""

import numpy as np
import pytest
from labelling_support import (
    GRADES,
    N_ITEMS,
    RANKS,
    answer,
    events,
    give,
    put,
    query,
    true_reply,
    write_items,
)

from skordinal.jobs import NotAllowed, Reply, StaleTurn, session_of


def probabilities(session):
    with session.planner.model() as model:
        return model.learner.predict_proba()[:, [1, 2, 0]]


def guesses(session):
    return session.results()["predicted_grade"]


def correct(session, answer_id, reply, name="", **more):
    desk = session.desk(name)
    return desk.answer(desk.correction(answer_id).token, reply, **more)


def test_thirty_answers_grade_the_table(open_session):
    session = open_session()
    assert len({turn.row for turn in answer(session, 5)}) == 5
    early = session.progress()
    assert (early.mae, early.shares, early.curve) == (None, [], [])
    assert early.verdict != "stop"
    assert early.estimate
    assert early.advice
    answer(session, 25)
    assert np.mean(probabilities(session).argmax(axis=1) == RANKS) > 0.85
    progress = session.progress()
    assert progress.graded == progress.curve[-1][0] == sum(progress.per_grade.values()) == 30
    assert progress.mae_interval[0] <= progress.mae <= progress.mae_interval[1]
    assert [share.grade for share in progress.shares] == GRADES
    assert session.insights().drivers[0].column == "size"


@pytest.mark.parametrize("settings", [{}, {"comparison_price": 0.2, "price_column": "minutes"}])
def test_a_resumed_job_continues_as_an_unbroken_one(open_session, tmp_path, settings):
    unbroken = open_session(tmp_path / "unbroken.db", **settings)
    expected, asked = answer(unbroken, 12), []
    for count in (5, 3, 4):
        session = open_session(**settings)
        asked += answer(session, count)
        found = probabilities(session)
        session.close()
    assert [(t.row, t.reference) for t in asked] == [(t.row, t.reference) for t in expected]
    np.testing.assert_allclose(found, probabilities(unbroken), atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM checkpoint",
        "UPDATE checkpoint SET state = json_set(state, '$.basis', 'other')",
        "UPDATE checkpoint SET state = json_set(state, '$.learner', json('{}'))",
    ],
)
def test_the_model_is_learnt_again_and_the_curve_stays(open_session, job_path, change):
    session = open_session()
    answer(session, 20)
    for _ in range(3):
        answer(session, 1)
        curve = session.progress().band
    before = guesses(session)
    session.close()
    query(job_path, change)
    again = open_session()
    assert np.mean(guesses(again) == before) > 0.9
    assert len(curve) == 3
    assert again.progress().band[:2] == curve[:2]


def test_each_answer_records_how_its_row_was_drawn(open_session, job_path):
    answer(open_session(), 12)
    chances = [chance for (chance,) in query(job_path, "SELECT chance FROM events")]
    assert all(chance == 0 or 1 / N_ITEMS <= chance <= 1 / 100 for chance in chances)
    assert any(chances)


def test_undo_shows_its_item_and_keeps_the_history(open_session, job_path):
    session = open_session()
    desk, turns = session.desk(), answer(session, 3)
    for click, turn in enumerate(reversed(turns)):
        receipt = desk.undo(f"click {click}")
        assert receipt.turn.row == desk.turn().row == turn.row
        assert desk.undo(f"click {click}").repeated
    assert [event[0] for event in events(job_path)] == ["grade"] * 3 + ["undo"] * 3
    assert session.progress().graded == 0
    assert not desk.can_undo
    with pytest.raises(ValueError, match="nothing to undo"):
        desk.undo()


def test_a_correction_changes_the_model_and_its_undo_shows_its_item(open_session):
    session = open_session(target="known")
    desk, before, wrong = session.desk(), probabilities(session)[0], 0 if RANKS[0] else 2
    waiting = desk.turn()
    correct(session, 1, Reply(wrong))
    assert desk.turn() == waiting
    assert probabilities(session)[0, wrong] > before[wrong] + 0.05
    with pytest.raises(StaleTurn):
        desk.correction(1)
    shown = desk.undo().turn
    assert (shown.row, shown.replaces, guesses(session)[0]) == (0, 1, GRADES[RANKS[0]])
    desk.answer(shown.token, Reply(wrong))
    assert guesses(session)[0] == GRADES[wrong]


def test_a_repeated_request_is_harmless_even_after_a_restart(open_session, job_path):
    first = open_session()
    turn = first.desk(place="tab").turn()
    first.close()
    desk = open_session().desk(place="tab")
    assert desk.turn() == turn
    saved, again = desk.answer(turn.token, Reply(0)), desk.answer(turn.token, Reply(0))
    assert (again.text, again.repeated, saved.repeated) == (saved.text, True, False)
    with pytest.raises(StaleTurn, match="already saved as low"):
        desk.answer(turn.token, Reply(1))
    assert events(job_path) == [("grade", turn.row, 0, 0)]


def test_a_skipped_item_is_not_asked_again_and_the_table_runs_out(open_session, items):
    write_items(items, known=["", ""] + ["low"] * 3 + ["high"] * (N_ITEMS - 5))
    session = open_session(target="known")
    desk = session.desk()
    desk.answer((skipped := desk.turn()).token, Reply(skip=True))
    assert not session.progress().finished
    assert {skipped.row, answer(session, 1)[0].row} == {0, 1}
    assert (desk.turn().row, desk.turn().end, session.progress().finished) == (None, "done", True)
    with pytest.raises(ValueError, match="no item"):
        desk.answer(desk.turn().token, Reply(0))
    assert session.desk("Named later", was_unnamed=True).turn().row is None
    assert session.desk("Second").turn().row == skipped.row
    assert session.desk("Third").turn().end == "waiting"


def test_a_name_typed_mid_job_keeps_the_item_and_the_undo(open_session):
    session = open_session()
    unnamed, named = (session.desk(name, "tab", was_unnamed=True) for name in ("", "First"))
    unnamed.answer((first := unnamed.turn()).token, Reply(0))
    second = unnamed.turn()
    assert named.turn().token == second.token
    named.answer(second.token, Reply(1))
    assert session.progress().people == {"": 1, "First": 1}
    assert [named.undo().turn.row for _ in range(2)] == [second.row, first.row]


@pytest.mark.parametrize("reply", [Reply(-1, 0), Reply(0, 3), Reply(2, 1), Reply(), Reply(0.5)])
def test_ranks_off_the_scale_are_refused(open_session, job_path, reply):
    desk = open_session().desk()
    with pytest.raises(ValueError, match="not one of this job's grades"):
        desk.answer(desk.turn().token, reply)
    assert events(job_path) == []


def test_the_audit_is_not_learnt_from_and_its_result_comes_at_the_end(open_session):
    session = open_session()
    with pytest.raises(ValueError, match="Grade some items first"):
        session.desk().start_audit(5)
    asked = {turn.row for turn in answer(session, 8)}
    before = probabilities(session)
    assert "12 random items" in session.desk().start_audit(12).text
    with pytest.raises(ValueError, match="single grade"):
        session.desk().answer(session.desk().turn().token, Reply(0, 1))
    turns = answer(session, 5)
    session.close()
    session = open_session()
    turns += answer(session, 6)
    assert (session.progress().audit, session.progress().awaiting_audit) == (None, 1)
    one, other = session.desk(place="one"), session.desk(place="other")
    turns.append(last := one.turn())
    assert not other.turn().audit
    assert "Audit of 12 random items" in one.answer(last.token, true_reply(last)).announcement
    assert all(turn.audit for turn in turns)
    assert len({turn.row for turn in turns} - asked) == 12
    np.testing.assert_allclose(probabilities(session), before, atol=1e-6)
    assert one.undo().turn.audit
    assert "Audit of 11 random items" in one.end_audit().announcement
    assert not one.turn().audit


def test_advice_to_stop_comes_at_the_target_and_not_at_once(open_session):
    session = open_session(target_error=0.4)
    answer(session, 2)
    assert session.progress().verdict != "stop"
    answer(session, 38)
    assert session.progress().verdict == "stop"
    assert "target" in session.progress().advice


def test_a_comparison_follows_its_reference(open_session, job_path):
    session = open_session(comparison_price=0.1)
    basis = give(session, 10, 1)
    turn = put(session, 11, reference=10)
    assert (turn.reference_grade, turn.outcomes) == ("medium", ("lower", "same", "higher"))
    session.desk().answer(turn.token, Reply(outcome="same"))
    assert query(job_path, "SELECT kind, reference, outcome, price FROM events")[-1] == (
        ("comparison", 10, "same", 0.1)
    )
    for rank, outcomes in [(0, ("same", "higher")), (2, ("lower", "same"))]:
        correct(session, basis, Reply(rank))
        basis = session.record.history.last_id
        assert guesses(session)[11] == GRADES[rank]
        assert put(session, 12, reference=10).outcomes == outcomes
    # With its reference's grade gone a comparison says nothing, and that is no error.
    correct(session, basis, Reply(skip=True))
    assert set(guesses(session)) == {""}
    assert session.desk().turn().reference is None


def test_a_contradiction_is_reported_and_kept(open_session):
    session = open_session(target="known", comparison_price=0.1)
    give(session, 10, 0)
    receipt = session.desk().answer(put(session, 11, reference=10).token, Reply(outcome="lower"))
    assert "contradicts the scale or an earlier answer for item 12" in receipt.warning
    doubt = session.desk().doubts()[0]
    assert (doubt.number, doubt.reason) == (12, "no grade fits")


@pytest.mark.parametrize("by_correction", [False, True])
def test_a_confirmed_slip_leaves_the_list_and_the_estimate_stays(open_job, by_correction):
    job, slip = open_job(), RANKS.index(0, 40)
    given = {row + 1: GRADES[RANKS[row]] for row in range(40)} | {slip + 1: "high"}
    job.import_answers({"item": list(given), "annotator": "First", "grade": list(given.values())})
    desk, before = session_of(job).desk("First"), job.status()
    doubt = desk.doubts()[0]
    assert (doubt.row, "suggest low" in doubt.reason) == (slip, True)
    if by_correction:
        correct(session_of(job), doubt.id, Reply(2), "First", note="Measured twice")
        assert desk.past(item=slip + 1).answers[0].note == "Measured twice"
    else:
        assert "confirmed" in desk.confirm(doubt.id).text
    assert slip not in [each.row for each in desk.doubts()]
    assert (job.status().mae, job.status().spent) == (before.mae, 0)
    assert desk.undo().turn.row == slip == desk.doubts()[0].row


def test_past_answers_are_searched_by_grade_item_or_text_and_paged(open_job, items):
    write_items(items, known=[1 + row % 10 for row in range(N_ITEMS)])
    session = session_of(open_job(target="known", order=None))
    desk = session.desk()
    assert {each.text for each in desk.past(find="7").answers} == {"7"}
    assert desk.past(find="7").total == desk.past(grade=6).total == 12
    for search in ({"item": 7}, {"find": "#7"}, {"find": "item 7"}, {"text": "006 ·"}):
        assert [each.number for each in desk.past(**search).answers] == [7]
    assert desk.past(find="GREEN").total == 40
    assert desk.past(grade=1, text="green").total == 4
    pages = [desk.past(offset=offset).answers for offset in (0, 50, 100)]
    assert [each.number for page in pages for each in page] == list(range(N_ITEMS, 0, -1))


def test_reasons_are_given_only_for_an_answered_item(open_session):
    session = open_session()
    row = answer(session, 12, "First")[-1].row
    assert "Nearest graded items" in session.desk("First").explain(row)[-1]
    for desk, asked in [
        (session.desk("First"), session.desk("First").turn().row),
        (session.desk("Guest", guest=True), row),
    ]:
        with pytest.raises(ValueError, match="once you have answered"):
            desk.explain(asked)


def test_a_guest_acts_only_as_themselves(open_session):
    session = open_session(target="known")
    guest, other = (session.desk(name, "tab", guest=True) for name in ("First", "Second"))
    other.answer(other.turn().token, Reply(0))
    assert guest.past().total == 0
    assert not guest.can_undo
    for act in (
        lambda: guest.answer(other.turn().token, Reply(0)),
        lambda: guest.correction(other.past().answers[0].id),
        lambda: guest.answer(session.desk().correction(1).token, Reply(0)),
        lambda: guest.confirm(1),
        lambda: guest.start_audit(3),
        lambda: guest.configure(budget=5),
        lambda: guest.settle(0, Reply(1)),
        guest.end_audit,
        guest.disagreements,
    ):
        with pytest.raises(NotAllowed):
            act()


def test_a_curve_that_nobody_watched_can_be_worked_out(open_session, items):
    write_items(items, known=[GRADES[rank] if row < 32 else "" for row, rank in enumerate(RANKS)])
    session = open_session(target="known")
    [last], before = session.progress().curve, probabilities(session)
    session.fill_curve()
    curve = session.progress().curve
    assert (len(curve), curve[0][0], curve[-1]) == (10, 20, pytest.approx(last))
    np.testing.assert_allclose(probabilities(session), before)


@pytest.mark.parametrize("name", ["task", "port", "later_columns", "seed", "colour"])
def test_only_the_documented_settings_are_taken(open_job, name):
    with pytest.raises(TypeError, match=f"no setting '{name}'"):
        open_job().configure(**{name: 1})


def test_mistakes_of_a_program_are_named(open_job):
    job = open_job(target="known", tags=None)
    with pytest.raises(ValueError, match="'low', then 'high'"):
        job.answer(job.ask(), "high", "low")
    with pytest.raises(ValueError, match="whole number"):
        job.start_audit(2.5)
    with pytest.raises(ValueError, match="`order=` or `tags=`, not both"):
        job.configure(tags=["a"])
