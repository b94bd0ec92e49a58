"""What a learner makes of its log: undo, settling, open draws, copies and clashing scales."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier

from skordinal import KELMORClassifier, OrdinalLearner
from skordinal.active import MarginSampling
from skordinal.answers import Answer

QUICK = {"estimator": KELMORClassifier(), "strategy": MarginSampling()}


def figures(learner):
    shares = learner.estimate_shares().to_numpy().tolist()
    return learner.predict_proba().tolist(), learner.estimate_error(), shares, learner.spent_


def reopened(learner, blank):
    return blank.set_state(json.loads(json.dumps(learner.get_state())))


def test_an_answer_or_a_correction_followed_by_its_undo_changes_no_figure(pool):
    learner = pool.learner()
    for _ in range(4):
        learner.teach(rows := learner.query(7), pool.y[rows])
    log, before, asked = learner.answers_, figures(learner), learner.query(2)
    learner.teach(asked[0], "poor").teach_comparison(asked[1], rows[0], "same")
    assert figures(learner.forget(asked)) == before
    assert_array_equal(learner.query(2), asked)

    wrong = (log[3].low + 2) % 4
    learner.replay([*log[:3], *log[4:], log[3]._replace(low=wrong, high=wrong)])
    assert figures(learner) != before == figures(learner.replay(log))

    resumed = reopened(learner.teach(asked[0], "best"), pool.learner())
    assert_allclose(resumed.forget(asked[0]).predict_proba(), before[0], atol=1e-9)


@pytest.mark.parametrize("estimator", [None, RandomForestClassifier(3)])
def test_fifteen_steps_are_undone_exactly(pool, estimator):
    learner, seen = pool.learner(6, estimator=estimator, strategy="random"), []
    for row in range(100, 118):
        seen.append(learner.predict_proba(pool.X[:9]))
        learner.teach(row, pool.y[row])
    for row in range(117, 102, -1):
        assert_array_equal(learner.forget(row).predict_proba(pool.X[:9]), seen.pop())


def test_a_withdrawn_answer_leaves_no_trace_in_those_after_it(pool):
    clean = pool.learner(20).teach([30], pool.y[[30]])
    learner = pool.learner(20).teach(25, "poor").teach([30], pool.y[[30]]).forget(25)
    assert figures(learner) == figures(clean)


@pytest.mark.parametrize("settings", [{}, QUICK])
def test_the_model_learns_settlements_and_no_made_up_annotator(pool, settings):
    learner = pool.learner(**settings).teach(range(30), ["poor"] * 30, annotator="a")
    learner.replay(learner.answers_.plus(Answer(row, 3, 3, "settle", "a") for row in range(30)))
    assert set(learner.predict()[:30]) == {"best"}
    assert (learner.n_labels_, learner.resolved_.counts().tolist()) == (30, [0, 0, 0, 30])


def test_a_model_that_cannot_weigh_people_learns_what_their_answers_come_to(pool):
    names, grades = ["a", "b", "c"], ["poor", "poor", "best"]
    learner = pool.learner(**QUICK).teach([0, 0, 0], grades, annotator=names)
    assert (learner.n_labels_, learner.predict()[0]) == (1, "poor")


def test_a_range_is_taken_once_and_the_budget_is_the_sum_of_the_prices(pool):
    learner, ranged, paid = pool.learner(8, comparison_price=0.25), [], 8
    while questions := learner.ask(budget=16):
        row, reference, _, price = questions[0]
        assert row not in ranged
        if reference is None:
            low = min(pool.ranks[row], 2)
            learner.teach_range(row, pool.order[low], pool.order[low + 1])
            ranged.append(row)
        else:
            sign = np.sign(pool.ranks[row] - pool.ranks[reference])
            learner.teach_comparison(row, reference, ["lower", "same", "higher"][sign + 1])
        paid += price
    assert ranged and learner.spent_ == paid == 16


def test_a_draw_survives_a_state_taken_before_its_answer(pool):
    learner = pool.learner(**QUICK)
    rows = learner.query(3, at_random=True)
    draws = reopened(learner, pool.learner(**QUICK)).teach(rows, pool.y[rows]).draws_
    assert draws["chance"].tolist() == [1 / 300, 1 / 299, 1 / 298]


@pytest.mark.parametrize("how", ["skip", "exclude", "ignore"])
def test_hard_rows_that_are_passed_over_cannot_flatter_the_shares(pool, how):
    learner, hard = pool.learner(**QUICK), np.flatnonzero(pool.ranks == 3)
    rows = learner.query(100, at_random=True, exclude=hard if how == "exclude" else ())
    easy = rows[~np.isin(rows, hard)]
    if how == "skip":
        learner.skip(np.setdiff1d(rows, easy))
        assert not np.isin(learner.query(150), rows[~np.isin(rows, easy)]).any()
    low, high = learner.teach(easy, pool.y[easy]).estimate_shares().loc["best", ["low", "high"]]
    assert low <= len(hard) / 300 <= high


def test_random_rows_come_first_after_grades_that_were_brought(pool):
    rows = np.argsort(pool.X[:, 0])[:100]
    learner = pool.learner().teach(rows, pool.y[rows])
    assert all(question.chance > 0 for question in learner.ask(15))


@pytest.mark.parametrize("settings", [{}, QUICK])
def test_copies_are_asked_once_and_count_for_all(pool, settings):
    X, y = np.tile(pool.X[:38], (2, 1)), np.tile(pool.y[:38], 2)
    learner = OrdinalLearner(X, order=pool.order, **settings).teach(range(12), y[:12])
    items = learner.query(26) % 38
    assert sorted(items) == list(range(12, 38))
    assert len(set(learner.query(40))) == 40 and len(learner.ask(40)) == 26
    learner.teach(items, y[items])
    assert learner.ask() == [] and (learner.predict() == y).all()


def test_rows_that_are_equal_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(3, size=(300, 3))
    assert_array_equal(OrdinalLearner(X, order=[0, 1]).copies_, np.arange(300))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(pool, frame):
    columns = dict(zip("abc", pool.X.T, strict=True))
    learner = OrdinalLearner(frame(columns), order=pool.order, **QUICK).teach(range(9), pool.y[:9])
    shuffled = frame({name: columns[name] for name in "cab"} | {"extra": pool.ranks})
    assert_allclose(learner.predict_proba(shuffled), learner.predict_proba())
    with pytest.raises(ValueError, match="no column 'c'"):
        learner.predict(frame({name: columns[name] for name in "ab"}))


def test_a_column_that_only_the_brought_rows_have_is_left_out(pool):
    frame = pd.DataFrame(pool.X[:78], columns=list("abc")).assign(shop=["x", "y"] * 39)
    timed = frame.assign(lead_time=np.where(np.arange(78) < 20, pool.ranks[:78] + 0.5, np.nan))
    with pytest.warns(UserWarning, match="Left out 'lead_time'"):
        learner = OrdinalLearner(timed, order=pool.order).teach(range(20), pool.y[:20])
    expected = OrdinalLearner(frame, order=pool.order).teach(range(20), pool.y[:20]).predict_proba()
    assert_allclose(learner.predict_proba(timed), expected)
    assert_allclose(
        reopened(learner, OrdinalLearner(timed, order=pool.order)).predict_proba(), expected
    )


@pytest.mark.parametrize("settings", [{}, QUICK])
@pytest.mark.parametrize(("shift", "noise"), [(1.2, 0.5), (0, 50)])
def test_a_cheap_grader_of_the_whole_table_does_no_harm(pool, settings, shift, noise):
    rng, grades = np.random.default_rng(0), np.array(pool.order)
    cheap = grades[np.rint(pool.ranks + rng.normal(shift, noise, 300)).clip(0, 3).astype(int)]
    both = pool.learner(**settings).teach(range(300), cheap, annotator="cheap")
    both.teach(range(40), pool.y[:40], annotator="person")
    assert_allclose(both.predict_proba(), pool.learner(40, **settings).predict_proba(), atol=1e-9)
    assert not shift or (both.resolved_.rank[:40] == pool.ranks[:40]).all()
    assert "leaves them out" in both.scale_note_
    if not settings:
        assert both.annotators().set_index("annotator")["n_answers"].to_dict() == {
            "person": 40,
            "cheap": 300,
        }
        assert min(each.row for each in both.ask(5, annotator="person", second_opinions=True)) >= 40
    assert both.forget(range(40)).n_labels_ == 260


@pytest.mark.parametrize("first_row", [0, 150])
def test_it_asks_whose_scale_is_right_where_nothing_shows_it(pool, first_row):
    generous, rows = np.array(pool.order)[np.minimum(pool.ranks + 1, 3)], np.arange(40) + first_row
    learner = pool.learner(**QUICK).teach(range(120), generous[:120], annotator="a")
    learner.teach(rows, pool.y[rows], annotator="b")
    with pytest.raises(ValueError, match=r"'a' are about 0\.. grades higher .* `trusted=`"):
        learner.predict()
    assert len(learner.query(2)) == 2
    others = np.arange(40) + 200
    learner.teach(others, pool.y[others], annotator="c")
    assert (learner.predict() == pool.y).mean() > 0.7


def test_people_who_grade_different_rows_alike_are_left_alone(pool):
    top, others = np.argsort(pool.X[:, 0])[-120:], np.argsort(pool.X[:, 0])[:150:4]
    learner = pool.learner(**QUICK).teach(top, pool.y[top], annotator="a")
    assert learner.teach(others, pool.y[others], annotator="b").scale_note_ is None


def test_a_log_that_does_not_fit_is_refused(pool):
    learner = pool.learner(5, **QUICK)
    for answer, message in [(Answer(300, 0, 0), "not in the pool"), (Answer(1, 4, 4), "0 to 3")]:
        with pytest.raises(ValueError, match=message):
            learner.replay([answer])
    assert learner.n_labels_ == 5


def test_replayed_answers_may_hold_numpy_s_numbers(pool):
    learner = pool.learner(5, **QUICK)
    learner.replay(Answer(row, pool.ranks[row], pool.ranks[row]) for row in learner.query(3))
    assert reopened(learner, pool.learner(0, **QUICK)).answers_ == learner.answers_


ROWS, NAMES = st.integers(0, 11), st.sampled_from([None, "a", "b"])
STEPS = st.tuples(
    st.sampled_from(["grade", "range", "compare", "skip", "audit", "ask"]), ROWS, ROWS, NAMES
)


@settings(max_examples=6)
@given(st.lists(STEPS, max_size=8))
@pytest.mark.filterwarnings("ignore:The comparison")
def test_any_step_can_be_stored_and_undone(steps):
    X, y = np.arange(12.0)[:, None] % [12, 5], np.arange(12) // 4

    def blank():
        return OrdinalLearner(X, order=[0, 1, 2], comparison_price=0.5)

    learner = blank().teach([0, 11], [0, 2])
    for kind, row, other, name in steps:
        log, proba = learner.answers_, learner.predict_proba()
        with suppress(ValueError):
            if kind == "grade":
                learner.teach(row, y[other], annotator=name)
            elif kind == "range":
                learner.teach_range(row, *sorted(y[[row, other]]), annotator=name)
            elif kind == "compare":
                learner.teach_comparison(row, other, "higher", annotator=name)
            elif kind == "skip":
                learner.skip(row, annotator=name)
            elif kind == "audit":
                learner.teach_audit(row, y[row])
        for question in learner.ask(2, annotator=name, second_opinions=True, budget=8):
            own = [
                each.kind
                for each in learner.answers_
                if (each.row, each.annotator) == (question.row, name)
            ]
            assert set(own) <= {"comparison"} and learner.spent_ + question.price <= 8
        resumed = reopened(learner, blank())
        assert resumed.answers_ == learner.answers_
        assert_allclose(resumed.predict_proba(), learner.predict_proba(), atol=1e-9)
        assert_allclose(resumed.replay(log).predict_proba(), proba, atol=1e-9)
