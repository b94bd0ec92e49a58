"""What hints gain, and what wrong ones cost.

python -m benchmarks.features.hint_accuracy           four language models' scores of stories
python -m benchmarks.features.hint_accuracy --judge   flan-t5-base as the judge of the text sets
"""

import sys

import numpy as np

from benchmarks.common.graded_texts import (
    CACHE,
    ORDERS,
    constant_error,
    error,
    read,
    texts,
    with_means,
)
from benchmarks.common.study import print_table
from skordinal.features import Featuriser, Judge

SCORES = ["chatgpt", "beluga", "mistral", "llama"]
QUESTIONS = {
    "amazon": "What is the sentiment of this review?",
    "sst": "What is the sentiment of this review?",
    "cefr-wiki": "What CEFR level of English does a reader need for this sentence?",
    "clear": "How hard is this passage to read?",
}


def scores(criterion):
    table = read(f"judged/stories-{criterion}")
    ranks, plain = table.grade.to_numpy() - 1, table[SCORES]
    noisy = plain.assign(noise=np.random.default_rng(0).uniform(1, 5, len(table)))

    def run(frame, count, **hints):
        return error(frame, ranks, Featuriser(order=[1, 2, 3, 4, 5], **hints).fit(frame), count)

    few, many = run(plain, 10), run(plain, 60)
    return [
        criterion,
        few / constant_error(ranks),
        run(plain, 10, rises_with=SCORES) / few,
        run(plain, 60, rises_with=SCORES) / many,
        run(plain, 60, falls_with=SCORES[:1]) / many,
        run(plain, 60, falls_with=SCORES) / many,
        run(noisy, 60, rises_with=["noise"]) / many,
    ]


def judged(name):
    frame, ranks = texts(name, None if name == "amazon" else 200)
    order, constant = ORDERS[name], constant_error(ranks)
    judge = Judge(
        "google/flan-t5-base", QUESTIONS[name], order=order, dtype="bfloat16", cache=CACHE
    )
    alone = np.nanmean(np.abs(judge.fit_transform(frame).ravel().round() - ranks))
    without, hinted = (
        error(frame, ranks, Featuriser(order=order, judge=model).fit(frame), 20)
        for model in (None, judge)
    )
    return [name, len(frame), alone / constant, without / constant, hinted / constant, hinted]


if __name__ == "__main__":
    if "--judge" in sys.argv:
        header = ["Set", "Rows", "Judge alone", "20 answers alone", "Both", "Both, in grades"]
        print_table(header, map(judged, QUESTIONS))
    else:
        header = ["Criterion", "Plain ÷ constant, 10", "Hints, 10", "Hints, 60"]
        header += ["One reversed, 60", "All reversed, 60", "Noise, 60"]
        print_table(header, with_means([*map(scores, ["coherence", "complexity", "relevance"])]))
