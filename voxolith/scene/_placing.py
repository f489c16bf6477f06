"""Between an item's keys (cells and degrees) and a `Transform3D`."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D
from tecs.support import quaternion

from ..components import instance_transform
from ..model import Entity
from ._file import Entry
from ._schema import number, point, several

_ANGLES = ("yaw_degrees", "pitch_degrees", "roll_degrees")
_KEPT = ("name", "source", "anchor", "kind", "edits")  # when a stamp and an instance are switched


def transform_of(entry: Entry, asset: object) -> Transform3D:
    """Return where an item stands. It is rolled about Z, pitched about X, then yawed about Y."""
    if entry.kind == "stamp":
        assert isinstance(asset, Entity)
        return instance_transform(asset, entry["origin"], entry["orientation"])
    y, x, z = (math.radians(entry[key]) / 2 for key in _ANGLES)
    sx, sy, sz, cx, cy, cz = (f(a) for f in (math.sin, math.cos) for a in (x, y, z))
    rotation = (
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    )
    return Transform3D(entry["position"], rotation, entry.get("scale") or (1, 1, 1))


def _tidy(values: Any) -> tuple[float, ...]:
    """Drop the digits that are only float32's noise."""
    return tuple(float(f"{value:.6g}") for value in values)


def _angles(rotation: ArrayLike) -> dict[str, float]:
    if not any(turn := several(4, number(), "a quaternion")(rotation)):
        raise ValueError("A rotation is a quaternion that is not zero")
    m = quaternion.to_matrix(turn)
    level = math.hypot(m[1, 0], m[1, 1])
    yaw, roll = math.atan2(m[0, 2], m[2, 2]), math.atan2(m[1, 0], m[1, 1])
    if level < 1e-5:
        yaw, roll = math.atan2(-m[2, 0], m[0, 0]), 0.0
    angles = (yaw, math.atan2(-m[1, 2], level), roll)
    return {key: round(math.degrees(a), 4) for key, a in zip(_ANGLES, angles, strict=True)}


def nearest_orientation(asset: Entity, rotation: ArrayLike, scale: ArrayLike) -> int:
    wanted = quaternion.to_matrix(rotation) * np.sign(scale)
    turns = [instance_transform(asset, (0, 0, 0), o).matrix()[:3, :3] for o in range(8)]
    mirrored = np.linalg.det(wanted) < 0
    return max(range(4 * mirrored, 4 * mirrored + 4), key=lambda o: (turns[o] * wanted).sum())


def _origin(asset: Entity, position: ArrayLike, orientation: int) -> list[int]:
    fraction = instance_transform(asset, (0, 0, 0), orientation).position
    return [math.floor(part + 0.5) for part in point(position) - fraction]


def placed(entry: Entry, asset: object, position: Any, rotation: Any, scale: Any) -> Entry:
    """Return an item with those of the three that are not None. A stamp snaps to the grid."""
    values: dict[str, Any] = {} if rotation is None else _angles(rotation)
    if scale is not None:
        scale = _tidy(point(np.broadcast_to(scale, 3)))
    if entry.kind == "stamp":
        assert isinstance(asset, Entity)
        now = transform_of(entry, asset)
        turn = now.rotation if rotation is None else rotation
        o = nearest_orientation(asset, turn, now.scale if scale is None else scale)
        at = now.position if position is None else position
        return entry.changed(origin=_origin(asset, at, entry["orientation"]), orientation=o)
    if position is not None:
        values["position"] = [round(part, 9) for part in point(position)]
    if scale is not None and entry.kind == "instance":
        values["scale"] = scale
    return entry.changed(**values)


def switched(entry: Entry, asset: object, order: int) -> Entry:
    """Return a stamp as an instance that covers the same cells, or the nearest reverse."""
    if not isinstance(asset, Entity):
        raise ValueError("Only a .vox model can be a stamp")
    at = transform_of(entry, asset)
    kept = {key: value for key, value in entry.values.items() if key in _KEPT}
    if entry.kind == "stamp":
        other = Entry("instance", kept, order, entry.patch).changed(hidden=entry["hidden"])
        return placed(other, asset, at.position, at.rotation, at.scale)
    o = nearest_orientation(asset, at.rotation, at.scale)
    if not np.allclose(np.abs(at.scale), 1, atol=1e-3):
        raise ValueError("A stamp has one voxel a cell: set the scale to 1 first")
    if at.matrix()[1, 1] < 0.99:
        raise ValueError("A stamp stands upright: set the pitch and roll to 0 first")
    if entry["components"]:
        raise ValueError(f"A stamp has no components: remove {', '.join(entry['components'])}")
    origin = _origin(asset, at.position, o)
    other = Entry("stamp", kept, order, entry.patch)
    return other.changed(origin=origin, orientation=o, hidden=entry["hidden"])
