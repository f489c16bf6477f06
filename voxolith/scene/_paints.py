"""What a hand edit holds. Edits name roles and not values, so they outlast any palette.

They are kept as chunks of marks. Mark 0 leaves a cell alone, and any other is a `Paint`, from 1.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import Role
from ..world import CHUNK, VALUES, Box, Cell, ChunkKey, ChunkRecord, chunk_box, chunks_in

Cells = NDArray[np.uint16]
Mask = NDArray[np.bool_]
Chunks = Mapping[ChunkKey, ChunkRecord]
CellData = dict[Cell, str]  # the components of block entities, as JSON

ERASED = Role("erased", "#000000")
EMPTIED = 1  # the mark of `ERASED`, in every list of paints


class Paint(NamedTuple):
    """What a mark puts in its cell."""

    role: Role
    data: str = ""  # the components of its block entity, as JSON
    orientation: int = 0  # turns a block's state into the frame of the stamp that it is on
    value: int = 0  # tells equal roles of one palette apart. It is not saved.


class Paints:
    """Gives paints their marks. It only grows, so old marks keep their meaning."""

    def __init__(self, listed: Iterable[Paint] = (Paint(ERASED),)) -> None:
        self.listed = list(listed)
        self._marks = {paint: mark for mark, paint in enumerate(self.listed, 1)}
        self.has_data = any(paint.data for paint in self.listed)

    def mark_of(self, paint: Paint) -> int:
        if paint not in self._marks:
            if len(self.listed) >= VALUES - 1:
                raise ValueError("There are too many kinds of hand edit: save, and open the scene")
            self.listed.append(paint)
            self._marks[paint] = len(self.listed)
            self.has_data |= bool(paint.data)
        return self._marks[paint]


@dataclass(frozen=True, repr=False)
class Patch:
    """The edits of one stamp, in its model's own cells. They may reach beyond the model's box."""

    chunks: Chunks
    paints: tuple[Paint, ...]

    def __hash__(self) -> int:
        return hash(frozenset(self.chunks.items()))

    def __repr__(self) -> str:
        return f"<Patch of {len(self.chunks)} chunks>"

    @cached_property
    def has_data(self) -> bool:
        return any(paint.data for paint in self.paints)

    @cached_property
    def box(self) -> Box | None:
        """The tight box around the cells that it fills."""
        whole = None
        for key, record in self.chunks.items():
            if part := box_around(record.to_array() > EMPTIED, chunk_box(key).lo):
                whole = part.union(whole or part)
        return whole

    def written(self, box: Box, mask: Mask, marks: Cells, paints: Paints) -> "Patch | None":
        """Return it with other marks in some cells of a box, or None if that leaves none."""
        chunks = dict(self.chunks)
        for key in chunks_in(box):
            area = chunk_box(key)
            part = area.intersection(box)
            assert part is not None
            if (here := mask[within(part, box)]).any():
                cells = cells_of(chunks.pop(key, None))
                np.copyto(cells[within(part, area)], marks[within(part, box)], where=here)
                if record := ChunkRecord.from_array(cells):
                    chunks[key] = record
        return Patch(chunks, tuple(paints.listed)) if chunks else None


NO_PATCH = Patch({}, (Paint(ERASED),))


def cells_of(record: ChunkRecord | None) -> Cells:
    return np.zeros((CHUNK,) * 3, np.uint16, "F") if record is None else record.to_array()


def within(part: Box, whole: Box) -> tuple[slice, ...]:
    """Return the slices for a part of an array that holds `whole`."""
    return tuple(
        slice(lo - c, hi - c) for lo, hi, c in zip(part.lo, part.hi, whole.lo, strict=True)
    )


def offset_in(cell: Cell, box: Box) -> Cell:
    return cell[0] - box.lo[0], cell[1] - box.lo[1], cell[2] - box.lo[2]


def cell_box(cell: Iterable[int]) -> Box:
    lo = tuple(cell)
    return Box(lo, (part + 1 for part in lo))


def box_around(mask: Mask, corner: Iterable[int]) -> Box | None:
    """Return the tight box around the true cells of an array that starts at `corner`."""
    spans = [np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    if not len(spans[0]):
        return None
    ends = np.array([(span[0], span[-1] + 1) for span in spans]).T + tuple(corner)
    return Box(*ends)


def read_chunks(record_of: Callable[[ChunkKey], ChunkRecord | None], box: Box) -> Cells:
    """Return a new array of a box's cells."""
    cells = np.zeros(box.size, np.uint16, "F")
    for key in chunks_in(box):
        if (record := record_of(key)) is not None:
            area = chunk_box(key)
            part = area.intersection(box)
            assert part is not None
            cells[within(part, box)] = record.to_array()[within(part, area)]
    return cells


def distinct(cells: Cells) -> list[int]:
    """Return the numbers in an array, but for 0, in order."""
    found: list[int] = (np.flatnonzero(np.bincount(cells.ravel("K"))[1:]) + 1).tolist()
    return found


def mapped(cells: Cells, convert: Callable[[int], int]) -> Cells:
    """Return an array with each number but 0 converted, by one call for each."""
    numbers = distinct(cells)
    table = np.zeros(max(numbers, default=0) + 1, np.uint16)
    table[numbers] = [convert(number) for number in numbers]
    return table[cells]


def data_of(marks: Cells, paints: Iterable[Paint], box: Box) -> Iterator[tuple[Cell, str]]:
    """Yield the cells of a box whose marks hold a block entity's components, with those."""
    texts = ["", *(paint.data for paint in paints)]
    for x, y, z in np.argwhere(np.array(list(map(bool, texts)))[marks]).tolist():
        yield (x + box.lo[0], y + box.lo[1], z + box.lo[2]), texts[marks[x, y, z]]
