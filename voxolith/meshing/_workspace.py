"""Each thread's reusable memory, and the only calls to the kernel.

The kernel trusts the addresses and sizes that it is given, so they are all worked out here.
"""

import struct
import threading
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module

from ..world import CHUNK, BrickWorld, shared_tables
from ._media import Media
from ._mesh import (
    NO_QUADS,
    QUAD_BYTES,
    TileWords,
    Triple,
    VoxelMesh,
    Words,
    copy_quads,
    cubes_mesh,
    one_tile,
)
from ._windows import (
    BIN,
    BINS,
    BYTES,
    CHUNK_ROWS,
    ENDS,
    KEEP,
    KEPT_ROWS,
    KEY,
    LONG_ROWS,
    OVERREAD,
    RECORD,
    SIDE,
    TABLE,
    TABLE_COUNT,
)
from .group_layout import GROUP_WORDS, MAX_GROUPS, MAX_ROOMS, NO_GROUPS, ROOMS_WORDS, Grouping

if TYPE_CHECKING:
    from . import _block_kernel, _kernel, _room_kernel
else:
    _kernel = lazy_module(f"{__package__}._kernel")
    _block_kernel = lazy_module(f"{__package__}._block_kernel")
    _room_kernel = lazy_module(f"{__package__}._room_kernel")

Key = tuple[int, int, int]
Meshed = tuple[Key, VoxelMesh | None, bool]  # The flag: the chunk holds something.

# Every cell can show six faces. Pages that no quad reaches are never touched.
MAX_CELLS = 2 * SIDE**3
_TABLE_BYTES = 8 * TABLE * TABLE_COUNT
_CACHE_LINE = 64
# A shape may have any number of faces, so the room for them grows, and the kernel runs again.
_FIRST_FACES, _MAX_KEPT_FACES = 1 << 15, 1 << 19
_NOTHING = TileWords(NO_QUADS.words, NO_QUADS.words)
_NO_WORLD = np.empty((0, 0), np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
_KEY = struct.Struct("3q")
_WINDOW = struct.Struct(f"{KEEP}q")
_RESULT = struct.Struct(f"{8 * ENDS}x{RECORD - ENDS}q")
_DIRECT = {np.dtype(np.uint8): BYTES, np.dtype(np.uint16): LONG_ROWS}


def _aligned(size: int) -> NDArray[np.uint8]:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size]


class Chunks:
    """The records of the chunks that are meshed in one call, and room for the cells of one."""

    def __init__(self) -> None:
        count, n = MAX_CELLS // CHUNK**3, CHUNK + 2
        self._cube = cube = np.zeros((n, n, n), np.uint16)
        records = np.zeros((count, RECORD), np.int64)
        self.address = records.ctypes.data
        self.memory = records.data.cast("B")  # for `struct`, which is quicker than NumPy
        self._kept = np.empty((count, KEPT_ROWS), np.int64)
        self._scratch = np.zeros(BINS + MAX_ROOMS * BIN, np.int64)
        self.scratch_address = self._scratch.ctypes.data
        for record, kept in zip(records, self._kept, strict=True):
            box = (n, n, n, 1, 1, 1, n - 1, n - 1, n - 1)
            record[:KEY] = (cube.ctypes.data, CHUNK_ROWS, 2 * n, 2 * n * n, *box, kept.ctypes.data)


