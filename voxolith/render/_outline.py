"""Draws the outline that `outline_block` asks for, along the edges of the cell's boxes."""

from pathlib import Path
from typing import Any

import numpy as np
from panda3d import core as p3d

from tecs.panda.plugins import (
    ALL_PASSES,
    COLOR_PASS,
    Buffer,
    Floats,
    Program,
    Stage,
    geom_node,
    vertexless_geom,
)
from tecs.support import srgb_to_linear

from ..components import BlockOutline
from ..world import BrickWorld

OUTLINE_PROGRAM = Program.of(Path(__file__).parent / "shaders" / "outline.glsl", UNLIT=True)
_MOST_PLANES = 66  # along one axis: enough for the finest voxel shape


def edges_of(boxes: Floats) -> Floats:
    """Return the (n, 2, 3) edges of the union of boxes: none runs across a flat face."""
    planes = [np.unique(boxes[..., axis]) for axis in range(3)]
    if max(map(len, planes)) > _MOST_PLANES:
        return edges_of(np.array([[boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]]))
    filled = np.zeros([len(cuts) + 1 for cuts in planes], np.bool_)  # with a rim of empty cells
    for box in boxes:
        filled[tuple(slice(*np.searchsorted(planes[a], box[:, a]) + 1) for a in range(3))] = True
    edges = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        cells = filled.transpose(u, v, axis)
        a, b, c, d = cells[:-1, :-1], cells[1:, :-1], cells[:-1, 1:], cells[1:, 1:]
        is_flat = ((a == b) & (c == d)) | ((a == c) & (b == d))
        runs = np.argwhere(is_flat[..., 1:] != is_flat[..., :-1]).reshape(-1, 2, 3)
        ends = np.empty(runs.shape)
        for column, which in enumerate((u, v, axis)):
            ends[..., which] = planes[which][runs[..., column]]
        edges.append(ends)
    return np.concatenate(edges)


class Outline:
    """It shows in the picture alone: it has no shadow, depth or id."""

    def __init__(self, stage: Stage, parent: Any) -> None:
        self._stage, self._parent = stage, parent
        self._node: Any = None
        self._placed: BlockOutline | None = None
        self._origin = stage.origin
        self._boxes: Floats = np.empty((0, 2, 3))

    def sync(self, voxels: BrickWorld) -> None:
        wanted = self._stage.world.resources.get(BlockOutline)
        if wanted is None or wanted.cell is None:
            if self._node is not None:
                self._show(self._boxes[:0])
            return
        boxes = voxels.blocks.boxes_at(*wanted.cell)
        if not np.array_equal(boxes, self._boxes):
            self._show(boxes)
        if self._node is not None and (
            wanted != self._placed or self._stage.origin is not self._origin
        ):
            self._placed, self._origin = wanted, self._stage.origin
            color = srgb_to_linear(np.array(wanted.color))
            self._node.set_pos(*np.subtract(wanted.cell, self._origin))
            self._node.set_shader_input("u_outline", p3d.LVecBase4f(*color, wanted.width))

    def _show(self, boxes: Floats) -> None:
        self._boxes, self._placed = boxes, None
        if self._node is not None:
            self._node.remove_node()
            self._node = None
        if not len(boxes):
            return
        ends = np.pad(edges_of(boxes).reshape(-1, 3), ((0, 0), (0, 1))).astype(np.float32)
        self._node = node = geom_node(self._parent, vertexless_geom(3 * len(ends)))
        node.set_shader_input("u_edges", Buffer.holding(self._stage.uploads, ends).texture)
        node.set_two_sided(True)
        node.hide(ALL_PASSES & ~COLOR_PASS)
        self._stage.assign_program(node, OUTLINE_PROGRAM)
