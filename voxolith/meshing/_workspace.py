"""Each thread's reusable memory, and the only calls to the kernel.

The kernel trusts the addresses and sizes that it is given, so they are all worked out here.
"""

import threading
from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ._media import Media
from ._windows import (
    BYTES,
    CHUNK_ROWS,
    ENDS,
    LONG_ROWS,
    RECORD,
    ROW_LAYOUTS,
    SIDE,
    SOLID,
    TABLE,
    TABLE_COUNT,
)

if TYPE_CHECKING:
    from . import _kernel
else:
    _kernel = lazy_module(f"{__package__}._kernel")

Words = NDArray[np.uint32]
Triple = tuple[int, ...]

# Every cell can show six faces. Pages that no quad reaches are never touched.
MAX_CELLS = 2 * SIDE**3
_QUAD_BYTES = 8
_TABLE_BYTES = 8 * TABLE * TABLE_COUNT
_CACHE_LINE = 64
_DIRECT = {np.dtype(np.uint8): BYTES, np.dtype(np.uint16): LONG_ROWS}


def _aligned(size: int) -> NDArray[np.uint8]:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size]


class Cubes:
    """Room for cubes of uint16 cells, each with a rim of one, that are meshed in one call."""

    def __init__(self, side: int) -> None:
        count, n = MAX_CELLS // side**3, side + 2
        layout = CHUNK_ROWS if n == ROW_LAYOUTS[CHUNK_ROWS][1] else LONG_ROWS
        cells = np.zeros(count * n**3 + SIDE, np.uint16)  # The last row is read past its end.
        self.cells = cells[:-SIDE].reshape(count, n, n, n)
        self.records = np.zeros((count, RECORD), np.int64)
        self.address = self.records.ctypes.data
        for record, cube in zip(self.records, self.cells, strict=True):
            box = (n, n, n, 1, 1, 1, n - 1, n - 1, n - 1)
            record[:ENDS] = (cube.ctypes.data, layout, 2 * n, 2 * n * n, *box)


class Workspace:
    """The kernel's tables and output, for one thread."""

    def __init__(self) -> None:
        memory = _aligned(_TABLE_BYTES + 6 * MAX_CELLS * _QUAD_BYTES)
        self._address = memory.ctypes.data
        self._quads = memory[_TABLE_BYTES:].data
        record = np.zeros(RECORD, np.int64)
        self._record, self._record_address = record, record.ctypes.data
        staging = _aligned(2 * SIDE**3)
        self._staging: dict[int, NDArray[Any]] = {
            1: staging[: SIDE**3].reshape(SIDE, SIDE, SIDE).T,
            2: staging.view(np.uint16).reshape(SIDE, SIDE, SIDE).T,
        }
        self._cubes: dict[int, Cubes] = {}

    def mesh_window(
        self, cells: NDArray[Any], low: Triple, high: Triple, occlusion: bool, media: Media
    ) -> tuple[Words, Words]:
        """Return the opaque and blended quads of a tile, relative to `low`.

        `cells` is indexed [x, y, z], is 1 to SIDE long on each axis, and its values fit uint16.
        """
        nx, ny, nz = shape = cells.shape
        layout = _DIRECT.get(cells.dtype)
        if layout is None or nx != SIDE or cells.strides[0] != cells.itemsize:
            staged = self._staging[min(cells.itemsize, 2)][:nx, :ny, :nz]
            np.copyto(staged, cells, casting="unsafe")
            cells, layout = staged, _DIRECT[staged.dtype]
        record = self._record
        record[:ENDS] = (cells.ctypes.data, layout, *cells.strides[1:], *shape, *low, *high)
        _kernel.mesh_windows(
            self._record_address, 1, int(occlusion), *media.arguments, self._address
        )
        middle, end = record[ENDS:SOLID].tolist()
        return self.words(0, middle), self.words(middle, end)

    def cubes(self, side: int) -> Cubes:
        if side not in self._cubes:
            self._cubes[side] = Cubes(side)
        return self._cubes[side]

    def mesh_cubes(self, cubes: Cubes, count: int, media: Media) -> list[list[int]]:
        """Mesh the first cubes. Return, for each, its two ENDS and SOLID."""
        records = cubes.records[:count]
        _kernel.mesh_windows(cubes.address, len(records), 1, *media.arguments, self._address)
        return records[:, ENDS:].tolist()

    def words(self, start: int, end: int) -> Words:
        """Copy quads out. NumPy's own copy would drop the GIL, and then queue to get it back."""
        data = bytearray(self._quads[start * _QUAD_BYTES : end * _QUAD_BYTES])
        return np.ndarray((end - start, 2), np.uint32, data)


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
