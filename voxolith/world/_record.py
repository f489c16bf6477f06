"""A chunk outside any world: what streaming, saving and undo pass around."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._box import as_value
from ._layout import BRICK_BYTES, CHUNK, RECORD_HEADER, VALUES

MAX_RECORD_BYTES = RECORD_HEADER + 64 * BRICK_BYTES


def as_grid(array: ArrayLike) -> NDArray[Any]:
    cells = np.asarray(array)
    if cells.dtype.kind not in "iub":
        raise TypeError(f"voxel arrays hold integers, not {cells.dtype}")
    if cells.ndim != 3:
        raise ValueError(f"voxel arrays are indexed [x, y, z], but this has shape {cells.shape}")
    return cells


def check_values(values: NDArray[Any]) -> None:
    """Raise ValueError unless all of some integers, at least one, are values of cells."""
    low, high = int(values.min()), int(values.max())
    as_value(low if low < 0 else high)


def as_values(array: ArrayLike) -> NDArray[np.uint16]:
    """Return a 3D integer array as uint16, copying only if its type differs."""
    cells = as_grid(array)
    if cells.size and not np.can_cast(cells.dtype, np.uint16):
        check_values(cells)
    return cells.astype(np.uint16, copy=False)


@dataclass(frozen=True, slots=True, repr=False)
class ChunkRecord:
    """The cells of one chunk: immutable, safe on any thread, and equal when the cells are.

    `data` is 64 uint32 codes, one a brick with x fastest, then 512 uint16 cells for each brick
    that holds several values. A code under 65,536 is the brick's one value; the others count up
    from 65,536. Anything else raises ValueError.
    """

    data: bytes

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes):
            raise TypeError("a chunk record is made of bytes; see ChunkRecord.from_array")
        count, spare = divmod(len(self.data) - RECORD_HEADER, BRICK_BYTES)
        if count < 0 or spare:
            raise ValueError(f"{len(self.data)} bytes is not the size of a chunk record")
        codes = self._codes()
        if codes[codes >= VALUES].tolist() != list(range(VALUES, VALUES + count)):
            raise ValueError("a chunk record's codes do not match its bricks")

    @classmethod
    def from_array(cls, array: ArrayLike) -> "ChunkRecord | None":
        """Pack a 32-cubed array indexed [x, y, z]. All air gives None."""
        cells = as_values(array)
        if cells.shape != (CHUNK,) * 3:
            raise ValueError(f"a chunk is {CHUNK} cells on each axis, not {cells.shape}")
        rows = np.ascontiguousarray(cells.T).view("V16").reshape(4, 8, 4, 8, 4)
        bricks = np.ascontiguousarray(rows.transpose(0, 2, 4, 1, 3)).view(np.uint16).reshape(64, -1)
        mixed = (bricks != bricks[:, :1]).any(axis=1)
        record = cls._pack(bricks[:, 0], mixed, bricks[mixed])
        return None if record == AIR else record

    def to_array(self) -> NDArray[np.uint16]:
        """Return the cells, indexed [x, y, z]."""
        codes = self._codes()
        bricks = np.repeat(codes.astype(np.uint16), 512).reshape(64, 512)
        bricks[codes >= VALUES] = self._cells()
        cells = bricks.reshape(4, 4, 4, 8, 8, 8).transpose(0, 3, 1, 4, 2, 5)
        return cells.reshape(CHUNK, CHUNK, CHUNK).T

    @classmethod
    def _pack(cls, values: NDArray[Any], mixed: NDArray[Any], cells: NDArray[Any]) -> "ChunkRecord":
        codes = np.where(mixed, VALUES - 1 + np.cumsum(mixed), values)
        return cls(codes.astype("<u4").tobytes() + cells.tobytes())

    def _codes(self) -> NDArray[np.uint32]:
        return np.frombuffer(self.data, "<u4", 64)

    def _cells(self) -> NDArray[np.uint16]:
        return np.frombuffer(self.data, "<u2", offset=RECORD_HEADER).reshape(-1, 512)

    def highest_value(self) -> int:
        """Return the largest value of any cell."""
        codes = self._codes()
        return int(max(codes.max(initial=0, where=codes < VALUES), self._cells().max(initial=0)))

    def renumbered(self, table: NDArray[np.uint16]) -> "ChunkRecord":
        """Return it with each value `v` as `table[v]`."""
        codes = self._codes()
        bricks = table[self._cells()]
        values, mixed = table.take(codes, mode="clip"), codes >= VALUES
        still_mixed = (bricks != bricks[:, :1]).any(axis=1)  # two values may have become one
        values[mixed] = bricks[:, 0]
        mixed[mixed.copy()] = still_mixed
        return self._pack(values, mixed, bricks[still_mixed])

    def _address(self) -> int:
        return np.frombuffer(self.data, np.uint8).ctypes.data


AIR = ChunkRecord(bytes(RECORD_HEADER))


def pack(record: ChunkRecord | None) -> bytes:
    """Return a chunk compressed, as a world file holds it."""
    return zlib.compress((record or AIR).data, 1)


def unpack(data: bytes) -> ChunkRecord | None:
    """Undo `pack`. Raises zlib.error or ValueError."""
    stream = zlib.decompressobj()
    record = ChunkRecord(stream.decompress(data, MAX_RECORD_BYTES + 1))
    if not stream.eof:
        raise ValueError("its data is cut short")
    return None if record == AIR else record


def laid_over(top: ChunkRecord, bottom: ChunkRecord | None) -> ChunkRecord | None:
    """Return `top`, with `bottom` showing through its air."""
    if bottom is None:
        return top
    cells = top.to_array()
    return ChunkRecord.from_array(np.where(cells, cells, bottom.to_array()))


def changed_bricks(one: ChunkRecord, other: ChunkRecord) -> tuple[ChunkRecord, ChunkRecord]:
    """Return both records with air in place of every brick that they have in common."""
    a, b = one._codes(), other._codes()
    differs = a != b
    both = (a >= VALUES) & (b >= VALUES)
    differs[both] = (one._cells()[a[both] - VALUES] != other._cells()[b[both] - VALUES]).any(axis=1)

    def trim(record: ChunkRecord, codes: NDArray[np.uint32]) -> ChunkRecord:
        mixed = differs & (codes >= VALUES)
        return ChunkRecord._pack(codes * differs, mixed, record._cells()[codes[mixed] - VALUES])

    return trim(one, a), trim(other, b)
