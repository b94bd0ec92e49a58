import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.jobs import Event, History, grade_keys


@given(st.lists(st.tuples(st.sampled_from(["new", "correct", "undo"]), st.integers(0, 50))))
def test_an_event_stands_unless_a_standing_one_replaces_it(steps):
    history = History()
    for number, (action, choice) in enumerate(steps, 1):
        standing = history.standing("grade")
        target = standing[choice % len(standing)].id if standing and action != "new" else None
        kind = "undo" if target and action == "undo" else "grade"
        history.extend([Event(kind, 0, replaces=target, id=number)])

    # A correction that was itself corrected still covers its original; an undone one does not.
    events = list(history.events.values())
    undone = {event.replaces for event in events if event.kind == "undo"}
    covered = {event.replaces for event in events if event.id not in undone}
    expected = [event for event in events if event.kind == "grade" and event.id not in covered]
    assert history.standing("grade") == expected


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (Event("grade", 0, 1, 1), "b"),
        (Event("grade", 0, 0, 1), "a or b"),
        (Event("grade", 0, 0, 2), "a to c"),
        (Event("comparison", 0, reference=0, outcome="same"), "the same as item 1"),
        (Event("comparison", 0, reference=4, outcome="lower"), "lower than item 5"),
        (Event("skip", 0), "skipped"),
    ],
)
def test_answers_in_words(event, words):
    assert event.describe("abc") == words


@pytest.mark.parametrize(
    ("grades", "keys"),
    [
        (["A", "B", "C"], "123"),
        (["0", "1", "2"], "012"),
        (["5", "4", "3"], "543"),
        (["3", "7", "20"], "37b"),
        ([str(grade) for grade in range(1, 11)], "1234567890"),
        ([str(grade) for grade in range(11)], "0123456789b"),
    ],
)
def test_a_digit_never_gives_another_digit_s_grade(grades, keys):
    assert "".join(grade_keys(grades)) == keys


def test_thirty_grades_have_keys_of_their_own_and_more_are_refused():
    grades = [f"level {number}" for number in range(31)]
    assert len(set(grade_keys(grades[:30])) - set("acqrsu")) == 30
    with pytest.raises(ValueError, match="31 grades are too many"):
        grade_keys(grades)
