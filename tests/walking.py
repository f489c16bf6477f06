"""What the tests of characters share."""

from typing import NamedTuple

import numpy as np

from tecs import Time, Transform3D
from voxolith import Box, Character, Collider

GROUNDS = ("voxels", "blocks", "colliders")


class Track(NamedTuple):
    """A character after each of some steps."""

    feet: np.ndarray
    on_ground: np.ndarray


def spawn(app, position=(0.5, 0, 0.5), *others, **fields):
    """A character that has had a step in which to find its footing."""
    walk = fields.pop("walk", (0, 0, 0))
    entity = app.world.spawn(Character(**fields), Transform3D(position), *others)
    track(app, entity, app.world.resources[Time].fixed_step)
    app.world.get_mut(entity, Character).walk = walk
    return entity


def track(app, entity, seconds):
    step, feet, on_ground = app.world.resources[Time].fixed_step, [], []
    for _ in range(round(seconds / step)):
        app.world.update(step)
        feet.append(app.position(entity))
        on_ground.append(app.world.get(entity, Character).on_ground)
    return Track(np.array(feet), np.array(on_ground))


def build(app, ground, lo, hi):
    """Fill a box with one of `GROUNDS`."""
    if ground == "colliders":
        middle = np.add(lo, hi) / 2
        return app.world.spawn(Collider.box(tuple(np.subtract(hi, lo))), Transform3D(middle))
    if ground == "blocks" and app.voxels.palette.block_tables is None:
        app.voxels.blocks.add("unused", shape="slab")  # which changes the kernels
    return app.voxels.fill(Box(lo, hi), app.stone)
