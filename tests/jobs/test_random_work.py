"""Any sequence of things that people can do keeps the budget, and the model in step."""

import random
import shutil
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labelling_support import GRADES, put, query

from skordinal.jobs import Job, OverBudget, Reply, StaleTurn, session_of

BUDGET = 9
SPENT = """SELECT total(price) FROM events WHERE kind IN ('grade', 'comparison') AND id NOT IN (
    SELECT replaces FROM events
    WHERE replaces IS NOT NULL AND id NOT IN (SELECT replaces FROM events WHERE kind = 'undo'))"""


def reply_to(turn, rng):
    low, high = sorted(rng.choices(range(3), k=2))
    if rng.random() < 0.2:
        return Reply(skip=True)
    if turn.reference is not None and rng.random() < 0.6:
        return Reply(outcome=rng.choice(["lower", "same", "higher"]))
    return Reply(low, high if rng.random() < 0.3 and not turn.audit else low)


def act(desk, shown, rng):
    """``shown`` holds turns that are still on some screen, however old."""
    turn, past, choice = desk.turn(), desk.past().answers, rng.random()
    if choice < 0.2 and desk.can_undo:
        return desk.undo()
    if choice < 0.25:
        with suppress(ValueError):
            return desk.end_audit() if turn.audit else desk.start_audit(2)
    if choice < 0.3 and past:
        with suppress(ValueError):
            return desk.settle(rng.choice(past).row, Reply(rng.randrange(3)))
    if past and (turn.row is None or choice < 0.5):
        turn = desk.correction(rng.choice(past).id)
    if turn.row is not None:
        shown.append(turn)
        turn = rng.choice(shown[-3:])
        desk.answer(turn.token, reply_to(turn, rng))


def knowledge(session):
    with session.planner.model() as model:
        state = model.learner.get_state()
    names = [*state["names"], None]
    answers = {(*answer[:3], names[answer[3]]) for answer in zip(*state["answers"], strict=True)}
    return answers, dict(state["audit"])


@pytest.mark.parametrize("seed", range(2))
def test_random_work_from_two_connections(open_job, items, job_path, seed):
    rng, shown = random.Random(seed), []
    # So few rows that the table runs out, and that rows are met again.
    table = pd.read_csv(items, dtype=str).head(16)
    table.to_csv(items, index=False)
    settings = {"comparison_price": 0.25, "second_opinions": True, "overlap": 0.3}
    jobs = [open_job(target="known", price_column="minutes", budget=BUDGET, **settings), open_job()]
    for step in range(44):
        session = session_of(rng.choice(jobs))
        with suppress(OverBudget, StaleTurn):
            act(session.desk(rng.choice(["", "First"]), rng.choice("abc")), shown, rng)
        assert query(job_path, SPENT)[0][0] <= BUDGET
        if step == 20:
            rng.choice(jobs).update(table.sample(14, random_state=step), id_column="id")
            shown.clear()
        if step in (19, 43):
            assert session.progress().spent == query(job_path, SPENT)[0][0]
            assert set(session.results()["predicted_grade"]) <= set(GRADES)
            resumed = knowledge(session_of(open_job()))
            query(job_path, "DELETE FROM checkpoint")
            assert knowledge(session) == resumed == knowledge(session_of(open_job()))


ACTIONS = ["grade", "range", "compare", "skip", "correct", "undo"]
STEP = st.tuples(st.sampled_from(ACTIONS), st.sampled_from(["", "First"]), st.integers(0, 11))


def test_no_order_of_answers_ranges_corrections_and_undos_passes_the_budget(open_job, tmp_path):
    blank = open_job(target="known", price_column="minutes", comparison_price=0.25, budget=BUDGET)
    outcomes = set()

    @settings(derandomize=True, deadline=None, max_examples=40, database=None)
    @given(st.lists(STEP, min_size=15, max_size=30))
    def check(steps):
        with Job.open(shutil.copy(blank.path, tmp_path / "copy.db")) as job:
            session_of(job).record.store.run("PRAGMA synchronous = OFF")
            for action, name, number in steps:
                desk, rank = session_of(job).desk(name), number % 3
                replies = {"range": Reply(0, 1), "compare": Reply(outcome="same")}
                reply = (replies | {"skip": Reply(skip=True)}).get(action, Reply(rank))
                try:
                    if action == "undo" and desk.can_undo:
                        desk.undo()
                    elif action == "correct":
                        turn = desk.correction(desk.past().answers[number % 5].id)
                        desk.answer(turn.token, Reply(rank, skip=number > 7))
                    else:
                        turn = put(session_of(job), 6 + number, name, reference=rank)
                        desk.answer(turn.token, reply)
                    outcomes.add((action, "saved"))
                except (OverBudget, StaleTurn) as error:
                    outcomes.add((action, type(error).__name__))
                assert query(job.path, SPENT)[0][0] <= BUDGET

    check()
    assert outcomes >= {(a, end) for a in ACTIONS for end in ("saved", "OverBudget") if a != "skip"}
