"""Uses every kernel of this folder."""

from tecs import World

from ..model import Liquid
from ..world import BrickWorld
from ._plugin import plugin


def warm_up() -> None:
    world = World()
    plugin(world)
    voxels = world.resources[BrickWorld]
    water = voxels.blocks.add("water", liquid=Liquid(reach=0, period=0.01))
    for every in (0.001, 1.0):  # one picks every cell, and the other draws a time
        voxels.blocks.on_random_tick(water, len, every=every)
    voxels.set(0, 1, 0, water)
    world.update(2 / 60)
