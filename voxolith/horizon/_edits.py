"""Lays the chunks that differ from the land over its samples, each shrunk once for all levels."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, NO_KEYS, ChunkKey, ChunkRecord, Keys, as_array, as_keys
from . import _layout as at
from ._kernels import tile_kernels
from ._sources import Source


@dataclass(slots=True)
class _Shrunk:
    """A worker fills it in. A change replaces it, so that no old result is taken for new."""

    levels: tuple[bytes, ...] | None = None  # compressed; none if the chunk is the land's


def _cells(record: ChunkRecord | None) -> NDArray[np.uint16]:
    return np.zeros((CHUNK,) * 3, np.uint16) if record is None else record.to_array().T


class Edits:
    """The main thread calls `take_changes`, and workers the rest."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._chunks: dict[ChunkKey, _Shrunk] = {}
        self._sorted = NO_KEYS  # by x

    def take_changes(self) -> Keys:
        """Return the chunks that have changed, and forget what was made of them."""
        if not (changed := self._source.take_changes()):
            return NO_KEYS
        for key in changed:
            self._chunks[key] = _Shrunk()
        return as_array(changed)

    def forget(self) -> None:
        """Shrink every chunk anew when it is next needed."""
        self._chunks.update({key: _Shrunk() for key in self._chunks})

    def within(self, lo: NDArray[np.int64], hi: NDArray[np.int64]) -> Keys:
        """Return the chunks that may differ from the land, and have cells in a box."""
        keys = self._sorted
        if len(keys) != len(self._chunks):  # which only grows
            keys = as_array(list(self._chunks))
            self._sorted = keys = keys[np.argsort(keys[:, 0])]
        if not len(keys):
            return keys
        first, last = lo // CHUNK, (hi - 1) // CHUNK
        keys = keys[slice(*np.searchsorted(keys[:, 0], (first[0], last[0] + 1)))]
        return keys[((keys >= first) & (keys <= last)).all(axis=1)]

    def lay_over(
        self,
        cubes: NDArray[np.uint16],
        lo: NDArray[np.int64],
        stride: int,
        weights: NDArray[np.uint8],
    ) -> None:
        """Write the edits into the samples of a box that starts at `lo`."""
        side, level = CHUNK // stride, stride.bit_length() - 1
        keys = self.within(lo, lo + np.multiply(cubes.shape, stride))
        for key, corner in zip(
            as_keys(keys), ((keys * CHUNK - lo) // stride).tolist(), strict=True
        ):
            if not (levels := self._shrunk(key, weights)):
                continue
            patch = np.frombuffer(zlib.decompress(levels[level - 1]), np.int32)
            target = cubes[tuple(slice(max(start, 0), start + side) for start in corner)]
            part = tuple(
                slice(max(-start, 0), max(-start, 0) + size)
                for start, size in zip(corner, target.shape, strict=True)
            )
            patch = patch.reshape((side,) * 3, order="F")[part]
            np.copyto(target, patch, "unsafe", where=patch != at.UNCHANGED)

    def _shrunk(self, key: ChunkKey, weights: NDArray[np.uint8]) -> tuple[bytes, ...]:
        entry = self._chunks[key]
        if entry.levels is None:
            difference = self._source.difference(key)
            if difference is None or difference.now == difference.before:
                entry.levels = ()
            else:
                out = np.empty(at.SHRUNK_STARTS[-1], np.int32)
                tile_kernels.shrink(_cells(difference.now), _cells(difference.before), weights, out)
                parts = np.split(out, at.SHRUNK_STARTS[1:-1])
                entry.levels = tuple(zlib.compress(part.tobytes(), 1) for part in parts)
        return entry.levels
