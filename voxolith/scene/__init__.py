"""Putting files and ready-made scenes into an app."""
