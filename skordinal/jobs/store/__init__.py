"""The job file: its tables, its history, and what is saved of a damaged one."""
