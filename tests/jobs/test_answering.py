"""Asking, answering, undoing and correcting."""

from dataclasses import replace

import numpy as np
import pytest
from labelling_support import (
    GRADES,
    N_ITEMS,
    RANKS,
    SIZES,
    answer,
    events,
    give,
    put,
    query,
    true_reply,
    write_items,
)

from skordinal.jobs import Job, NotAllowed, Reply, StaleTurn
from skordinal.tables import read_table


def probabilities(job):
    return job.results(probabilities=True).filter(like="probability_").to_numpy()


def guesses(job):
    return job.results()["predicted_grade"]


def correct(job, answer_id, reply, name="", **more):
    desk = job.desk(name)
    return desk.answer(desk.correction(answer_id).token, reply, **more)


def test_forty_answers_grade_the_table(open_job):
    job = open_job()
    assert len({turn.row for turn in answer(job, 5)}) == 5
    early = job.status()
    assert (early.mae, early.shares, early.curve) == (None, [], [])
    assert early.verdict != "stop"
    assert early.estimate
    assert early.advice
    answer(job, 35)
    assert np.mean(probabilities(job).argmax(axis=1) == RANKS) > 0.85
    progress = job.status()
    assert progress.graded == progress.curve[-1][0] == sum(progress.per_grade.values()) == 40
    assert progress.mae_interval[0] <= progress.mae <= progress.mae_interval[1]
    assert [share.grade for share in progress.shares] == GRADES
    assert job.desk().insights().drivers[0].column == "size"


@pytest.mark.parametrize("settings", [{}, {"comparison_price": 0.2, "price_column": "minutes"}])
def test_a_resumed_job_continues_as_an_unbroken_one(open_job, tmp_path, settings):
    unbroken = open_job(tmp_path / "unbroken.db", **settings)
    expected, asked = answer(unbroken, 12), []
    for count in (5, 3, 4):
        job = open_job(**settings)
        asked += answer(job, count)
        found = probabilities(job)
        job.close()
    assert [(t.row, t.reference) for t in asked] == [(t.row, t.reference) for t in expected]
    np.testing.assert_allclose(found, probabilities(unbroken), atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM checkpoint",
        "UPDATE checkpoint SET state = json_set(state, '$.basis', 'other')",
        "UPDATE checkpoint SET state = json_set(state, '$.learner', json('{}'))",
    ],
)
def test_the_model_is_learnt_again_and_the_curve_stays(open_job, job_path, change):
    job = open_job()
    answer(job, 30)
    for _ in range(3):
        answer(job, 1)
        curve = job.status().band
    before = guesses(job)
    job.close()
    query(job_path, change)
    again = open_job()
    assert np.mean(guesses(again) == before) > 0.9
    assert len(curve) == 3
    assert again.status().band[:2] == curve[:2]


def test_each_answer_records_how_its_row_was_drawn(open_job, job_path):
    answer(open_job(), 12)
    chances = [chance for (chance,) in query(job_path, "SELECT chance FROM events")]
    assert all(chance == 0 or 1 / N_ITEMS <= chance <= 1 / 100 for chance in chances)
    assert any(chances)


def test_undo_shows_its_item_and_keeps_the_history(open_job, job_path):
    job = open_job()
    desk, turns = job.desk(), answer(job, 3)
    for click, turn in enumerate(reversed(turns)):
        receipt = desk.undo(f"click {click}")
        assert receipt.turn.row == desk.turn().row == turn.row
        assert desk.undo(f"click {click}").repeated
    assert [event[0] for event in events(job_path)] == ["grade"] * 3 + ["undo"] * 3
    assert job.status().graded == 0
    assert desk.undoable() is None
    with pytest.raises(ValueError, match="nothing to undo"):
        desk.undo()


def test_a_correction_changes_the_model_and_its_undo_shows_its_item(open_job):
    job = open_job(target="known")
    desk, before, wrong = job.desk(), probabilities(job)[6:].sum(axis=0), 0 if RANKS[0] else 2
    waiting = desk.turn()
    correct(job, 1, Reply(wrong))
    assert desk.turn() == waiting
    assert probabilities(job)[6:, wrong].sum() > before[wrong] + 1
    with pytest.raises(StaleTurn):
        desk.correction(1)
    shown = desk.undo().turn
    assert (shown.row, shown.replaces, guesses(job)[0]) == (0, 1, GRADES[RANKS[0]])
    desk.answer(shown.token, Reply(wrong))
    assert guesses(job)[0] == GRADES[wrong]


