"""What people's answers, with no model, say about each row's grade."""

from collections.abc import Iterable, Mapping

import numpy as np

from ._history import Event, History


def bounds(event: Event, graded: Mapping[int, int], n_grades: int) -> tuple[int, int]:
    """The lowest and highest rank that an answer allows. They cross if it allows none."""
    if event.reference is None:
        assert event.low is not None and event.high is not None
        return event.low, event.high
    rank = graded[event.reference]
    spans = {"lower": (0, rank - 1), "same": (rank, rank), "higher": (rank + 1, n_grades - 1)}
    return spans[str(event.outcome)]


def allowed_ranks(
    answers: Iterable[Event], graded: Mapping[int, int], n_rows: int, n_grades: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, which ranks its answers allow, and whether a person gave it a single grade.

    Single grades come before ranges and comparisons. Where answers disagree, the ranks that
    most of them allow remain.
    """
    single, loose = np.zeros((2, n_rows, n_grades), dtype=np.int16)
    for event in answers:
        low, high = bounds(event, graded, n_grades)
        (loose if event.rank is None else single)[event.row, low : high + 1] += 1
    by_person = single.sum(axis=1) > 0
    votes = np.where(by_person[:, None], single, loose)
    return votes == votes.max(axis=1, keepdims=True), by_person


def contradictions(history: History, n_grades: int) -> list[Event]:
    """The comparisons that no grade can satisfy, given their annotator's answers for that row."""
    compared, graded = history.rows("comparison"), history.graded()
    if not compared:
        return []
    answers = [event for event in history.answers() if event.row in compared]
    spans: dict[tuple[int, str], tuple[int, int]] = {}
    for event in answers:
        low, high = bounds(event, graded, n_grades)
        least, most = spans.get((event.row, event.annotator), (low, high))
        spans[event.row, event.annotator] = max(low, least), min(high, most)
    impossible = {key for key, (low, high) in spans.items() if low > high}
    return [e for e in answers if e.kind == "comparison" and (e.row, e.annotator) in impossible]
