"""Makes the eight children of a tile, on any thread.

Only the eighths in which the tile itself shows a surface are sampled. Sky is first looked at once
more at the tile's own stride, so a floating thing is found from the level above the one that is
drawn. That costs an eighth of the sky's cubes, and none of the rock's.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK
from . import _layout as at
from ._edits import Edits
from ._kernels import tile_kernels
from ._sources import Source, sample_in_world
from ._traits import Traits

OFFSETS = np.array([(i & 1, i >> 1 & 1, i >> 2) for i in range(8)], np.int64)
_MOST_QUADS = 3 * CHUNK**3 + 2 * at.SIDES * CHUNK**2
_NO_QUADS = np.empty((0, 2), np.uint32)


class Order(NamedTuple):
    """A tile as it was when its children were ordered."""

    row: int
    serial: int
    corner: list[int]
    level: int
    eighths: list[int]


class Children(NamedTuple):
    contents: NDArray[np.void]  # each `first` counts from the start of `quads`
    quads: NDArray[np.uint32]
    shared_as: tuple[int, int] | None = None  # equal for all that have these very quads


def _walls(value: int, side: int) -> NDArray[np.uint32]:
    """Return the six quads round a tile of one value."""
    last, words = side - 1, []
    for face in range(at.SIDES):
        place = 0 if face & 1 else last << (at.X_BIT, at.Y_BIT, at.Z_BIT)[face >> 1]
        size = last << at.WIDTH_BIT | last << at.HEIGHT_BIT
        words.append((place | size | face << at.FACE_BIT, value))
    return np.array(words, np.uint32)


@lru_cache(64)
def _uniform(value: int, side: int) -> Children:
    contents = np.zeros(8, at.CONTENT)
    contents["eighths"] = value or at.UNKNOWN
    if not value:
        return Children(contents, _NO_QUADS)
    contents["kind"] = at.ROCK
    contents["ends"][:, at.SIDES :] = np.arange(1, at.SIDES + 1)
    return Children(contents, _walls(value, side), (value, side))


def make_children(order: Order, source: Source, edits: Edits, traits: Traits) -> Children:
    corner, stride = np.array(order.corner, np.int64), at.stride_of(order.level - 1)
    size = CHUNK << order.level >> 1
    side = size // stride
    eighths = order.eighths
    if eighths[0] == at.UNKNOWN:
        eighths = _probe(source, corner, order.level, traits)
    edited = _edited(edits, corner, size, stride)
    mixed = [i for i in range(8) if eighths[i] == at.MIXED or i in edited]
    if not mixed:
        return _uniform(eighths[0], side)

    lo = corner + OFFSETS[mixed].min(axis=0) * size - np.multiply((1, at.BELOW, 1), stride)
    hi = corner + (OFFSETS[mixed].max(axis=0) + 1) * size + stride
    cubes = sample_in_world(source, lo, hi, stride)
    edits.lay_over(cubes, lo, stride, traits.weights)

    contents, parts, count = np.zeros(8, at.CONTENT), [], 0
    for i, start in enumerate(((corner + OFFSETS * size - lo) // stride).tolist()):
        if i in mixed:
            quads = _mesh(cubes, start, side, traits, contents[i : i + 1])
            contents["kind"][i] = at.SURFACE if i in edited else _kind(contents["eighths"][i])
        else:
            uniform = _uniform(eighths[i], side)
            contents[i], quads = uniform.contents[0], uniform.quads
        contents["first"][i] = count
        parts.append(quads)
        count += len(quads)
    return Children(contents, np.concatenate(parts))


def _edited(edits: Edits, corner: NDArray[np.int64], size: int, rim: int) -> set[int]:
    """Return the children that have an edited chunk in them or in their rim."""
    keys = edits.within(corner - rim, corner + 2 * size + rim)
    if not len(keys):
        return set()
    offsets = keys * CHUNK - (corner + OFFSETS * size)[:, None]
    touches = np.any(np.all((offsets > -CHUNK - rim) & (offsets < size + rim), axis=2), axis=1)
    return set(np.flatnonzero(touches).tolist())


def _kind(eighths: NDArray[np.int32]) -> int:
    values = eighths.tolist()
    return at.SURFACE if at.MIXED in values else at.ROCK if values[0] else at.AIR


def _probe(source: Source, corner: NDArray[np.int64], level: int, traits: Traits) -> list[int]:
    """Return what is in each eighth of a tile that has not been sampled."""
    stride = at.stride_of(level)
    cubes = sample_in_world(source, corner - stride, corner + (CHUNK + 1) * stride, stride)
    if not cubes.max():
        return [0] * 8
    content = np.zeros(1, at.CONTENT)
    _mesh(cubes, [1, 1, 1], CHUNK, traits, content)
    eighths: list[int] = content["eighths"][0].tolist()
    return eighths


def _mesh(
    cubes: NDArray[np.uint16],
    start: list[int],
    side: int,
    traits: Traits,
    content: NDArray[np.void],
) -> NDArray[np.uint32]:
    if not all(1 <= at_ < size - side for at_, size in zip(start, cubes.shape, strict=True)):
        raise IndexError(f"a tile of {side} cubes at {start} has no rim within {cubes.shape}")
    row, layer = cubes.shape[0], cubes.shape[0] * cubes.shape[1]
    first = start[0] + start[1] * row + start[2] * layer
    faces, quads = np.zeros((CHUNK, CHUNK), np.int64), np.empty((_MOST_QUADS, 2), np.uint32)
    flat = cubes.ravel("F")
    tile_kernels.mesh_tile(flat, row, layer, first, side, traits.styles, faces, quads, content)
    content["sampled"] = True
    return quads[: content["ends"][0, -1]]
