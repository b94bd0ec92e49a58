"""Embeddings of the pictures that a column of paths names."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from PIL import Image

from ..._core import require
from ...tables import listed, quoted
from .._embeddings import Part, filled, mean_row
from ..pretrained._cache import Cache, opened
from ..pretrained._embedder import Embedder, as_strings
from ..pretrained._source import load_whole, on_best_device
from ._files import is_deep, is_there, open_picture, picture_digests, picture_path


class PictureEmbedder(Embedder):
    """Turn a column of paths into the embeddings of a vision model of transformers.

    The whole picture is scaled to the model's square, so that nothing at its edges is cropped.
    Each of the model's features is both averaged over the picture and taken where it is
    strongest, which finds small defects. A file that is missing or unreadable is named in a
    warning, and gives a row of NaN. Needs the ``models`` extra.

    Parameters
    ----------
    model : str or path, default="facebook/dinov2-small"
        A name on the Hugging Face hub, or a folder. Code that comes with a model is never run.
    folder : path, optional
        Where relative paths start. By default the working directory.
    revision, cache, dtype
        As in :class:`TextEmbedder`. The cache knows a picture by its contents, not its name.

    Attributes
    ----------
    name_, revision_, n_dimensions_, n_embedded_
        As in :class:`TextEmbedder`.

    Examples
    --------
    >>> PictureEmbedder("microsoft/resnet-50", folder="photos")
    PictureEmbedder(folder='photos', model='microsoft/resnet-50')
    """

    parameter = "picture_model"
    _unit = "pictures"
    _batch_size = 8
    _method = "picture 1"
    #: A stored model that does not say otherwise learnt from deep greys, each stretched alone.
    _stretches = True

    def __init__(
        self,
        model: str | os.PathLike[str] = "facebook/dinov2-small",
        *,
        folder: str | os.PathLike[str] | None = None,
        revision: str | None = None,
        cache: Cache = None,
        dtype: str = "float32",
    ) -> None:
        self.model = model
        self.folder = folder
        self.revision = revision
        self.cache = cache
        self.dtype = dtype

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Find the model, downloading it if need be, and note its revision. ``X`` is not used."""
        self._stretches = False
        return super().fit(X, y)

    def readable(self, X: Any) -> np.ndarray:
        """Mark the paths whose picture can be read. The model is not run."""
        values = as_strings(X)
        with opened(self.cache) as cache:
            return np.array(
                [
                    bool(identity and cache is not None and cache.get(self._key("value", identity)))
                    or bool(identity and open_picture(picture_path(self.folder, value), 64))
                    for value, identity in zip(values, self._identities(values, cache), strict=True)
                ],
                bool,
            )

    def _identities(self, values: list[str], cache: Any) -> Sequence[str]:
        digests = picture_digests(self.folder, values, cache)
        for value, digest in digests.items():
            if digest and not self._stretches and is_deep(picture_path(self.folder, value)):
                digests[value] += " on one scale"
        return [digests[value] for value in values]

    def _read(self, value: str) -> Any:
        size, path = self._network[2], picture_path(self.folder, value)
        picture = open_picture(path, max(size), stretch=self._stretches)
        return picture and picture.resize(size, Image.Resampling.BICUBIC)

    def _stored(self) -> dict[str, Any]:
        return super()._stored() | {"stretches": self._stretches}

    @classmethod
    def _restore(cls, stored: dict[str, Any]) -> Self:
        embedder = super()._restore(stored)
        embedder._stretches = stored.get("stretches", True)
        return embedder

    def _example(self) -> Any:
        return Image.new("RGB", self._network[2])

    def _load(self, name: str, **options: Any) -> tuple[Any, Any, tuple[int, int]]:
        transformers = require("transformers", "models")
        processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
        network = load_whole(transformers.AutoModel, name, dtype=self.dtype, **options)
        # What the processor makes of a square is the size that the model was trained on.
        square = Image.new("RGB", (256, 256))
        height, width = processor([square], return_tensors="pt")["pixel_values"].shape[-2:]
        # CLIP and its like come with a model of text beside that of pictures.
        return processor, on_best_device(getattr(network, "vision_model", network)), (width, height)

    def _embed(self, items: Sequence[Any]) -> np.ndarray:
        torch = require("torch", "models")
        processor, network, _ = self._network
        readable = np.array([item is not None for item in items])
        if not readable.any():
            return np.full((len(items), self.n_dimensions_), np.nan)
        pictures = [item for item in items if item is not None]
        inputs = processor(pictures, do_resize=False, do_center_crop=False, return_tensors="pt")
        with torch.inference_mode():
            pixels = inputs["pixel_values"].to(network.device, network.dtype)
            inputs = {"pixel_values": pixels}
            if hasattr(network.config, "mask_ratio"):  # ViT-MAE hides and shuffles patches.
                network.config.mask_ratio = 0.0
                order = torch.arange(pixels[0, 0].numel() // network.config.patch_size**2)
                inputs["noise"] = order.expand(len(pixels), -1).to(network.device)
            states = network(**inputs).last_hidden_state.float()
            if states.ndim == 4:  # A convolutional network's maps.
                states = states.flatten(2).transpose(1, 2)
            pooled = torch.cat([states.mean(1), states.amax(1)], 1).cpu().numpy()
        embeddings = np.full((len(items), pooled.shape[1]), np.nan)
        embeddings[readable] = pooled
        return embeddings

    def _report_gaps(self, values: list[str], gaps: np.ndarray) -> None:
        named = dict.fromkeys(values[row] for row in np.flatnonzero(gaps) if values[row].strip())
        there = {name: is_there(self.folder, name) for name in named}
        for fault, exists in (("missing", False), ("unreadable", True)):
            if names := [quoted(name[-40:]) for name in named if there[name] == exists]:
                count = "1 picture is" if len(names) == 1 else f"{len(names):,} pictures are"
                message = f"{count} {fault}, and taken as blank: {listed(names, 5)}."
                warnings.warn(message, stacklevel=4)


class PictureColumn:
    """Gives one "embedding" part, with a gap at the column's mean."""

    kind = "picture"

    def __init__(self, model: str | os.PathLike[str] | PictureEmbedder) -> None:
        self.embedder = PictureEmbedder._unfitted(model)

    def fit_transform(self, values: Any) -> list[Part]:
        folder = self.embedder.folder
        refusal = ValueError(
            "None of the pictures can be read. Their paths are taken from "
            f"{picture_path(folder, '').resolve()}: check that, and `picture_column=`."
        )
        # Before a model is downloaded for nothing.
        if not any(is_there(folder, cell) for cell in as_strings(values)):
            raise refusal
        embeddings = self.embedder.fit_transform(values)
        if np.isnan(embeddings[:, 0]).all():
            raise refusal
        self._mean = mean_row(embeddings)
        return [Part("embedding", 0, filled(embeddings, self._mean))]

    def transform(self, values: Any) -> list[Part]:
        return [Part("embedding", 0, filled(self.embedder.transform(values), self._mean))]

    def stored(self) -> dict[str, Any]:
        return {"embedder": self.embedder._stored(), "mean": self._mean}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        column = cls(stored["embedder"]["name"])
        column.embedder, column._mean = PictureEmbedder._restore(stored["embedder"]), stored["mean"]
        return column
