"""Posts whose tags show in their words."""

import numpy as np
import pandas as pd

TOPICS = {"sport": "goal", "law": "court", "food": "soup", "music": "piano"}


def posts(n_rows):
    rng = np.random.default_rng(0)
    words = [rng.choice(list(TOPICS.values()), row % 3, replace=False) for row in range(n_rows)]
    return pd.DataFrame({"text": [f"post {at} about {' '.join(w)}" for at, w in enumerate(words)]})


def true_tags(text):
    return [tag for tag, word in TOPICS.items() if word in text]


def answer_tags(job, count):
    for _ in range(count):
        turn = job.ask()
        receipt = job.answer(turn, true_tags(job.item(turn.row)["text"]))
    return receipt
