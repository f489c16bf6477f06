"""Cascaded sun shadows that hold still.

Each cascade is a square, seen from the sun, around the bounding sphere of a slice of the view. Its
size does not depend on where the camera looks and its centre is snapped to whole texels in world
space, so edges do not crawl. Shadows fall only behind casters, so once a slice is larger than all
the casters together, one square around the casters serves for the rest of the view.
"""

import math
from collections.abc import Sequence
from itertools import compress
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
    ends = list(zip(box.lo.tolist(), box.hi.tolist(), strict=True))
    center, size = [(lo + hi) / 2 for lo, hi in ends], [hi - lo for lo, hi in ends]
    middle = [_dot(axis, center) for axis in axes]
    return _Spread(middle, [_dot((abs(x), abs(y), abs(z)), size) for x, y, z in axes])


def _stepped(size: float) -> float:
    """Round up to a power of 2 ** (1 / 4), so that moving casters seldom resize a square."""
    return float(2 ** (math.ceil(4 * math.log2(max(size, 1e-6))) / 4))


def _fit_squares(
    view: View, axes: Sequence[Vector], casters: _Spread, distance: float, count: int, texels: int
) -> list[Square]:
    """Return up to `count` squares as (x, y, half side), in world units along the sun's axes."""
    reach = _stepped(max(casters.size[:2]) / 2)
    eye, back = view.eye.tolist(), view.axes[2].tolist()
    starts = [(_dot(axis, eye), -_dot(axis, back)) for axis in axes[:2]]
    spread = view.tangents[0] ** 2 + view.tangents[1] ** 2
    squares, near = [], 0.0
    for i in range(count):
        far = min(distance, view.far) / _SLICE_GROWTH ** (count - 1 - i)
        depth = min((near + far) / 2 * (1 + spread), far)
        radius = math.sqrt((far - depth) ** 2 + far * far * spread)
        covers_all = reach <= radius
        x, y = casters.middle[:2] if covers_all else [at + way * depth for at, way in starts]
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
        self._view: View | None = None
        self._drawn_from: View | None = None
        # For culling: the sun's right, up and back, and each square about the render origin.
        self.axes: Floats = np.zeros((3, 3))
        self.squares: list[Square] = []

    def fit(self, view: View, towards_sun: Floats, casters: Extent | None, distance: float) -> None:
        stage, fit, origin = self._stage, _Fit([]), self._stage.origin.tolist()
        frame_of = towards_sun.tolist(), origin
        if frame_of != self._frame_of:
            self.axes = _sun_axes(frame_of[0])
        axes = self.axes.tolist()
        if casters is not None and distance > 0:
            box = _spread(casters, axes)
            squares = _fit_squares(view, axes, box, distance, self._count, self._texels)
            step = _stepped(box.size[2] + squares[0][2] / 8) / 16
            fit = _Fit(squares, (round(box.middle[2] / step) + 9) * step, 18 * step)
            if frame_of == self._frame_of and view is self._view and self._serves(fit, box):
                fit = self._fit
        same_depths = frame_of == self._frame_of and fit[1:] == self._fit[1:]
        moved = [
            not same_depths or fit.squares[i : i + 1] != self._fit.squares[i : i + 1]
            for i in range(self._count)
        ]
        for i, cascade in compress(enumerate(self._cascades), moved):
            cascade.reset(in_use=i < len(fit.squares))
        self._fit, self._frame_of, self._view = fit, frame_of, view
        ox, oy, oz = (_dot(axis, origin) for axis in axes)
        self.squares = [(x - ox, y - oy, half) for x, y, half in fit.squares]
        if any(moved[: len(self.squares)]):
            self._aim(axes, fit.top - oz, fit.depth, moved)
        stage.uniforms["shadow"] = (len(self.squares), distance, 1 / self._texels, 1 / self._count)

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

    def _aim(self, axes: Sequence[Vector], top: float, depth: float, moved: list[bool]) -> None:
        uniforms, (right, up, back) = self._stage.uniforms, axes
        uniforms["shadow_right"], uniforms["shadow_up"] = (*right, top), (*up, 1 / depth)
        for i, (x, y, half) in compress(enumerate(self.squares), moved):
            uniforms["cascades"][i] = (x, y, 0.5 / half, 2 * half / self._texels)
            place = [x * right[k] + y * up[k] + top * back[k] for k in range(3)]
            self._cascades[i].aim(
                p3d.LMatrix4f(*right, 0, *up, 0, *back, 0, *place, 1), half, depth
            )

    def begin_frame(self) -> None:
        """Choose what each cascade draws. A frame may sync many times, but is drawn once."""
        still = self._stage.still_casters
        changes = still.take_changes()
        # A window that is minimized draws nothing, and so keeps nothing.
        may_keep = still.any and changes is not None and self._window.is_active()
        is_quiet, self._drawn_from = self._view is self._drawn_from, self._view
        is_drawing = False
        boxes = [_spread(box, self.axes.tolist()) for box in changes or ()]
        for cascade, square in zip(self._cascades, self._fit.squares, strict=False):
            if not may_keep or any(_overlaps(square, box) for box in boxes):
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
