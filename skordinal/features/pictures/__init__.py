"""Features of the pictures that a column of paths names."""
