"""A stored labelling job: its file, history, questions and results."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [
    "Agreement",
    "DamagedJob",
    "Desk",
    "ImportReport",
    "Job",
    "NotAllowed",
    "OverBudget",
    "Progress",
    "Receipt",
    "Reply",
    "SalvageReport",
    "StaleTurn",
    "Turn",
    "UpdateReport",
]
