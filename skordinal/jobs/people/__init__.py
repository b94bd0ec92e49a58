"""Who is asked what, and what they may do."""
