"""Numbers, dates and categories as people write them, and the gaps among them."""
