from contextlib import closing

import numpy as np
import pytest
from labelling_support import GRADES, N_ITEMS, RANKS, answer, events, query, write_items

from skordinal.jobs import (
    StaleTurn,
    Turn,
    doubtful_answers,
    graded_rows,
    measure,
    objection,
    question,
)
from skordinal.ui.web._views import Views


def grade_row(session, row, low, high=None, annotator=""):
    """Answer for a chosen row, as if it had been asked."""
    session.grade(Turn(annotator, session.turn(annotator).after, row), low, high)


def probabilities(session):
    session.catch_up()
    return session.model.learner.predict_proba(session.job.features[1])


def until_comparison(session):
    for _ in range(30):
        if (turn := session.turn()).reference is not None:
            return turn
        answer(session, 1)
    pytest.fail("no comparison was asked")


def test_twenty_answers_grade_the_table(open_session):
    session = open_session()
    assert len({turn.row for turn in answer(session, 20)}) == 20
    assert np.mean(probabilities(session).argmax(axis=1) == RANKS) > 0.9
    progress = measure(session.model)
    assert progress.graded == progress.curve[-1][0] == 20
    assert progress.curve[-1][1] < progress.curve[0][1]


@pytest.mark.parametrize("settings", [{}, {"comparison_price": 0.2, "price_column": "minutes"}])
def test_a_resumed_job_continues_as_an_unbroken_one(open_session, tmp_path, settings):
    unbroken = open_session(tmp_path / "unbroken.db", **settings)
    expected = answer(unbroken, 12)
    asked = answer(open_session(**settings), 5) + answer(open_session(), 3)
    # This answer is committed, but the process ends before the model has learnt it.
    with closing((dying := open_session()).job):
        dying.model.save = lambda: None
        asked += answer(dying, 1)
    resumed = open_session()
    assert asked + answer(resumed, 3) == expected
    np.testing.assert_allclose(probabilities(resumed), probabilities(unbroken), atol=1e-9)
    # All that the crash cost is the one point of the curve that no checkpoint held yet.
    curve, whole = (dict(measure(each.model).curve) for each in (resumed, unbroken))
    assert len(curve) >= len(whole) - 1
    assert curve == pytest.approx({count: whole[count] for count in curve})


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM checkpoint",
        "UPDATE checkpoint SET state = json_set(state, '$.features', 'others')",
        "UPDATE checkpoint SET state = json_set(state, '$.learner', json('{}'))",
    ],
)
def test_without_a_usable_checkpoint_the_model_is_learnt_again(open_session, job_path, change):
    session = open_session()
    answer(session, 12)
    session.job.store._run(change)
    again = open_session()
    again.catch_up()
    assert (
        np.mean(probabilities(again).argmax(axis=1) == probabilities(session).argmax(axis=1)) > 0.9
    )


def test_undo_asks_again_and_keeps_the_history(open_session, job_path):
    session = open_session()
    first, second = answer(session, 2)
    for turn in (second, first):
        assert session.undo(session.turn()).row == turn.row
        assert session.turn().row == open_session().turn().row == turn.row
    assert [event[0] for event in events(job_path)] == ["grade", "grade", "undo", "undo"]
    assert measure(session.model).graded == session.model.learner.n_labels_ == 0
    with pytest.raises(ValueError, match="nothing to undo"):
        session.undo(session.turn())


def test_a_correction_changes_the_model_and_can_be_undone(open_session):
    session = open_session(target="known")
    session.catch_up()
    before = probabilities(session)[0]
    wrong = 0 if RANKS[0] else 2
    session.grade(session.correction(1), wrong)
    session.catch_up()
    assert session.job.history.graded()[0] == wrong
    assert probabilities(session)[0, wrong] > before[wrong] + 0.05
    with pytest.raises(StaleTurn):
        session.correction(1)
    session.undo(session.turn())
    session.catch_up()
    assert session.job.history.graded()[0] == RANKS[0]
    np.testing.assert_allclose(probabilities(session)[0], before, atol=0.2)


def test_a_turn_is_answered_once_even_from_two_connections(open_session, job_path):
    one, other = open_session(), open_session()
    turn = one.turn()
    assert other.turn() == turn
    one.grade(turn, 0)
    for session in (one, other):
        for repeat in (lambda s: s.grade(turn, 1), lambda s: s.skip(turn), lambda s: s.undo(turn)):
            with pytest.raises(StaleTurn):
                repeat(session)
    assert events(job_path) == [("grade", turn.row, 0, 0)]
    assert other.turn().row != turn.row


def test_a_skipped_item_is_not_asked_again_and_the_table_runs_out(open_session, items):
    write_items(items, known=["", ""] + ["low"] * 3 + ["high"] * (N_ITEMS - 5))
    session = open_session(target="known")
    session.skip(skipped := session.turn())
    assert {skipped.row, answer(session, 1)[0].row} == {0, 1}
    assert session.turn().row is None
    assert session.turn("Second").row == skipped.row
    with pytest.raises(ValueError, match="no item"):
        session.grade(session.turn(), 0)


@pytest.mark.parametrize("ranks", [(-1, 0), (0, 3), (2, 1)])
def test_ranks_off_the_scale_are_refused(open_session, job_path, ranks):
    session = open_session()
    with pytest.raises(ValueError, match="not one of this job's grades"):
        session.grade(session.turn(), *ranks)
    assert events(job_path) == []


