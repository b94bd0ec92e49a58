import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from skordinal import OrdinalLearner
from skordinal.active import Certify, Find, Measure

ORDER = np.array(["mild", "moderate", "severe"])
GOALS = [Find(at_least="severe"), Certify(wrong=0.1), Measure(by="site", width=0.35)]
each_goal = pytest.mark.parametrize("goal", GOALS, ids=lambda goal: type(goal).__name__)


def table(seed=0, n=500, noise=0.3):
    rng = np.random.default_rng(seed)
    site = rng.choice(["north", "south", "west"], n, p=[0.6, 0.3, 0.1])
    frame = pd.DataFrame({"size": rng.normal(size=n), "age": rng.normal(size=n), "site": site})
    value = frame["size"] + 0.9 * (site == "south") + noise * rng.normal(size=n)
    return frame, np.digitize(value, [0, 1.4])


def finished(learner, ranks, skip=(), n=25):
    while learner.advice().verdict != "stop":
        rows = learner.query(n)
        assert len(rows)
        is_skipped = np.isin(rows, skip)
        learner.teach(rows[~is_skipped], ORDER[ranks[rows[~is_skipped]]]).skip(rows[is_skipped])
    return learner


def quick(frame, goal, seed=0):
    return OrdinalLearner(
        frame, order=ORDER, goal=goal, estimator=LogisticRegression(), random_state=seed
    )


def is_kept(learner, frame, ranks):
    goal, report = learner.goal, learner.goal_report()
    if isinstance(goal, Find):
        return report.figures["found"] >= goal.recall * (ranks == 2).sum()
    if isinstance(goal, Certify):
        return (learner.predict() != ORDER[ranks]).mean() <= goal.wrong
    truth = pd.Series(ranks + 1).groupby(frame["site"]).mean()
    return truth.between(report.means["low"], report.means["high"]).mean()


@pytest.fixture(scope="module")
def runs():
    frame, ranks = table()
    return {goal: finished(OrdinalLearner(frame, order=ORDER, goal=goal), ranks) for goal in GOALS}


@each_goal
def test_one_loop_meets_each_goal_with_part_of_the_work(runs, goal):
    learner = runs[goal]
    assert learner.goal_report().is_met and learner.advice().tone == "good"
    assert "with 90% confidence" in learner.advice().text.lower()
    assert is_kept(learner, *table()) > 0.6
    assert learner.n_labels_ <= 350


@each_goal
def test_a_restart_and_an_undo_change_nothing(runs, goal):
    frame, ranks = table()
    learner = pickle.loads(pickle.dumps(runs[goal]))
    state, text = json.loads(json.dumps(learner.get_state())), learner.advice().text
    again = OrdinalLearner(frame, order=ORDER, goal=goal).set_state(state)
    assert (again.advice().text, text) == (runs[goal].advice().text,) * 2
    assert (again.predict() == learner.predict()).all()
    row = learner.query()
    assert learner.teach(row, ORDER[ranks[row]]).forget(row).advice().text == text


@each_goal
@pytest.mark.parametrize("case", ["shuffled", "brought", "skips"])
def test_promises_are_kept_in_hard_cases(goal, case):
    kept, goal = [], replace(goal, level=0.99)
    for seed in range(3):
        frame, ranks = table(seed, 240, noise=0.6)
        ranks = np.random.default_rng(seed).permutation(ranks) if case == "shuffled" else ranks
        learner = quick(frame, goal, seed)
        if case == "brought":
            learner.teach(rows := np.argsort(ranks)[:80], ORDER[ranks[rows]])
        hard = np.flatnonzero(ranks == 2)[::4] if case == "skips" else ()
        if finished(learner, ranks, hard, 40).goal_report().is_met:
            kept.append(is_kept(learner, frame, ranks))
        else:
            assert case == "skips" and "skipped" in learner.advice().text
            assert finished(learner.teach(hard, ORDER[ranks[hard]]), ranks).goal_report().is_met
    assert sum(kept) == len(kept)


def test_find_reads_the_hits_first_at_either_end(runs):
    frame, ranks = table()
    assert (ranks[runs[GOALS[0]].answers_.rows[:120]] == 2).sum() > 0.8 * (ranks == 2).sum()
    low = finished(quick(frame, Find(at_most="mild", recall=0.8)), ranks)
    assert low.goal_report().figures["found"] >= 0.8 * (ranks == 0).sum()


