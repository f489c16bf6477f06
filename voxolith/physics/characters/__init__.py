"""Characters: upright boxes that walk, jump and swim among the world's voxels."""

from ._components import Character, Player
from ._system import CharacterHooks, CharacterStep, characters_in, plugin

__all__ = ["Character", "CharacterHooks", "CharacterStep", "Player", "characters_in", "plugin"]
