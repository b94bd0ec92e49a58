"""What is particular to grades or to tags, and the models that follow the answers."""

from .._settings import Settings
from ._grades import GradeTask
from ._tags import TagTask

Task = GradeTask | TagTask


def task_of(settings: Settings) -> Task:
    """This also refuses settings that do not go with the job's kind of answer."""
    if settings.task not in ("grades", "tags"):
        raise ValueError(f"This job's answers are {settings.task}. Upgrade skordinal to open it.")
    return GradeTask(settings) if settings.task == "grades" else TagTask(settings)
