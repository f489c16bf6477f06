"""Small pictures of model files, drawn by another process and kept on disk."""

from ._cache import SIDE as SIDE
from ._cache import Thumbnails as Thumbnails