def test_a_repeated_request_is_harmless_even_after_a_restart(open_job, job_path):
    first = open_job()
    turn = first.desk(place="tab").turn()
    first.close()
    desk = open_job().desk(place="tab")
    assert desk.turn() == turn
    saved, again = desk.answer(turn.token, Reply(0)), desk.answer(turn.token, Reply(0))
    assert (again.text, again.repeated, saved.repeated) == (saved.text, True, False)
    with pytest.raises(StaleTurn, match="already saved as low"):
        desk.answer(turn.token, Reply(1))
    assert events(job_path) == [("grade", turn.row, 0, 0)]


def test_a_skipped_item_is_not_asked_again_and_the_table_runs_out(open_job, items):
    write_items(items, known=["", ""] + ["low"] * 3 + ["high"] * (N_ITEMS - 5))
    job = open_job(target="known")
    desk = job.desk()
    desk.answer((skipped := desk.turn()).token, Reply(skip=True))
    assert not job.status().finished
    assert {skipped.row, answer(job, 1)[0].row} == {0, 1}
    assert (desk.turn().row, desk.turn().end, job.status().finished) == (None, "done", True)
    with pytest.raises(ValueError, match="no item"):
        desk.answer(desk.turn().token, Reply(0))
    assert desk.turn().skipped == 1
    assert job.desk("Named later", was_unnamed=True).turn().row is None
    assert job.desk("Second").turn().row == skipped.row
    assert job.desk("Third").turn().end == "waiting"
    [skip] = desk.skipped()
    desk.answer(desk.correction(skip.id).token, Reply(2))
    assert (desk.skipped(), job.status().counts) == ([], "120 of 120 items graded.")


def test_a_name_typed_mid_job_keeps_the_item_and_the_undo(open_job):
    job = open_job()
    unnamed, named = (job.desk(name, "tab", was_unnamed=True) for name in ("", "First"))
    unnamed.answer((first := unnamed.turn()).token, Reply(0))
    second = unnamed.turn()
    with pytest.raises(StaleTurn, match="put to someone with no name"):
        named.answer(second.token, Reply(1))
    assert named.turn().row == second.row
    named.answer(named.turn().token, Reply(1))
    assert job.status().people == {"": 1, "First": 1}
    assert [named.undo().turn.row for _ in range(2)] == [second.row, first.row]


@pytest.mark.parametrize("reply", [Reply(-1, 0), Reply(0, 3), Reply(2, 1), Reply(), Reply(0.5)])
def test_ranks_off_the_scale_are_refused(open_job, job_path, reply):
    desk = open_job().desk()
    with pytest.raises(ValueError, match="not one of this job's grades"):
        desk.answer(desk.turn().token, reply)
    assert events(job_path) == []


def test_the_audit_is_not_learnt_from_and_its_result_comes_at_the_end(open_job):
    job = open_job()
    with pytest.raises(ValueError, match="Grade some items first"):
        job.desk().start_audit(5)
    asked = {turn.row for turn in answer(job, 8)}
    before = job.grader().predict_proba(job.table.cells)
    assert "12 random items" in job.desk().start_audit(12).text
    with pytest.raises(ValueError, match="single grade"):
        job.desk().answer(job.desk().turn().token, Reply(0, 1))
    turns = answer(job, 5)
    job.close()
    job = open_job()
    turns += answer(job, 6)
    assert (job.status().audit, job.status().awaiting_audit) == (None, 1)
    one, other = job.desk(place="one"), job.desk(place="other")
    turns.append(last := one.turn())
    assert not other.turn().audit
    assert "Audit of 12 random items" in one.answer(last.token, true_reply(last)).announcement
    assert all(turn.audit for turn in turns)
    assert len({turn.row for turn in turns} - asked) == 12
    np.testing.assert_allclose(job.grader().predict_proba(job.table.cells), before, atol=1e-6)
    assert one.undo().turn.audit
    assert "Audit of 11 random items" in one.end_audit().announcement
    assert not one.turn().audit


def test_advice_to_stop_comes_at_the_target_and_not_at_once(open_job):
    job = open_job(target_error=0.4)
    answer(job, 2)
    assert job.status().verdict != "stop"
    answer(job, 38)
    assert job.status().verdict == "stop"
    assert "target" in job.status().advice


def test_a_comparison_follows_its_reference(open_job, job_path):
    job = open_job(comparison_price=0.1)
    basis = give(job, 10, 1)
    turn = put(job, 11, reference=10)
    assert (turn.reference_grade, turn.outcomes) == ("medium", ("lower", "same", "higher"))
    job.desk().answer(turn.token, Reply(outcome="same"))
    assert query(job_path, "SELECT kind, reference, outcome, price FROM events")[-1] == (
        ("comparison", 10, "same", 0.1)
    )
    for rank, outcomes in [(0, ("same", "higher")), (2, ("lower", "same"))]:
        correct(job, basis, Reply(rank))
        basis = len(job.log())
        assert guesses(job)[11] == GRADES[rank]
        assert put(job, 12, reference=10).outcomes == outcomes
    # With its reference's grade gone a comparison says nothing, and that is no error.
    correct(job, basis, Reply(0, 2))
    assert job.results()["graded_by"][11] != "person"
    assert job.desk().turn().reference is None


