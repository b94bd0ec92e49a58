"""TableTagger against tf-idf centroids, on generated texts with thousands of tags.

Each tag has ten words of its own among 30,000. A text has one to three tags, three draws from the
words of each, and twenty words by Zipf's law. Tags are equally common, or follow that law too.
"""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.utils import gen_batches

from skordinal import TableTagger
from skordinal.metrics import average_precision

N_ROWS, N_TEST, N_WORDS = 20_000, 1000, 30_000


def generated(n_tags, skew):
    rng = np.random.default_rng(0)
    own = rng.integers(N_WORDS, size=(n_tags, 10))
    rates, usual = np.arange(1, n_tags + 1) ** -float(skew), 1 / np.arange(1, N_WORDS + 1)
    drawn = rng.choice(n_tags, (N_ROWS + N_TEST, 3), p=rates / rates.sum())
    noise = rng.choice(N_WORDS, (len(drawn), 20), p=usual / usual.sum())
    tags = [np.unique(row[: rng.integers(1, 4)]).tolist() for row in drawn]
    words = (
        [*others, *(word for tag in row for word in rng.choice(own[tag], 3))]
        for row, others in zip(tags, noise, strict=True)
    )
    return [" ".join(f"w{word}" for word in row) for row in words], tags


def measure(n_tags, skew):
    texts, tags = generated(n_tags, skew)
    train, test = texts[:N_ROWS], texts[N_ROWS:]
    start = time.process_time()
    tagger = TableTagger().fit(train, tags[:N_ROWS])
    ours, seconds = tagger.score(test, tags[N_ROWS:]), time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        tagger.save(path := Path(folder, "model"))
        size = path.stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    marks = MultiLabelBinarizer(sparse_output=True).fit(tags)
    Y = marks.transform(tags)[:, marks.classes_.searchsorted(tagger.classes_)]
    words = TfidfVectorizer().fit(train)
    centroids = normalize(Y[:N_ROWS].T @ words.transform(train)).T.tocsr()
    scores = [
        (words.transform(test[rows]) @ centroids).toarray() for rows in gen_batches(N_TEST, 99)
    ]
    peer = average_precision(Y[N_ROWS:], np.vstack(scores))
    return (
        f"| {n_tags:,} | {'Zipf' if skew else 'equal'} | {ours:.3f} | {peer:.3f} "
        f"| {peak / 1e9:.2f} | {size / 1e6:.0f} | {seconds:.0f} |"
    )


if __name__ == "__main__":
    print("| Tags | Frequencies | TableTagger | Centroids | Peak GB | File MB | Seconds |")
    print("|--:|---|" + "--:|" * 5)
    # A process for each, so that each has a peak of its own; the first compiles.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for case in ((1000, 0), (1000, 1), (10_000, 0), (10_000, 1)):
            print(pool.apply(measure, case), flush=True)
