"""A volume's surface, as streams of packed records that are each drawn in one way."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..model import frozen
from ._faces import FaceArrays, Faces, unpack_faces
from ._quads import QuadArrays, Quads, Tiled, unpack_quads
from .group_layout import Grouping

if TYPE_CHECKING:
    from ..blocks import BlockTables

Words = NDArray[np.uint32]
Triple = tuple[int, ...]
T = TypeVar("T", bound=Tiled)

QUAD_BYTES = 8
_WORD = np.dtype(np.uint32)
_AT_ORIGIN = frozen(np.zeros((1, 3), np.int32))
_NO_TILES = _AT_ORIGIN[:0], frozen(np.empty(0, np.int32))
NO_QUADS = Quads(frozen(np.empty((0, 2), np.uint32)), *_NO_TILES)
NO_FACES = Faces(frozen(np.empty((0, 4), np.uint32)), *_NO_TILES)


@dataclass(frozen=True, eq=False)
class VoxelMesh:
    """The surface of a voxel volume. Without blocks, only `opaque` and `blended` hold anything."""

    opaque: Quads
    blended: Quads
    cutout: Quads = NO_QUADS  # cubes whose textures have holes
    shapes: Faces = NO_FACES  # shaped blocks and liquids that are opaque or cut out
    blended_shapes: Faces = NO_FACES
    tables: "BlockTables | None" = None  # what it was made with
    grouping: Grouping | None = None  # for culling; only a `ChunkMesher`'s meshes have it

    def _streams(self) -> tuple[Tiled, ...]:
        return self.opaque, self.blended, self.cutout, self.shapes, self.blended_shapes

    def __len__(self) -> int:
        return sum(map(len, self._streams()))

    def __repr__(self) -> str:
        opaque = len(self.opaque) + len(self.cutout)
        faces = len(self.shapes) + len(self.blended_shapes)
        more = f", and {faces} faces of shapes" if faces else ""
        return f"<VoxelMesh of {opaque} opaque and {len(self.blended)} blended quads{more}>"

    def area(self) -> int:
        """Return the number of cell faces that the quads cover."""
        return self.opaque.area() + self.cutout.area() + self.blended.area()

    @property
    def nbytes(self) -> int:
        """The size of the packed records: 8 bytes a quad, and 16 a face of a shape."""
        return sum(stream.words.nbytes for stream in self._streams())

    def unpack(self) -> QuadArrays:
        """Return the quads as plain arrays: the opaque ones, the cut-out, and then the blended."""
        streams = self.opaque, self.cutout, self.blended
        words = np.concatenate([stream.words for stream in streams])
        origins = np.concatenate([stream.origins() for stream in streams])
        return unpack_quads(words, origins, np.arange(len(words)) >= len(words) - len(self.blended))

    def unpack_faces(self) -> FaceArrays:
        """Return the faces of shaped blocks and liquids as plain arrays, the blended ones last."""
        return unpack_faces(self.shapes, self.blended_shapes, self.tables)


class TileWords(NamedTuple):
    """One tile's share of each of a mesh's streams."""

    opaque: Words
    blended: Words
    cutout: Words = NO_QUADS.words
    shapes: Words = NO_FACES.words
    blended_shapes: Words = NO_FACES.words


@lru_cache(4096)
def _one_end(count: int) -> NDArray[np.int32]:
    return frozen(np.array([count], np.int32))


def _alone(words: Words, empty: T) -> T:
    count = len(words)
    return type(empty)(words, _AT_ORIGIN, _one_end(count)) if count else empty


def one_tile(tile: TileWords, tables: "BlockTables | None", grouping: Grouping | None) -> VoxelMesh:
    """Return the mesh of a tile whose origin is (0, 0, 0)."""
    opaque, blended = _alone(tile.opaque, NO_QUADS), _alone(tile.blended, NO_QUADS)
    shapes = _alone(tile.shapes, NO_FACES), _alone(tile.blended_shapes, NO_FACES)
    return VoxelMesh(opaque, blended, _alone(tile.cutout, NO_QUADS), *shapes, tables, grouping)


def copy_quads(memory: memoryview, start: int, end: int) -> Words:
    """NumPy's own copy would drop the GIL, and then queue to get it back."""
    data = bytearray(memory[start * QUAD_BYTES : end * QUAD_BYTES])
    return np.ndarray((end - start, 2), _WORD, data)


def _one_run(memory: memoryview, start: int, end: int) -> Quads:
    quads = object.__new__(Quads)
    fields = quads.__dict__
    fields["words"] = copy_quads(memory, start, end)
    fields["tile_origins"], fields["tile_ends"] = _AT_ORIGIN, _one_end(end - start)
    return quads


def cubes_mesh(
    memory: memoryview,
    ends: tuple[int, int, int],
    tables: "BlockTables | None",
    grouping: Grouping | None,
) -> VoxelMesh:
    """Return the mesh of a chunk of cubes, given where its opaque and blended quads start and end.

    It goes round the `__init__` of these frozen classes, which makes a call for each field.
    """
    start, middle, end = ends
    mesh = object.__new__(VoxelMesh)
    fields = mesh.__dict__
    fields["opaque"] = _one_run(memory, start, middle) if middle > start else NO_QUADS
    fields["blended"] = _one_run(memory, middle, end) if end > middle else NO_QUADS
    fields["tables"], fields["grouping"] = tables, grouping
    return mesh


def join_tiles(tiles: list[tuple[Triple, TileWords]], tables: "BlockTables | None") -> VoxelMesh:
    """Return the mesh of tiles, each with its origin. Several may have the same."""

    def join(stream: str, empty: T) -> T:
        runs: dict[Triple, list[Words]] = {}
        for origin, tile in tiles:
            if len(words := getattr(tile, stream)):
                runs.setdefault(origin, []).append(words)
        if not runs:
            return empty
        ends = accumulate(sum(map(len, parts)) for parts in runs.values())
        words = np.concatenate([part for parts in runs.values() for part in parts])
        return type(empty)(words, np.array(list(runs), np.int32), np.array(list(ends), np.int32))

    return VoxelMesh(
        join("opaque", NO_QUADS),
        join("blended", NO_QUADS),
        join("cutout", NO_QUADS),
        join("shapes", NO_FACES),
        join("blended_shapes", NO_FACES),
        tables,
    )
