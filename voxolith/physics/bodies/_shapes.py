"""Builds Bullet's shapes. A body's node sits on its centre of mass, along its principal axes."""

from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d import bullet
from panda3d import core as p3d

from ...model import EntityModel
from .._block_boxes import matter_of
from .._collider import Collider
from .._components import Floats, Ints
from .._mass import Solid, filled_cells, scaled_size
from . import _kernels
from ._joining import joined_boxes

Shapes = list[tuple[Any, Any]]  # each with its place in the node

MOST_BOXES = 2048  # a model that needs more collides at a coarser grain
_MOST_CELLS = 1 << 25
_CLEARANCE = 0.01  # of a cell, on each side of a body's boxes, so that it slides past edges
_MARGIN = 0.01
_BUILT: WeakKeyDictionary[Solid, dict[bool, Shapes]] = WeakKeyDictionary()


@lru_cache(maxsize=8192)
def box_shape(x: float, y: float, z: float) -> Any:
    return bullet.BulletBoxShape(p3d.LVector3f(x, y, z))


def place(position: Any, rotation: Any) -> Any:
    x, y, z, w = rotation
    return p3d.TransformState.make_pos_quat_scale(
        p3d.LVecBase3f(*position), p3d.LQuaternionf(w, x, y, z), p3d.LVecBase3f(1)
    )


def merged_boxes(filled: NDArray[np.bool_], most: int) -> Ints | None:
    """Return boxes (lo, hi) that cover `filled[z, y, x]`, or None if it takes too many."""
    boxes = np.empty((most, 6), np.int64)
    count = _kernels.merge_boxes(filled.copy(), boxes)
    return None if count < 0 else boxes[:count]


def box_shapes(middles: Floats, halves: Floats, rotation: Any = (0, 0, 0, 1)) -> Shapes:
    pairs = zip(middles.tolist(), halves.tolist(), strict=True)
    return [(box_shape(*half), place(middle, rotation)) for middle, half in pairs]


def model_boxes(model: EntityModel) -> NDArray[Any]:
    """Return boxes that cover a model's voxels, and the solid parts of its blocks."""
    cells, values = filled_cells(model)
    if (matter := matter_of(cells, values, model.roles)) is None:
        return _cube_boxes(cells)
    shaped = joined_boxes(matter.boxes)
    if len(shaped) > MOST_BOXES:  # try one box a block, and then whole cells
        starts = np.flatnonzero(np.diff(matter.owners, prepend=-1))
        lo = np.minimum.reduceat(matter.boxes[:, :3], starts)
        shaped = joined_boxes(np.hstack([lo, np.maximum.reduceat(matter.boxes[:, 3:], starts)]))
    if len(shaped) > MOST_BOXES:
        return _cube_boxes(cells[np.union1d(matter.cubes, matter.owners)])
    return np.concatenate([_cube_boxes(cells[matter.cubes]), shaped])


def _cube_boxes(cells: Ints) -> Ints:
    if not len(cells):
        return np.empty((0, 6), np.int64)
    lo, hi = cells.min(axis=0), cells.max(axis=0) + 1
    cells, grain = cells - lo, 1
    while True:
        size = -((lo - hi) // grain)
        if size.prod() <= _MOST_CELLS:
            filled = np.zeros(size[::-1], bool)
            filled[tuple((cells // grain).T[::-1])] = True
            if (boxes := merged_boxes(filled, MOST_BOXES)) is not None:
                return np.minimum(boxes * grain + np.tile(lo, 2), np.tile(hi, 2))
        grain += 1 + grain // 4


def shapes_of(collider: Collider, solid: Solid, scale: Floats, dynamic: bool) -> Shapes:
    built, exact = _BUILT.setdefault(solid, {}), collider.kind == "mesh" and not dynamic
    if exact not in built:
        built[exact] = _build(collider, solid, scale, exact)
    return built[exact]


def _build(collider: Collider, solid: Solid, scale: Floats, exact: bool) -> Shapes:
    if collider.entity is not None:
        model = collider.entity.model
        boxes = model_boxes(model)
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
            shape = box_shape(x / 2, y / 2, z / 2)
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
