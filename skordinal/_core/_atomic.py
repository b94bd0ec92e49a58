"""Make a failed call leave its object as it was."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def all_or_nothing(target: object) -> Iterator[None]:
    """Restore the attributes of ``target`` if the block raises.

    The block must rebind attributes, not change their values in place.
    """
    before = dict(vars(target))
    try:
        yield
    except BaseException:
        vars(target).clear()
        vars(target).update(before)
        raise
