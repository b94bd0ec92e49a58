"""SetFit beside the learner: the same model, the same 60 answers and the same 200 test rows.

pip install setfit; python -m benchmarks.features.text_setfit [SET ...]
"""

import sys
import tempfile
import time

import numpy as np
import pandas as pd

from benchmarks.common.graded_texts import CACHE, ORDERS, constant_error, random_rows, texts
from benchmarks.common.study import print_table, stored
from skordinal import OrdinalLearner
from skordinal.features import TextEmbedder

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@stored
def setfit(train, ranks, test, seed):
    """The predictions at SetFit's median grade, and the CPU seconds of its training."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model, started = SetFitModel.from_pretrained(MODEL), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        options = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = TrainingArguments(folder, num_iterations=5, max_length=128, seed=seed, **options)
        rows = Dataset.from_dict({"text": train, "label": ranks})
        Trainer(model=model, args=settings, train_dataset=rows).train()
    seconds = time.process_time() - started
    below = model.predict_proba(test, as_numpy=True).cumsum(axis=1) < 0.5
    return model.model_head.classes_[below.sum(axis=1)], seconds


def compare(name):
    (frame, ranks), order, found = texts(name), ORDERS[name], []
    for seed in range(2):
        train, test = np.split(random_rows(ranks, 260, seed), [60])
        cells = [frame.text[rows].tolist() for rows in (train, test)]
        theirs, seconds = setfit(cells[0], ranks[train].tolist(), cells[1], seed)
        learner = OrdinalLearner(frame, order=order, text_model=TextEmbedder(MODEL, cache=CACHE))
        learner.teach(train, [order[rank] for rank in ranks[train]])
        ours = pd.Index(order).get_indexer(learner.predict())[test]
        errors = np.abs([ours, theirs] - ranks[test]).mean(axis=1)
        found.append([*errors / constant_error(ranks[test]), seconds])
    return [name, *np.mean(found, axis=0)]


if __name__ == "__main__":
    header = ["Set", "skordinal", "SetFit", "SetFit's training, CPU seconds"]
    print_table(header, map(compare, sys.argv[1:] or ORDERS), 2)
