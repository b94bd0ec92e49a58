"""Make a failed call leave its object as it was."""


class all_or_nothing:
    """A context that restores the attributes of ``target`` if its block raises.

    The block must rebind attributes, not change their values in place.
    """

    def __init__(self, target: object) -> None:
        self._attributes = vars(target)

    def __enter__(self) -> None:
        self._before = self._attributes.copy()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            self._attributes.clear()
            self._attributes.update(self._before)
