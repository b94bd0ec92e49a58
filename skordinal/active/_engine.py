"""The one driver of strategies, behind the learner and both adapters."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import PCG64, Generator
from sklearn.base import clone, is_classifier
from sklearn.utils import check_random_state

from .._core import Answers, Block, GradeScale
from ..ordinal import Ability, OrdinalEstimator, RankModel, RefittedModel, as_classifier, seeded
from ._pool import Pool
from ._queue import Queue
from ._space import Space, as_rows, row_keys
from .strategies._base import Selection, Strategy

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class Follower:
    """A model, and the answers that it has caught up with."""

    blank: RankModel
    model: RankModel
    answers: Answers

    def caught_up(self, X: np.ndarray, answers: Answers) -> "Follower":
        if answers is self.answers:
            return self
        if answers.extends(self.answers):
            model = self.model.taught(X, answers, len(self.answers))
        else:
            model = self.model if Ability.RANGES in self.model.can else self.blank
            model = model.taught(X, answers, 0)
        return Follower(self.blank, model, answers)


class Engine:
    """Holds a pool, its answers and its models, and runs a strategy on them.

    Inside, rows are sorted by a hash of their contents, so that no result depends on the order
    in which a front end happens to hold them. ``rebind``, ``add``, ``answers``, ``hold`` and
    ``query`` speak in the caller's positions. Models catch up with the answers when needed.
    Attributes are only ever rebound, so ``all_or_nothing(engine)`` undoes a failed step.

    ``estimator`` is a classifier or regressor, a pipeline that ends in one, or None if only the
    strategy's own model is wanted. ``blocks`` say which of the user's columns the features come
    from, and ``trusted`` holds annotators' numbers. With ``overwrite``, an array ``X`` becomes the
    engine's.
    """

    def __init__(
        self,
        X: Any,
        scale: GradeScale,
        estimator: Any,
        strategy: Strategy,
        random_state: Any,
        *,
        blocks: Sequence[Block] | None = None,
        trusted: tuple[int, ...] = (),
        overwrite: bool = False,
    ) -> None:
        if not isinstance(strategy, Strategy):
            raise TypeError(
                "strategy must be an instance of a skordinal.active strategy, such as AOCECM(); "
                f"got {strategy!r}."
            )
        strategy.check_parameters(len(scale))
        self.scale, self.strategy, self.seed = scale, clone(strategy), _seed(random_state)
        transformers, estimator = split_pipeline(estimator)
        estimator = as_classifier(estimator)
        own = strategy.own_estimator(estimator)
        if estimator is None and own is None and strategy.needs_model:
            raise ValueError(f"{type(strategy).__name__} needs a classifier. Pass one.")
        members = {"main": estimator, "guide": own}
        members = {role: _checked(one, scale) for role, one in members.items() if one is not None}
        is_ours = isinstance(estimator, OrdinalEstimator)
        self.costs = estimator._costs(len(scale)) if is_ours else None

        X = as_rows(X)
        keys = row_keys(X)
        self._place(np.argsort(keys, kind="stable"))
        self._keys = keys[self.to_caller]
        self.space, self.trusted = Space(transformers), trusted
        scaler_for = partial(_pool_scaler, own if estimator is None else estimator)
        #: The pool as the estimator sees it; the strategy's own model may scale it further.
        self.X = X = self.space.fit_transform(X, self.to_caller, blocks, scaler_for, overwrite)
        own_scaler = _pool_scaler(own, self.space.blocks)
        if estimator is not None and own_scaler is not None:
            X = own_scaler.fit(X).transform(X)
            X.flags.writeable = False
        queue = Queue(self._keys, self.seed)
        self.pool = Pool(X, Answers.of(), scale, np.arange(len(X)), queue=queue)
        self._followers = {role: self._follower(member) for role, member in members.items()}

    def reseed(self, seed: int) -> None:
        self.seed, self.pool = seed, replace(self.pool, queue=Queue(self._keys, seed))

    def rebind(self, X: Any, labelled: np.ndarray) -> bool:
        """Take the caller's positions from ``X`` if it holds this pool's rows in any order.

        Copies of a row cannot be told apart; ``labelled``, the positions in ``X`` of the
        answers so far and in their order, says which copies are the answered ones.
        """
        keys = row_keys(as_rows(X))
        order = np.argsort(keys, kind="stable")
        answered = self.pool.answers.rows
        is_same = np.array_equal(keys[order], self._keys)
        if not is_same or not np.array_equal(keys[labelled], self._keys[answered]):
            return False
        order[self.pool.candidates] = order[~np.isin(order, labelled)]
        order[answered] = labelled
        self._place(order)
        return True

    @property
    def answers(self) -> Answers:
        return self.pool.answers.moved(self.to_caller)

    def add(self, answers: Answers) -> None:
        """Record an answer for each of some rows that had none."""
        new, left = answers.moved(self.from_caller), self.pool.candidates
        if len(new) == 1:  # as at every step of a loop, in a third of the time
            at = left.searchsorted(new.rows.item())
            left = np.concatenate([left[:at], left[at + 1 :]])
        else:
            new, left = new[np.argsort(new.rows)], np.delete(left, left.searchsorted(new.rows))
        self.pool = self.pool._answered(self.pool.answers + new, left)

    def hold(self, answers: Answers) -> None:
        """Hold these answers and no others. Those held already keep their order, and come first."""
        old, answers = self.pool.answers, answers.moved(self.from_caller)
        here, there = answers.shared_with(old)
        if len(old) == len(here) == len(answers):
            return
        new = answers[np.delete(np.arange(len(answers)), here)]
        self._reset(old[np.sort(there)] + new[np.argsort(new.rows, kind="stable")])

    def model(self, role: str = "main") -> Any:
        """The estimator's model or, as ``"guide"``, the strategy's, up to date."""
        role = role if role in self._followers else "main"
        follower = self._followers[role]
        if follower.answers is not self.pool.answers:
            follower = follower.caught_up(self._rows_for(role), self.pool.answers)
            self._followers = {**self._followers, role: follower}
        return follower.model

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator that depends only on the seed, the number of answers and ``purpose``."""
        key = [self.seed, len(self.pool.answers), *purpose]
        # The same generator as from the list, in half the time.
        return Generator(PCG64(np.array(key, np.uint32) if max(key) < 2**32 else key))

    def query(self, batch_size: int, candidates: np.ndarray | None = None) -> Selection:
        """Run the strategy on the given candidates, by default every unlabelled row."""
        pool = self.pool
        if candidates is not None:
            pool = replace(pool, candidates=np.unique(self.from_caller[candidates]))
        return self.select(pool, batch_size)

    def select(self, pool: Pool, batch_size: int) -> Selection:
        """Run the strategy on ``pool``, which is ``self.pool`` with any candidates."""
        model = self.model("guide") if self.strategy.needs_model else None
        chosen = self.strategy.select(pool, model, batch_size, self.rng())
        rows, shortlist = self.to_caller[chosen.rows], self.to_caller[chosen.shortlist]
        return Selection(rows, chosen.scores, shortlist, chosen.utilities, chosen.chances)

    @property
    def blank(self) -> RankModel:
        """The estimator's model before it had learnt anything."""
        return self._followers["main"].blank

    def models(self) -> dict[str, Any]:
        """By role, the models that depend on their path. ``resume`` takes them."""
        roles = (role for role, each in self._followers.items() if Ability.RANGES in each.blank.can)
        return {role: self._followers[role] for role in roles}

    def numbers(self, models: dict[str, Any], answers: Answers) -> dict[str, Any]:
        """As plain numbers, what ``models`` could not work out again from their ``answers``."""
        return {
            role: each.caught_up(self._rows_for(role), answers).model.numbers()
            if isinstance(each, Follower)
            else each
            for role, each in models.items()
        }

    def resume(self, answers: Answers, models: dict[str, Any]) -> None:
        """Return to ``pool.answers`` as they were, and to their ``models`` or those as numbers."""
        self._reset(answers)
        followers: dict[str, Any] = {}
        for role, old in self._followers.items():
            followers[role] = model = models.get(role)
            if not isinstance(model, Follower):
                model = old.blank.restored(self._rows_for(role), answers, model)
                followers[role] = Follower(old.blank, model, answers)
        self._followers = followers

    def _reset(self, answers: Answers) -> None:
        candidates = np.delete(np.arange(len(self.pool.X)), answers.rows)
        self.pool = self.pool._answered(answers, candidates)

    def _rows_for(self, role: str) -> np.ndarray:
        return self.X if role == "main" else self.pool.X

    def _place(self, order: np.ndarray) -> None:
        self.to_caller = order
        self.from_caller = np.empty_like(order)
        self.from_caller[order] = np.arange(len(order))

    def _follower(self, estimator: Any) -> Follower:
        if isinstance(estimator, OrdinalEstimator):
            blank = estimator._new_pool_model(len(self.scale), self.space.blocks, self.trusted)
        else:
            blank = RefittedModel.blank(seeded(estimator, self.seed % 2**32), self.scale)
        return Follower(blank, blank, Answers.of())


