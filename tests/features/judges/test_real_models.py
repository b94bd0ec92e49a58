"""The judge with real models: run here, and behind llama.cpp's server."""

import numpy as np
import pandas as pd
import pytest
from pretrained_support import CHAT_MODEL, T5_MODEL, hub_model, llama_server

from skordinal.features import Judge

ORDER = ["very negative", "negative", "positive", "very positive"]
QUESTION = "What is the sentiment of this review?"
ROWS = pd.DataFrame({"review": ["Awful. It broke at once and I hate it.", "I love it!"]})


@pytest.mark.parametrize("name", [T5_MODEL, CHAT_MODEL])
def test_the_shared_passes_equal_scoring_each_name_alone(name):
    name = hub_model(name)
    import torch

    judge = Judge(name, QUESTION, order=ORDER[:3]).fit(ROWS)
    found = judge.predict_proba(ROWS)[1]
    tokenizer, network = judge._network._tokenizer, judge._network._network

    def chance(answer):
        prompt, answer = (
            judge.prompt(ROWS.iloc[1]),
            tokenizer.encode(answer, add_special_tokens=False),
        )
        if name == T5_MODEL:
            tokens, labels = tokenizer.encode(prompt), answer
        else:
            chat = [{"role": "user", "content": prompt}]
            tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
            tokens, labels = tokens + answer, [-100] * len(tokens) + answer
        with torch.inference_mode():
            loss = network(torch.tensor([tokens]), labels=torch.tensor([labels])).loss
        return np.exp(-float(loss) * len(answer))

    slow = np.array([chance(grade) + chance(grade.capitalize()) for grade in ORDER[:3]])
    np.testing.assert_allclose(found, slow / slow.sum(), atol=1e-3)


def test_a_local_judge_reads_sentiment_and_keeps_the_question_after_a_long_text():
    rows = pd.DataFrame({"review": [*ROWS.review, "I love it, it is wonderful! " * 250, " "]})
    ranks = Judge(hub_model(T5_MODEL), QUESTION, order=ORDER).fit_transform(rows).ravel()
    assert ranks[0] < 1.5 < min(ranks[1:3])
    assert np.isnan(ranks[3])


def test_a_short_cell_is_kept_beside_a_long_one():
    rows = pd.DataFrame({"a": ["The parcel came on a Monday. " * 250], "b": ["I love it!"]})
    judge = Judge(hub_model(T5_MODEL), QUESTION, order=ORDER).fit(rows)
    tokens = judge._network._tokens(judge._prompts(rows)[0])
    assert 400 < len(tokens) <= 512
    assert "I love it!" in judge._network._tokenizer.decode(tokens)
    with pytest.raises(ValueError, match="200 cells do not fit in the 512 tokens"):
        judge.fit_transform(pd.DataFrame([range(200)]))


def test_a_real_server_gives_the_probabilities_that_the_same_model_has_here(tmp_path):
    rows = pd.DataFrame({"text": ["The site is down for everyone"]})
    asked = {"question": "How urgent is this ticket?", "order": ["low", "medium", "high"]}
    with llama_server(tmp_path) as url:
        judge = Judge("smol", url=url, **asked).fit(rows)
        served = judge.predict_proba(rows)
        with pytest.warns(UserWarning, match="1 too long for the model"):
            judge.transform(pd.DataFrame({"text": ["1 2 3 " * 1000]}))
    local = Judge(CHAT_MODEL, **asked).fit(rows).predict_proba(rows)
    assert served.min() > 0.01
    # The server shows only that "Med" might begin the reply, not that "ium" would follow.
    np.testing.assert_allclose(served, local, atol=0.05)
