"""The answers that could not be written, to be named when the sitting ends."""


class NotSaved(OSError):
    """A sitting has ended with answers that are not in the job's file."""


class Unsaved(dict[object, str]):
    """What was said, under a key by which a later success takes it out again."""

    def check(self) -> None:
        if self:
            raise NotSaved(f"NOT saved: {'; '.join(self.values())}")
