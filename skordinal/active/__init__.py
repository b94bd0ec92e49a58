"""Choose which rows to label, and know when to stop."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "ALCE",
    "ALOR",
    "AOCECM",
    "FISTA",
    "IGS",
    "MCSVMA",
    "Advice",
    "Budget",
    "Certify",
    "EntropySampling",
    "Estimate",
    "ExpectedCostReduction",
    "Explanation",
    "Find",
    "GoalReport",
    "LeastConfidenceSampling",
    "LogitA",
    "MarginSampling",
    "McPAL",
    "Measure",
    "NotWorthPrice",
    "OrdinalLearner",
    "Plateau",
    "Pool",
    "Question",
    "RandomSampling",
    "Strategy",
    "StreamSampler",
    "TagSampling",
    "TargetError",
    "check_strategy",
]
