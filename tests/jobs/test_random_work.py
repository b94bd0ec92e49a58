"""Any sequence of things that people can do leaves the model knowing just what stands."""

import random

import pandas as pd
import pytest
from labelling_support import GRADES

from skordinal.jobs import REPLIES, JobModel, graded_rows
from skordinal.ui.web._views import Views


def act(session, name, rng):
    history, turn = session.job.history, session.turn(name)
    past, choice = history.standing("import", *REPLIES), rng.random()
    if choice < 0.15 and session.last_reply(name):
        return session.undo(turn)
    if choice < 0.2:
        if history.awaiting_audit():
            return session.end_audit(turn)
        return turn.row in history.rows("import", *REPLIES) | {None} or session.start_audit(turn, 2)
    if turn.row is None or (choice < 0.45 and past):
        turn = session.correction(rng.choice(past).id, name)
    low, high = sorted(rng.choices(range(3), k=2))
    if rng.random() < 0.15:
        return session.skip(turn)
    if turn.reference is not None and rng.random() < 0.8:
        return session.compare(turn, rng.choice(["lower", "same", "higher"]))
    return session.grade(turn, low, high if rng.random() < 0.3 and not turn.audit else low)


def knowledge(learner):
    state = learner.get_state()
    names = [*state["names"], None]
    answers = {
        (row, low, high, names[by]) for row, low, high, by in zip(*state["answers"], strict=True)
    }
    return answers, dict(state["audit"])


@pytest.mark.parametrize("seed", range(2))
def test_random_work_from_two_connections(open_session, items, seed):
    rng = random.Random(seed)
    # So few rows that the table runs out, and that rows are met again.
    pd.read_csv(items, dtype=str).head(16).to_csv(items, index=False)
    sessions = [open_session(target="known", comparison_price=0.2, second_opinions=True)]
    sessions.append(open_session())
    for step in range(60):
        session, name = rng.choice(sessions), rng.choice(["", "First", "Second"])
        act(session, name, rng)
        Views(session).state(name)
        Views(session).panels(name, "")
        if step % 10 == 9:
            session.job.store._run("DELETE FROM checkpoint")
            afresh = JobModel(session.job)
            afresh.catch_up()
            assert knowledge(session.model.learner) == knowledge(afresh.learner)
            assert set(graded_rows(session.model)["predicted_grade"]) <= set(GRADES)
