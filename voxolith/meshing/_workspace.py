"""Each thread's reusable memory, and the only calls to the kernel.

The kernel trusts the addresses and sizes that it is given, so they are all worked out here.
"""

import threading
from collections import deque
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import CHUNK
from ._media import Media
from ._mesh import NO_QUADS, TileWords, Triple, Words
from ._windows import (
    BYTES,
    CHUNK_ROWS,
    ENDS,
    LONG_ROWS,
    RECORD,
    SIDE,
    SOLID,
    TABLE,
    TABLE_COUNT,
)

if TYPE_CHECKING:
    from . import _block_kernel, _kernel
else:
    _kernel = lazy_module(f"{__package__}._kernel")
    _block_kernel = lazy_module(f"{__package__}._block_kernel")

# Every cell can show six faces. Pages that no quad reaches are never touched.
MAX_CELLS = 2 * SIDE**3
_QUAD_BYTES = 8
_TABLE_BYTES = 8 * TABLE * TABLE_COUNT
_CACHE_LINE = 64
# A shape may have any number of faces, so the room for them grows, and the kernel runs again.
_FIRST_FACES, _MAX_KEPT_FACES = 1 << 15, 1 << 19
_NOTHING = TileWords(NO_QUADS.words, NO_QUADS.words)
_DIRECT = {np.dtype(np.uint8): BYTES, np.dtype(np.uint16): LONG_ROWS}


def _aligned(size: int) -> NDArray[np.uint8]:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size]


class Chunks:
    """Room for the cells of the chunks that are meshed in one call, each with a rim of one."""

    def __init__(self) -> None:
        count, n = MAX_CELLS // CHUNK**3, CHUNK + 2
        self.cells = np.zeros((count, n, n, n), np.uint16)
        self.records = np.zeros((count, RECORD), np.int64)
        self.address = self.records.ctypes.data
        for record, cube in zip(self.records, self.cells, strict=True):
            box = (n, n, n, 1, 1, 1, n - 1, n - 1, n - 1)
            record[:ENDS] = (cube.ctypes.data, CHUNK_ROWS, 2 * n, 2 * n * n, *box)


class Workspace:
    """The kernel's tables and output, for one thread."""

    def __init__(self) -> None:
        memory = _aligned(_TABLE_BYTES + 6 * MAX_CELLS * _QUAD_BYTES)
        self._address = memory.ctypes.data
        self._quads = memory[_TABLE_BYTES:].data
        record = np.zeros((1, RECORD), np.int64)
        self._record, self._record_address = record, record.ctypes.data
        staging = _aligned(2 * SIDE**3)
        self._staging: dict[int, NDArray[Any]] = {
            1: staging[: SIDE**3].reshape(SIDE, SIDE, SIDE).T,
            2: staging.view(np.uint16).reshape(SIDE, SIDE, SIDE).T,
        }
        self._faces = np.empty((2, _FIRST_FACES, 2), np.int64)

    def mesh_window(
        self, cells: NDArray[Any], low: Triple, high: Triple, occlusion: bool, media: Media
    ) -> TileWords:
        """Return the surface of a tile, relative to `low`.

        `cells` is indexed [x, y, z], is 1 to SIDE long on each axis, and its values fit uint16.
        """
        nx, ny, nz = shape = cells.shape
        layout = _DIRECT.get(cells.dtype)
        if layout is None or nx != SIDE or cells.strides[0] != cells.itemsize:
            staged = self._staging[min(cells.itemsize, 2)][:nx, :ny, :nz]
            np.copyto(staged, cells, casting="unsafe")
            cells, layout = staged, _DIRECT[staged.dtype]
        records = self._record
        records[0, :ENDS] = (cells.ctypes.data, layout, *cells.strides[1:], *shape, *low, *high)
        return self._mesh(records, self._record_address, int(occlusion), media)[0][0] or _NOTHING

    @cached_property
    def chunks(self) -> Chunks:
        return Chunks()

    def mesh_chunks(self, count: int, media: Media) -> list[tuple[TileWords | None, bool]]:
        """Mesh the first of `chunks`."""
        return self._mesh(self.chunks.records[:count], self.chunks.address, 1, media)

    def _mesh(
        self, records: NDArray[np.int64], address: int, occlusion: int, media: Media
    ) -> list[tuple[TileWords | None, bool]]:
        """Return each window's surface, if it has one, and whether its tile holds anything."""
        if media.looks is not None:
            return self._mesh_blocks(records, address, occlusion, media)
        _kernel.mesh_windows(address, len(records), occlusion, *media.arguments, self._address)
        results: list[tuple[TileWords | None, bool]] = []
        start = 0
        for middle, end, solid in records[:, ENDS:].tolist():
            tile = None
            if end > start:
                tile = TileWords(self._words(start, middle), self._words(middle, end))
            results.append((tile, solid != 0))
            start = end
        return results

    def _mesh_blocks(
        self, records: NDArray[np.int64], address: int, occlusion: int, media: Media
    ) -> list[tuple[TileWords | None, bool]]:
        tables = media.tables
        assert tables is not None
        blocks = tables.shapes, tables.liquids, tables.faces, media.looks
        ends, room = np.zeros((len(records) + 1, len(TileWords._fields)), np.int64), self._faces
        while True:
            _block_kernel.mesh_block_windows(
                address, occlusion, media.arguments, self._address, blocks, room, ends[1:]
            )
            if (needed := max(ends[-1, 3:].tolist())) <= room.shape[1]:
                break
            room = np.empty((2, needed + needed // 4, 2), np.int64)
            if room.shape[1] <= _MAX_KEPT_FACES:
                self._faces = room
        results: list[tuple[TileWords | None, bool]] = []
        for (before, after), solid in zip(
            pairwise(ends.tolist()), records[:, SOLID].tolist(), strict=True
        ):
            tile = None
            if before[2:] != after[2:]:
                tile = TileWords(
                    self._words(before[2], after[0]),
                    self._words(after[0], after[1]),
                    self._words(after[1], after[2]),
                    _copy_faces(room[0, before[3] : after[3]]),
                    _copy_faces(room[1, before[4] : after[4]]),
                )
            results.append((tile, solid != 0))
        return results

    def _words(self, start: int, end: int) -> Words:
        """Copy quads out. NumPy's own copy would drop the GIL, and then queue to get it back."""
        if start == end:
            return _NOTHING.opaque
        data = bytearray(self._quads[start * _QUAD_BYTES : end * _QUAD_BYTES])
        return np.ndarray((end - start, 2), np.uint32, data)


def _copy_faces(records: NDArray[np.int64]) -> Words:
    if not len(records):
        return _NOTHING.shapes
    return np.ndarray((len(records), 4), np.uint32, bytearray(records.data))


_local = threading.local()
_idle: deque[Workspace] = deque(maxlen=4)


class _Loan:
    """Hands a workspace on when its thread ends, so that the next one finds its pages mapped."""

    def __init__(self) -> None:
        try:
            self.workspace = _idle.pop()
        except IndexError:
            self.workspace = Workspace()

    def __del__(self, idle: deque[Workspace] = _idle) -> None:  # at exit, globals are gone
        idle.append(self.workspace)


def workspace() -> Workspace:
    """Return the calling thread's workspace."""
    try:
        return _local.loan.workspace
    except AttributeError:
        _local.loan = _Loan()
        return _local.loan.workspace
