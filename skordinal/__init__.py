"""Ordinal classification, active learning and online label ranking for scikit-learn."""

import lazy_loader

__version__ = "0.1.0"

# Names load on first use, as listed in __init__.pyi, so that the command line starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
