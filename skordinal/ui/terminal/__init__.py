"""A job in a terminal."""
