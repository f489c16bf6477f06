"""Whole chunks, many at a time. No Python runs for each, so sky and bedrock cost little."""

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module, uninterrupted

from ._box import ChunkKey
from ._chunks import ChunkCalls
from ._keys import Keys, as_array
from ._layout import CHUNK, MIXED
from ._record import AIR, MAX_RECORD_BYTES

if TYPE_CHECKING:
    from . import _chunk_kernels
else:
    _chunk_kernels = lazy_module(f"{__package__}._chunk_kernels")


def record_data(cells: NDArray[np.uint16]) -> tuple[bytes, int]:
    """Return the `ChunkRecord.data` of an [x, y, z] chunk, or b"" for air, and its highest value.

    The work is done outside the GIL.
    """
    if cells.shape != (CHUNK,) * 3 or cells.dtype != np.uint16:
        raise ValueError(f"a chunk is {CHUNK} cubed of uint16, not {cells.shape} of {cells.dtype}")
    cells, out = np.asfortranarray(cells), np.empty(MAX_RECORD_BYTES, np.uint8)
    length, highest = _chunk_kernels.write_record(cells.ctypes.data, out)
    return out[:length].tobytes() if highest else b"", highest


def uniform_values(voxels: ChunkCalls, keys: Keys) -> NDArray[np.int64]:
    """Return the one value that fills each chunk, or `MIXED`."""
    keys = np.array(keys, np.int64, order="C").reshape(-1, 3)
    values = np.full(len(keys), MIXED)
    with voxels.turns.take():
        rows, heads, _, _ = voxels._store.tables
        _chunk_kernels.find_uniform(rows, heads, keys, values)
    return values


@uninterrupted
def page_in(
    voxels: ChunkCalls, keys: list[ChunkKey], records: Sequence[bytes], highest: int
) -> Keys:
    """Load distinct chunks of a generated world from what `record_data` gave. Use a turn."""
    assert voxels.generated is not None
    array, sizes = as_array(keys), np.fromiter(map(len, records), np.int64, len(keys))
    if highest:
        voxels.palette._note_written(highest)
        data, filled = np.frombuffer(b"".join(records), np.uint8), sizes > 0
        addresses = data.ctypes.data + (sizes.cumsum() - sizes)[filled]
        _replace(voxels, list(compress(keys, records)), array[filled], addresses)
    voxels.generated.loaded.update(keys)
    if (log := voxels._store.log) is not None:
        log.note_paging(array, is_loaded=True)
    return array


@uninterrupted
def page_out(voxels: ChunkCalls, keys: list[ChunkKey]) -> Keys:
    """Unload distinct chunks of a generated world, whose edits have been seen to. Use a turn."""
    assert voxels.generated is not None
    array = as_array(keys)
    if stored := list(filter(voxels._store.row_of.__contains__, keys)):
        _replace(voxels, stored, as_array(stored), np.array([AIR._address()]))
    voxels.generated.loaded.difference_update(keys)
    if (log := voxels._store.log) is not None:
        log.note_paging(array, is_loaded=False)
    return array


def _replace(
    voxels: ChunkCalls, keys: list[ChunkKey], array: Keys, addresses: NDArray[np.int64]
) -> None:
    """Do what `import_chunk` does, for the records at some addresses."""
    overlay = voxels._overlay
    for recording in voxels._recording:
        recording._close_chunks(keys)
    covered = list(filter(overlay.layers.__contains__, keys))
    for key in covered:
        overlay.beneath.pop(key, None)
    voxels._store.page(array, addresses)
    overlay.lay(covered)
