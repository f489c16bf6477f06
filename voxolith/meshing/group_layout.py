"""What a chunk's mesh carries so that parts of it can be culled: groups of quads, and rooms.

A room is cells of a chunk and its rim that are not opaque cubes and that touch. Rooms are found at
half resolution along Y and Z, so a thin wall may join two, but one is never split.

A group is consecutive quads that face one way, into one room.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_ROOMS = 8  # any more are part of the last
MAX_GROUPS = 6 * MAX_ROOMS

# A group's row. GROUP_LOW and GROUP_HIGH each start an (x, y, z) of the box round its vertices.
GROUP_COUNT, GROUP_FACE, GROUP_ROOM, GROUP_LOW, GROUP_HIGH, GROUP_WORDS = 0, 1, 2, 3, 6, 9

# A chunk's rooms start with their number, and two masks with a bit for each side: where the chunk's
# outermost layer has an open cell, and where the layer beyond it has an opaque one.
ROOM_COUNT, OPEN_SIDES, ROCK_BEYOND = range(3)
# Next are its blocks of BLOCK cubed cells that are all opaque: a word for each z, in that a byte
# for each x, and in that a bit for each y.
BLOCK, BLOCKS = 4, 8  # the second is the blocks along a chunk
SOLID_BLOCKS, FIRST_ROOM = 3, 3 + BLOCKS
# Each room then has a mask for each side, with a bit for each of 8 by 8 patches that it touches.
# Its shadows on the axes follow, counted from the rim: a bit for each x; and one for each pair of
# y, with those for pairs of z from bit Z_PAIRS up.
ROOM_XS, ROOM_YZS, ROOM_WORDS = 6, 7, 8
Z_PAIRS = 32
ROOMS_WORDS = FIRST_ROOM + MAX_ROOMS * ROOM_WORDS

# The sight of a chunk has a bit for each room that a ray may reach. It has all of them if a ray may
# reach the chunk without having met a face: rock is drawn only by its faces, so a ray that has got
# inside it can reach any room further on.
IN_ROCK = -1

Groups = NDArray[np.int32]  # (n, GROUP_WORDS)
NO_GROUPS: Groups = np.empty((0, GROUP_WORDS), np.int32)


class Grouping(NamedTuple):
    opaque: Groups
    cutout: Groups
    rooms: NDArray[np.int64]  # (ROOMS_WORDS,)
