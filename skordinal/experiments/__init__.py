"""Compare query strategies, and reproduce the experiments of the papers."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = ["Comparison", "Friedman", "compare", "load_comparison", "plot_learning_curves"]
