"""Ranges, comparisons, prices and annotators."""

import numpy as np
import pandas as pd
import pytest

from skordinal import KELMORClassifier
from skordinal.active import Budget, ExpectedCostReduction


def range_of(learner, row):
    return learner.resolved_.low[row], learner.resolved_.high[row]


def test_ranges_add_to_what_a_few_grades_teach(pool):
    low = np.clip(pool.ranks - np.arange(300) % 2, 0, 2)[4:40]
    learner, grades = pool.learner(2), np.array(pool.order)
    before = (learner.predict(pool.X) == pool.y).mean()
    learner.teach_range(range(4, 40), grades[low], grades[low + 1])
    assert (learner.predict(pool.X) == pool.y).mean() > before + 0.1


def test_a_range_of_one_grade_is_that_grade_and_ends_may_be_open(pool):
    ranged = pool.learner().teach_range(range(9), pool.y[:9], pool.y[:9])
    assert ranged.get_state() == pool.learner(9).get_state()
    ranged.teach_range([20, 21], ["fair", None], [None, "good"])
    assert [range_of(ranged, 20), range_of(ranged, 21)] == [(1, 3), (0, 2)]
    with pytest.raises(ValueError, match="needs GPORClassifier"):
        pool.learner(estimator=KELMORClassifier()).teach_range(0, "fair")


def test_comparisons_narrow_a_range_and_contradictions_only_warn(pool):
    learner = pool.learner().teach(range(4), pool.order)
    assert range_of(learner.teach_comparison(9, 0, "higher"), 9) == (1, 3)
    assert range_of(learner.teach_comparison(9, 3, "lower"), 9) == (1, 2)
    assert range_of(learner.teach_comparison(9, 2, "same"), 9) == (2, 2)
    assert range_of(learner.teach_comparison(8, 9, "lower", reference_grade="fair"), 8) == (0, 0)
    with pytest.warns(UserWarning, match="contradicts"):
        assert range_of(learner.teach_comparison(9, 2, "lower"), 9) == (1, 2)
    with pytest.warns(UserWarning, match="ends the scale"):
        assert range_of(learner.teach_comparison(10, 3, "higher"), 10) == (3, 3)


@pytest.mark.parametrize(("price", "least", "most"), [(0.25, 0.6, 1), (2, 0, 0)])
def test_comparisons_are_asked_when_they_are_cheap(pool, price, least, most):
    learner, asked, graded = pool.learner(comparison_price=price), [], set()
    while not learner.should_stop(Budget(12)):
        (question,) = learner.ask(budget=12)
        row, reference = question.row, question.reference
        if reference is None:
            learner.teach(row, pool.y[row])
            graded.add(row)
        else:
            assert reference in graded
            sign = np.sign(pool.ranks[row] - pool.ranks[reference])
            learner.teach_comparison(row, reference, ["lower", "same", "higher"][sign + 1])
        asked.append(question)
    assert least <= np.mean([question.reference is not None for question in asked]) <= most
    assert learner.spent_ == sum(question.price for question in asked) == 12
    assert len({question.row for question in learner.ask(5)}) == 5


def test_cheap_rows_are_preferred_and_the_budget_is_kept(pool):
    prices = np.where(np.arange(300) % 2, 10.0, 1.5)
    learner = pool.learner(prices=prices, strategy=ExpectedCostReduction(random_share=0))
    while len(rows := learner.query(3, budget=20)):
        learner.teach(rows, pool.y[rows])
    assert learner.spent_ == prices[learner.labelled_].sum() == 19.5
    assert learner.should_stop(Budget(20))


def test_plain_use_is_the_same_with_a_name_a_flat_price_or_ask(pool):
    learner, picks = pool.learner(prices=3), []
    for _ in range(8):
        row = learner.ask(annotator="a", second_opinions=True)[0].row
        learner.teach(row, pool.y[row], annotator="a")
        picks.append(row)
    assert picks == pool.label(pool.learner(), 8)


