"""Grading a person's table: the job file, the terminal, the page and the export."""
