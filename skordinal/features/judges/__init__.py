"""A language model's opinion of each row, as a hint that people's answers can correct."""
