"""The table tagger: what it keeps of the rows, the rankers made of that, and their blend."""
