"""Keeps the two halves of doors together while the block rules, which do so in a game, rest."""

from typing import NamedTuple

import numpy as np

from ...scene.cells import CellEdit, Cells, Layers, Mask
from ...world import VALUES, Box, Palette, chunk_box

_UP = np.array([0, 1, 0])


class OtherHalf(NamedTuple):
    rise: int  # 1 if it lies above, and -1 if below
    value: int

    def column(self, own: int) -> tuple[list[int], int]:
        """Return both values, the lower first, and how far above `own` that one lies."""
        return ([own, self.value], 0) if self.rise > 0 else ([self.value, own], -1)


def other_half(palette: Palette, value: int) -> OtherHalf | None:
    """Return what completes a door's half, or None if the value is no door."""
    state = palette[value].block if 1 <= value <= len(palette) else None
    if state is None or state.shape != "door" or len(palette.blocks[value].states["half"]) < 2:
        return None
    if state.get("half") == "bottom":
        return OtherHalf(1, palette.blocks.with_state(int(value), half="top"))
    return OtherHalf(-1, palette.blocks.with_state(int(value), half="bottom"))


def door_repair(layers: Layers, edit: CellEdit, *, building: bool) -> CellEdit | None:
    """Return what follows an edit: lone halves are completed, or else they are erased."""
    palette, box = layers.colors.palette, edit.box
    doors = [value for value in palette.block_roles() if other_half(palette, value)]
    if not doors or not box.volume:
        return None
    way, partner = np.zeros(VALUES, np.int8), np.zeros(VALUES, np.uint16)
    for value in doors:
        way[value], partner[value] = other_half(palette, value) or (0, 0)

    def choose(part: Box, shown: Cells) -> tuple[Mask, Cells | int]:
        column = layers.read(Box(part.lo - _UP, part.hi + _UP))
        below, above = column[:, :-2], column[:, 2:]
        if building:
            on_bottom, free = way[below] == 1, ~palette.solid[shown] & (way[shown] == 0)
            wanted = np.where(on_bottom, partner[below], partner[above])
            return free & (on_bottom | (way[above] == -1)), wanted
        return (way[shown] != 0) & (way[np.where(way[shown] == 1, above, below)] != -way[shown]), 0

    around, chunks = Box(box.lo - _UP, box.hi + _UP), None
    if edit.chunks is not None:
        near = {(x, y + step, z) for x, y, z in edit.chunks for step in (-1, 0, 1)}
        chunks = {key for key in near if chunk_box(key).intersection(around)}
    return CellEdit(around, choose, chunks=chunks)
