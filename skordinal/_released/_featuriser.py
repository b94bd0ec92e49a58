"""Where a pickle of 0.2.0's ``tables.Featuriser`` looks for its class."""

from ..features import Featuriser

__all__ = ["Featuriser"]
