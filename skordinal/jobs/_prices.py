"""What it costs to have each row graded."""

import numpy as np

from ..tables import NumberFormat, Table, folded, quoted


def read_prices(table: Table, column: str | None) -> np.ndarray:
    """The numbers in a price column. With no such column, every grade has the price 1."""
    if column is None:
        return np.ones(len(table))
    cells = [folded(cell) for cell in table.cells[column]]
    prices = NumberFormat.of(cells).read(cells)
    if not (prices > 0).all():
        row = int(np.argmin(prices > 0))
        raise ValueError(
            f"{table.name}, column {quoted(column)}: {quoted(table.cells[column].iat[row])} in "
            f"row {table.lines[row]} is not a price. Every row needs a number above 0."
        )
    return prices