def test_a_contradiction_is_reported_and_kept(open_job):
    job = open_job(target="known", comparison_price=0.1)
    give(job, 10, 0)
    receipt = job.desk().answer(put(job, 11, reference=10).token, Reply(outcome="lower"))
    assert "contradicts the scale or an earlier answer for item 12" in receipt.warning
    doubt = job.desk().doubts()[0]
    assert (doubt.number, doubt.reason) == (12, "no grade fits")


@pytest.mark.parametrize("by_correction", [False, True])
def test_a_confirmed_slip_leaves_the_list_and_the_estimate_stays(open_job, by_correction):
    job, slip = open_job(), 40 + int(SIZES[40:].argmin())
    given = {row + 1: GRADES[RANKS[row]] for row in range(40)} | {slip + 1: "high"}
    job.import_answers({"item": list(given), "annotator": "First", "grade": list(given.values())})
    desk, before = job.desk("First"), job.status()
    doubt = desk.doubts()[0]
    assert (doubt.row, "suggest low" in doubt.reason) == (slip, True)
    if by_correction:
        correct(job, doubt.id, Reply(2), "First", note="Measured twice")
        assert desk.answers_to(slip)[0].note == "Measured twice"
    else:
        assert "confirmed" in correct(job, doubt.id, Reply(keep=True), "First").text
    assert slip not in [each.row for each in desk.doubts()]
    assert (job.status().mae, job.status().spent) == (before.mae, 0)
    assert desk.undo().turn.row == slip == desk.doubts()[0].row


def test_one_search_finds_all_that_the_lists_show(open_job, items):
    write_items(items, known=[1 + row % 10 if row > 1 else "" for row in range(N_ITEMS)])
    table = read_table(items)
    table = replace(table, formatted={"size": {int(table.lines[30]): "$22,003.50"}})
    with Job.create(table, items.with_name("job.db"), target="known") as job:
        desk = job.desk()
        desk.answer(put(job, 0).token, Reply(skip=True), "Too blurred")
        give(job, 40, 5, annotator="Second")
        give(job, 41, 5, annotator="Second")
        job.settle(41, 9)

        def numbers(text):
            return [each.number for each in desk.search(text).items]

        assert numbers("$22,003.50") == numbers("22,003") == [31]
        assert numbers("Skipped") == numbers("blurred") == [1]
        assert numbers("#8") == numbers("item 8") == numbers("007") == [8]
        assert (numbers("settled"), numbers("disputed")) == ([42], [41, 41])
        assert numbers("second") == [42, 41]
        assert {each.text for each in desk.search("7").items[:12]} == {"7"}
        assert desk.search("GREEN").total == 40
        pages = [desk.search(offset=offset).items for offset in (0, 50, 100)]
        assert [each.id for page in pages for each in page] == list(range(122, 0, -1))
        assert pages[0][0].summary.startswith("id: 041 · size: ")


def test_reasons_are_given_only_for_an_answered_item(open_job):
    job = open_job()
    row = answer(job, 12, "First")[-1].row
    assert "Nearest graded items" in job.desk("First").explain(row)[-1]
    for desk, asked in [
        (job.desk("First"), job.desk("First").turn().row),
        (job.desk("Guest", guest=True), row),
    ]:
        with pytest.raises(ValueError, match="once you have answered"):
            desk.explain(asked)


def test_a_guest_acts_only_as_themselves(open_job):
    job = open_job(target="known")
    guest, other = (job.desk(name, "tab", guest=True) for name in ("First", "Second"))
    other.answer(other.turn().token, Reply(0))
    assert (guest.search().total, guest.undoable()) == (0, None)
    for act in (
        lambda: guest.correction(other.search().items[0].id),
        lambda: guest.answer(job.desk("First").settlement(0).token, Reply(0)),
        lambda: guest.start_audit(3),
        lambda: guest.settlement(0),
        guest.end_audit,
        guest.disagreements,
    ):
        with pytest.raises(NotAllowed):
            act()
    with pytest.raises(StaleTurn, match="put to Second"):
        guest.answer(other.turn().token, Reply(0))


def test_a_guest_hears_nothing_of_columns_that_are_not_shown(open_job):
    job = open_job(show=["colour"])
    row = answer(job, 40, "Guest")[-1].row
    for desk, sees_size in [(job.desk("Guest", guest=True), False), (job.desk(), True)]:
        assert ("size" in f"{desk.explain(row)}") == ("size" in f"{desk.insights()}") == sees_size
        assert "size" not in f"{desk.search()}"
        assert not desk.search(f"{SIZES[row]}").items


