"""The rings that turn the selection. Each can be held anywhere, behind its middle too."""

import math
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from tecs.panda.plugins import Floats, View

from ._context import Context
from ._navigator import matrix_about
from ._sketch import gaps_to

_RADIUS, _GRIP = 95, 8  # pixels
_OUTER = 1.18  # the ring that faces the eye is so much larger
_ANGLES = np.linspace(0, math.tau, 65)
_INKS = (0xFF3838E0, 0xFF40C040, 0xFFF06038, 0xFFFFFFFF)  # as ABGR
_HELD_INK, _DIMMED = 0xFF20C0FF, 0x90FFFFFF
_EDGE_ON = 0.2  # the cosine below which a ring's plane is too slanted to follow the pointer on
_NAMES = ("x", "y", "z", "view")


class _Ring(NamedTuple):
    number: int
    axis: Floats
    points: Floats  # anticlockwise about the axis, and closed
    pixels: Floats


class _Hold(NamedTuple):
    ring: _Ring
    pointer: Floats  # where it was taken


class Rings:
    """`hovered` names the ring under the pointer."""

    def __init__(self, editor: Context) -> None:
        self._editor = editor
        self.hovered: str | None = None
        self._hold: _Hold | None = None
        self._angle = 0.0

    def update(
        self, pivot: Floats, axes: Floats, *, upright: bool, step: float, free: bool
    ) -> Floats | None:
        """Draw rings about the columns of `axes`. While one is held, return the turn so far.

        `upright` leaves only the ring about Y. `step` is in degrees, or 0.
        """
        view, pointer = self._editor.navigator.view, np.array(tuple(imgui.get_mouse_pos()))
        rings = _rings(view, pivot, axes, upright)
        if not (free and imgui.is_mouse_down(0)):
            self._hold = None
        held = self._hold
        if held is None and free and (found := _nearest(rings, pointer)):
            held = _Hold(found, pointer)
            if imgui.is_mouse_clicked(0):
                self._hold, self._angle = held, 0.0
        self.hovered = _NAMES[held.ring.number] if held else None
        for ring in rings:
            _draw(ring, view, pivot, lit=_NAMES[ring.number] == self.hovered)
        if self._hold is None:
            return None
        if imgui.is_mouse_pos_valid():
            self._follow(self._hold, view, pivot, pointer)
        degrees = math.degrees(self._angle)
        degrees = round(degrees / step) * step if step else round(degrees, 2)
        canvas = imgui.get_foreground_draw_list()
        canvas.add_text((pointer[0] + 16, pointer[1] + 8), _HELD_INK, f"{degrees:g}\u00b0")
        return matrix_about(self._hold.ring.axis, math.radians(degrees))

    def _follow(self, hold: _Hold, view: View, pivot: Floats, pointer: Floats) -> None:
        axis, sight = hold.ring.axis, pivot - view.eye
        if abs(axis @ sight) < _EDGE_ON * np.linalg.norm(sight):
            # Seen edge on, it rolls like a wheel whose near side follows the pointer.
            way = np.cross(sight, axis) @ view.axes[:2].T * (1, -1)
            self._angle = float((pointer - hold.pointer) @ way / np.linalg.norm(way)) / _RADIUS
            return
        arms = []
        for pixel in (hold.pointer, pointer):
            direction = view.ray(*pixel).direction
            if (direction @ axis) * (sight @ axis) <= 0:  # beyond the plane's horizon
                return
            arms.append(direction * (sight @ axis) / (direction @ axis) - sight)
        angle = math.atan2(np.cross(arms[0], arms[1]) @ axis, arms[0] @ arms[1])
        self._angle += math.remainder(angle - self._angle, math.tau)


def _rings(view: View, pivot: Floats, axes: Floats, upright: bool) -> list[_Ring]:
    depth = float((view.eye - pivot) @ view.axes[2])
    radius = _RADIUS * 2 * view.tangents[1] * depth / view.size[1]
    frames = [np.roll(axes.T, -1 - index, axis=0) for index in range(3)] + [view.axes * _OUTER]
    rings = []
    for index in [1] if upright else range(len(frames)):
        across, along, axis = frames[index]
        circle = np.outer(np.cos(_ANGLES), across) + np.outer(np.sin(_ANGLES), along)
        points = pivot + circle * radius
        if np.isfinite(pixels := view.project(points)).all():
            rings.append(_Ring(index, axis / np.linalg.norm(axis), points, pixels))
    return rings


def _nearest(rings: list[_Ring], pointer: Floats) -> _Ring | None:
    """Return the ring that passes closest to a pixel, if one is in reach."""
    best, found = float(_GRIP), None
    for ring in rings:
        gaps = gaps_to(pointer, np.stack([ring.pixels[:-1], ring.pixels[1:]], axis=1))
        if gaps.min() < best:
            best, found = float(gaps.min()), ring
    return found


def _draw(ring: _Ring, view: View, pivot: Floats, *, lit: bool) -> None:
    canvas, pixels = imgui.get_background_draw_list(), ring.pixels.tolist()
    ink = _HELD_INK if lit else _INKS[ring.number]
    behind = ((ring.points - pivot) @ view.axes[2] < -1e-6).tolist()
    for start, end, is_behind in zip(pixels, pixels[1:], behind, strict=False):
        canvas.add_line(start, end, ink & _DIMMED if is_behind else ink, 2.0 if is_behind else 3.0)
