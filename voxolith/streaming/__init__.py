"""Endless worlds that keep their edits. See docs/streaming.md."""

from typing import Any

from ..aliases import old_name
from ._streamer import Host as Host
from ._streamer import Streamer, stream
from ._streamer import described as described

__all__ = ["GameLoaded", "GameSaving", "Streamer", "load_game", "save_game", "stream"]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
