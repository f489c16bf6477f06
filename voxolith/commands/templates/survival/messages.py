"""What players and the server tell each other. Walking, looking and clicking travel as input."""

import voxolith as vx
from tecs import EntityRef
from voxolith import net


@net.message
class Select:
    slot: int


@net.message
class Craft:
    name: str


@net.message
class MoveItems:
    source: EntityRef
    start: int
    target: EntityRef
    end: int
    count: int


@net.message
class OpenChest:
    chest: EntityRef


@net.message
class Effect:
    """A sound, and the chips of a block if there is a value."""

    sound: str
    position: tuple[float, float, float]
    value: vx.CellValue = 0
