"""Named tuples that have grown since their release, and must still unpack as they did."""

from typing import Any, Self


class WithAttributes:
    """Lets ``_replace`` keep and set the attributes that are not among a named tuple's items."""

    def _replace(self, /, **changes: Any) -> Self:
        base: Any = super()
        beyond = {name: changes.pop(name) for name in type(self).__annotations__ if name in changes}
        new = base._replace(**changes)
        vars(new).update(vars(self), **beyond)
        return new

    __replace__ = _replace
