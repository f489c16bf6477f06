"""Saved games: the cells and the entities in one file. See docs/saving.md."""

from tecs.support import user_folder

from ._autosave import Autosave as Autosave
from ._autosave import AutosaveFailed
from ._autosave import autosave as autosave
from ._autosave import request_save as request_save
from ._games import GameLoaded, GameSaving, load_game, save_game

__all__ = [
    "AutosaveFailed",
    "GameLoaded",
    "GameSaving",
    "load_game",
    "save_game",
    "user_folder",
]
