"""The kinds of record that Voxolith adds to those of `tecs.net`."""

import struct
from enum import IntEnum

VERSION = 1  # of these records; a client with another is refused


class Up(IntEnum):
    """From a client."""

    INPUTS = 16  # a datagram: the frames that the server has not yet acknowledged
    ACTIONS = 17  # more names of actions
    EDITED = 18  # it has predicted some edits, and wants to hear when they are decided


class Down(IntEnum):
    """From the server."""

    STATE = 32  # a datagram: the input that it has reached, and the character's motion then
    BUILD = 33  # the character's fields that seldom change
    CLOCK = 34
    ROLES = 35  # palette values that are new or changed
    RESTART = 36  # forget all cells and values: here is another world
    PATCHES = 37
    ARRIVED = 38  # the cells around the player have all been sent
    DECIDED = 39  # the answer to `EDITED`


EDITED = struct.Struct("<II")  # the batch, and the newest input then
BATCH = struct.Struct("<I")
CLOCK = struct.Struct("<dd")  # `Time.fixed_step` and `Time.scale`
