from ._learner import OrdinalLearner as OrdinalLearner
from ._pool import Pool as Pool
from .strategies._base import Strategy as Strategy
