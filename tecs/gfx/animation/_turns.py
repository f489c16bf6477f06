"""Joints that code turns, after the clips have posed them."""

import numpy as np

from ...support import quaternion
from . import _layout as at
from ._model import Model
from ._rig import Array
from ._selection import Commit, Selection


def turn_joint(chosen: Selection, joint: str, rotations: Array) -> Commit:
    node = chosen.model._node_number(joint)
    axes = chosen.model._rig.skeleton.rest_axes[node]
    turns = np.zeros((len(chosen.slots), at.TURN_SIZE))
    turns[:, at.KIND], turns[:, at.AIM : at.AIM + 4] = at.TURNED, rotations
    # A mirror and its negative turn rotations alike, and only one of them has a quaternion.
    proper = axes.T if np.linalg.det(axes) > 0 else -axes.T
    turns[:, at.BASIS : at.BASIS + 4] = quaternion.from_matrix(proper)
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
    turns[:, at.BASIS : at.BASIS + 4] = _gaze_basis(chosen.model, node, forward)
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


def _gaze_basis(model: Model, node: int, forward: tuple[float, ...]) -> Array:
    """Return the rotation, in a joint's axes, whose +Z is `forward` and whose +Y is upward."""
    ahead = np.divide(forward, np.linalg.norm(forward))
    up = np.array((0.0, 1.0, 0.0) if abs(ahead[1]) < 0.999 else (0.0, 0.0, -ahead[1]))
    up -= ahead * (up @ ahead)
    axes = model._rig.skeleton.rest_axes[node]
    (a, b, c), (x, y, z) = np.array([up / np.linalg.norm(up), ahead]) @ axes
    side = b * z - c * y, c * x - a * z, a * y - b * x
    return quaternion.from_matrix(np.transpose([side, (a, b, c), (x, y, z)]))
