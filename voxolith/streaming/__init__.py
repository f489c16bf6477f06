"""Endless worlds that keep their edits, and saved games. See docs/streaming.md."""

from ._games import GameLoaded, GameSaving, load_game, save_game
from ._streamer import Streamer, stream

__all__ = ["GameLoaded", "GameSaving", "Streamer", "load_game", "save_game", "stream"]
