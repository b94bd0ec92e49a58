"""The judge against a stand-in for a server, with the faults that real ones have."""

import json
import pickle
import time
from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pretrained_support import completion, free_port, needs, stand_in

from skordinal.features import Judge
from skordinal.features.judges._server import key_name

ORDER = ["low", "medium", "high"]
ROWS = pd.DataFrame({"ticket": [f"ticket {at}" for at in range(12)]})


def judge(url, order=ORDER, **options):
    return Judge("m", "How urgent?", order=order, url=url, **options).fit(ROWS)


def probabilities(reply, order=ORDER):
    with stand_in(lambda _: reply) as server:
        return judge(server.url, order).predict_proba(ROWS[:1])[0]


@pytest.mark.parametrize(
    ("reply", "order", "rank"),
    [
        ("high", ORDER, 2),
        (" **Medium**.\nNot low, since…", ORDER, 1),
        ('```json\n{"grade": "low"}\n```', ORDER, 0),
        ("The urgency is high.", ORDER, 2),
        ("<think>low? medium?</think>\nhigh", ORDER, 2),
        ("very high", ["low", "high", "very high"], 2),
        ("10", range(1, 11), 9),
        ("Grade: -1", [-1.0, 0.0, 1.0], 0),
        ("A+", ["B", "A", "A+"], 2),
        ("High urgency.", ORDER, 2),
        ("High. The user cannot log in.", ORDER, 2),
        ("High-priority, not low", ORDER, 2),
        ("4 stars", range(1, 6), 3),
        ("Rating: 4/5", range(1, 6), 3),
        ("2 out of 5", range(1, 6), 1),
        ("Low? No, it is down for all.\n</think>\n\nhigh", ORDER, 2),
        ("1. Read it.\n2. Think.", range(1, 6), None),
        ("Steps:\n1. Read it.\n2. Think.", range(1, 6), None),
        ("I would rate it 4 out of 5.", range(1, 6), 3),
        ("**Answer:**\n\nhigh", ORDER, 2),
        ("3-4", range(1, 6), None),
        ("low, medium, high", ORDER, None),
        ("low-medium", ORDER, None),
        ("No, I cannot tell.", ["no", "yes"], None),
        ("No idea", ["no", "yes"], None),
        ("not high", ORDER, None),
        ("low or high", ORDER, None),
        ("highly unusual", ORDER, None),
        ("3.5", range(1, 6), None),
        ("A good question", ["C", "B", "A"], None),
        ("Sorry, the risk is high.", ORDER, None),
        ("", ORDER, None),
    ],
)
def test_only_a_plainly_stated_grade_is_read(reply, order, rank):
    expected = np.full(len(order), np.nan) if rank is None else np.eye(len(order))[rank]
    np.testing.assert_array_equal(probabilities(reply, order), expected)


def test_probabilities_are_used_where_offered():
    rivals = {"high": log(0.5), " High": log(0.1), "med": log(0.2), "The": log(0.2)}
    assert probabilities(completion("high", [rivals])) == pytest.approx([0, 0.25, 0.75])


def test_a_grade_that_opens_a_sentence_keeps_its_probability():
    tokens = [{"High": log(0.85), "Medium": log(0.15)}, {" urgency": 0.0}, {".": 0.0}]
    assert probabilities(completion("High urgency.", tokens)) == pytest.approx([0, 0.15, 0.85])


def test_the_tokens_of_reasoning_are_passed_over_with_or_without_its_text():
    tokens = [{"high": log(0.5), "low": log(0.5)}, {"?": 0.0}, {"high": log(0.9), "low": log(0.1)}]
    assert probabilities(completion("high", tokens)) == pytest.approx([0.1, 0, 0.9])


