from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal.jobs.store._history import Event, History

STEP = st.tuples(st.sampled_from(["new", "correct", "undo"]), st.integers(0, 50))


@settings(derandomize=True)
@given(st.lists(STEP))
def test_an_event_stands_unless_a_standing_one_replaces_it(steps):
    history = History()
    for number, (action, choice) in enumerate(steps, 1):
        standing = history.standing("grade")
        target = standing[choice % len(standing)].id if standing and action != "new" else None
        kind = "undo" if target and action == "undo" else "grade"
        event = Event(kind, 0, replaces=target, price=choice / 4, id=number)
        expected = sum(each.price for each in standing) + history.extra_charge(event)
        history.extend([event])
        assert sum(each.price for each in history.standing("grade")) == expected

    # A correction that was itself corrected still covers its original; an undone one does not.
    events = list(history.events.values())
    undone = {event.replaces for event in events if event.kind == "undo"}
    covered = {event.replaces for event in events if event.id not in undone}
    expected = [event for event in events if event.kind == "grade" and event.id not in covered]
    assert set(history.standing("grade")) == set(expected)
    assert history.at(0, "grade") == expected
