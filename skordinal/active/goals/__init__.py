"""What the answers are for. A goal chooses the rows, says when to stop, and words the result."""
