"""Builds Bullet's shapes. A body's node sits on its centre of mass, along its principal axes."""

from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from panda3d import bullet
from panda3d import core as p3d

from tecs.support import quaternion

from .._collider import Collider
from .._components import Floats
from .._mass import Solid, scaled_size
from .._model_boxes import model_boxes

Shapes = list[tuple[Any, Any]]  # each with its place in the node

MOST_BOXES = 2048  # a model that needs more collides at a coarser grain
_CLEARANCE = 0.01  # of a cell, on each side of a body's boxes, so that it slides past edges
_MARGIN = 0.01
_BUILT: WeakKeyDictionary[Solid, dict[bool, Shapes]] = WeakKeyDictionary()


@lru_cache(maxsize=8192)
def box_shape(x: float, y: float, z: float, sharp: bool = False) -> Any:
    """Bullet rounds a box's edges, so two in a row leave a groove unless they are `sharp`."""
    shape = bullet.BulletBoxShape(p3d.LVector3f(x, y, z))
    if sharp:
        shape.margin = 0
    return shape


def place(position: Any, rotation: Any) -> Any:
    x, y, z, w = rotation
    return p3d.TransformState.make_pos_quat_scale(
        p3d.LVecBase3f(*position), p3d.LQuaternionf(w, x, y, z), p3d.LVecBase3f(1)
    )


def placement(solid: Solid, position: Floats, rotation: Floats) -> Any:
    """Return the transform of the node for an entity that is here in its site."""
    rotation = rotation / np.linalg.norm(rotation)
    if solid.centre.any():
        position = position + quaternion.to_matrix(rotation) @ solid.centre
    if solid.turn[3] != 1:
        rotation = quaternion.multiply(rotation, solid.turn)
    return place(position.tolist(), rotation.tolist())


def box_shapes(
    middles: Floats, halves: Floats, rotation: Any = (0, 0, 0, 1), *, sharp: bool = False
) -> Shapes:
    pairs = zip(middles.tolist(), halves.tolist(), strict=True)
    return [(box_shape(*half, sharp), place(middle, rotation)) for middle, half in pairs]


def shapes_of(collider: Collider, solid: Solid, scale: Floats, dynamic: bool) -> Shapes:
    built, exact = _BUILT.setdefault(solid, {}), collider.kind in ("mesh", "box") and not dynamic
    if exact not in built:
        built[exact] = _build(collider, solid, scale, exact)
    return built[exact]


def _build(collider: Collider, solid: Solid, scale: Floats, exact: bool) -> Shapes:
    if collider.entity is not None:
        model = collider.entity.model
        boxes = model_boxes(model, MOST_BOXES)
        middles = ((boxes[:, :3] + boxes[:, 3:]) / 2 - model.anchor) * scale - solid.centre
        halves = (boxes[:, 3:] - boxes[:, :3]) / 2
        halves = (halves - np.minimum(_CLEARANCE, halves / 2)) * np.abs(scale)
        return box_shapes(middles @ solid.axes, halves, (solid.turn * (-1, -1, -1, 1)).tolist())
    if collider.points is not None:
        local = (collider.points * scale - solid.centre) @ solid.axes
        if exact:
            mesh, indices = bullet.BulletTriangleMesh(), p3d.PTA_int()
            indices.set_data(np.asarray(collider.triangles, np.int32).tobytes())
            mesh.add_array(_points(local), indices, False)
            shape = bullet.BulletTriangleMeshShape(mesh, dynamic=False)
        else:
            shape = bullet.BulletConvexHullShape()
            shape.add_array(_points(np.unique(local, axis=0)))
        shape.margin = _MARGIN
    else:
        x, y, z = scaled_size(collider, scale).tolist()
        if collider.kind == "box":
            shape = box_shape(x / 2, y / 2, z / 2, exact)
        elif collider.kind == "sphere" or y == x:
            shape = bullet.BulletSphereShape(x / 2)
        else:
            # Bullet's capsule keeps stale contacts that roll it along for ever, so it rests on two
            # spheres, and the capsule between them is a little thinner.
            cap, upright = bullet.BulletSphereShape(x / 2), (0, 0, 0, 1)
            core = bullet.BulletCapsuleShape(x / 2 * 0.94, y - x, bullet.Y_up)
            parts = (core, 0), (cap, (x - y) / 2), (cap, (y - x) / 2)
            return [(part, place((0, height, 0), upright)) for part, height in parts]
    return [(shape, p3d.TransformState.make_identity())]


def _points(points: Floats) -> Any:
    array = p3d.PTA_LVecBase3f()
    array.set_data(points.astype(np.float32).tobytes())
    return array


def new_node(name: str, shapes: Shapes) -> Any:
    node = bullet.BulletRigidBodyNode(name)
    for shape, where in shapes:
        node.add_shape(shape, where)
    return node
