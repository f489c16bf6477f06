"""Where far terrain's cubes come from: land that can be sampled, and chunks that differ from it."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..streaming import Streamer
from ..world import LIMIT, Box, BrickWorld, ChunkKey, ChunkRecord


class Difference(NamedTuple):
    now: ChunkRecord | None
    before: ChunkRecord | None


class Source(Protocol):
    """Workers call `sample` and `difference`."""

    voxels: BrickWorld

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        """Return a new array with a value for each cube, indexed [x, y, z] with x fastest."""

    def take_changes(self) -> set[ChunkKey]:
        """Return the chunks whose difference may have changed. The first call gives all."""

    def difference(self, key: ChunkKey) -> Difference | None:
        """Return a chunk's cells beside the land's own, or None if they are the land's."""


def _air(box: Box, stride: int) -> NDArray[np.uint16]:
    return np.zeros([side // stride for side in box.size], np.uint16, order="F")


class StreamedSource:
    """A generator, and the edits that the game has made to what it generates."""

    def __init__(self, streamer: Streamer) -> None:
        residency = streamer.residency
        self.voxels = residency.voxels
        self._source, self._generated = residency.source, residency.generated
        self._watcher = self._generated.watch()

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        cubes = self._source.sample(box, stride)
        if (highest := int(cubes.max())) > (size := len(self.voxels.palette)):
            raise ValueError(
                f"a generator's sample returned the value {highest}, and the palette ends at "
                f"{size}: add its roles before streaming. It was sampling {box} at stride {stride}."
            )
        return cubes

    def take_changes(self) -> set[ChunkKey]:
        return self._watcher.take()

    def difference(self, key: ChunkKey) -> Difference | None:
        is_edited, now = self._generated.edits_of(self.voxels, key)
        return Difference(now, self._source.make(key, None)) if is_edited else None


class StoredSource:
    """A world that holds all of its cells. They count as built, over land that is all air."""

    def __init__(self, voxels: BrickWorld) -> None:
        self.voxels = voxels
        self._watcher = voxels.watch()
        self._unseen = set(voxels.chunk_keys())

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        return _air(box, stride)

    def take_changes(self) -> set[ChunkKey]:
        unseen, self._unseen = self._unseen, set()
        return unseen | self._watcher.take()

    def difference(self, key: ChunkKey) -> Difference | None:
        now = self.voxels.export_chunk(key)
        return None if now is None else Difference(now, None)


def sample_in_world(
    source: Source, lo: NDArray[np.int64], hi: NDArray[np.int64], stride: int
) -> NDArray[np.uint16]:
    """Sample a box that may reach past the world's end, where there is air."""
    inner_lo, inner_hi = np.clip(lo, -LIMIT, LIMIT), np.clip(hi, -LIMIT, LIMIT)
    if (inner_lo == lo).all() and (inner_hi == hi).all():
        return source.sample(Box(lo.tolist(), hi.tolist()), stride)
    cubes = np.zeros((hi - lo) // stride, np.uint16, order="F")
    if (inner_lo < inner_hi).all():
        inside = tuple(map(slice, (inner_lo - lo) // stride, (inner_hi - lo) // stride))
        cubes[inside] = source.sample(Box(inner_lo.tolist(), inner_hi.tolist()), stride)
    return cubes
