import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skordinal.answers import Answer, Log, resolve, resolve_tags


def said(*answers):
    """Each is (annotator, low) or (annotator, low, high), about row 0."""
    return Log(Answer(0, ends[0], ends[-1], annotator=who) for who, *ends in answers)


def compared(row, outcome, reference, who=None):
    return Answer(row, kind="comparison", reference=reference, outcome=outcome, annotator=who)


def test_a_settlement_comes_before_the_trusted_and_they_before_the_crowd():
    log = said(("a", 0), ("b", 3), ("c", 3), ("d", 3))
    settled = log.plus([Answer(0, 1, 1, "settle", "a")])
    assert resolve(log, 1, 4).rank == [3]
    assert resolve(log, 1, 4, trusted=["a"]).rank == [0]
    found = resolve(settled, 1, 4, trusted=["a"])
    assert (found.rank, found.disputed, found.counts().tolist()) == ([1], [False], [0, 1, 0, 0])
    assert [column.tolist() for column in found.lessons.columns] == [[0], [1], [1], [0]]
    assert len(found.opinions) == 4


def test_a_persons_grade_is_one_that_a_person_gave_and_a_dispute_is_marked():
    found = resolve(said(("a", 0), ("b", 2)), 1, 5)
    assert found.rank[0] in (0, 2)
    assert (found.gap, found.support) == ([2], [0.5])
    found = resolve(said(("a", 4), ("b", 0, 1)), 1, 5)
    assert (found.rank, found.disputed, found.support) == ([4], [True], [0.5])
    assert not resolve(said(("a", 1), ("b", 0, 1)), 1, 5).disputed[0]


def test_ranges_narrow_each_other_and_others_decide_only_within_a_trusted_one():
    found = resolve(said(("a", 0, 2), ("b", 2, 3)), 1, 4)
    assert (found.rank, found.low, found.high) == ([-1], [2], [2])
    assert resolve(said(("a", 0, 1), ("b", 1), ("c", 3), ("d", 3)), 1, 4, trusted="a").rank == [1]
    found = resolve(said(("a", 0, 1), ("c", 3)), 1, 4, trusted="a")
    assert (found.rank, found.low, found.high) == ([-1], [0], [1])


def test_a_comparison_follows_its_reference_and_is_void_without_one():
    log = Log([compared(1, "higher", 0)])
    assert not resolve(log, 2, 4).answered.any()
    assert resolve(log.plus(said(("a", 1))), 2, 4).low[1] == 2
    found = resolve(log.plus([Answer(0, 1, 1), Answer(0, 3, 3, "settle")]), 2, 4)
    assert (found.low[1], found.rank[1], found.contradictions) == (3, -1, [0])


def test_a_grade_stands_whatever_its_giver_compared():
    log = Log([Answer(0, 2, 2), Answer(1, 0, 0), compared(1, "higher", 0)])
    found = resolve(log, 2, 4)
    assert (found.rank[1], found.contradictions) == (0, [2])


def test_the_audit_is_counted_but_not_learnt_and_copies_are_known_but_not_counted():
    log = Log([Answer(0, kind="draw"), Answer(0, 1, 1), Answer(2, 0, 0)])
    found = resolve(log, 5, 2, copies=np.array([0, 1, 2, 2, 0]))
    assert (found.counts().tolist(), found.lessons.rows.tolist()) == ([1, 1], [2])
    assert found.copied.tolist() == [False, False, False, True, True]
    assert found.allowed().tolist() == [[0, 1], [1, 1], [1, 0], [1, 0], [0, 1]]


def test_it_beats_the_median_where_some_annotators_are_careless():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=400)
    careless = rng.random((400, 5)) < [0.05, 0.05, 0.8, 0.8, 0.8]
    ranks = np.where(careless, rng.integers(4, size=(400, 5)), truth[:, None])
    log = Log(Answer(row, r, r, annotator=str(who)) for (row, who), r in np.ndenumerate(ranks))
    ours, median = resolve(log, 400, 4).rank, np.median(ranks, axis=1)
    assert np.abs(ours - truth).mean() < 0.5 * np.abs(median - truth).mean()


ROWS, RANKS, NAMES = st.integers(0, 3), st.integers(0, 3), st.sampled_from([None, "a", "b"])
ANSWERS = st.lists(
    st.builds(lambda r, a, b, n: Answer(r, *sorted([a, b]), "grade", n), ROWS, RANKS, RANKS, NAMES)
    | st.builds(
        lambda r, a, k, n: Answer(r, a, a, k, n),
        ROWS,
        RANKS,
        st.sampled_from(["grade", "grade", "settle"]),
        NAMES,
    )
    | st.builds(compared, ROWS, st.sampled_from(["lower", "same", "higher"]), ROWS, NAMES),
    max_size=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ANSWERS, ANSWERS)
def test_any_answers_resolve_as_a_slow_reading_of_them(answers, others):
    log = Log(answers[:3] + others).revised(answers)
    assert (log, log.names) == (Log(answers), Log(answers).names)
    found = resolve(log, 4, 4)
    for row in range(4):
        own = [each for each in answers if each.row == row]
        last = {each.annotator: each for each in own if each.kind == "grade"}.values()
        singles = {each.low for each in last if each.low == each.high}
        settlements = [each.low for each in own if each.kind == "settle"]
        assert found.rank[row] in (settlements[-1:] or singles or [-1])
        assert 0 <= found.low[row] <= found.high[row] <= 3
        if not any(each.kind == "comparison" for each in own):
            is_shared = any(all(e.low <= rank <= e.high for e in last) for rank in range(4))
            assert found.disputed[row] == (not is_shared and not settlements)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="kind is one of"):
        Log([Answer(0, kind="vote")])


def test_a_tag_needs_half_of_those_who_were_offered_it():
    log = Log(
        [
            Answer(0, tags=("b", "a"), offered=("a", "b"), annotator="x"),
            Answer(0, tags=("a",), offered=("a", "b"), annotator="y"),
            Answer(0, tags=("a", "c"), offered=("a", "b", "c"), annotator="z"),
        ]
    )
    (found,) = resolve_tags(log).values()
    assert (found.tags, found.offered, found.gap) == (("a", "c"), ("a", "b", "c"), 1)
    (found,) = resolve_tags(log.plus([Answer(0, kind="settle", tags=())])).values()
    assert (found.tags, found.settled, found.disputed) == ((), True, False)
