"""Sentence embeddings of texts of any length."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..._core import require
from ..pretrained._cache import Cache
from ..pretrained._embedder import Embedder
from ..pretrained._source import load_whole
from ._words import composed

#: Attention takes memory in the square of this, whatever a model claims to accept.
_MAX_TOKENS = 512
_MAX_PASSAGES = 16
_MAX_LETTERS = 200_000


class TextEmbedder(Embedder):
    """Turn a column of text into the embeddings of a sentence-transformers model.

    A text too long for the model is cut into even passages, whose embeddings are averaged.
    Needs the ``models`` extra.

    Parameters
    ----------
    model : str or path, default="sentence-transformers/all-MiniLM-L6-v2"
        A name on the Hugging Face hub, or a folder. Code that comes with a model is never run.
    revision : str, optional
        A commit, tag or branch on the hub. By default the one already downloaded, or the newest.
    cache : path or mutable mapping of str to bytes, optional
        A file in which embeddings are kept as they are made. What it holds is not embedded again.
    dtype : {"float32", "bfloat16", "float16"}, default="float32"
        The precision of the arithmetic. The shorter ones are quicker where the hardware has them,
        but a text's numbers then vary a little with the texts embedded beside it.

    Attributes
    ----------
    name_, revision_ : str
        The model, and its commit on the hub or a digest of its folder.
    n_dimensions_ : int
    n_embedded_ : int
        How many texts the model has been run on since ``fit``.

    Examples
    --------
    >>> TextEmbedder("all-mpnet-base-v2", cache="embeddings.cache")
    TextEmbedder(cache='embeddings.cache', model='all-mpnet-base-v2')
    """

    parameter = "text_model"
    _unit = "texts"
    _batch_size = 64
    _method = "text 1"

    def __init__(
        self,
        model: str | os.PathLike[str] = "sentence-transformers/all-MiniLM-L6-v2",
        *,
        revision: str | None = None,
        cache: Cache = None,
        dtype: str = "float32",
    ) -> None:
        self.model = model
        self.revision = revision
        self.cache = cache
        self.dtype = dtype

    def _full_name(self, model: str | os.PathLike[str]) -> str | os.PathLike[str]:
        # As sentence-transformers reads a name without an owner.
        bare = isinstance(model, str) and "/" not in model and not Path(model).is_dir()
        return f"sentence-transformers/{model}" if bare else model

    def _identities(self, values: list[str], cache: Any) -> Sequence[str]:
        return [composed(value).strip() for value in values]

    def _read(self, value: str) -> str:
        # Tokenizers refuse half of a surrogate pair.
        return composed(value).strip()[:_MAX_LETTERS].encode(errors="replace").decode()

    def _example(self) -> str:
        return "text"

    def _load(self, name: str, **options: Any) -> Any:
        library = require("sentence_transformers", "models")
        network = library.SentenceTransformer(name, model_kwargs={"dtype": self.dtype}, **options)
        if (inner := network.transformers_model) is not None:  # A static model has none.
            network.max_seq_length = min(network.max_seq_length or _MAX_TOKENS, _MAX_TOKENS)
            # The library keeps no report of missing weights. Some old models lie in a subfolder.
            with suppress(OSError):
                load_whole(type(inner), name, config=inner.config, dtype=self.dtype, **options)
        network.encode([self._example()], show_progress_bar=False)  # It may be no model of text.
        return network

    def _embed(self, items: Sequence[str]) -> np.ndarray:
        passages = [self._passages(text) for text in items]
        embeddings = self._network.encode(
            [passage for text in passages for passage in text],
            show_progress_bar=False,
            convert_to_tensor=True,
        )
        starts = np.cumsum([0, *map(len, passages[:-1])])
        sums = np.add.reduceat(_unit(embeddings.float().cpu().numpy()), starts)
        return _unit(sums)

    def _passages(self, text: str) -> list[str]:
        if math.isinf(self._network.max_seq_length):
            return [text]
        tokenizer = self._network.tokenizer
        room = self._network.max_seq_length - tokenizer.num_special_tokens_to_add()
        if len(text.encode()) < room:
            return [text]
        spans = tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        count = math.ceil(len(spans) / room)
        cuts = [spans[len(spans) * part // count][0] for part in range(1, count)]
        passages = [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]
        spread = np.linspace(0, len(passages) - 1, min(len(passages), _MAX_PASSAGES))
        return [passages[at] for at in spread.round().astype(int)]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
