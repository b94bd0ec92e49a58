"""Our columns are replaced on every run, and a person's own never are."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skordinal.tables import Table, result_columns, result_name, with_results

SHARES = {"probability_low": [0.7], "probability_high": [0.3]}
RESULTS = {
    "predict": {"predicted_grade": ["low"], "confidence": [0.7]} | SHARES,
    "grade": {"predicted_grade": ["low"], "confidence": [0.7], "label_next": [1]},
    "export": {"predicted_grade": ["low"], "graded_by": ["model"], "confidence": [0.7]},
    "rank": {"top_tag_1": ["a"], "predicted_tags": ["a;b"], "tag_next": [1]},
    "tag job": {"predicted_tags": ["a"], "tagged_by": ["person"], "top_tag_1": ["a"]},
}
OWN = {
    "confidence": "0.9",
    "predicted_confidence": "sure",
    "graded_by": "Ann",
    "tagged_by": "Ann",
    "lowest_grade": "low",
    "disputed": "yes",
    "probability_low": "0.1",
    "label_next": "Monday",
}


def once_more(frame, command):
    return with_results(Table.from_frame(frame), RESULTS[command])


@given(
    own=st.lists(st.sampled_from(list(OWN)), unique=True),
    commands=st.lists(st.sampled_from(list(RESULTS)), min_size=1, max_size=3),
    predicted=st.sampled_from([{}, {"predicted_grade": "high"}, {"predicted_tags": "c"}]),
)
def test_any_series_of_commands_keeps_a_persons_columns_and_the_last_results(
    own, commands, predicted
):
    frame = first = pd.DataFrame([{name: OWN[name] for name in own} | {"x": "1"} | predicted])
    for command in commands:
        frame = once_more(frame, command)
    assert frame.equals(once_more(first, commands[-1]))
    assert frame[list(first)].equals(first)
    added = list(frame)[first.shape[1] :]
    assert [result_name(frame, name) for name in RESULTS[commands[-1]]] == added


def test_a_persons_columns_are_learnt_from_and_ours_get_other_names():
    frame = once_more(pd.DataFrame({"graded_by": ["Ann"], "confidence": ["0.9"]}), "export")
    ours = ["predicted_grade", "skordinal_graded_by", "predicted_confidence"]
    assert list(frame)[2:] == result_columns(frame) == ours


@pytest.mark.parametrize("name", ["graded_by", "probability_of_default"])
def test_a_column_added_after_ours_is_kept(name):
    frame = once_more(
        once_more(pd.DataFrame({"x": [1]}), "predict").assign(**{name: "0.2"}), "grade"
    )
    assert list(frame) == ["x", name, *RESULTS["grade"]]


@pytest.mark.parametrize("confidence", ["high", "85", "0.87654"])
def test_another_programs_prediction_is_kept(confidence):
    own = pd.DataFrame({"predicted_grade": ["high"], "confidence": [confidence]})
    assert once_more(own, "grade").iloc[0].tolist() == ["high", confidence, "low", 0.7, 1]
