"""Pretrained models of text and pictures, as scikit-learn transformers.

PyTorch is imported only when something has to be embedded that the cache does not hold.
"""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["PictureEmbedder", "TextEmbedder"]
