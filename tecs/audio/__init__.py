"""Sounds and music, heard from the camera. With no device they play in silence."""

from ._audio import Audio, Sound, plugin

__all__ = ["Audio", "Sound", "plugin"]
