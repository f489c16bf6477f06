"""Point and spot lights, binned so that a pixel pays only for those that can reach it.

The view is cut into columns, rows and depth slices, and each of those holds one bit a light. A
pixel ANDs its three masks and walks the bits that are left.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ..ecs import Archetype, Transform3D, drawn_type
from ..gfx import Floats, PointLight3D, SpotLight3D, View
from ..support import filler, lazy_module, quaternion
from ._buffers import Buffer
from ._light_layout import BINS, COLOR, CONE, CONE_OFFSET, GROUP, OCCLUDED, RANGE, WORDS
from ._stage import Stage

if TYPE_CHECKING:
    from . import _light_kernels
else:
    _light_kernels = lazy_module(f"{__package__}._light_kernels")

MAX_LIGHTS = 512
LIGHT_DEFINES = (("LIGHT_BINS", BINS),)
_NO_LIGHTS = np.empty((0, WORDS))
_FIRST = np.zeros(1, np.intp)
_NO_SPHERES = np.empty((0, COLOR))


class _Rows:
    """The rows of one archetype's lights of one kind. Their places are in world space."""

    def __init__(self, kind: type, archetype: Archetype) -> None:
        self._kind, self._archetype, self._placed_by = kind, archetype, drawn_type(archetype)
        self._light_writes = self._place_writes = -1
        self._sharpness: Floats = np.empty(0)
        self.rows, self.any_occluded = _NO_LIGHTS, False
        self.is_lit = False  # whether any of them is on

    def update(self) -> bool:
        """Return whether anything has changed."""
        archetype = self._archetype
        writes = archetype.write_count(self._kind), archetype.write_count(self._placed_by)
        if writes == (self._light_writes, self._place_writes):
            return False
        if writes[0] != self._light_writes:
            self._describe(archetype.get(self._kind))
        self._light_writes, self._place_writes = writes
        if not self.is_lit:
            return True
        position, rotation, _ = archetype.arrays(self._placed_by)
        self.rows[:, :RANGE] = position[: len(archetype)]
        if self._kind is SpotLight3D:
            back = quaternion.to_matrix(rotation[: len(archetype)])[:, :, 2]
            self.rows[:, CONE:OCCLUDED] = -back * self._sharpness[:, None]
        return True

    def _describe(self, light: Any) -> None:
        rows = self.rows = np.zeros((len(self._archetype), WORDS))
        rows[:, RANGE] = np.minimum(light.range, 1e9)
        rows[:, COLOR:CONE_OFFSET] = np.maximum(light.color * light.intensity[:, None], 0)
        rows[:, CONE_OFFSET] = 1
        rows[:, OCCLUDED] = light.occluded
        self.is_lit = bool(rows[:, COLOR:CONE_OFFSET].any())
        self.any_occluded = bool(light.occluded.any())
        if self._kind is SpotLight3D:
            outer = np.cos(light.outer_angle)
            self._sharpness = 1 / np.maximum(np.cos(light.inner_angle) - outer, 1e-3)
            rows[:, CONE_OFFSET] = -outer * self._sharpness


class Lights:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        kinds = (PointLight3D, SpotLight3D)
        self._queries = [(kind, stage.world.new_query(kind, Transform3D)) for kind in kinds]
        self._matches = [query.archetypes for _, query in self._queries]
        self._buffer = Buffer(stage.uploads, np.int32, 4, rotating=True)
        stage.root.set_shader_input("u_lights", self._buffer.texture)
        stage.world.add_warm_up(warm_up)
        self._parts: dict[tuple[type, Archetype], _Rows] = {}
        self._view: View | None = None
        self._camera = np.empty((4, 3))
        self._fill_camera = filler(self._camera)
        self._fill_uniforms = stage.uniforms.filler("light_bins", 2)
        self._bins, self._nearness = np.empty((0, 3), np.int64), np.empty(0)
        self._shown = 0
        self.ever_used = False  # stays set, as switching shaders back and forth costs more

    def sync(self, view: View) -> None:
        if not any(self._matches):
            return
        present = [(kind, a) for kind, query in self._queries for a in query.archetypes if len(a)]
        if not (present or self._parts):
            return
        is_changed = present != list(self._parts)
        if is_changed:
            self._parts = {key: self._parts.get(key) or _Rows(*key) for key in present}
        for part in self._parts.values():
            is_changed |= part.update()
            if part.any_occluded:
                self._stage.volume.expect_occluded_lights()
        if is_changed or view is not self._view:
            self._view, self.ever_used = view, True
            rows = [part.rows for part in self._parts.values() if part.is_lit]
            if len(rows) == 1:
                self._show(view, rows[0])
            elif rows or self._shown:
                self._show(view, np.concatenate([_NO_LIGHTS, *rows]))

    def _show(self, view: View, lights: Floats) -> None:
        stage, first = self._stage, float(max(view.near, view.far / 4096))
        per_doubling, local = BINS / math.log2(view.far / first), stage.local_view(view)
        self._fill_camera(*local.right, *local.up, *local.back, *view.eye.tolist())
        if len(self._nearness) != len(lights):
            self._bins, self._nearness = np.empty((len(lights), 3), np.int64), np.empty(len(lights))
        bins, nearness = self._bins, self._nearness
        lens = *local.tangents, first, 2 ** (1 / per_doubling)
        shown = _light_kernels.bin_lights(lights, self._camera, lens, bins, nearness)
        if not (shown or self._shown):
            return
        self._shown = shown = min(shown, MAX_LIGHTS)
        order = (nearness.argsort(kind="stable") if len(lights) > 1 else _FIRST)[:shown]
        groups = -(-shown // GROUP)
        self._buffer.fit(3 * BINS * groups + shown * WORDS // 4)
        words = self._buffer.array.reshape(-1)
        occluded: Floats = _NO_SPHERES
        if _light_kernels.pack_lights(
            lights, bins, order, stage.origin, words, words.view(np.float32)
        ):
            occluded = lights[order[lights[order, OCCLUDED] > 0], :COLOR]
        self._buffer.upload()
        stage.volume.occluded_lights = occluded
        width, height = view.size
        self._fill_uniforms(1 / width, 1 / height, math.log2(first), per_doubling, groups, 0, 0, 0)


def warm_up() -> None:
    bins, words = np.empty((0, 3), np.int64), np.empty(0, np.int32)
    _light_kernels.bin_lights(_NO_LIGHTS, np.zeros((4, 3)), (1.0, 1.0, 1.0, 2.0), bins, np.empty(0))
    order = np.empty(0, np.intp)
    _light_kernels.pack_lights(_NO_LIGHTS, bins, order, np.zeros(3), words, words.view(np.float32))
