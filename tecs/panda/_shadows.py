"""Cascaded sun shadows that hold still.

Each cascade is a square, seen from the sun, around the bounding sphere of a slice of the view. Its
size does not depend on where the camera looks and its centre is snapped to whole texels in world
space, so edges do not crawl. Shadows fall only behind casters, so once a slice is larger than all
the casters together, one square around the casters serves for the rest of the view.
"""

import math
from typing import Any

import numpy as np
from panda3d import core as p3d

from ..gfx import Extent, Floats, View
from ._buffers import close_target, render_target
from ._stage import CASCADE_PASSES, Stage

_SLICE_GROWTH = 3.2  # each slice ends this many times further away than the one before
_MARGIN = 8  # texels kept free at the border, for snapping and filtering


def _sun_axes(towards_sun: Floats) -> Floats:
    x, y, z = towards_sun
    level = math.hypot(x, z)
    rx, rz = (z / level, -x / level) if level > 1e-6 else (1.0, 0.0)
    return np.array([(rx, 0, rz), (y * rz, z * rx - x * rz, -y * rx), (x, y, z)])


def _stepped(size: float) -> float:
    """Round up to a power of 2 ** (1 / 4), so that moving casters seldom resize a square."""
    return float(2 ** (math.ceil(4 * math.log2(max(size, 1e-6))) / 4))


def _projection(half: float, depth: float) -> Any:
    """Return the orthographic projection of a square, from 0 to `depth` down -Z.

    Panda3D takes any matrix with a small determinant for singular, and that of a large box is tiny.
    Scaling all of it, w too, projects alike; a power of two does so to the last bit.
    """
    w = 2.0 ** round(math.log2(half * half * depth / 2) / 4)
    return p3d.LMatrix4f(w / half, 0, 0, 0, 0, w / half, 0, 0, 0, 0, -2 * w / depth, 0, 0, 0, -w, w)


def fit_squares(
    view: View, axes: Floats, casters: Extent, distance: float, count: int, texels: int
) -> list[tuple[float, float, float]]:
    """Return up to `count` squares as (x, y, half side), in world units along the sun's axes."""
    middle = axes[:2] @ casters.center
    reach = _stepped(float((np.abs(axes[:2]) @ (casters.hi - casters.lo)).max()) / 2)
    eye, forward = axes[:2] @ view.eye, axes[:2] @ -view.axes[2]
    spread = view.tangents[0] ** 2 + view.tangents[1] ** 2
    squares, near = [], 0.0
    for i in range(count):
        far = min(distance, view.far) / _SLICE_GROWTH ** (count - 1 - i)
        depth = min((near + far) / 2 * (1 + spread), far)
        radius = math.sqrt((far - depth) ** 2 + far * far * spread)
        covers_all = reach <= radius
        x, y = middle if covers_all else eye + forward * depth
        half = min(reach, radius) * texels / (texels - 2 * _MARGIN)
        texel = 2 * half / texels
        squares.append((round(x / texel) * texel, round(y / texel) * texel, half))
        if covers_all:
            break
        near = far
    return squares


class Shadows:
    """One depth atlas with a column and a camera for each cascade."""

    def __init__(self, stage: Stage, window: Any, count: int, texels: int) -> None:
        self._stage, self._count, self._texels = stage, count, texels
        stage.has_shadows = True
        size = (texels * count, texels)
        self.target, atlas = render_target(window, "shadows", size, -40, depth_bits=24)
        atlas.minfilter = atlas.magfilter = p3d.SamplerState.FT_shadow
        stage.root.set_shader_input("u_shadow_atlas", atlas)
        both_sides = p3d.CullFaceAttrib.make(p3d.CullFaceAttrib.M_cull_none)
        self._regions = []
        for i in range(count):
            camera = p3d.Camera(f"cascade {i}", p3d.MatrixLens())
            camera.get_lens().coordinate_system = p3d.CS_yup_right
            camera.camera_mask = CASCADE_PASSES[i]
            camera.initial_state = p3d.RenderState.make(both_sides, 1000)
            stage.programs.set_camera(camera, (("SHADOW_PASS", 1),), overrides=True)
            region = self.target.make_display_region(i / count, (i + 1) / count, 0, 1)
            region.camera = stage.root.attach_new_node(camera)
            region.set_clear_depth_active(True)
            self._regions.append(region)
        # For culling copies: the sun's right and up, and each square about the render origin.
        self.axes: Floats = np.zeros((2, 3))
        self.squares: list[tuple[float, float, float]] = []

    def fit(self, view: View, towards_sun: Floats, casters: Extent | None, distance: float) -> None:
        stage, axes = self._stage, _sun_axes(towards_sun)
        self.axes, self.squares = axes[:2], []
        if casters is not None and distance > 0:
            ox, oy, oz = axes @ stage.origin
            squares = fit_squares(view, axes, casters, distance, self._count, self._texels)
            self.squares = [(x - ox, y - oy, half) for x, y, half in squares]
            span = _stepped(float(np.abs(axes[2]) @ (casters.hi - casters.lo)) + squares[0][2] / 8)
            step = span / 16
            top = (round(float(axes[2] @ casters.center) / step) + 9) * step - oz
            self._aim(axes, top, 18 * step)
        for i, region in enumerate(self._regions):
            region.active = i < len(self.squares)
        stage.uniforms["shadow"] = (len(self.squares), distance, 1 / self._texels, 1 / self._count)

    def _aim(self, axes: Floats, top: float, depth: float) -> None:
        uniforms = self._stage.uniforms
        uniforms["shadow_right"], uniforms["shadow_up"] = (*axes[0], top), (*axes[1], 1 / depth)
        matrix = np.eye(4)
        matrix[:3, :3] = axes
        for i, (x, y, half) in enumerate(self.squares):
            uniforms["cascades"][i] = (x, y, 0.5 / half, 2 * half / self._texels)
            matrix[3, :3] = (x, y, top) @ axes
            camera = self._regions[i].camera
            camera.set_mat(p3d.LMatrix4f(*matrix.ravel().tolist()))
            camera.node().get_lens().user_mat = _projection(half, depth)

    def close(self) -> None:
        self._stage.has_shadows = False
        for region in self._regions:
            self._stage.programs.forget_camera(region.camera.node())
            region.camera.remove_node()
        close_target(self.target)
