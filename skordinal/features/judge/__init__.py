"""A language model's opinion of each row, as a hint that people's answers can correct."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["Judge"]
