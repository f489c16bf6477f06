"""Between an item's keys (cells and degrees) and its pose within its parent."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs.support import quaternion

from ..components import instance_transform
from ..model import Entity, orientation_yaw
from ..world import Cell
from ._checks import number, point, several
from ._entry import Entry
from ._orientations import MIRROR_X
from ._poses import Pose

_ANGLES = ("yaw_degrees", "pitch_degrees", "roll_degrees")
# When a stamp and an instance are switched.
_KEPT = ("name", "parent", "source", "part", "frame", "anchor", "kind", "edits")
_ORIENTATIONS = [
    Pose(rotation=(0, math.sin(yaw / 2), 0, math.cos(yaw / 2)), scale=(-1 if mirror else 1, 1, 1))
    for yaw, mirror in map(orientation_yaw, range(8))
]
_ORIENTED_AXES = np.array([pose.axes() for pose in _ORIENTATIONS])


def stamp_pose(asset: Entity, origin: Cell, orientation: int) -> Pose:
    return _ORIENTATIONS[orientation].moved(instance_transform(asset, origin, orientation).position)


def pose_of(entry: Entry, asset: object, fit: float = 1.0) -> Pose:
    """Return where an item stands. It is rolled about Z, pitched about X, then yawed about Y."""
    if entry.kind == "stamp":
        assert isinstance(asset, Entity)
        return stamp_pose(asset, entry["origin"], entry["orientation"])
    y, x, z = (math.radians(entry[key]) / 2 for key in _ANGLES)
    sx, sy, sz, cx, cy, cz = (f(a) for f in (math.sin, math.cos) for a in (x, y, z))
    rotation = (
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    )
    scale = entry.get("scale") or entry.get("size") or (1.0, 1.0, 1.0)
    return Pose(entry["position"], rotation, tuple(part * fit for part in scale))


def _tidy(values: Any) -> tuple[float, ...]:
    """Drop the digits that are only float32's noise."""
    return tuple(float(f"{value:.6g}") for value in values)


def checked_rotation(rotation: ArrayLike) -> tuple[float, ...]:
    if not any(turn := several(4, number(), "a quaternion")(rotation)):
        raise ValueError("A rotation is a quaternion that is not zero")
    return tuple(part / math.hypot(*turn) for part in turn)


def _angles(rotation: ArrayLike) -> dict[str, float]:
    m = quaternion.to_matrix(checked_rotation(rotation))
    level = math.hypot(m[1, 0], m[1, 1])
    yaw, roll = math.atan2(m[0, 2], m[2, 2]), math.atan2(m[1, 0], m[1, 1])
    if level < 1e-5:
        yaw, roll = math.atan2(-m[2, 0], m[0, 0]), 0.0
    angles = (yaw, math.atan2(-m[1, 2], level), roll)
    return {key: round(math.degrees(a), 4) for key, a in zip(_ANGLES, angles, strict=True)}


def _nearest_orientation(rotation: ArrayLike, scale: ArrayLike) -> int:
    wanted = quaternion.to_matrix(rotation) * np.sign(scale)
    first = MIRROR_X if np.linalg.det(wanted) < 0 else 0
    return first + int((_ORIENTED_AXES[first : first + 4] * wanted).sum(axis=(1, 2)).argmax())


def _origin(asset: Entity, position: ArrayLike, orientation: int) -> Cell:
    fraction = instance_transform(asset, (0, 0, 0), orientation).position
    x, y, z = (math.floor(part + 0.5) for part in np.subtract(position, fraction))
    return x, y, z


def on_cells(asset: Entity, pose: Pose) -> tuple[Cell, int]:
    """Return the origin and the orientation of the stamp that is nearest to a pose."""
    orientation = _nearest_orientation(pose.rotation, pose.scale)
    return _origin(asset, pose.position, orientation), orientation


def on_grid(pose: Pose) -> Pose:
    """Return the nearest pose that can hold stamps."""
    cell = np.floor(np.add(pose.position, 0.5))
    return _ORIENTATIONS[_nearest_orientation(pose.rotation, pose.scale)].moved(cell)


def placed(
    entry: Entry, asset: object, position: Any, rotation: Any, scale: Any, fit: float = 1.0
) -> Entry:
    """Return an item with those of the three that are not None.

    A stamp snaps to the grid, and keeps its origin as it turns.
    """
    values: dict[str, Any] = {} if rotation is None else _angles(rotation)
    if scale is not None:
        scale = _tidy(np.divide(point(np.broadcast_to(scale, 3)), fit))
    if entry.kind == "stamp":
        assert isinstance(asset, Entity)
        now = pose_of(entry, asset)
        turn = now.rotation if rotation is None else rotation
        orientation = _nearest_orientation(turn, now.scale if scale is None else scale)
        at = now.position if position is None else point(position)
        return entry.changed(
            origin=_origin(asset, at, entry["orientation"]), orientation=orientation
        )
    if position is not None:
        values["position"] = [round(part, 9) for part in point(position)]
    if scale is not None and entry.kind in ("instance", "group"):
        values["scale"] = scale
    elif scale is not None and entry.kind == "sensor":
        values["size"] = np.abs(scale)
    return entry.changed(**values)


def posed(entry: Entry, asset: object, pose: Pose, fit: float = 1.0) -> Entry:
    """Return an item at a pose. Keys that already suit it stay as they were written."""
    if entry.kind == "stamp":
        assert isinstance(asset, Entity)
        origin, orientation = on_cells(asset, pose)
        return entry.changed(origin=origin, orientation=orientation)
    now = pose_of(entry, asset, fit)
    if now._replace(position=pose.position).is_near(pose):
        return placed(entry, asset, pose.position, None, None)
    rotation = pose.rotation if entry.get("scale") else pose.unscaled().rotation
    return placed(entry, asset, pose.position, rotation, pose.scale, fit)


def switched(entry: Entry, asset: object, pose: Pose, order: int) -> Entry:
    """Return a stamp as an instance, or the reverse, not yet placed. `pose` is in the world."""
    if not isinstance(asset, Entity):
        raise ValueError("Only a .vox model can be a stamp")
    kept = {key: value for key, value in entry.values.items() if key in _KEPT}
    if entry.kind == "stamp":
        return Entry("instance", kept, order, entry.patch).changed(hidden=entry["hidden"])
    if not np.allclose(np.abs(pose.scale), 1, atol=1e-3):
        raise ValueError("A stamp has one voxel a cell: set the scale to 1 first")
    if pose.axes()[1, 1] < 0.99:
        raise ValueError("A stamp stands upright: set the pitch and roll to 0 first")
    if entry["components"]:
        raise ValueError(f"A stamp has no components: remove {', '.join(entry['components'])}")
    return Entry("stamp", kept, order, entry.patch).changed(hidden=entry["hidden"])
