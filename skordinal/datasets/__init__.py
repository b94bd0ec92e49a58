"""Embedded examples, and loaders for the public benchmarks."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "fetch_multilabel",
    "fetch_ordinal",
    "list_multilabel",
    "list_ordinal",
    "load_balance_scale",
    "load_diabetes_grades",
    "read_arff",
]
