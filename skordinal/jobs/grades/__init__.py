"""What is particular to a job whose answers are grades."""
