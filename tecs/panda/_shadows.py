"""Cascaded sun shadows that hold still.

Each cascade is a square, seen from the sun, around the bounding sphere of a slice of the view. Its
size does not depend on where the camera looks and its centre is snapped to whole texels in world
space, so edges do not crawl. Shadows fall only behind casters, so once a slice is larger than all
the casters together, one square around the casters serves for the rest of the view.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from panda3d import core as p3d

from ..gfx import Extent, Floats, View
from ._buffers import close_target, render_target
from ._cascade import Cascade
from ._stage import Square, Stage

_SLICE_GROWTH = 3.2  # each slice ends this many times further away than the one before
_MARGIN = 8  # texels kept free at the border, for snapping and filtering


Vector = Sequence[float]


class _Spread(NamedTuple):
    """A box as the sun sees it: its middle and its size along the sun's right, up and back."""

    middle: Vector
    size: Vector


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _sun_axes(towards_sun: Vector) -> Floats:
    x, y, z = towards_sun
    level = math.hypot(x, z)
    rx, rz = (z / level, -x / level) if level > 1e-6 else (1.0, 0.0)
    return np.array([(rx, 0, rz), (y * rz, z * rx - x * rz, -y * rx), (x, y, z)])


def _spread(box: Extent, axes: Sequence[Vector]) -> _Spread:
    (x0, y0, z0), (x1, y1, z1) = box.lo.tolist(), box.hi.tolist()
    center, size = ((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), (x1 - x0, y1 - y0, z1 - z0)
    middle = [_dot(axis, center) for axis in axes]
    return _Spread(middle, [_dot((abs(x), abs(y), abs(z)), size) for x, y, z in axes])


def _stepped(size: float) -> float:
    """Round up to a power of 2 ** (1 / 4), so that moving casters seldom resize a square."""
    return float(2 ** (math.ceil(4 * math.log2(max(size, 1e-6))) / 4))


class _Slice(NamedTuple):
    """A cascade's share of the view. With no `depth`, its square is round all of the casters."""

    depth: float | None  # of its middle
    half: float  # a side of its square
    texel: float


class _Plan:
    """All of a fit that holds wherever the camera goes and however it turns."""

    def __init__(
        self, view: View, casters: _Spread, distance: float, count: int, texels: int
    ) -> None:
        self.casters = casters
        reach = _stepped(max(casters.size[:2]) / 2)
        spread = view.tangents[0] ** 2 + view.tangents[1] ** 2
        self._slices, near = [], 0.0
        for i in range(count):
            far = min(distance, view.far) / _SLICE_GROWTH ** (count - 1 - i)
            depth = min((near + far) / 2 * (1 + spread), far)
            radius = math.sqrt((far - depth) ** 2 + far * far * spread)
            half = min(reach, radius) * texels / (texels - 2 * _MARGIN)
            self._slices.append(_Slice(None if reach <= radius else depth, half, 2 * half / texels))
            if reach <= radius:
                break
            near = far
        step = _stepped(casters.size[2] + self._slices[0].half / 8) / 16
        self.top, self.depth = (round(casters.middle[2] / step) + 9) * step, 18 * step

    def squares(self, view: View, right: Vector, up: Vector) -> list[Square]:
        """Return a square for each cascade in use, in world units along the sun's axes."""
        eye, back = view.eye.tolist(), view.axes.tolist()[2]
        eye_x, eye_y = _dot(right, eye), _dot(up, eye)
        back_x, back_y = _dot(right, back), _dot(up, back)
        squares = []
        for depth, half, texel in self._slices:
            if depth is None:
                x, y = self.casters.middle[:2]
            else:
                x, y = eye_x - back_x * depth, eye_y - back_y * depth
            squares.append((round(x / texel) * texel, round(y / texel) * texel, half))
        return squares


class _Fit(NamedTuple):
    """In world units along the sun's axes."""

    squares: list[Square]
    top: float = 0.0
    depth: float = 0.0


def _overlaps(square: Square, box: _Spread) -> bool:
    return all(abs(box.middle[i] - square[i]) <= square[2] + box.size[i] / 2 for i in (0, 1))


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
        self._frame_of: tuple[Vector, ...] = ()  # the sun and the origin that the fit is for
        self._axes: list[Vector] = []
        self._origin: Vector = ()  # the render origin, along those
        self._plan: _Plan | None = None
        self._casters: Extent | None = None  # what that is for,
        self._optics: tuple[object, ...] = ()  # with these
        self._fill_axes = stage.uniforms.filler("shadow_right", 2)
        self._fill_counts = stage.uniforms.filler("shadow")
        self._fill_cascades = [stage.uniforms.filler("cascades", skipped=i) for i in range(count)]
        self._view: View | None = None
        self._drawn_from: View | None = None
        # For culling: the sun's right, up and back, and each square about the render origin.
        self.axes: Floats = np.zeros((3, 3))
        self.squares: list[Square] = []

    def fit(self, view: View, towards_sun: Floats, casters: Extent | None, distance: float) -> None:
        frame_of = towards_sun.tolist(), self._stage.origin.tolist()
        if not (is_same_frame := frame_of == self._frame_of):
            self._turn(*frame_of)
        fit, old = _Fit([]), self._fit
        if casters is not None and distance > 0:
            plan = self._plan_for(view, casters, distance)
            fit = _Fit(plan.squares(view, *self._axes[:2]), plan.top, plan.depth)
            if is_same_frame and view is self._view and self._serves(fit, plan.casters):
                fit = old
        self._fit, self._frame_of, self._view = fit, frame_of, view
        self._aim(fit, old.squares if is_same_frame and fit[1:] == old[1:] else None)
        self._fill_counts(len(fit.squares), distance, 1 / self._texels, 1 / self._count)

    def _turn(self, towards_sun: Vector, origin: Vector) -> None:
        self.axes = _sun_axes(towards_sun)
        self._axes = self.axes.tolist()
        self._origin = [_dot(axis, origin) for axis in self._axes]
        self._plan = None

    def _plan_for(self, view: View, casters: Extent, distance: float) -> _Plan:
        optics = view.fov, view.size, view.far, distance
        if self._plan is None or casters is not self._casters or optics != self._optics:
            self._casters, self._optics = casters, optics
            box = _spread(casters, self._axes)
            self._plan = _Plan(view, box, distance, self._count, self._texels)
        return self._plan

    def _serves(self, new: _Fit, casters: _Spread) -> bool:
        """Return whether the present fit is as fine as a new one, and still holds all casters.

        A mover that is outside the still casters shifts their common box a little in every frame,
        and nothing could be kept if the fit followed that.
        """
        old = self._fit
        if not self._stage.still_casters.any or len(old.squares) != len(new.squares):
            return False
        (x, y, half), wanted = old.squares[-1], new.squares[-1]
        if old.squares[:-1] != new.squares[:-1] or (half, old.depth) != (wanted[2], new.depth):
            return False
        own = x, y, old.top - old.depth / 2
        ends = [abs(casters.middle[i] - own[i]) + casters.size[i] / 2 for i in range(3)]
        inner = half * (1 - 2 * (_MARGIN - 1) / self._texels)
        holds_across = (x, y) == wanted[:2] or max(ends[:2]) <= inner
        return holds_across and ends[2] <= old.depth * 17 / 36

    def _aim(self, fit: _Fit, before: list[Square] | None) -> None:
        """Move the cascades whose squares are not as `before`. With None, all have moved."""
        (right, up, back), (ox, oy, oz) = self._axes, self._origin
        top, squares = fit.top - oz, [(x - ox, y - oy, half) for x, y, half in fit.squares]
        self.squares = squares
        if before is None and squares:
            self._fill_axes(*right, top, *up, 1 / fit.depth)
        for i, cascade in enumerate(self._cascades):
            if before is not None and fit.squares[i : i + 1] == before[i : i + 1]:
                continue
            cascade.reset(in_use=i < len(squares))
            if i < len(squares):
                x, y, half = squares[i]
                self._fill_cascades[i](x, y, 0.5 / half, 2 * half / self._texels)
                place = (
                    x * right[0] + y * up[0] + top * back[0],
                    x * right[1] + y * up[1] + top * back[1],
                    x * right[2] + y * up[2] + top * back[2],
                )
                cascade.aim(p3d.LMatrix4f(*right, 0, *up, 0, *back, 0, *place, 1), half, fit.depth)

    def begin_frame(self) -> None:
        """Choose what each cascade draws. A frame may sync many times, but is drawn once."""
        still = self._stage.still_casters
        changes = still.take_changes()
        # A window that is minimized draws nothing, and so keeps nothing.
        may_keep = still.any and changes is not None and self._window.is_active()
        is_quiet, self._drawn_from = self._view is self._drawn_from, self._view
        is_drawing = False
        boxes = [_spread(box, self._axes) for box in changes] if changes and self._axes else []
        for cascade, square in zip(self._cascades, self._fit.squares, strict=False):
            if not may_keep or (boxes and any(_overlaps(square, box) for box in boxes)):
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
