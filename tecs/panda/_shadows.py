"""Cascaded sun shadows that hold still.

Each cascade is a square, seen from the sun, around the bounding sphere of a slice of the view. Its
size does not depend on where the camera looks and its centre is snapped to whole texels in world
space, so edges do not crawl. Shadows fall only behind casters, so once a slice is larger than all
the casters together, one square around the casters serves for the rest of the view.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from panda3d import core as p3d

from ..gfx import Extent, Floats, View
from ._buffers import close_target, render_target
from ._cascade import Cascade
from ._stage import Square, Stage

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
) -> list[Square]:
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


class _Fit(NamedTuple):
    """In world units along the sun's axes."""

    squares: list[Square]
    top: float = 0.0
    depth: float = 0.0


def _overlaps(square: Square, axes: Floats, box: Extent) -> bool:
    reach = np.abs(axes[:2]) @ (box.hi - box.lo) / 2
    return bool((np.abs(axes[:2] @ box.center - square[:2]) <= square[2] + reach).all())


class Shadows:
    """One depth atlas with a column and a camera for each cascade."""

    def __init__(self, stage: Stage, window: Any, count: int, texels: int) -> None:
        self._stage, self._window, self._count, self._texels = stage, window, count, texels
        stage.has_shadows = True
        self._size = (texels * count, texels)
        self.target, atlas = render_target(window, "shadows", self._size, -40, depth_bits=24)
        atlas.minfilter = atlas.magfilter = p3d.SamplerState.FT_shadow
        stage.root.set_shader_input("u_shadow_atlas", atlas)
        self._cascades = [Cascade(stage, self.target, i, count) for i in range(count)]
        self._kept: tuple[Any, Any] | None = None  # the second atlas, made when it is first needed
        self._fit = _Fit([])
        self._frame_of: tuple[float, ...] = ()  # the sun and the origin that the fit is for
        self._view: View | None = None
        self._drawn_from: View | None = None
        # For culling: the sun's right, up and back, and each square about the render origin.
        self.axes: Floats = np.zeros((3, 3))
        self.squares: list[Square] = []

    def fit(self, view: View, towards_sun: Floats, casters: Extent | None, distance: float) -> None:
        stage, axes, fit = self._stage, _sun_axes(towards_sun), _Fit([])
        frame_of = (*towards_sun, *stage.origin)
        if casters is not None and distance > 0:
            squares = fit_squares(view, axes, casters, distance, self._count, self._texels)
            span = _stepped(float(np.abs(axes[2]) @ (casters.hi - casters.lo)) + squares[0][2] / 8)
            step = span / 16
            fit = _Fit(
                squares, (round(float(axes[2] @ casters.center) / step) + 9) * step, 18 * step
            )
            if frame_of == self._frame_of and view is self._view and self._serves(fit, casters):
                fit = self._fit
        same_depths = frame_of == self._frame_of and fit[1:] == self._fit[1:]
        for i, cascade in enumerate(self._cascades):
            if not same_depths or fit.squares[i : i + 1] != self._fit.squares[i : i + 1]:
                cascade.reset(in_use=i < len(fit.squares))
        self.axes, self._fit, self._frame_of, self._view = axes, fit, frame_of, view
        ox, oy, oz = axes @ stage.origin
        self.squares = [(x - ox, y - oy, half) for x, y, half in fit.squares]
        if self.squares:
            self._aim(axes, fit.top - oz, fit.depth)
        stage.uniforms["shadow"] = (len(self.squares), distance, 1 / self._texels, 1 / self._count)

    def _serves(self, new: _Fit, casters: Extent) -> bool:
        """Return whether the present fit is as fine as a new one, and still holds all casters.

        A mover that is outside the still casters shifts their common box a little in every frame,
        and nothing could be kept if the fit followed that.
        """
        old, axes = self._fit, self.axes
        if not self._stage.still_casters.any or len(old.squares) != len(new.squares):
            return False
        (x, y, half), wanted = old.squares[-1], new.squares[-1]
        if old.squares[:-1] != new.squares[:-1] or (half, old.depth) != (wanted[2], new.depth):
            return False
        middle, reach = axes @ casters.center, np.abs(axes) @ (casters.hi - casters.lo) / 2
        ends = np.abs(middle - (x, y, old.top - old.depth / 2)) + reach
        inner = half * (1 - 2 * (_MARGIN - 1) / self._texels)
        holds_across = (x, y) == wanted[:2] or ends[:2].max() <= inner
        return bool(holds_across and ends[2] <= old.depth * 17 / 36)

    def _aim(self, axes: Floats, top: float, depth: float) -> None:
        uniforms = self._stage.uniforms
        uniforms["shadow_right"], uniforms["shadow_up"] = (*axes[0], top), (*axes[1], 1 / depth)
        matrix = np.eye(4)
        matrix[:3, :3] = axes
        for i, (x, y, half) in enumerate(self.squares):
            uniforms["cascades"][i] = (x, y, 0.5 / half, 2 * half / self._texels)
            matrix[3, :3] = (x, y, top) @ axes
            self._cascades[i].camera.set_mat(p3d.LMatrix4f(*matrix.ravel().tolist()))
            self._cascades[i].lens.user_mat = _projection(half, depth)

    def begin_frame(self) -> None:
        """Choose what each cascade draws. A frame may sync many times, but is drawn once."""
        still = self._stage.still_casters
        changes = still.take_changes()
        # A window that is minimized draws nothing, and so keeps nothing.
        may_keep = still.any and changes is not None and self._window.is_active()
        is_quiet, self._drawn_from = self._view is self._drawn_from, self._view
        is_drawing = False
        for cascade, square in zip(self._cascades, self._fit.squares, strict=False):
            if not may_keep or any(_overlaps(square, self.axes, box) for box in changes or ()):
                cascade.reset()
            elif cascade.begin_frame(is_quiet=is_quiet):
                self._kept = self._kept or render_target(
                    self._window, "kept shadows", self._size, -41, depth_bits=24
                )
                cascade.keep(*self._kept)
                is_drawing = True
        if self._kept is not None:
            self._kept[0].active = is_drawing

    def close(self) -> None:
        self._stage.has_shadows = False
        for cascade in self._cascades:
            cascade.close()
        close_target(self.target)
        if self._kept is not None:
            close_target(self._kept[0])
