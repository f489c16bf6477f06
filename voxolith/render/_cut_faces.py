"""Where the edge of the drawn chunks cuts through the ground, as rectangles."""

import numpy as np
from numpy.typing import NDArray

from ..blocks import CUBE
from ..world import CHUNK, VALUES, BrickWorld, ChunkKey, Palette, chunk_box, unpack
from ._ground_heights import GroundHeights

FIELD_BITS = 6  # for each of a rectangle's axis and two sides

Rectangles = NDArray[np.int64]  # rows of x, y, z and the packed fields
NO_RECTANGLES: Rectangles = np.zeros((0, 4), np.int64)


def opaque_cubes(palette: Palette) -> NDArray[np.bool_]:
    opaque = np.asarray(palette.media[:VALUES] == 0)
    opaque[0] = False
    if (tables := palette.block_tables) is not None:
        opaque &= tables.shapes.kind == CUBE
    return opaque


def rectangles_of(covered: NDArray[np.bool_], corner: list[int], axis: int) -> Rectangles:
    """Return a run for each stretch of a square mask's rows, or one rectangle if it is full."""
    if covered.all():
        return np.array([(*corner, axis | CHUNK << FIELD_BITS | CHUNK << 2 * FIELD_BITS)])
    if not covered.any():
        return NO_RECTANGLES
    rows, edges = np.nonzero(np.diff(covered, axis=1, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    rectangles = np.tile([*corner, axis | 1 << FIELD_BITS], (len(starts), 1))
    first, second = (other for other in range(3) if other != axis)
    rectangles[:, first] += rows[::2]
    rectangles[:, second] += starts
    rectangles[:, 3] |= (ends - starts) << 2 * FIELD_BITS
    return rectangles


class Ground:
    """What keeps the sun out beyond the drawn chunks: opaque cubes, and whatever lies under them.

    The generator's `height` says where the ground ends, unless a pit has been dug from there.
    """

    def __init__(self, voxels: BrickWorld) -> None:
        self._voxels = voxels
        self.opaque = opaque_cubes(voxels.palette)
        self.heights = GroundHeights(voxels.generated.heights if voxels.generated else None)

    def cut_face(self, key: ChunkKey, axis: int, sign: int, *, wait: bool) -> Rectangles:
        """Return what is in the ground of the side by which a chunk is entered along `sign`.

        Unless it may `wait`, it raises NotYet for heights that are not known.
        """
        corner = [part * CHUNK for part in key]
        size = [CHUNK] * 3
        size[axis] = 1
        if sign < 0:
            corner[axis] += CHUNK - 1
        x, y, z = corner
        cells = self._voxels.read_cells((x, y, z), (size[0], size[1], size[2]), stampers=True)
        covered = self.opaque[cells]
        if not covered.all() and (roofs := self._roofs(key, wait)) is not None:
            roofs = roofs[x % CHUNK :, None, z % CHUNK :][: size[0], :, : size[2]]
            covered |= np.arange(y, y + size[1])[:, None] < roofs
        if sign < 0:
            corner[axis] += 1
        return rectangles_of(covered.squeeze(axis), corner, axis)

    def _roofs(self, key: ChunkKey, wait: bool) -> NDArray[np.int64] | None:
        """Return, by x and z, the height below which the sky cannot be seen, down to this chunk."""
        x, lowest, z = key
        if (roofs := self.heights.of((x, z), wait=wait)) is None:
            return None
        roofs = roofs.copy()
        for y in range((int(roofs.max()) - 1) // CHUNK, lowest - 1, -1):
            bottom = y * CHUNK
            if roofs.min() > bottom + CHUNK:
                break
            if (cells := self._edited_cells((x, y, z))) is None:
                continue
            tops = np.arange(bottom + 1, bottom + CHUNK + 1)[:, None]
            beneath = self.opaque[cells] & (tops <= roofs[:, None])
            reached = (roofs > bottom) & (roofs <= bottom + CHUNK)
            roofs[reached] = np.where(beneath, tops, bottom).max(axis=1)[reached]
        return roofs

    def _edited_cells(self, key: ChunkKey) -> NDArray[np.uint16] | None:
        voxels, generated = self._voxels, self._voxels.generated
        assert generated is not None
        with voxels.turns.take():
            packed = generated.packed.get(key)
            if key in generated.loaded and (packed is not None or key in generated.edited):
                return voxels.read(chunk_box(key))
        if packed is None:
            return None
        record = unpack(packed)
        return np.zeros((CHUNK,) * 3, np.uint16) if record is None else record.to_array()