def test_a_curve_that_nobody_watched_can_be_worked_out(open_job):
    job = open_job()
    answer(job, 36)
    [last] = job.status().curve
    curve = job.status(curve=True).curve
    assert len(curve) > 2
    assert [curve[-1]] == [last] == job.status().curve


@pytest.mark.parametrize("name", ["task", "renamed", "later_columns", "seed", "colour"])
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
    with pytest.raises(ValueError, match="no tag 'low'"):
        job.rename_tag("low", "high")
    assert job.status().graded == 6
    with pytest.raises(TypeError, match="None means no item is left"):
        job.answer(None, "low")
    with pytest.raises(ValueError, match="`kinds=` must be a dictionary"):
        job.configure(kinds=["size"])


def test_a_range_is_asked_once_and_the_budget_buys_what_it_says(open_job):
    job, ranged, worth = open_job(budget=12, comparison_price=0.25), [], 0
    for row in (RANKS.index(0), RANKS.index(2)):
        give(job, row, RANKS[row])
    while turn := job.ask():
        if turn.reference is None:
            low = min(RANKS[turn.row], 1)
            job.answer(turn, GRADES[low], GRADES[low + 1])
            ranged.append(turn.row)
        else:
            job.desk().answer(turn.token, true_reply(turn))
        worth += 1 if turn.reference is None else 0.25
    assert len(set(ranged)) == len(ranged) > 0
    assert 11 < worth + 2 == job.status().spent <= 12
    assert job.status().has_answers


def test_a_past_answer_is_not_skipped_and_undo_is_about_its_item(open_job):
    job = open_job()
    desk, first, _ = job.desk(), give(job, 10, 0), give(job, 11, 2)
    turn = desk.correction(first)
    assert (turn.mode, turn.given, turn.can_skip) == ("correcting", Reply(0, 0), False)
    with pytest.raises(ValueError, match="so it stays"):
        desk.answer(turn.token, Reply(skip=True))
    assert (desk.undoable(), desk.undoable(10)) == ("item 12, high", "item 11, low")
    assert desk.undo(row=10).turn.row == 10
    assert job.answers()["item"].tolist() == ["12"]


def test_a_note_outlives_an_undo_a_reload_and_a_correction(open_job):
    job = open_job()
    job.answer(job.ask(), "low", note="Smudged")
    again = job.undo().turn
    assert (again.note, again.given) == ("Smudged", Reply(0, 0))
    assert job.ask().note == "Smudged"
    job.answer(job.ask(), "high")
    correct(job, len(job.log()), Reply(1))
    assert job.answers()[["grade", "note"]].to_numpy().tolist() == [["medium", "Smudged"]]


def test_undo_straight_after_starting_an_audit_cancels_it(open_job):
    job = open_job()
    answer(job, 3)
    job.start_audit(5)
    first = job.ask().row
    assert job.desk().undoable() == "the audit"
    assert job.undo().text == "The audit is cancelled."
    assert (job.status().graded, job.status().awaiting_audit, job.ask().audit) == (3, 0, False)
    job.start_audit(5)
    assert job.ask().row == first


def test_a_reload_shows_the_same_item(open_job):
    job = open_job()
    job.hurry()
    answer(job, 3)
    turn = job.desk(place="tab").turn()
    answer(job, 2, "Other")
    for place in ("tab", "new tab"):
        job.desk(place="tab").release()
        assert job.desk(place=place).turn() == turn


def test_each_refusal_has_its_true_reason(open_job, tmp_path):
    job = open_job(comparison_price=0.25, id_column="id")
    desk, basis = job.desk(), give(job, 10, 1)
    turns = {
        "changed": put(job, 20),
        "removed": put(job, 21),
        "reference": put(job, 22, reference=10),
        "answered": desk.correction(basis),
        "person": put(job, 23, "Other"),
        "unknown": open_job(tmp_path / "other.db").ask(),
    }
    untouched, cells = put(job, 24), job.table.cells.drop(21)
    cells.loc[20, "size"] = "9"
    job.update(cells)
    job.settle(10, "high")
    for reason, turn in turns.items():
        for act in (desk.check, lambda token: desk.answer(token, Reply(0))):
            with pytest.raises(StaleTurn) as refusal:
                act(turn.token)
            assert refusal.value.reason == reason
    assert put(job, 22, reference=10).reference_grade == "high"
    desk.answer(untouched.token, Reply(0))
    desk.answer(put(job, 20).token, Reply(0))
    assert job.status().graded == 3