def test_noise_and_bias_are_put_down_to_the_right_annotators(pool):
    rng, ranks = np.random.default_rng(0), pool.ranks[:120].copy()
    ranks[1::3] = np.where(rng.random(40) < 0.5, rng.integers(4, size=40), ranks[1::3])
    ranks[2::3] = np.minimum(ranks[2::3] + 1, 3)
    grades, names = np.array(pool.order)[ranks], ["careful", "careless", "generous"] * 40
    named = pool.learner().teach(range(120), grades, annotator=names)
    table = named.annotators().set_index("annotator")
    assert table["noise"].idxmax() == "careless"
    assert table["bias"].idxmax() == "generous"
    assert table["agreement"].idxmax() == "careful"
    unnamed = pool.learner().teach(range(120), grades)
    errors = [(each.predict(pool.X) != pool.y).mean() for each in (named, unnamed)]
    assert errors[0] < errors[1] / 2


def test_a_slip_is_found_and_a_second_opinion_is_asked_for(pool):
    row = np.flatnonzero(pool.ranks == 0)[0]
    learner = pool.learner().teach(range(60), pool.y[:60], annotator="a")
    slip = learner.teach(row, "best", annotator="a").likely_slips(3).iloc[0]
    assert slip[["row", "annotator", "low", "expected"]].tolist() == [row, "a", "best", "poor"]
    assert slip["probability"] > 0.5

    options = {"second_opinions": True, "exclude": range(60, 300)}
    assert learner.ask(annotator="a", **options) == []
    (question,) = learner.ask(annotator="b", **options)
    assert question.row in learner.likely_slips(15)["row"].tolist()
    assert learner.teach(question.row, pool.y[question.row], annotator="b").n_labels_ == 61


@pytest.mark.parametrize("dtype", [None, "string", "category"])
def test_a_gap_in_a_pandas_column_is_an_open_end_or_no_name(pool, dtype):
    lists = {"low": ["fair", None], "high": [None, "good"], "annotator": ["first", None]}
    columns = pd.DataFrame(lists, index=[70, 30], dtype=dtype)
    expected = pool.learner().teach_range([3, 7], **lists).get_state()
    assert pool.learner().teach_range([3, 7], **columns).get_state() == expected


def test_a_comparison_takes_a_row_as_query_returns_it(pool):
    learner = pool.learner(5)
    assert learner.teach_comparison(learner.query(), 0, "same").n_labels_ == 6
    with pytest.raises(ValueError, match="row must be one position"):
        learner.teach_comparison(learner.query(2), 0, "same")


def test_a_grade_that_a_comparison_confirms_stays_a_reference(pool):
    learner = pool.learner().teach([0, 1], ["poor", "good"]).teach_comparison(0, 1, "lower")
    assert learner.resolved_.rank[:2].tolist() == [0, 2]


def test_as_many_second_opinions_come_as_are_asked_for(pool):
    learner = pool.learner().teach(range(40), pool.y[:40], annotator="a")
    questions = learner.ask(25, annotator="b", second_opinions=True, exclude=range(40, 300))
    assert len({question.row for question in questions}) == 25


def test_comparisons_wait_for_two_grades_and_do_not_pile_on_one_reference(pool):
    best, poor = (np.flatnonzero(pool.y == grade)[:3] for grade in ("best", "poor"))
    learner = pool.learner(comparison_price=0.1).teach(best, pool.y[best])
    assert {question.reference for question in learner.ask(5)} == {None}
    questions = learner.teach(poor, pool.y[poor]).ask(20)
    references = {question.reference for question in questions}
    assert None in references and len(references) > 4


def test_a_cheap_grader_is_corrected_towards_a_trusted_person(pool):
    rng, grades = np.random.default_rng(0), np.array(pool.order)
    cheap = np.rint(pool.ranks + rng.normal(1.2, 0.5, 300)).clip(0, 3).astype(int)
    learner = pool.learner(trusted=["person"]).teach(range(300), grades[cheap], annotator="cheap")
    learner.teach(range(40), pool.y[:40], annotator="person")
    assert (learner.predict(pool.X) != pool.y).mean() < 0.25 < 0.6 < (cheap != pool.ranks).mean()
    table = learner.annotators().set_index("annotator")
    assert table["noise"].idxmin() == "person"
    assert table["bias"].tolist() == pytest.approx([0, np.mean(cheap - pool.ranks)], abs=0.25)