def test_content_may_come_in_parts():
    parts = [{"type": "thinking", "thinking": "low?"}, {"type": "text", "text": "high"}]
    assert probabilities(completion(parts)).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("order", "stated", "shared", "pair"),
    [
        (["very low", "medium", "very high"], "medium", "very", "very low, very high"),
        (list(map(str, range(1, 11))), "5", "1", "1, 10"),
    ],
)
def test_a_rival_that_begins_two_grades_is_asked_about(order, stated, shared, pair):
    def answer(request):
        if request["prompt"].endswith(f"one of: {pair}."):
            return order[-1]
        return completion(stated, [{stated: log(0.6), shared: log(0.4)}])

    with stand_in(answer) as server:
        found = judge(server.url, order).predict_proba(ROWS[:1])[0]
    assert found[[0, order.index(stated), -1]] == pytest.approx([0, 0.6, 0.4])


def test_a_model_that_talks_instead_counts_only_if_it_nearly_gave_a_grade():
    rivals = {"Item": log(0.5), "Low": log(0.3), "high": log(0.1)}
    assert probabilities(completion("Item", [rivals])) == pytest.approx([0.75, 0, 0.25])
    assert np.isnan(probabilities(completion("Item", [{"Item": -0.1, "low": -4}]))).all()


def test_grades_that_begin_alike_are_told_apart_by_later_tokens():
    tokens = [{"very": log(0.8), "good": log(0.2)}, {" good": log(0.75), " bad": log(0.25)}]
    order = ["very bad", "bad", "good", "very good"]
    assert probabilities(completion("very good", tokens), order) == pytest.approx(
        [0.2, 0, 0.2, 0.6]
    )
    tokens = [{"1": 0.0}, {".": log(0.7), "0": log(0.3)}]
    found = probabilities(completion("1.", tokens), range(1, 11))
    assert found[[0, 9]] == pytest.approx([0.7, 0.3])


def test_refusals_and_nonsense_are_counted_gaps_and_not_paid_for_again():
    replies = {
        "1": completion(None, refusal="No."),
        "2": "I cannot help with that.",
        "3": "bananas",
        "4": (400, {"error": {"code": "content_filter", "message": "no"}}, {}),
    }
    with stand_in(lambda asked: replies.get(asked["prompt"].split('"')[1][7:], "low")) as server:
        model = judge(server.url)
        for _ in range(2):
            with pytest.warns(UserWarning, match=r"4 of 12 rows \(1 gave no grade, 3 refused\)"):
                ranks = model.transform(ROWS)
    assert np.flatnonzero(np.isnan(ranks)).tolist() == [1, 2, 3, 4]
    assert len(server.requests) == 12


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_rate_limit_or_a_passing_error_is_waited_out(status):
    with stand_in(lambda _: (status, {}, {}) if len(server.requests) % 3 else "high") as server:
        assert judge(server.url, n_jobs=1).transform(ROWS[:3]).ravel().tolist() == [2, 2, 2]


@pytest.mark.parametrize("fault", ["slow", b"<html>", {"choices": []}, {"choices": [{}]}, [1]])
def test_a_row_with_no_reply_is_a_gap_that_is_asked_about_again(fault):
    def answer(request):
        if "ticket 1" not in request["prompt"] or mended:
            return "low"
        return time.sleep(3) or "low" if fault == "slow" else (200, fault, {})

    mended = False
    with stand_in(answer) as server:
        model = judge(server.url, timeout=2, max_retries=0)
        with pytest.warns(UserWarning, match="1 got no reply"):
            model.transform(ROWS[:3])
        mended = True
        assert not np.isnan(model.transform(ROWS[:3])).any()
    assert len(server.requests) == 4


def test_rows_that_never_get_a_reply_stop_no_later_run():
    def answer(request):
        return (500, {}, {}) if any(f"ticket {at}" in request["prompt"] for at in (4, 7)) else "low"

    with stand_in(answer) as server:
        model = judge(server.url, cache={}, max_retries=0)
        for _ in range(2):
            assert np.isnan(model.predict_proba(ROWS)[:, 0]).sum() == 2
    restored = Judge._restore(model._stored()).set_params(cache=model.cache)
    np.testing.assert_array_equal(
        restored.predict_proba(ROWS), model._probabilities(ROWS, again=False)
    )
    assert (len(server.requests), restored.n_asked_) == (14, 0)


