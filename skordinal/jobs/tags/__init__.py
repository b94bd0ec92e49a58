"""Jobs whose answers are sets of tags."""
