"""People's tables: reading them as typed, and writing them safely."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "RESULT_COLUMNS",
    "Table",
    "atomic_path",
    "check_nothing_lost",
    "check_output",
    "iter_table",
    "load_embeddings",
    "numeric_grades",
    "parse_grades",
    "read_ranks",
    "read_table",
    "read_tags",
    "tag_cell",
    "with_results",
    "write_table",
]
