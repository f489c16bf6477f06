"""Finds the states in which a body's blocks go back into the world, as the body now lies."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from ...model import AXES, FACINGS, EntityModel, Role, StateValue, orient_anchor
from ...world import BrickWorld
from .._components import Floats, Ints

_OTHER_HALF: dict[object, str] = {"bottom": "top", "top": "bottom"}


def block_values(voxels: BrickWorld, roles: list[Role], linear: Floats) -> NDArray[np.uint16]:
    """Return the world's value for each role. Raises ValueError for a block that it lacks.

    `linear` takes the body's axes to the world's. Upright, every state can be turned. On its side
    or its head, a block takes the `facing`, `axis` and `half` that fit, where it has them.
    """
    turn = _nearest_square(linear)
    orientation = _orientation(turn) if turn[1, 1] else 0
    model = EntityModel.from_array(np.arange(1, len(roles) + 1).reshape(-1, 1, 1), roles)
    values = np.array(voxels.palette.values_for(model, orientation)[1 : len(roles) + 1])
    if turn[1, 1] != 1:
        rest = np.diag([1, -1, 1]) if turn[1, 1] else turn
        values[:] = [_tipped(voxels, value, rest) for value in values.tolist()]
    return values


def _nearest_square(linear: Floats) -> Ints:
    """Return the quarter turns and mirrors that come nearest to a matrix."""
    unit, columns = linear / np.linalg.norm(linear, axis=0), [0, 1, 2]
    rows = list(max(permutations(columns), key=lambda rows: abs(unit[rows, columns]).sum()))
    turn = np.zeros((3, 3), np.int64)
    turn[rows, columns] = np.where(unit[rows, columns] < 0, -1, 1)
    return turn


def _orientation(turn: Ints) -> int:
    """Return the one of the eight that does to x and z what a square turn does."""
    x, _, z = turn @ (2, 0, 1) + 2
    return next(o for o in range(8) if orient_anchor((4, 4, 4), (4, 0, 3), o) == (x, 0, z))


def _tipped(voxels: BrickWorld, value: int, turn: Ints) -> int:
    blocks, block = voxels.blocks, voxels.palette[value].block
    assert block is not None
    wanted: dict[str, StateValue] = {}
    if (facing := block.get("facing")) in FACINGS:
        axis, backwards = divmod(FACINGS.index(str(facing)), 2)
        way = turn[:, axis] * (-1 if backwards else 1)
        wanted["facing"] = FACINGS[2 * abs(way).argmax() + (way.sum() < 0)]
    if (along := block.get("axis")) in AXES:
        wanted["axis"] = AXES[abs(turn[:, AXES.index(str(along))]).argmax()]
    if turn[1, 1] < 0 and block.get("half") in _OTHER_HALF:
        wanted["half"] = _OTHER_HALF[block.get("half")]
    choices = blocks[value].states
    return blocks.with_state(value, **{k: v for k, v in wanted.items() if v in choices[k]})
