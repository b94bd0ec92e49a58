"""Figures with intervals, from answers and predictions. docs/estimates.md gives the methods."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = ["Advice", "AuditReport", "Estimate", "Explanation", "TagEstimate", "estimate_tags"]