class Workspace:
    """The kernel's tables and output, for one thread."""

    def __init__(self) -> None:
        memory = _aligned(_TABLE_BYTES + (6 * MAX_CELLS + OVERREAD) * QUAD_BYTES)
        self._address = memory.ctypes.data
        self._quads = memory[_TABLE_BYTES:].data
        record = np.zeros((1, RECORD), np.int64)
        self._record, self._record_address = record.data.cast("B"), record.ctypes.data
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
        self._describe(cells, low, high)
        if media.looks is not None:
            faces = self._mesh_blocks(1, self._record_address, int(occlusion), media, _NO_WORLD)
            return self._tiles(*faces)[0] or _NOTHING
        middle, end = self._mesh_cubes(occlusion, media)
        return TileWords(self._words(0, middle), self._words(middle, end))

    def mesh_whole(self, cells: NDArray[Any], occlusion: bool, media: Media) -> VoxelMesh:
        """Like `mesh_window`, for an array that is one tile."""
        low, high = (0, 0, 0), cells.shape
        if media.looks is not None:
            tile = self.mesh_window(cells, low, high, occlusion, media)
            return one_tile(tile, media.tables, None)
        self._describe(cells, low, high)
        middle, end = self._mesh_cubes(occlusion, media)
        return cubes_mesh(self._quads, (0, middle, end), media.tables, None)

    def _describe(self, cells: NDArray[Any], low: Triple, high: Triple) -> None:
        """Fill in the record. It holds only the address of `cells`, so keep them alive."""
        nx, ny, nz = shape = cells.shape
        layout = _DIRECT.get(cells.dtype)
        if layout is None or nx != SIDE or cells.strides[0] != cells.itemsize:
            staged = self._staging[min(cells.itemsize, 2)][:nx, :ny, :nz]
            np.copyto(staged, cells, casting="unsafe")
            cells, layout = staged, _DIRECT[staged.dtype]
        place = cells.ctypes.data, layout, *cells.strides[1:]
        _WINDOW.pack_into(self._record, 0, *place, *shape, *low, *high)

    def _mesh_cubes(self, occlusion: bool, media: Media) -> tuple[int, int]:
        """Return where the record's opaque quads end, and its blended ones."""
        record, memory = self._record_address, self._address
        _kernel.mesh_windows(record, 1, int(occlusion), *media.arguments, memory, *_NO_WORLD)
        middle, end, *_ = _RESULT.unpack(self._record)
        return middle, end

    @cached_property
    def chunks(self) -> Chunks:
        return Chunks()

    def mesh_chunks(
        self, voxels: BrickWorld, keys: Sequence[Key], media: Media, grouped: bool
    ) -> list[Meshed]:
        """Mesh as many chunks as `chunks` has records for, or fewer. They lie within the world."""
        chunks, count, faces = self.chunks, len(keys), None
        records, address = chunks.memory[: 8 * RECORD * count], chunks.address
        at = 8 * KEY
        for x, y, z in keys:
            _KEY.pack_into(records, at, int(x), int(y), int(z))
            at += 8 * RECORD
        read = None
        while read is not (latest := shared_tables(voxels)):
            read, world = latest, latest[:3]
            if media.looks is None:
                _kernel.mesh_windows(address, count, 1, *media.arguments, self._address, *world)
            else:
                faces = self._mesh_blocks(count, address, 1, media, world)
        if grouped:
            groups = np.empty((count, 2, MAX_GROUPS, GROUP_WORDS), np.int32)
            rooms = np.empty((count, ROOMS_WORDS), np.int64)
            output = self._address + _TABLE_BYTES
            _room_kernel.group_chunks(address, output, chunks.scratch_address, groups, rooms)
        tiles = None if faces is None else self._tiles(*faces)
        results: list[Meshed] = []
        start, grouping, quads, tables = 0, None, self._quads, media.tables
        for i, row in enumerate(_RESULT.iter_unpack(records)):
            middle, end, _, opaque_groups, cutout_groups, solid, buried = row
            if grouped and solid:
                cutout = groups[i, 1, :cutout_groups] if cutout_groups else NO_GROUPS
                grouping = tuple.__new__(Grouping, (groups[i, 0, :opaque_groups], cutout, rooms[i]))
            mesh = None
            if tiles is not None:
                if (tile := tiles[i]) is not None:
                    mesh = one_tile(tile, tables, grouping)
            elif end > start:
                mesh = cubes_mesh(quads, (start, middle, end), tables, grouping)
            results.append((keys[i], mesh, (solid | buried) != 0))
            start = end
        return results

    def _mesh_blocks(
        self, count: int, address: int, occlusion: int, media: Media, world: tuple[object, ...]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return where each window's streams end, after a row of zeros, and the shapes' faces."""
        tables = media.tables
        assert tables is not None
        blocks = tables.shapes, tables.liquids, tables.faces, media.looks
        ends, room = np.zeros((count + 1, len(TileWords._fields)), np.int64), self._faces
        while True:
            _block_kernel.mesh_block_windows(
                address, occlusion, media.arguments, self._address, blocks, room, ends[1:], world
            )
            if (needed := max(ends[-1, 3:].tolist())) <= room.shape[1]:
                return ends, room
            room = np.empty((2, needed + needed // 4, 2), np.int64)
            if room.shape[1] <= _MAX_KEPT_FACES:
                self._faces = room

    def _tiles(self, ends: NDArray[np.int64], faces: NDArray[np.int64]) -> list[TileWords | None]:
        """Copy out each window's surface, if it has one."""
        tiles: list[TileWords | None] = []
        for before, after in pairwise(ends.tolist()):
            tile = None
            if before[2:] != after[2:]:
                tile = TileWords(
                    self._words(before[2], after[0]),
                    self._words(after[0], after[1]),
                    self._words(after[1], after[2]),
                    _copy_faces(faces[0, before[3] : after[3]]),
                    _copy_faces(faces[1, before[4] : after[4]]),
                )
            tiles.append(tile)
        return tiles

    def _words(self, start: int, end: int) -> Words:
        return copy_quads(self._quads, start, end) if end > start else _NOTHING.opaque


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
