"""Writes what players ask for into their characters."""

import math
from typing import Any

from tecs.support.jit import kernel

# A row of intents: `Intent`, laid flat.
_WALK, _FLIGHT, _HEADING, _TURNS, _SPRINTS, _JUMPS, _CROUCHES, _TOGGLES_FLIGHT = 0, 3, *range(6, 12)


@kernel
def steer(intents: Any, player: Any, character: Any) -> None:
    """`intents` has a row for each player, or one for all."""
    speed, sprint_speed, _, can_crouch, can_fly, fly_speed, fly_sprint_speed = player
    walk, jump, crouch, flying = character
    for i in range(len(walk)):
        intent = intents[i if len(intents) > 1 else 0]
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


@kernel
def turn(intents: Any, turn_speed: Any, rotation: Any, dt: float) -> None:
    """Turn each player about the upright, towards the way that it walks."""
    for i in range(len(rotation)):
        intent, most = intents[i if len(intents) > 1 else 0], turn_speed[i] * dt
        if intent[_TURNS] and most > 0:
            facing = 2 * math.atan2(rotation[i, 1], rotation[i, 3])
            off = (intent[_HEADING] - facing + math.pi) % (2 * math.pi) - math.pi
            half = (facing + min(max(off, -most), most)) / 2
            rotation[i, 0] = rotation[i, 2] = 0
            rotation[i, 1], rotation[i, 3] = math.sin(half), math.cos(half)
