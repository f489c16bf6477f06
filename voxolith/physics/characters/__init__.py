"""Characters: upright boxes that walk, jump and swim among the world's voxels."""

from ._columns import Outcome as Outcome
from ._columns import Sizes as Sizes
from ._components import FURTHEST as FURTHEST
from ._components import Character, Player
from ._components import Driven as Driven
from ._components import Replica as Replica
from ._crowd import Crowd as Crowd
from ._crowd import Floors as Floors
from ._hooks import CharacterHooks, CharacterStep
from ._player import Intent as Intent
from ._player import Keys as Keys
from ._player import PlayerSteering as PlayerSteering
from ._player import bind_options as bind_options
from ._player import camera_angles as camera_angles
from ._player import intent_of as intent_of
from ._player import keys_of as keys_of
from ._rules import RAILING as RAILING
from ._rules import SINK as SINK
from ._rules import TOUCH as TOUCH
from ._rules import WAIST as WAIST
from ._system import characters_in, plugin
from ._system import collide_with as collide_with
from ._system import mover_of as mover_of

__all__ = ["Character", "CharacterHooks", "CharacterStep", "Player", "characters_in", "plugin"]
