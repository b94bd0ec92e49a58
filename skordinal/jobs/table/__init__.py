"""The job's table: shown, updated and exported."""