def test_the_audit_is_not_learnt_from_and_survives_a_restart(open_session):
    session = open_session()
    asked = {turn.row for turn in answer(session, 8)}
    before = probabilities(session)
    assert session.start_audit(session.turn(), 12) == 12
    with pytest.raises(ValueError, match="single grade"):
        session.grade(session.turn(), 0, 1)
    turns = answer(session, 5)
    session = open_session()
    turns += answer(session, 7)
    assert all(turn.audit for turn in turns)
    assert len({turn.row for turn in turns} - asked) == 12
    np.testing.assert_allclose(probabilities(session), before, atol=1e-9)
    assert "Audit of 12 random items" in measure(session.model).audit
    session.undo(session.turn())
    assert (session.turn().row, session.turn().audit) == (turns[-1].row, True)
    assert "Audit of 11 random items" in measure(session.model).audit
    session.end_audit(session.turn())
    assert not session.turn().audit


def test_a_question_lapses_when_its_row_is_drawn_for_the_audit(open_session):
    session = open_session(target="known")
    waiting = session.turn("First")
    assert session.start_audit(session.turn("Second"), 1000) == N_ITEMS - 6
    with pytest.raises(StaleTurn):
        session.grade(waiting, 0)
    assert session.turn("First").row != session.turn("Second").row


def test_prices_are_recorded_and_the_budget_is_kept(open_session, job_path):
    session = open_session(price_column="minutes", budget=12.5)
    rows = []
    while session.turn().row is not None:
        rows += [turn.row for turn in answer(session, 1)]
    prices = [price for (price,) in query(job_path, "SELECT price FROM events")]
    assert prices == [1 + 3 * (row % 4) for row in rows]
    assert sum(prices) == 12
    assert "budget" in question(session.job, session.turn())
    assert open_session(budget=20).turn().row is not None


def test_advice_to_stop_comes_at_the_target_and_not_at_once(open_session):
    session = open_session(target_error=0.3)
    answer(session, 2)
    assert measure(session.model).advice is None
    answer(session, 28)
    assert "target" in measure(session.model).advice


def test_a_comparison_follows_its_reference(open_session, job_path):
    session = open_session(target="known", comparison_price=0.1)
    turn = until_comparison(session)
    session.compare(turn, "same")
    assert query(job_path, "SELECT kind, reference, outcome, price FROM events")[-1] == (
        ("comparison", turn.reference, "same", 0.1)
    )

    def exported():
        session.catch_up()
        return graded_rows(session.model)["predicted_grade"]

    def basis():
        standing = session.job.history.standing("import", "grade")
        return session.correction(next(e.id for e in standing if e.row == turn.reference))

    for rank, grade in [(0, "low"), (2, "high")]:
        session.grade(basis(), rank)
        assert exported()[turn.row] == grade
    # With its reference's grade gone a comparison says nothing, and that is no error.
    session.skip(basis())
    assert len(exported()) == N_ITEMS
    assert session.turn().reference != turn.reference


def test_a_comparison_is_read_against_the_grade_that_was_shown(open_session):
    session = open_session(comparison_price=0.1)
    grade_row(session, 10, 0, 2, annotator="First")
    grade_row(session, 10, 1, annotator="Second")
    session.compare(Turn("First", session.turn("First").after, 11, 10), "higher")
    session.catch_up()
    rows, lows, highs, _ = session.model.learner.get_state()["answers"]
    assert (lows[rows.index(11)], highs[rows.index(11)]) == (2, 2)


def test_a_contradiction_is_reported_and_kept(open_session):
    session = open_session(target="known", comparison_price=0.1)
    grade_row(session, 10, 0)
    session.compare(Turn("", session.turn().after, 11, 10), "lower")
    session.catch_up()
    assert "contradicts the scale or an earlier answer for item 12" in objection(session.job, "")
    [event] = session.job.history.standing("comparison")
    assert doubtful_answers(session.model, 3)[event] == "no grade fits"


def test_annotators_get_different_items_and_undo_only_their_own(open_session):
    session = open_session(target="known")
    first, second = session.turn("First"), session.turn("Second")
    assert first.row != second.row
    session.grade(first, 0)
    session.grade(second, 1)
    assert session.undo(session.turn("First")).row == first.row
    assert session.job.history.rows("grade") == {second.row}


def test_a_slip_comes_up_for_review(open_session):
    session = open_session()
    slip = RANKS.index(0, 30)
    for row in range(30):
        grade_row(session, row, RANKS[row], annotator="First")
    grade_row(session, slip, 2, annotator="First")
    session.catch_up()
    assert [event.row for event in doubtful_answers(session.model, 3)] == [slip]


def test_a_second_opinion_is_asked_without_showing_the_first(open_session, items):
    write_items(items, known=["", *(GRADES[rank] for rank in RANKS[1:])])
    session = open_session(target="known")
    answer(session, 1, "Second")
    assert session.turn("Second").row is None
    views = Views(open_session(second_opinions=True))
    state = views.state("Second") | views.panels("Second", "")
    assert state["turn"]["badge"] == "Second opinion"
    assert state["past"]["total"] == N_ITEMS - 1
    shown = [entry["number"] for entry in state["past"]["answers"] + state["slips"]]
    assert state["turn"]["item"]["number"] not in shown
