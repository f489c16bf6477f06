"""Point and spot lights, binned so that a pixel pays only for those that can reach it.

The view is cut into columns, rows and depth slices, and each of those holds one bit a light. A
pixel ANDs its three masks and walks the bits that are left.
"""

import math
from typing import Any

import numpy as np

from ..ecs import Transform3D, drawn_type
from ..gfx import Floats, PointLight3D, SpotLight3D, View
from ..support import quaternion
from ._buffers import Buffer
from ._stage import Stage

MAX_LIGHTS = 512
BINS = 32  # along each of the three axes
_GROUP = 128  # lights to a texel of masks
LIGHT_DEFINES = (("LIGHT_BINS", BINS),)


def _sides(across: Floats, depth: Floats, radius: Floats, tangent: float) -> Any:
    """Return (BINS, lights): whether each sphere touches each wedge of the view."""
    slopes = np.linspace(-tangent, tangent, BINS + 1)[:, None]
    beyond = (across - slopes * depth) / np.hypot(1, slopes)
    return (beyond[:-1] > -radius) & (beyond[1:] < radius)


class Lights:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        kinds = (PointLight3D, SpotLight3D)
        self._queries = [(kind, stage.world.new_query(kind, Transform3D)) for kind in kinds]
        self._buffer = Buffer(stage.uploads, np.int32, 4, rotating=True)
        stage.root.set_shader_input("u_lights", self._buffer.texture)
        self._seen: list[Any] = []
        self._view: View | None = None
        self.ever_used = False  # stays set, as switching shaders back and forth costs more

    def sync(self, view: View) -> None:
        seen = [
            (
                kind,
                archetype,
                archetype.write_count(kind),
                archetype.write_count(drawn_type(archetype)),
            )
            for kind, query in self._queries
            for archetype in query
        ]
        if seen == self._seen and (view is self._view or not seen):
            return
        self._seen, self._view, self.ever_used = seen, view, True
        lights = np.concatenate([np.empty((0, 12)), *(self._rows(*entry[:2]) for entry in seen)])
        self._upload(view, lights[np.isfinite(lights).all(axis=1) & (lights[:, 3] > 0)])

    def _rows(self, kind: Any, archetype: Any) -> Floats:
        """Return position and range; colour and cone offset; direction times cone scale; a flag."""
        light, at = archetype.get(kind), archetype.get(drawn_type(archetype))
        rows = np.zeros((len(archetype), 12))
        rows[:, :3], rows[:, 3] = at.position - self._stage.origin, np.minimum(light.range, 1e9)
        rows[:, 4:7], rows[:, 7] = np.maximum(light.color * light.intensity[:, None], 0), 1
        rows[:, 11] = light.occluded
        if kind is SpotLight3D:
            outer = np.cos(light.outer_angle)
            sharpness = 1 / np.maximum(np.cos(light.inner_angle) - outer, 1e-3)
            rows[:, 7] = -outer * sharpness
            rows[:, 8:11] = -quaternion.to_matrix(at.rotation)[:, :, 2] * sharpness[:, None]
        return rows

    def _upload(self, view: View, lights: Floats) -> None:
        x, y, back = view.axes @ (lights[:, :3] + self._stage.origin - view.eye).T
        radius, first = lights[:, 3], max(view.near, view.far / 4096)
        per_doubling = BINS / math.log2(view.far / first)
        edges = first * 2 ** (np.arange(BINS + 1)[:, None] / per_doubling)
        edges[0] = 0
        slices = (radius - back > edges[:-1]) & (-radius - back < edges[1:])
        columns, rows = (
            _sides(a, -back, radius, t) for a, t in zip((x, y), view.tangents, strict=True)
        )
        touches = np.stack([columns, rows, slices])
        shown = np.flatnonzero(touches.any(axis=1).all(axis=0))
        nearness = np.sqrt(x * x + y * y + back * back) - radius
        shown = shown[np.argsort(nearness[shown], kind="stable")[:MAX_LIGHTS]]
        if lights[:, 11].any():
            self._stage.volume.expect_occluded_lights()
        occluded = lights[shown[lights[shown, 11] > 0], :4]
        occluded[:, :3] += self._stage.origin
        self._stage.volume.occluded_lights = occluded
        groups = -(-len(shown) // _GROUP)
        bits = np.zeros((3 * BINS, groups * _GROUP), bool)
        bits[:, : len(shown)] = touches.reshape(3 * BINS, -1)[:, shown]
        masks = np.packbits(bits, axis=1, bitorder="little").ravel().view(np.int32)
        values = lights[shown].astype(np.float32).ravel().view(np.int32)
        self._buffer.fill(np.concatenate([masks, values]).reshape(-1, 4))
        uniforms = self._stage.uniforms
        uniforms["light_bins"] = (
            1 / view.size[0],
            1 / view.size[1],
            math.log2(first),
            per_doubling,
        )
        uniforms["light_count"] = (groups,)
