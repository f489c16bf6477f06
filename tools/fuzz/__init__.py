"""Damaged files and sessions for each reader: `python -m tools.fuzz READER --seconds N`."""
