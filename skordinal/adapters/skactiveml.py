"""skordinal in scikit-activeml: a class for each strategy, and a classifier.

Each class takes the parameters of the strategy it is named after, and ``order``,
``missing_label`` and ``random_state`` as :class:`PoolStrategy` does.
"""

from .. import active
from ._skactiveml_classifier import OrdinalClassifier
from ._skactiveml_strategy import NamedStrategy, PoolStrategy

__all__ = [
    "ALCE",
    "ALOR",
    "AOCECM",
    "FISTA",
    "IGS",
    "MCSVMA",
    "EntropySampling",
    "ExpectedCostReduction",
    "LeastConfidenceSampling",
    "LogitA",
    "MarginSampling",
    "McPAL",
    "OrdinalClassifier",
    "PoolStrategy",
    "RandomSampling",
]


class ExpectedCostReduction(NamedStrategy, of=active.ExpectedCostReduction):
    """``skordinal.active.ExpectedCostReduction`` as a pool strategy."""


class AOCECM(NamedStrategy, of=active.AOCECM):
    """``skordinal.active.AOCECM`` as a pool strategy."""


class RandomSampling(NamedStrategy, of=active.RandomSampling):
    """``skordinal.active.RandomSampling`` as a pool strategy."""


class EntropySampling(NamedStrategy, of=active.EntropySampling):
    """``skordinal.active.EntropySampling`` as a pool strategy."""


class LeastConfidenceSampling(NamedStrategy, of=active.LeastConfidenceSampling):
    """``skordinal.active.LeastConfidenceSampling`` as a pool strategy."""


class MarginSampling(NamedStrategy, of=active.MarginSampling):
    """``skordinal.active.MarginSampling`` as a pool strategy."""


class MCSVMA(NamedStrategy, of=active.MCSVMA):
    """``skordinal.active.MCSVMA`` as a pool strategy."""


class McPAL(NamedStrategy, of=active.McPAL):
    """``skordinal.active.McPAL`` as a pool strategy."""


class IGS(NamedStrategy, of=active.IGS):
    """``skordinal.active.IGS`` as a pool strategy."""


class FISTA(NamedStrategy, of=active.FISTA):
    """``skordinal.active.FISTA`` as a pool strategy."""


class ALCE(NamedStrategy, of=active.ALCE):
    """``skordinal.active.ALCE`` as a pool strategy."""


class LogitA(NamedStrategy, of=active.LogitA):
    """``skordinal.active.LogitA`` as a pool strategy."""


class ALOR(NamedStrategy, of=active.ALOR):
    """``skordinal.active.ALOR`` as a pool strategy."""
