"""The cost of embedding beside the bare libraries, and the memory of a job with many embeddings.

python -m benchmarks.features.embedding_speed          rows a second, and what a resumed job embeds
python -m benchmarks.features.embedding_speed --memory a job with 100,000 × 768 embeddings
"""

import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common.graded_texts import ORDERS, texts
from benchmarks.common.study import print_table

TEXT_MODEL, PICTURE_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"
ROWS, WIDTH = 100_000, 768
# The child reports its own peak: a process that it was forked from would count in ru_maxrss.
MEASURED = """
import re, sys
from skordinal.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def rates(name, values, embedder, bare, folder):
    """The better of two turns each, in CPU time, with the models loaded and the cache empty."""
    seconds = np.empty((2, 2))
    for turn in range(2):
        embedder.cache = folder / f"{name} {turn}"
        for side, run in enumerate((embedder.transform, bare)):
            started = time.process_time()
            run(values)
            seconds[turn, side] = time.process_time() - started
    ours, theirs = len(values) / seconds.min(axis=0)
    return [name, ours, theirs, ours / theirs]


def speeds(folder):
    import torch
    from PIL import Image
    from sentence_transformers import SentenceTransformer
    from transformers import AutoImageProcessor, AutoModel

    from skordinal.features import PictureEmbedder, TextEmbedder

    bare, ours = SentenceTransformer(TEXT_MODEL), TextEmbedder(TEXT_MODEL).fit()
    sentences = texts("amazon")[0].text.drop_duplicates()[:500].tolist()
    yield rates("Sentences", sentences, ours, bare.encode, folder)
    # Texts that the library does not cut short, so that both read every word.
    passages = [
        text for text in texts("clear", 80)[0].text if len(bare.tokenizer.encode(text)) < 256
    ]
    yield rates("Passages", passages[:32], ours, bare.encode, folder)

    processor = AutoImageProcessor.from_pretrained(PICTURE_MODEL)
    network = AutoModel.from_pretrained(PICTURE_MODEL)

    @torch.inference_mode()
    def see(paths):
        for start in range(0, len(paths), 8):
            pictures = [Image.open(path) for path in paths[start : start + 8]]
            network(**processor(pictures, return_tensors="pt"))

    paths = sorted(map(str, (files("elpv_dataset") / "data/images").iterdir()))[:16]
    yield rates("Pictures", paths, PictureEmbedder(PICTURE_MODEL).fit(), see, folder)


def embedded_on_resuming(folder):
    from skordinal.jobs import Job

    frame, order = texts("amazon", 100)[0], ORDERS["amazon"]
    Job.create(frame, folder / "job.db", order=order, text_model=TEXT_MODEL).close()
    with Job.open(folder / "job.db") as job:
        job.answer(job.ask(), order[0])
        return sum(model.n_embedded_ for model in job.featuriser().pretrained())


def peak(*command):
    answers = "1\n2\n3\n" * 4 + "q\n"
    arguments = [sys.executable, "-c", MEASURED, *map(str, command)]
    done = subprocess.run(arguments, input=answers, stdout=subprocess.PIPE, text=True, check=True)
    return int(done.stdout.split()[-1]) * 1024


def peaks(folder):
    """The whole process, starting and resuming; with a model, once its work is in the job."""
    from skordinal.features import TextEmbedder

    embeddings = np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32)
    np.save(folder / "items.npy", embeddings)
    rows = pd.DataFrame({"text": [f"This is the text of item {at}" for at in range(ROWS)]})
    rows.to_csv(folder / "items.csv", index=False)
    start = ["label", folder / "items.csv", "--grades", "1..3", "--features", folder / "items.npy"]
    found = {
        "Start, `--features`": peak(*start),
        "Resume": peak("label", "--job", folder / "items.db"),
    }

    # Random numbers stand in for hours of a model's work.
    from skordinal import Job

    ready = iter(embeddings)
    TextEmbedder._embed = lambda _, items: np.array([next(ready, embeddings[0]) for _ in items])
    Job.create(rows, folder / "model.db", order=[1, 2, 3], text_model=TEXT_MODEL).close()
    found["Resume, `--text-model`"] = peak("label", "--job", folder / "model.db")
    return [[name, size // 10**6, size / embeddings.nbytes] for name, size in found.items()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if "--memory" in sys.argv:
            print_table(["Job", "Peak, MB", "÷ the embeddings"], peaks(Path(name)), 2)
        else:
            print_table(["Rows a second", "skordinal", "Library", "Ratio"], speeds(Path(name)), 2)
            print(f"\nA resumed job embedded {embedded_on_resuming(Path(name))} texts.")
