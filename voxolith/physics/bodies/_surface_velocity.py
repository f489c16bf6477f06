"""How fast points on bodies move, which is what carries those who stand there."""

from typing import TYPE_CHECKING

import numpy as np

from tecs.support import quaternion

from .._components import Floats, Ints
from ._bodies import POSITION, ROTATION, SPIN, VELOCITY
from ._kernels import CENTRE, TURN

if TYPE_CHECKING:
    from ._simulation import Simulation


def at(simulation: "Simulation", entities: Ints, points: Floats, dt: float) -> Floats:
    """Return the velocity of each entity at its point. One that is not simulated yet has none."""
    bodies = simulation.bodies
    ids, which = np.unique(entities, return_inverse=True)
    _, known, rows = np.intersect1d(ids, bodies.ids, assume_unique=True, return_indices=True)
    # For each body, velocity = linear + turning @ (point - origin).
    origin, linear = np.zeros((2, len(ids), 3))
    turning = np.zeros((len(ids), 3, 3))

    awake = bodies.awake[rows]
    if awake.any():
        pose, center = bodies.pose[rows[awake]], bodies.frame[rows[awake], CENTRE:TURN, None]
        free = known[awake]
        origin[free] = (
            pose[:, POSITION] + (quaternion.to_matrix(pose[:, ROTATION]) @ center)[..., 0]
        )
        linear[free], turning[free] = pose[:, VELOCITY], np.cross(np.eye(3), pose[:, None, SPIN])

    # A kinematic body is taken to repeat its last step, however it was moved.
    starts = list(map(simulation.carried_from.get, ids[known].tolist()))
    if moved := [n for n, start in enumerate(starts) if start is not None]:
        poses = np.array([[starts[n] for n in moved], bodies.pose[rows[moved]]])
        before, after = poses[..., POSITION]
        was, now = quaternion.to_matrix(poses[..., ROTATION])
        driven = known[moved]
        origin[driven], linear[driven] = before, (after - before) / dt
        turning[driven] = (now - was) @ was.transpose(0, 2, 1) / dt

    arms = points - origin.take(which, 0)
    velocity: Floats = linear.take(which, 0) + np.einsum("nij,nj->ni", turning.take(which, 0), arms)
    return velocity