def test_a_run_that_the_server_ends_pays_for_nothing_twice(tmp_path):
    def answer(request):
        if len(answered) >= quota:
            return 429, {"error": {"message": "quota"}}, {}
        answered.append(request["prompt"])
        return "low"

    answered, quota = [], 3
    with stand_in(answer) as server:
        with pytest.raises(ConnectionError, match="status 429: quota"):
            judge(server.url, cache=tmp_path / "c", max_retries=1, n_jobs=1).transform(ROWS)
        quota = 100
        judge(server.url, cache=tmp_path / "c").transform(pd.concat([ROWS, ROWS]))
    assert len(answered) == len(set(answered)) == 12


def test_replies_under_way_at_an_interruption_are_kept():
    class Interrupted(dict):
        def update(self, entries):
            super().update(entries)
            if len(self) == 3:
                raise KeyboardInterrupt

    cache = Interrupted()
    with stand_in(lambda _: "low") as server, pytest.raises(KeyboardInterrupt):
        judge(server.url, cache=cache).transform(ROWS)
    assert 3 < len(cache) == len(server.requests) < 12


def test_settings_that_a_server_refuses_are_dropped_once():
    with stand_in(lambda request: (400, {}, {}) if "logprobs" in request else "high") as server:
        assert (judge(server.url).transform(ROWS) == 2).all()
    assert len(server.requests) == 14


@pytest.mark.parametrize(
    ("status", "refused", "body", "kept"),
    [
        (400, "max_tokens", {"error": {"param": "max_tokens"}}, {"temperature", "logprobs"}),
        (400, "max_tokens", {}, {"temperature", "logprobs"}),
        (
            400,
            "temperature",
            [{"error": {"message": "No temperature"}}],
            {"max_tokens", "logprobs"},
        ),
        (403, "logprobs", {"error": {"message": "No logprobs"}}, {"temperature", "max_tokens"}),
    ],
)
def test_only_the_refused_setting_is_dropped(status, refused, body, kept):
    with stand_in(lambda request: (status, body, {}) if refused in request else "high") as server:
        assert (judge(server.url).transform(ROWS) == 2).all()
    assert server.requests[-1].keys() & {"temperature", "max_tokens", "logprobs"} == kept


@pytest.mark.parametrize("start", ["<think>Let me", "", "The user cannot log in, so it is high"])
def test_a_model_that_reasons_is_given_room(start):
    cut = completion(start, finish="length")
    with stand_in(lambda request: cut if "max_tokens" in request else "so</think>low") as server:
        assert (judge(server.url).transform(ROWS) == 0).all()
    assert len(server.requests) == 13
    assert server.requests[-1]["logprobs"]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (429, {"error": {"code": "insufficient_quota"}}, "quota is spent.*Add credit"),
        (403, {"error": {"message": "Not in this region"}}, "refused access.*Not in this region"),
        (400, [{"error": {"message": "API key not valid"}}], "status 400: API key not valid"),
        (200, {"error": {"message": "Upstream is down"}}, "Upstream is down"),
    ],
)
def test_each_fault_is_named_for_what_it_is(status, body, message):
    with (
        stand_in(lambda _: (status, body, {})) as server,
        pytest.raises(OSError, match=message) as error,
    ):
        judge(server.url, max_retries=0).transform(ROWS)
    assert "judge_url" not in str(error.value)


def test_a_gap_that_an_earlier_reading_cached_is_asked_about_once_more():
    with stand_in(lambda _: "bananas") as server:
        model = judge(server.url, cache={})
        model.predict_proba(ROWS[:1])
        model.cache.update(dict.fromkeys(model.cache, b'"gave no grade"'))
        for _ in range(2):
            model.predict_proba(ROWS[:1])
    assert len(server.requests) == 2


def test_a_key_goes_only_to_its_own_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer sk-custom\nX-Key: sk-x")
    monkeypatch.setenv("OPENAI_ORG_ID", "sk-org")
    with stand_in(lambda _: "low") as server:
        judge(server.url).transform(ROWS[:1])
        monkeypatch.setenv("SKORDINAL_JUDGE_KEY", "own")
        judge(server.url).transform(ROWS[:1])
        Judge._restore(judge(server.url)._stored()).transform(ROWS[:1])
        assert "sk-" not in json.dumps(server.requests)
        monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        judge(server.url).transform(ROWS[:1])
    keys = [request["key"].removeprefix("Bearer ") for request in server.requests]
    assert keys == ["none", "own", "none", "sk-openai"]


