"""Damaged files for the five readers: `python -m tools.fuzz READER --seconds N`."""
