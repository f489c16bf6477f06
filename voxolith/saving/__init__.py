"""Saved games: the cells and the entities in one file. See docs/saving.md."""

from tecs.support import user_folder

from ._games import GameLoaded, GameSaving, load_game, save_game

__all__ = ["GameLoaded", "GameSaving", "load_game", "save_game", "user_folder"]