def test_find_with_no_hit_reads_on_and_says_so():
    frame, ranks = table(n=80)
    learner = finished(quick(frame, Find(at_least="severe")), ranks.clip(0, 1))
    assert "Found 0 rows that people grade severe, and no other is left" in learner.advice().text


def test_a_correction_that_breaks_a_promise_reopens_it():
    frame, ranks = table(noise=0.1)
    learner = finished(quick(frame, Find(at_least="severe")), ranks)
    drawn = learner.draws_.query("how == 'random'")["row"].to_numpy()[-10:]
    assert learner.teach(drawn, ["severe"] * 10).advice().verdict == "continue"


def test_certify_forecasts_the_work_and_a_looser_goal_needs_less(runs):
    frame, ranks = table()
    learner = OrdinalLearner(frame, order=ORDER, goal=GOALS[1])
    learner.teach(rows := learner.query(50), ORDER[ranks[rows]])
    strict = learner.goal_report().figures["n_to_grade"]
    assert 0.5 < (50 + strict) / runs[GOALS[1]].n_labels_ < 2
    learner.goal = Certify(wrong=0.3)
    assert learner.goal_report().figures["n_to_grade"] < strict / 2


def test_certify_within_a_grade_counts_only_larger_mistakes():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = np.digitize(X[:, 0] + 0.5 * X[:, 1], [-1.2, -0.4, 0.4, 1.2])
    learner = OrdinalLearner(X[:, :1], order=range(5), goal=Certify(wrong=0.1, within=1))
    while learner.advice().verdict != "stop":
        learner.teach(rows := learner.query(30), y[rows])
    mistakes = abs(learner.predict() - y)
    assert (mistakes > 1).mean() <= 0.1 < (mistakes > 0).mean()
    assert "more than 1 grade off" in learner.advice().text


def test_measure_spreads_its_answers_and_proves_the_difference(runs):
    learner, (frame, _) = runs[GOALS[2]], table()
    counts = frame["site"][learner.labelled_].value_counts()
    assert counts.min() > counts.max() / 2
    differences = learner.estimate_differences(by="site")
    assert differences.index.tolist() == [("north", "south"), ("north", "west"), ("south", "west")]
    assert differences.loc[("north", "south"), "high"] < 0
    shares = learner.estimate_shares(by="site")
    assert (shares["high"] - shares["low"]).max() < 0.45


def test_means_are_of_values_or_of_ranks_and_exact_once_all_is_graded():
    frame, ranks = table(n=30)
    for order, mean in [([0, 5, 50], np.take([0, 5, 50], ranks).mean()), (ORDER, ranks.mean() + 1)]:
        learner = OrdinalLearner(frame, order=order).teach(range(30), np.take(order, ranks))
        assert learner.estimate_means().loc["all"].tolist() == pytest.approx([mean] * 3)


def test_brought_grades_prove_nothing_about_a_group():
    frame, ranks = table()
    learner = quick(frame, None).teach(rows := np.argsort(ranks)[:100], ORDER[ranks[rows]])
    means = learner.estimate_means(by="site")
    assert (means["high"] - means["low"]).min() > 1.2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Find(), "either `at_least=` or `at_most=`"),
        (lambda: Find(at_least="severe", at_most="mild"), "either"),
        (lambda: Find(at_least="grave"), "no grade 'grave'.*mild"),
        (lambda: Find(at_least="mild"), "Every row is mild or higher.*at_most"),
        (lambda: Find(at_least="severe", recall=90), "between 0 and 1"),
        (lambda: Certify(wrong=10), "between 0 and 1"),
        (lambda: Certify(within=1), "nothing to certify"),
        (lambda: Certify(level=1), "level"),
        (lambda: Measure(by="town"), "town"),
        (lambda: Measure(by="size"), "500 groups"),
        (lambda: Measure(width=0), "width"),
        (lambda: Find, "instance"),
    ],
)
def test_an_impossible_or_unclear_goal_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(table()[0], make())


def test_measure_does_not_keep_a_small_group_waiting_for_the_large_ones():
    frame, ranks = table()
    frame.loc[:11, "site"] = "east"
    learner = quick(frame, Measure(by="site", width=1.5))
    learner.teach(rows := learner.query(40), ORDER[ranks[rows]])
    assert "15 answers in each group to trust that, which is 17 more" in learner.advice().text
    assert finished(learner, ranks, n=5).goal_report().is_met
    assert learner.n_labels_ <= 70
