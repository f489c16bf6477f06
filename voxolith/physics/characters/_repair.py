"""Puts good values back in characters that were given bad ones, so that the game goes on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Archetype, Transform3D

from ._components import FURTHEST, PLAYER_SPEEDS, RANGES, Character, Player, out_of_range


def misplaced(position: Any) -> Any:
    return ~(np.abs(position) <= FURTHEST).all(axis=1)


def repair(archetype: Archetype, last: tuple[NDArray[np.int64], Any]) -> list[str]:
    """Give bad fields their defaults, and bad places the `last` ones. Returns what was wrong."""
    faults, defaults, entities = [], Character(), archetype.entities
    for name in RANGES:
        column = getattr(archetype.get_mut(Character), name)
        bad = out_of_range(name, column).reshape(len(entities), -1).any(axis=1)
        if bad.any():
            faults.append(f"Character {entities[bad][0]} had {name} {column[bad][0]}")
            column[bad] = getattr(defaults, name)
    for name in PLAYER_SPEEDS if archetype.has(Player) else ():
        column = getattr(archetype.get_mut(Player), name)
        if (bad := ~np.isfinite(column)).any():
            faults.append(f"Player {entities[bad][0]} had {name} {column[bad][0]}")
            column[bad] = getattr(Player(), name)
    position = archetype.get_mut(Transform3D).position
    if len(rows := np.flatnonzero(misplaced(position))):
        faults.append(f"Character {entities[rows[0]]} had position {position[rows[0]]}")
        known = dict(zip(last[0].tolist(), last[1], strict=True))
        position[rows] = [known.get(entity, (0, 0, 0)) for entity in entities[rows].tolist()]
    return faults
