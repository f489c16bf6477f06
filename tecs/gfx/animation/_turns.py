"""Joints that code turns, after the clips have posed them."""

from functools import lru_cache

import numpy as np

from ...support import quaternion
from . import _layout as at
from ._rig import Array
from ._selection import Commit, Selection


def turn_joint(chosen: Selection, joint: str, rotations: Array) -> Commit:
    node = chosen.model._node_number(joint)
    turns = np.zeros((len(chosen.slots), at.TURN_SIZE))
    turns[:, at.KIND], turns[:, at.AIM : at.AIM + 4] = at.TURNED, rotations
    turns[:, at.BASIS : at.BASIS + 4] = _turn_basis(_rest_axes(chosen, node))
    return lambda: _write(chosen, node, turns)


def look_at(
    chosen: Selection,
    joint: str,
    targets: Array,
    forward: tuple[float, ...],
    limits: Array,
    weights: Array,
) -> Commit:
    node = chosen.model._node_number(joint)
    turns = np.zeros((len(chosen.slots), at.TURN_SIZE))
    turns[:, at.KIND], turns[:, at.AIM : at.AIM + 3] = at.LOOKING, targets
    turns[:, at.LIMIT], turns[:, at.SHARE], turns[:, at.FORWARD :] = limits, weights, forward
    turns[:, at.BASIS : at.BASIS + 4] = _gaze_basis(_rest_axes(chosen, node), forward)
    return lambda: _write(chosen, node, turns)


def release_joint(chosen: Selection, joint: str) -> Commit:
    node = chosen.model._node_number(joint)

    def commit() -> None:
        if chosen.batch.mixer is not None and chosen.batch.mixer.turn_columns[node] >= 0:
            _write(chosen, node, np.zeros((len(chosen.slots), at.TURN_SIZE)))

    return commit


def _write(chosen: Selection, node: int, turns: Array) -> None:
    batch, mixer = chosen.batch, chosen.batch.use_mixer()
    column = mixer.turn_column(node)
    were_free = mixer.turns[chosen.slots, column, at.KIND] == at.FREE
    if len(switched := chosen.slots[were_free != (turns[:, at.KIND] == at.FREE)]):
        batch.use_looks().outgrown[switched] = True
        batch.restyles += 1
    mixer.turns[chosen.slots, column] = turns
    chosen.touch()


def _rest_axes(chosen: Selection, node: int) -> tuple[float, ...]:
    """Return a joint's axes as nine numbers, a key to cache by, as a turn is set every frame."""
    return tuple(chosen.batch.rig.skeleton.rest_axes[node].ravel().tolist())


@lru_cache(256)
def _turn_basis(rest_axes: tuple[float, ...]) -> Array:
    """Return the rotation from the model's axes to a joint's."""
    axes = np.reshape(rest_axes, (3, 3))
    # A mirror and its negative turn rotations alike, and only one of them has a quaternion.
    return quaternion.from_matrix(axes.T if np.linalg.det(axes) > 0 else -axes.T)


@lru_cache(256)
def _gaze_basis(rest_axes: tuple[float, ...], forward: tuple[float, ...]) -> Array:
    """Return the rotation, in a joint's axes, whose +Z is `forward` and whose +Y is upward."""
    ahead = np.divide(forward, np.linalg.norm(forward))
    up = np.array((0.0, 1.0, 0.0) if abs(ahead[1]) < 0.999 else (0.0, 0.0, -ahead[1]))
    up -= ahead * (up @ ahead)
    axes = np.reshape(rest_axes, (3, 3))
    (a, b, c), (x, y, z) = np.array([up / np.linalg.norm(up), ahead]) @ axes
    side = b * z - c * y, c * x - a * z, a * y - b * x
    return quaternion.from_matrix(np.transpose([side, (a, b, c), (x, y, z)]))
