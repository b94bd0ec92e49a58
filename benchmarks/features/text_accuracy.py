"""Error on graded texts after 60 answers, as a share of the best constant grade's.

python -m benchmarks.features.text_accuracy [--sets NAME ...]   no model and all-MiniLM-L6-v2
python -m benchmarks.features.text_accuracy --models            the recommended models
"""

import argparse

from benchmarks.common.graded_texts import (
    CACHE,
    ORDERS,
    constant_error,
    error,
    logistic_error,
    texts,
    with_means,
)
from benchmarks.common.study import print_table
from skordinal.features import Featuriser, TextEmbedder

SMALL = "all-MiniLM-L6-v2"
RECOMMENDED = {
    "all-mpnet-base-v2": "mpnet",
    "paraphrase-multilingual-MiniLM-L12-v2": "Multilingual",
}
ANSWERS = 60


def small(name):
    frame, ranks = texts(name)
    embedder = TextEmbedder(SMALL, cache=CACHE)
    errors = []
    for model in (None, embedder):
        featuriser = Featuriser(order=ORDERS[name], text_model=model).fit(frame)
        errors += [error(frame, ranks, featuriser, ANSWERS, chosen=how) for how in (False, True)]
    errors.append(logistic_error(embedder.fit_transform(frame), ranks, ANSWERS))
    return [name, *(found / constant_error(ranks) for found in errors)]


def recommended(name):
    frame, ranks = texts(name, 400 if name == "clear" else None)  # Its passages are long.
    errors = []
    for model in (SMALL, *RECOMMENDED):
        embedder = TextEmbedder(
            model, cache=CACHE, dtype="float32" if model == SMALL else "bfloat16"
        )
        featuriser = Featuriser(order=ORDERS[name], text_model=embedder).fit(frame)
        errors.append(error(frame, ranks, featuriser, ANSWERS))
        errors.append(logistic_error(embedder.fit_transform(frame), ranks, ANSWERS))
    return [name, *(found / constant_error(ranks) for found in errors)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", action="store_true")
    parser.add_argument("--sets", nargs="+", default=list(ORDERS))
    arguments = parser.parse_args()
    if arguments.models:
        names = ["MiniLM", *RECOMMENDED.values()]
        header, run = [part for name in names for part in (name, "logistic")], recommended
    else:
        header = ["No model", "chosen", "MiniLM", "chosen", "Logistic regression on MiniLM"]
        run = small
    print_table(["Set", *header], with_means([run(name) for name in arguments.sets]))