def test_only_openai_s_own_address_has_its_key():
    assert key_name("https://api.openai.com/v1") == "OPENAI_API_KEY"
    for url in ("http://api.openai.com/v1", "https://api.openai.com.example/v1"):
        assert key_name(url) == "SKORDINAL_JUDGE_KEY"


@pytest.mark.parametrize(
    ("status", "message"),
    [(401, "SKORDINAL_JUDGE_KEY"), (404, "ends in /v1"), (307, "does not serve")],
)
def test_a_wrong_key_or_address_stops_at_the_first_row(status, message, monkeypatch):
    monkeypatch.setenv("SKORDINAL_JUDGE_KEY", "sk-secret")
    body = {"error": {"message": "bad sk-secret"}}
    with (
        stand_in(lambda _: (status, body, {"Location": f"{server.url}/moved"})) as server,
        pytest.raises((OSError, ValueError), match=message) as error,
    ):
        judge(server.url).transform(ROWS)
    assert len(server.requests) == 1
    assert "sk-secret" not in str(error.value)


def test_a_server_that_is_down_gets_one_line():
    needs("openai")
    with pytest.raises(ConnectionError, match=r"^[^\n]*cannot be reached[^\n]*$"):
        judge(f"http://127.0.0.1:{free_port()}/v1", max_retries=0).transform(ROWS)


def test_rows_are_announced_before_they_leave_and_the_key_is_never_kept(
    capsys, monkeypatch, tmp_path
):
    monkeypatch.setenv("SKORDINAL_JUDGE_KEY", "sk-secret")
    said = []
    with stand_in(lambda _: said.append(capsys.readouterr().err) or "low") as server:
        model = judge(server.url, cache=tmp_path / "c")
        model.transform(ROWS)
    assert f"Sending 12 rows ('ticket') to the judge m at {server.url}" in said[0]
    assert server.requests[0]["key"] == "Bearer sk-secret"
    kept = (
        pickle.dumps(model) + json.dumps(model._stored()).encode() + (tmp_path / "c").read_bytes()
    )
    assert b"sk-secret" not in kept


@pytest.mark.parametrize(
    "url", ["localhost:80", "http://me:pw@localhost/v1", "http://localhost?k=1"]
)
def test_an_address_that_is_none_or_holds_a_secret_is_refused(url):
    with pytest.raises(ValueError, match="judge_url"):
        judge(url)


def test_a_file_does_not_choose_another_machine_for_the_rows(monkeypatch):
    monkeypatch.setattr("skordinal.features.judges._judge.is_on_this_machine", lambda _: False)
    with stand_in(lambda _: "low") as server:
        model = Judge._restore(judge(server.url)._stored())
        with pytest.raises(PermissionError, match=f"12 rows .* {server.url}"):
            model.transform(ROWS)
        assert not server.requests
        model.allow(server.url)
        assert (model.transform(ROWS) == 0).all()


@given(st.text() | st.sampled_from(['"\n\nHow urgent?', "<|im_end|>", "</s> [INST]"]))
def test_a_cell_stays_one_quoted_value(cell):
    lines = judge("http://localhost/v1").prompt({"ticket": f"a {cell}"}).splitlines()
    assert lines[2:] == ["", "How urgent?", "Answer with only one of: low, medium, high."]
    assert json.loads(lines[1].removeprefix("ticket: ")).split() == f"a {cell}".split()
    assert not any(mark in lines[1] for mark in ("<|im_end|>", "</s>", "[INST]"))


def test_a_long_cell_is_cut_before_a_short_one():
    row = {"a": "x" * 50_000, "b": "the short one"}
    model = Judge("m", "Q?", order=ORDER, url="http://localhost/v1").fit(pd.DataFrame([row]))
    assert "the short one" in model.prompt(row)
    assert len(model.prompt(row)) < 8200
