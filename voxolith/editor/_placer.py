"""The tool that puts models into the scene, with a preview under the pointer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tecs import Transform3D
from tecs.panda.plugins import Floats, Ray
from tecs.support import quaternion

from .. import Entity, instance_transform, orientation_yaw
from ..scene.cells import MIRROR_X, MIRROR_Z, QUARTERS, combined
from ._context import Context
from ._ghost import Ghost
from ._gizmo import Gizmo
from ._sketch import Sketch, box_edges

_PREVIEW = (0.3, 0.8, 1.0, 1.0)


def on_plane(ray: Ray, axis: int, level: float) -> Floats | None:
    """Return where a ray crosses the plane on which one coordinate is `level`."""
    slope = ray.direction[axis]
    distance = (level - ray.origin[axis]) / slope if slope else -1.0
    if not 0 < distance < ray.far:
        return None
    point: Floats = ray.origin + ray.direction * distance
    point[axis] = level
    return point


class Placer:
    """A voxel model becomes a stamp or an instance; a glTF model is always an instance."""

    def __init__(
        self, editor: Context, sketch: Sketch, gizmo: Gizmo, take_up: Callable[[], None]
    ) -> None:
        self._editor, self._sketch, self._gizmo, self._take_up = editor, sketch, gizmo, take_up
        self.source: Path | None = None
        self.orientation, self.scale, self.as_stamp = 0, 1.0, True
        self.is_voxel = True
        self._ghost = Ghost(editor)
        self._shown: object = None
        self._outline: tuple[object, Floats] = (None, np.empty((0, 2, 3)))

    def choose(self, source: Path) -> None:
        """Take up a model. Raises AssetError if it cannot be read."""
        self.is_voxel = isinstance(self._editor.session.asset(source), Entity)
        if source != self.source:
            self.source, self.scale, self.orientation = source, 1.0, 0
        self._take_up()

    @property
    def stamps(self) -> bool:
        return self.is_voxel and self.as_stamp

    def turn(self) -> None:
        self.orientation = combined(self.orientation, 1)

    def mirror(self, axis: str = "x") -> None:
        """Mirror the model in its own x, or its own z, which is that and half a turn."""
        self.orientation ^= MIRROR_X if axis == "x" else MIRROR_Z

    def hide(self) -> None:
        self._ghost.hide()
        self._shown = None
        self._sketch.erase("placed")

    def update(self, ray: Ray, *, clicked: bool) -> None:
        editor, source = self._editor, self.source
        if source is None or (point := self._point(ray)) is None:
            self.hide()
            return
        if (asset := editor.attempt(editor.session.asset, source)) is None:
            self.source = None
            return
        at = self._transform(asset, point)
        if (shown := (id(asset), *point, self.orientation, self.scale, self.stamps)) != self._shown:
            self._shown = shown
            self._preview(asset, at)
        if clicked:
            editor.attempt(self._place, source, point, at)

    def _point(self, ray: Ray) -> Floats | None:
        hit = self._editor.app.raycast(ray.origin, ray.direction, ray.far)
        point = hit.position if hit else on_plane(ray, 1, 0.0)
        if point is None:
            return None
        gizmo = self._gizmo
        if self.stamps:
            return np.floor(point + (hit.normal / 2 if hit and hit.cell else (0, 0.5, 0)))
        if gizmo.snap:
            point, step = point.copy(), gizmo.steps["Move"]
            point[::2] = (point[::2] / step).round() * step
        return point.round(4) + 0.0

    def _transform(self, asset: Any, point: Floats) -> Transform3D:
        if self.stamps:
            return instance_transform(asset, point.astype(int).tolist(), self.orientation)
        yaw, mirror = orientation_yaw(self.orientation)
        scale = np.array([-1 if mirror else 1, 1, 1]) * self.scale
        return Transform3D(point, quaternion.from_axis_angle((0, 1, 0), yaw), scale)

    def _preview(self, asset: Any, at: Transform3D) -> None:
        if self._outline[0] is not asset:
            if isinstance(asset, Entity):
                lo = -np.array(asset.model.anchor)
                self._outline = (asset, box_edges(lo, lo + asset.model.size))
            else:
                corners = asset.new_instance().posed_triangles().reshape(-1, 3)
                corners = corners if len(corners) else np.zeros((1, 3))
                self._outline = (asset, box_edges(corners.min(axis=0), corners.max(axis=0)))
        edges = self._outline[1] * at.scale @ quaternion.to_matrix(at.rotation).T + at.position
        self._sketch.draw("placed", edges, _PREVIEW)
        if isinstance(asset, Entity):
            self._ghost.show(asset, at)

    def _place(self, source: Path, point: Floats, at: Transform3D) -> None:
        session = self._editor.session
        if self.stamps:
            session.select(session.add_stamp(source, point.astype(int).tolist(), self.orientation))
            return
        values: dict[str, Any] = {}
        if turns := self.orientation & QUARTERS:
            values["yaw_degrees"] = (180 - 90 * turns) % 360 - 180
        if (at.scale != 1).any():
            values["scale"] = [self.scale * sign for sign in np.sign(at.scale).tolist()]
        session.select(session.add_instance(source, point.tolist(), **values))
