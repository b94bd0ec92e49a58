"""scikit-learn transformers that turn mixed columns, texts and pictures into numbers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
