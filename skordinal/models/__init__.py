"""The model of a table, and its file."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "FileGrading",
    "Grading",
    "TableGrader",
    "TableTagger",
    "TagFile",
    "grade_table",
    "read_benchmark",
]
