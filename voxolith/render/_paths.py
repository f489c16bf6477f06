"""Draws the lines that `show_paths` asks for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from panda3d import core as p3d

from tecs.panda.plugins import (
    ALL_PASSES,
    COLOR_PASS,
    Buffer,
    Floats,
    Layer,
    Program,
    Ray,
    Stage,
    View,
    geom_node,
    vertexless_geom,
)
from tecs.support import srgb_to_linear

from ..model import parse_color
from ..navigation.agents import PathOverlay, route_lines
from ._outline import OUTLINE_PROGRAM

_COLORS = ("#2070ff", "#ffe820", "#ff30ff", "#ff1010")  # given, walked, stuck and unreachable


class _Lines:
    """Segments of one color, in one draw."""

    def __init__(self, stage: Stage, color: str) -> None:
        self._stage = stage
        self._color = srgb_to_linear(np.array(parse_color(color)))
        self._buffer = Buffer(stage.uploads, np.float32, 4, rotating=True)
        self._node: Any = None
        self._ends = np.empty((0, 3), np.float32)

    def show(self, segments: Floats, width: float) -> None:
        segments = (segments - self._stage.origin).astype(np.float32)
        ends = segments[(segments[:, 0] != segments[:, 1]).any(axis=1)].reshape(-1, 3)
        if len(ends) != len(self._ends):
            self._make_node(len(ends) // 2)
        if self._node is not None:
            self._node.set_shader_input("u_outline", p3d.LVecBase4f(*self._color, width))
            if not np.array_equal(ends, self._ends):
                self._buffer.fit(len(ends))
                self._buffer.array[: len(ends), :3] = ends
                self._buffer.upload()
        self._ends = ends

    def _make_node(self, count: int) -> None:
        if self._node is not None:
            self._node.remove_node()
            self._node = None
        if count:
            self._node = node = geom_node(self._stage.root, vertexless_geom(6 * count))
            node.set_shader_input("u_edges", self._buffer.texture)
            node.set_two_sided(True)
            node.set_depth_test(False)  # a straight leg may run through the hill that it crosses
            node.set_bin("fixed", 0)
            node.hide(ALL_PASSES & ~COLOR_PASS)
            self._stage.assign_program(node, OUTLINE_PROGRAM)


class PathLayer(Layer):
    """It shows in the picture alone: it has no shadow, depth or id."""

    opaque = True

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._lines: list[_Lines] = []

    def sync(self, view: View, *, settle: bool) -> None:
        world = self._stage.world
        overlay = world.resources.get(PathOverlay)
        if overlay is None:
            return
        if not self._lines:
            self._lines = [_Lines(self._stage, color) for color in _COLORS]
        routes = route_lines(world) if overlay.agents else [overlay.segments[:0]] * 3
        for lines, segments in zip(self._lines, (overlay.segments, *routes), strict=True):
            lines.show(segments, overlay.width)

    def extent(self) -> None:
        return None

    def cast(self, ray: Ray) -> None:
        return None

    def programs(self) -> Iterable[Program]:
        return [OUTLINE_PROGRAM] if self._lines else []
