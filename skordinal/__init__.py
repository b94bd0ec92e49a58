"""Ordinal classification, active learning and online label ranking for scikit-learn."""

import lazy_loader

from ._released import keep_moved_modules

__version__ = "0.3.0"

# Names load on first use, as listed in __init__.pyi, so that the command line starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
keep_moved_modules()
