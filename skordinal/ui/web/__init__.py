"""A job in a browser."""
