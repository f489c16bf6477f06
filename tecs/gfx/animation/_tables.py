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
    whole: Array  # the mask that takes in all of a pose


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


class MixerTables(NamedTuple):
    """A `Mixer`'s arrays. `layers` and `held` have a run of rows for each instance."""

    layers: Array
    held: Array
    masks: Array
    blend_starts: Array
    blend_points: Array
    turn_columns: Array
    turns: Array
