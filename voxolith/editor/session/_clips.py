"""A copy of some cells, which can be set down anywhere: turned, and in another scene too."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...model import Role, orient_voxel, oriented_size
from ...scene.cells import (
    CellEdit,
    Cells,
    Layers,
    Paint,
    distinct,
    mapped,
    offset_in,
    turned,
)
from ...world import Box, Cell, check_box
from ._cells import array_edit

MOST_CELLS = 2**26


@dataclass(frozen=True, eq=False)
class Clip:
    """`cells` holds 0 for air, and else a number of `paints`, from 1."""

    cells: Cells
    paints: tuple[Paint, ...]
    data: Mapping[Cell, str]  # the components of block entities, by their places in `cells`
    states: tuple[Role, ...]  # all of each block, so that they can be turned in any scene

    @classmethod
    def of(cls, layers: Layers, box: Box, live: Mapping[Cell, str]) -> "Clip":
        """Copy what is seen in a box. `live` has components for cells that have none saved."""
        if box.volume > MOST_CELLS:
            raise ValueError(f"A copy holds {MOST_CELLS:,} cells at most, not {box.volume:,}")
        cells = layers.read(box)
        numbers = {value: number for number, value in enumerate(distinct(cells), 1)}
        paints = tuple(map(layers.colors.paint_of, numbers))
        data = {
            offset_in(cell, box): text for cell, text in {**live, **layers.data_in(box)}.items()
        }
        states = layers.colors.states_of(paint.role for paint in paints)
        return cls(mapped(cells, numbers.__getitem__), paints, data, tuple(states))

    @property
    def size(self) -> Cell:
        x, y, z = self.cells.shape
        return x, y, z

    def box(self, corner: Iterable[int], orientation: int) -> Box:
        """Return the cells that it covers when it is turned, and set down from its low corner."""
        lo = Box(corner, corner).lo
        box = Box(lo, np.add(lo, oriented_size(self.size, orientation)))
        check_box(box)
        return box

    def pasted(self, layers: Layers, box: Box, orientation: int, *, air: bool = False) -> CellEdit:
        """Return the edit that sets it down. It adds to the palette, so call it within a step."""
        colors = layers.colors
        for role in self.states:
            colors.value_of(role)
        cells = turned(self.cells, orientation)
        values = mapped(cells, lambda number: colors.painted(self.paints[number - 1], orientation))
        data = {}
        for cell, text in self.data.items():
            x, y, z = np.add(orient_voxel(self.size, cell, orientation), box.lo).tolist()
            data[x, y, z] = text
        mask = np.ones(box.size, bool) if air else cells != 0
        return array_edit(box, mask, values, data=data, attach=False)
