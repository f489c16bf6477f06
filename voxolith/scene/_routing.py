"""Puts a hand edit into the layers where it will be seen, so that what was done last wins.

A cell goes to the topmost stamp that has a voxel there, and else to the ground. Erasing goes
through every layer. What is built on to a stamp becomes part of it.
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from ..world import (
    CHUNK,
    Box,
    Cell,
    ChunkKey,
    ChunkRecord,
    check_box,
    chunk_box,
    chunks_in,
    count_touched,
)
from ._layers import Layers
from ._orientations import inverse, turned
from ._paints import (
    EMPTIED,
    NO_PATCH,
    CellData,
    Cells,
    Mask,
    Paints,
    Patch,
    box_around,
    cells_of,
    mapped,
    offset_in,
    within,
)

_MOST_CHUNKS = 2**15
_LARGEST_ADDITION = 2**21  # cells in the box of an edit that may join a stamp


class CellEdit(NamedTuple):
    """A change to some cells of a box.

    `choose(part, shown)` takes any part of the box with what is seen there. It returns which cells
    to set, and their values: an array, or one for all.
    """

    box: Box
    choose: Callable[[Box, Cells], tuple[Mask, Cells | int]]
    data: Mapping[Cell, str] | None = None  # with None, a block that stays keeps its own
    attach: bool = True  # whether what it builds may join a stamp
    ground_only: bool = False  # it sees no stamps, and leaves them alone
    chunks: Collection[ChunkKey] | None = None  # the only ones that it touches, if that is known


class Routed(NamedTuple):
    """The chunks of the ground's edits and the stamps' patches that an edit replaces."""

    chunks: dict[ChunkKey, ChunkRecord | None]
    patches: dict[int, Patch | None]


def check_size(box: Box) -> None:
    check_box(box)
    if count_touched(box, CHUNK) > _MOST_CHUNKS:
        raise ValueError(f"{box} is too large to edit by hand")


def route(layers: Layers, edit: CellEdit) -> Routed:
    """Work out what an edit does to the layers. Nothing changes yet."""
    (check_size if edit.chunks is None else check_box)(edit.box)
    router = _Router(layers)
    if edit.box.volume:
        host = _host(layers, edit) if edit.attach and not edit.ground_only else None
        data: dict[ChunkKey, CellData] = {}
        for (x, y, z), text in (edit.data or {}).items():
            data.setdefault((x // CHUNK, y // CHUNK, z // CHUNK), {})[x, y, z] = text
        for key in chunks_in(edit.box) if edit.chunks is None else sorted(edit.chunks):
            router.chunk(key, edit, None if edit.data is None else data.get(key, {}), host)
    return router.routed


def beneath_stamps(layers: Layers, edits: Mapping[ChunkKey, ChunkRecord]) -> Routed:
    """Share out edits that lie on top of the stamps, as in version 1. They look the same."""
    router, listed = _Router(layers), layers.paints.listed
    for key, record in sorted(edits.items()):
        box, marks = chunk_box(key), record.to_array()
        values = mapped(marks, lambda mark: layers.colors.painted(listed[mark - 1]))
        left = router.through_stamps(box, marks != 0, values, {}, None)
        router.routed.chunks[key] = ChunkRecord.from_array(np.where(left, marks, 0))
    return router.routed


class _Router:
    def __init__(self, layers: Layers) -> None:
        self.routed = Routed({}, {})
        self._layers, self._colors = layers, layers.colors
        self._paints: dict[int, Paints] = {}  # of each stamp

    def chunk(self, key: ChunkKey, edit: CellEdit, data: CellData | None, host: int | None) -> None:
        layers, box = self._layers, chunk_box(key).intersection(edit.box)
        assert box is not None
        shown = layers.read_ground(box) if edit.ground_only else layers.read(box)
        chosen, given = edit.choose(box, shown)
        if not chosen.any():
            return
        values = np.broadcast_to(np.asarray(given, np.uint16), box.size)
        held = layers.data_in(box, stamps=not edit.ground_only)
        if data is None:
            data = {c: text for c, text in held.items() if self._stays(c, box, shown, values)}
        mask = chosen & (values != shown)
        for cell in held.keys() | data.keys():
            if held.get(cell) != data.get(cell):
                mask[offset_in(cell, box)] = chosen[offset_in(cell, box)]
        if not edit.ground_only and mask.any():
            built = None if host is None else (host, ~self._colors.palette.solid[shown])
            mask = self.through_stamps(box, mask, values, data, built)
        if mask.any():
            new = self._marks(box, mask, values, data, layers.read_bare(box), layers.paints, 0)
            marks = cells_of(layers.edits.get(key))
            np.copyto(marks[within(box, chunk_box(key))], new, where=mask)
            self.routed.chunks[key] = ChunkRecord.from_array(marks)

    def _stays(self, cell: Cell, box: Box, shown: Cells, values: Cells) -> bool:
        at = offset_in(cell, box)
        block = self._colors.palette.blocks.get(int(shown[at]))
        return block is not None and int(values[at]) in block

    def through_stamps(
        self, box: Box, mask: Mask, values: Cells, data: CellData, built: tuple[int, Mask] | None
    ) -> Mask:
        """Give the stamps their cells of an edit, and return those that are left for the ground.

        `built` is a stamp that also takes what is put into some open cells.
        """
        layers, erased = self._layers, values == 0
        ids = {*layers.stamps_in(box), *([built[0]] if built else ())}
        for id in sorted(ids, key=lambda id: -layers.stamps[id].order):
            stamp = layers.stamps[id]
            own = stamp.cells(box, self._colors) != 0
            if built and built[0] == id:
                own |= built[1] & ~erased
            if not (taken := mask & own).any():
                continue
            mask = mask & ~(taken & ~erased)
            patch = self.routed.patches.get(id, stamp.patch) or NO_PATCH
            paints = self._paints.setdefault(id, Paints(patch.paints))
            bare, back = stamp.unedited(box, self._colors), inverse(stamp.orientation)
            marks = self._marks(box, taken, values, data, bare, paints, stamp.orientation)
            self.routed.patches[id] = patch.written(
                stamp.to_model(box), turned(taken, back), turned(marks, back), paints
            )
        return mask

    def _marks(
        self,
        box: Box,
        mask: Mask,
        values: Cells,
        data: CellData,
        bare: Cells,
        paints: Paints,
        orientation: int,
    ) -> Cells:
        """Return the marks that turn `bare` into `values`. Only those in the mask mean anything."""

        def mark_of(value: int, text: str = "") -> int:
            return paints.mark_of(self._colors.paint_of(value, text, orientation))

        differs = mask & (values != bare)
        marks = mapped(np.where(differs, values, 0), mark_of)
        marks[differs & (values == 0)] = EMPTIED
        for cell, text in data.items():
            if cell in box and mask[at := offset_in(cell, box)]:
                marks[at] = mark_of(int(values[at]), text)
        return marks


def _host(layers: Layers, edit: CellEdit) -> int | None:
    """Return the stamp that an edit builds on to, if it does.

    That is the one which its new cells touch most. They must lie within the model's box, or else be
    no longer than the model, no lower than its base, and clear of solid ground.
    """
    around = Box(np.subtract(edit.box.lo, 1), np.add(edit.box.hi, 1))
    if edit.box.volume > _LARGEST_ADDITION or not (ids := layers.stamps_in(around)):
        return None
    inner, solid = within(edit.box, around), layers.colors.palette.solid
    shown = layers.read(around)
    chosen, values = edit.choose(edit.box, shown[inner])
    new = np.zeros(around.size, bool)
    new[inner] = chosen & (np.asarray(values) != 0) & ~solid[shown[inner]]
    if (added := box_around(new, around.lo)) is None:
        return None
    rim = np.logical_or.reduce([np.roll(new, by, axis) for axis in range(3) for by in (-1, 1)])
    rim &= ~new & (shown != 0)
    contacts = {}
    for id in reversed(ids):
        own = layers.stamps[id].cells(around, layers.colors) != 0
        contacts[id] = np.count_nonzero(rim & own)
        rim &= ~own
    host = max(contacts, key=contacts.__getitem__)
    frame = layers.stamps[host].frame
    inside = frame.intersection(added) == added
    small = max(added.size) <= max(frame.size) and added.lo[1] >= frame.lo[1]
    joins = inside or (small and not (rim & solid[shown]).any())
    return host if contacts[host] and joins else None
