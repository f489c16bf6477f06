"""What each palette value is to an agent that steps off its route."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...blocks import BlockTables
from ...world import VALUES, BrickWorld
from .._graph import NavGraph
from .._layout import NEVER, UNIT
from ._layout import COSTLY, FORBIDDEN, UNEVEN, Ground


def _floor_tops(tables: BlockTables) -> NDArray[np.float64]:
    """Return, by value, the top of a solid shape that covers its cell, and UNEVEN for any other."""
    shapes = tables.shapes
    boxes, counts = shapes.boxes, np.diff(shapes.box_start)
    forms = np.arange(len(counts)).repeat(counts)
    tops, areas = np.zeros((2, len(counts)))
    np.maximum.at(tops, forms, boxes[: len(forms), 4])
    sizes = boxes[: len(forms), 3:] - boxes[: len(forms), :3]
    np.maximum.at(areas, forms, sizes[:, 0] * sizes[:, 2])
    tops[(areas < 1) & (counts > 0)] = UNEVEN
    return np.where(shapes.solid, tops[shapes.form], 0.0)


class GroundTables:
    def __init__(self) -> None:
        self._made_for: Any = None
        self._tables: tuple[Any, Any] = (None, None)
        self._ground: Ground | None = None

    def of(self, voxels: BrickWorld, graphs: Iterable[NavGraph]) -> Ground:
        palette, graph = voxels.palette, next(iter(graphs), None)
        costs = graph and graph.settings.costs
        if self._made_for != (key := (palette, palette.block_revision, costs and costs.revision)):
            self._made_for, table = key, np.zeros(VALUES, np.uint16)
            if costs:
                costs.fill(palette, table)
            blocks, shunned = palette.block_tables, table > UNIT
            if blocks is None:
                top = palette.solid.astype(np.float32)
                shunned[1:] |= ~palette.solid[1:]
            else:
                top = _floor_tops(blocks).astype(np.float32)
                plain_liquid = (blocks.block == 0) & ~blocks.shapes.solid
                shunned |= blocks.shapes.climbable | (blocks.liquids.liquid > 0)
                shunned[1:] |= plain_liquid[1:]
            self._tables = (
                top,
                np.where(table == NEVER, FORBIDDEN, shunned * COSTLY).astype(np.uint8),
            )
        bricks = voxels.bricks()
        ground = self._ground
        if not (ground and ground.rows is bricks.rows and ground.top is self._tables[0]):
            ground = self._ground = Ground(bricks.rows, bricks.heads, *self._tables)
        return ground
