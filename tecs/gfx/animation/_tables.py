"""The arrays that the posing kernel takes, by name. `_rig.py` describes a rig's."""

from typing import NamedTuple

from ._rig import Array


class RigTables(NamedTuple):
    """What all copies of a model share."""

    parents: Array
    rest: Array
    clip_starts: Array
    durations: Array
    channels: Array
    times: Array
    values: Array
    morph_starts: Array
    skin_starts: Array
    joints: Array
    binds: Array
    anchors: Array


class PoseRows(NamedTuple):
    """A `PoseBatch`'s rows, with `world` and `placed` flat, and its scratch space."""

    state: Array
    held: Array
    shown: Array
    offsets: Array
    world: Array
    placed: Array
    pose: Array
    counts: Array