def _checked(estimator: Any, scale: GradeScale) -> Any:
    """A clone of ``estimator``, if it can learn these grades."""
    is_instance = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not is_instance or not is_classifier(estimator):
        raise TypeError(f"estimator must be a classifier or regressor instance; got {estimator!r}.")
    if estimator.__sklearn_tags__().input_tags.pairwise:
        raise ValueError(
            "Choosing rows needs their features, so a precomputed kernel cannot be used. "
            "Pass the kernel as a callable."
        )
    estimator = clone(estimator)
    if isinstance(estimator, OrdinalEstimator):
        order = estimator.order
        if not isinstance(order, str | None) and GradeScale(order) != scale:
            raise ValueError(
                f"The estimator has order={list(order)}, but the grades here are "
                f"{scale.grades.tolist()}. Give both the same order."
            )
    return estimator


def split_pipeline(estimator: Any) -> tuple["Pipeline | None", Any]:
    """The transformers of a pipeline, if it has any, and its final estimator."""
    if isinstance(estimator, OrdinalEstimator | None):
        return None, estimator
    from sklearn.pipeline import Pipeline  # which takes a third of a second to import

    steps = []
    while isinstance(estimator, Pipeline):
        steps += [step for _, step in estimator.steps[:-1]]
        estimator = estimator.steps[-1][1]
    named = [(f"step{index}", step) for index, step in enumerate(steps)]
    return Pipeline(named) if named else None, estimator


def _pool_scaler(estimator: Any, blocks: Sequence[Block]) -> Any:
    return estimator._pool_scaler(blocks) if isinstance(estimator, OrdinalEstimator) else None


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(deepcopy(random_state).integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(deepcopy(random_state)).randint(2**31))
    raise ValueError(
        "random_state must be None, a whole number from 0 or a NumPy generator; "
        f"got {random_state!r}."
    )
