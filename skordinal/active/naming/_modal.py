"""Any query function of modAL, on the strategy contract."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from .._pool import Pool
from ..strategies._base import Selection, Strategy, check_batch_size
from ..strategies._random import RandomSampling
from ._picks import checked_picks


class ModalStrategy(Strategy):
    """Calls ``function(learner, X_pool, n_instances=n)``, which picks its own batches."""

    def __init__(self, function: Callable[..., Any], estimator: Any = None) -> None:
        self.function = function
        self.estimator = estimator

    def score(
        self, pool: Pool, model: Any, rows: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        raise TypeError("A function of modAL picks its own rows: call select.")

    def select(
        self, pool: Pool, model: Any, batch_size: int, rng: np.random.Generator
    ) -> Selection:
        if not pool.answers.exact.any():
            return RandomSampling().select(pool, model, batch_size, rng)
        check_batch_size(batch_size, len(pool.candidates))
        # modAL breaks ties by position.
        rows = rng.permutation(pool.candidates)
        found = self.function(
            _Learner(pool, model, self.estimator), pool.X[rows], n_instances=batch_size
        )
        positions = np.ravel(found[0] if isinstance(found, tuple) else found)
        name = getattr(self.function, "__name__", "The function")
        return checked_picks(name, positions, np.arange(len(rows)), batch_size, rows)


@dataclass
class _Learner:
    """What modAL's functions ask of a learner. The classes are ranks; ranges are left out."""

    _pool: Pool
    _model: Any
    _estimator: Any
    on_transformed = False

    @property
    def X_training(self) -> np.ndarray:
        return self._pool.X[self._pool.answers.rows[self._pool.answers.exact]]

    @property
    def y_training(self) -> np.ndarray:
        return self._pool.answers.low[self._pool.answers.exact]

    @cached_property
    def estimator(self) -> Any:
        estimator = clone(self._estimator)
        if "order" in estimator.get_params():
            estimator.set_params(order=list(range(len(self._pool.scale))))
        return estimator.fit(self.X_training, self.y_training)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._model.predict_proba(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._model.predict(X, None)
