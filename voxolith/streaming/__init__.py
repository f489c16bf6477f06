"""Endless worlds that keep their edits. See docs/streaming.md."""

from typing import Any

from ..aliases import old_name
from ..world import as_array as as_array
from ..world import as_keys as as_keys
from ._areas import chunk_of as chunk_of
from ._areas import in_world as in_world
from ._components import ChunksLoaded, ChunksUnloaded, ChunkViewer
from ._reach import KEPT as KEPT
from ._reach import MAX_HORIZON as MAX_HORIZON
from ._reach import MAX_RADIUS as MAX_RADIUS
from ._reach import checked_horizon as checked_horizon
from ._reach import within as within
from ._streamer import Streamer, plugin, stream
from ._surrounded import Surrounded as Surrounded

__all__ = [
    "ChunkViewer",
    "ChunksLoaded",
    "ChunksUnloaded",
    "GameLoaded",
    "GameSaving",
    "Streamer",
    "load_game",
    "plugin",
    "save_game",
    "stream",
]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
