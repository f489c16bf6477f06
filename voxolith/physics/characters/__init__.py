"""Characters: upright boxes that walk, jump and swim among the world's voxels."""

from ._columns import Outcome as Outcome
from ._columns import Sizes as Sizes
from ._components import Character, Player
from ._crowd import Crowd as Crowd
from ._crowd import Floors as Floors
from ._hooks import CharacterHooks, CharacterStep
from ._rules import RAILING as RAILING
from ._rules import SINK as SINK
from ._rules import TOUCH as TOUCH
from ._rules import WAIST as WAIST
from ._system import characters_in, plugin
from ._system import collide_with as collide_with

__all__ = ["Character", "CharacterHooks", "CharacterStep", "Player", "characters_in", "plugin"]
