"""Writes what players ask for into their characters."""

import math
from typing import Any

from tecs.support.jit import helper, kernel

# A row of intents: `Intent`, laid flat.
_WALK, _FLIGHT, _HEADING, _TURNS, _SPRINTS, _JUMPS, _CROUCHES, _TOGGLES_FLIGHT = 0, 3, *range(6, 12)


@helper
def _turn(rotation: Any, i: int, heading: float, most: float) -> None:
    """Turn a player about the upright, towards the way that it walks."""
    facing = 2 * math.atan2(rotation[i, 1], rotation[i, 3])
    off = (heading - facing + math.pi) % (2 * math.pi) - math.pi
    half = (facing + min(max(off, -most), most)) / 2
    rotation[i, 0] = rotation[i, 2] = 0
    rotation[i, 1], rotation[i, 3] = math.sin(half), math.cos(half)


@kernel
def steer(
    intents: Any, is_shared: bool, player: Any, character: Any, rotation: Any, dt: float
) -> bool:
    """If the intent `is_shared`, the first row serves for all. Returns whether any has turned."""
    speed, sprint_speed, turn_speed, can_crouch, can_fly, fly_speed, fly_sprint_speed = player
    walk, jump, crouch, flying = character
    turned = False
    for i in range(len(walk)):
        intent = intents[0 if is_shared else i]
        if intent[_JUMPS]:
            jump[i] = True
        if can_fly[i] and intent[_TOGGLES_FLIGHT]:
            flying[i] = not flying[i]
        if can_crouch[i]:
            crouch[i] = intent[_CROUCHES] != 0 and not flying[i]
        way, pace = _WALK, sprint_speed[i] if intent[_SPRINTS] else speed[i]
        if flying[i]:
            way, pace = _FLIGHT, fly_sprint_speed[i] if intent[_SPRINTS] else fly_speed[i]
        for axis in range(3):
            walk[i, axis] = pace * intent[way + axis]
        if intent[_TURNS] and turn_speed[i] * dt > 0:
            _turn(rotation, i, intent[_HEADING], turn_speed[i] * dt)
            turned = True
    return turned
