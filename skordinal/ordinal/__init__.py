"""Classifiers for ordered grades."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "BlendedClassifier",
    "GPORClassifier",
    "KELMORClassifier",
    "REDSVMClassifier",
    "ThresholdClassifier",
]
