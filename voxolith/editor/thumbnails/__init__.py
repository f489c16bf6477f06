"""Small pictures of model files, drawn by another process and kept on disk."""

from ._cache import SIDE, Thumbnails

__all__ = ["SIDE", "Thumbnails"]
