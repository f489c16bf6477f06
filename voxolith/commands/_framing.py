"""Where `voxolith render` puts the camera when it is told."""

import argparse
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D
from tecs.gfx import Camera3D, Floats, ModelNode
from tecs.support import quaternion

from ..app import App
from ..components import VoxelInstance
from ..model import BRICK, EntityModel
from ..world import chunk_box

_FILL = 0.92  # of the picture's width or height
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


def check_camera_options(given: argparse.Namespace) -> None:
    if given.camera and (given.center or given.angle):
        raise ValueError("--camera places the camera, and so do --center and --angle: give one")
    if given.target and not given.camera:
        raise ValueError("--target needs --camera")
    if given.camera and given.camera == given.target:
        raise ValueError("--target must differ from --camera")


def aim(app: App, given: argparse.Namespace, *, is_framed: bool) -> None:
    """Apply the options to a camera that the scene has placed, or that `is_framed` all of it."""
    world, camera = app.world, app.camera
    if given.fov is not None:
        lens = world.get(camera, Camera3D) or Camera3D()
        world.set(camera, Camera3D(math.radians(given.fov), lens.near, lens.far))
        if is_framed:
            app.frame_all()
    if given.camera:
        target = given.target or _middle(app, "--camera needs a --target there")
        _place_camera(
            app, np.array(given.camera), _rotation_from(np.subtract(given.camera, target))
        )
    elif given.center or given.angle:
        at = world.get(camera, Transform3D) or Transform3D()
        rotation = _rotation_from(_direction(*given.angle)) if given.angle else at.rotation.copy()
        app.lighting.fog = None  # it would hide what is to be shown
        points = _shown_points(app, "give --camera and --target")
        _place_camera(
            app, _fitting_eye(points, quaternion.to_matrix(rotation), _slopes(app, given)), rotation
        )


def _direction(yaw_degrees: float, pitch_degrees: float) -> Floats:
    """Straight down is a little short of it, so that the yaw still counts."""
    yaw, pitch = math.radians(yaw_degrees), math.radians(pitch_degrees) * (1 - 1e-5)
    level = math.cos(pitch)
    return np.array([math.sin(yaw) * level, math.sin(pitch), math.cos(yaw) * level])


def _rotation_from(backwards: Floats) -> Floats:
    if not backwards.any():
        raise ValueError("--camera is in the middle of what is shown: give a --target")
    return Transform3D.looking_at(backwards, (0, 0, 0)).rotation


def _slopes(app: App, given: argparse.Namespace) -> Floats:
    up = math.tan((app.world.get(app.camera, Camera3D) or Camera3D()).fov / 2)
    return np.array([up * given.size[0] / given.size[1], up]) * _FILL


def _place_camera(app: App, eye: Floats, rotation: Floats) -> None:
    """Place the camera, with clip planes and shadows that reach all that there is."""
    lens = app.world.get(app.camera, Camera3D) or Camera3D()
    app.world.set(app.camera, Transform3D(eye, rotation))
    if app.streamer is None and (extent := app.renderer.extent()) is not None:
        furthest = float(np.linalg.norm(extent.center - eye)) + extent.radius
        near = min(lens.near, max(furthest / 2000, 1e-6))
        app.world.set(app.camera, Camera3D(lens.fov, near, max(lens.far, furthest * 2)))
        if 0 < app.lighting.shadow_distance < furthest:
            app.lighting.shadow_distance = furthest


def _fitting_eye(points: Floats, axes: Floats, slopes: Floats) -> Floats:
    """Return the nearest eye that sees all points, with equal margins on opposite sides."""
    middle = points.mean(axis=0)
    local = (points - middle) @ axes
    across, toward = local[:, :2], local[:, 2:]
    high, low = (across + toward * slopes).max(axis=0), (across - toward * slopes).min(axis=0)
    least = float(toward.max() + np.ptp(local, axis=0).max() * 0.02 + 1e-6)
    distance = max(float(((high - low) / (2 * slopes)).max()), least)
    low, high = across.min(axis=0), across.max(axis=0)
    for _ in range(30):  # the further the eye goes one way, the further the picture goes the other
        offset = (low + high) / 2
        seen = (across - offset) / (distance - toward)
        is_short = seen.max(axis=0) + seen.min(axis=0) > 0
        low, high = np.where(is_short, offset, low), np.where(is_short, high, offset)
    return middle + axes @ (*offset, distance)


def _middle(app: App, advice: str) -> Floats:
    points = _shown_points(app, advice)
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _shown_points(app: App, advice: str) -> Floats:
    """Return points whose convex hull is that of all that is drawn, as it is posed."""
    if app.streamer is not None:
        raise ValueError(f"Endless terrain has no middle: {advice}")
    app.world.refresh(finish=True)
    points = np.concatenate([np.empty((0, 3)), *_world_points(app), *_instance_points(app)])
    return points if len(points) else _CORNERS - 0.5


def _world_points(app: App) -> Iterator[Floats]:
    for box in map(chunk_box, app.voxels.chunk_keys()):
        yield _outer_corners(app.voxels.read(box)[None] != 0, np.array([box.lo]))


def _instance_points(app: App) -> Iterator[Floats]:
    world, known = app.world, dict[EntityModel, Floats]()
    for entity in world.new_query(VoxelInstance).entities().tolist():
        instance, at = world.get(entity, VoxelInstance), world.get(entity, Transform3D)
        assert instance is not None and at is not None
        if (model := instance.entity.model) not in known:
            known[model] = _model_corners(model) - model.anchor
        yield _transformed(known[model], at)
    for rows in world.new_query(ModelNode):
        for node in rows.objects(ModelNode):
            yield node.instance.posed_triangles().reshape(-1, 3)
            for primitive in node.instance.primitives:
                if primitive.visible and primitive.mesh.mode != "triangles":
                    yield _transformed(primitive.mesh.positions, primitive.transform)


def _transformed(points: Floats, at: Transform3D) -> Floats:
    matrix = at.matrix()
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _model_corners(model: EntityModel) -> Floats:
    if model.sparse is None:
        return _outer_corners(model.to_array()[None] != 0, np.zeros((1, 3)))
    bricks = model.sparse.bricks.transpose(0, 3, 2, 1)
    return _outer_corners(bricks != 0, model.sparse.coords * BRICK)


def _outer_corners(filled: NDArray[np.bool_], origins: NDArray[Any]) -> Floats:
    """Return the corners of those cells of (n, x, y, z) blocks that may lie on their hull.

    Such a cell is the first or the last of its row along each axis.
    """
    outer = filled.copy()
    for axis in (1, 2, 3):
        before = filled.cumsum(axis=axis, dtype=np.int16)
        outer &= (before == 1) | (before == before.take([-1], axis=axis))
    found = np.argwhere(outer)
    cells = found[:, 1:] + origins[found[:, 0]]
    return (cells[:, None] + _CORNERS).reshape(-1, 3).astype(float)
