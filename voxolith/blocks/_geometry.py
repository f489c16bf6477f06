"""Faces and boxes within one cell: making them from each other, and turning them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import AXES, FACINGS, BlockState, frozen

Floats = NDArray[np.float64]

SIDE_IMAGE, TOP_IMAGE, BOTTOM_IMAGE = range(3)
INSIDE = -1  # the `side` of a face that lies on no side of its cell
GRID = 16  # a side of a cell is this many bits wide and high in a mask
NORMALS = frozen(np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]))
SIDE_AXES = ((2, 1), (0, 2), (0, 1))  # along a side's width and height, by the axis across it
WHITE = (1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0)  # the look of a face that its role alone decides

# From the shape as it is made to the world, about the middle of the cell: none, one for each
# facing, and one for each axis.
_QUARTER = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])  # takes +z to +x
_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # takes +z to +y
_SAME = np.eye(3, dtype=np.int64)
_FACING_TURNS = [_QUARTER, _QUARTER.T, _UP, _UP.T, _SAME, _QUARTER @ _QUARTER]
TURNS = frozen(np.array([_SAME, *_FACING_TURNS, _QUARTER @ _UP.T, _SAME, _UP.T]))


class Faces(NamedTuple):
    """Flat quads, anticlockwise from the front. A triangle repeats its last corner."""

    corners: Floats  # (n, 4, 3)
    uvs: Floats  # (n, 4, 2), with v down
    image: NDArray[np.int64]
    looks: Floats  # (n, LOOK)


def turn_of(block: BlockState) -> int:
    """Return the row of `TURNS` for a state. It is 0 for every state that is not turned."""
    facing, axis = block.get("facing", "+z"), block.get("axis", "y")
    if facing != "+z":
        return 1 + FACINGS.index(facing)
    return 0 if axis == "y" else 1 + len(FACINGS) + AXES.index(axis)


def turn_points(points: Floats, turn: int) -> Floats:
    """Turn exactly: each coordinate becomes another, or one minus another."""
    source = abs(TURNS[turn]).argmax(axis=1)
    return np.where(TURNS[turn].sum(axis=1) > 0, points[..., source], 1 - points[..., source])


def turn_boxes(boxes: Floats, turn: int) -> Floats:
    return np.sort(turn_points(boxes, turn), axis=1)


def projected_uvs(corners: Floats, side: int) -> Floats:
    """Return where points lie in the image of a cube's side."""
    x, y, z = np.moveaxis(corners, -1, 0)
    across = (1 - z, z, x, x, x, 1 - x)[side]
    down = (1 - y, 1 - y, z, 1 - z, 1 - y, 1 - y)[side]
    return np.stack([across, down], axis=-1)


def merge_cells(grid: NDArray[Any]) -> tuple[NDArray[np.int64], list[int]]:
    """Cover the cells that are not 0 with boxes of one value each. Return those and the values."""
    left, boxes, values = np.array(grid, order="C"), [], []
    for start in map(tuple, np.argwhere(left).tolist()):
        if not (value := left[start]):
            continue
        spans = [slice(n, n + 1) for n in start]
        for axis in reversed(range(left.ndim)):
            end = start[axis] + 1
            while end < left.shape[axis]:
                spans[axis] = slice(end, end + 1)
                if (left[tuple(spans)] != value).any():
                    break
                end += 1
            spans[axis] = slice(start[axis], end)
        left[tuple(spans)] = 0
        boxes.append([start, [span.stop for span in spans]])
        values.append(int(value))
    return np.array(boxes, np.int64).reshape(-1, 2, left.ndim), values


def as_grid(boxes: Floats) -> tuple[NDArray[np.uint8], list[Floats]]:
    """Return which cells some boxes fill, in the grid of their own planes, and those planes."""
    planes = [np.unique([0.0, 1.0, *boxes[..., axis].ravel()]) for axis in range(3)]
    grid = np.zeros([len(cuts) - 1 for cuts in planes], np.uint8)
    for box in boxes:
        grid[tuple(slice(*np.searchsorted(planes[a], box[:, a])) for a in range(3))] = 1
    return grid, planes


def grid_boxes(filled: NDArray[Any], planes: list[Floats]) -> Floats:
    """Return few boxes that fill the same cells. Level slabs come first, as feet stand on them."""
    spans = merge_cells((filled != 0).transpose(1, 0, 2))[0][..., [1, 0, 2]]
    return np.stack([planes[axis][spans[..., axis]] for axis in range(3)], axis=-1)


def grid_faces(grid: NDArray[np.uint8], planes: list[Floats], looks: Floats) -> Faces:
    """Return the surface of a grid whose value `v` has look `v - 1`."""
    filled = np.arange(len(looks) + 1) > 0
    opaque = np.concatenate([[False], looks[:, 3] >= 1])
    parts = []
    for side in range(6):
        axis, forward = side // 2, side % 2 == 0
        u, v = SIDE_AXES[axis]
        layers = grid.transpose(axis, u, v)
        padded = np.pad(layers, ((1, 1), (0, 0), (0, 0)))
        beyond = padded[2:] if forward else padded[:-2]
        shown = np.where(opaque[beyond] | (filled[beyond] & ~opaque[layers]), 0, layers)
        for layer in np.flatnonzero(shown.any(axis=(1, 2))):
            spans, values = merge_cells(shown[layer])
            corners = np.empty((len(spans), 4, 3))
            corners[..., axis] = planes[axis][layer + forward]
            corners[..., u] = planes[u][spans[:, [0, 1, 1, 0], 0]]
            corners[..., v] = planes[v][spans[:, [0, 0, 1, 1], 1]]
            if np.cross(_SAME[u], _SAME[v]) @ NORMALS[side] < 0:
                corners = corners[:, [0, 3, 2, 1]]
            image = {2: TOP_IMAGE, 3: BOTTOM_IMAGE}.get(side, SIDE_IMAGE)
            uvs, look = projected_uvs(corners, side), looks[np.array(values) - 1]
            parts.append(Faces(corners, uvs, np.full(len(spans), image), look))
    return Faces(*map(np.concatenate, zip(*parts, strict=True)))


def box_faces(boxes: Floats) -> Faces:
    """Return the surface of the union of boxes, so that no face lies inside it or on another."""
    return grid_faces(*as_grid(boxes), np.array([WHITE]))


def normals_of(corners: Floats) -> Floats:
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True) + 0.0)


def sides_of(corners: Floats) -> NDArray[np.int8]:
    """Return the side of the cell that each face lies on and looks out of, or `INSIDE`."""
    sides, normals = np.full(len(corners), INSIDE, np.int8), normals_of(corners)
    for side in range(6):
        on_plane = (corners[..., side // 2] == 1 - side % 2).all(axis=1)
        sides[on_plane & (normals @ NORMALS[side] > 0)] = side
    return sides


def pack_mask(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Pack [..., v, u] bits into four words: bit `u + GRID * v`."""
    rows = np.ascontiguousarray(bits).reshape(*bits.shape[:-2], GRID * GRID)
    return np.packbits(rows, axis=-1, bitorder="little").view("<u8")


def footprints(corners: Floats, sides: NDArray[np.int8]) -> NDArray[np.uint64]:
    """Return the bits of its side that each face may touch."""
    axes = np.array(SIDE_AXES)[sides // 2]
    flat = np.take_along_axis(corners, axes[:, None], axis=2) * GRID
    lo, hi, bit = flat.min(axis=1)[..., None], flat.max(axis=1)[..., None], np.arange(GRID)
    touched = (bit + 1 > lo + 1e-6) & (bit < hi - 1e-6) & (sides != INSIDE)[:, None, None]
    return pack_mask(touched[:, 1, :, None] & touched[:, 0, None, :])


def covers(faces: Faces, sides: NDArray[np.int8]) -> NDArray[np.uint64]:
    """Return, for each side of the cell, the bits that opaque faces cover wholly."""
    masks = np.zeros((6, GRID, GRID), np.bool_)
    for side in range(6):
        flat = faces.corners[(sides == side) & (faces.looks[:, 3] >= 1)][..., SIDE_AXES[side // 2]]
        if len(flat):
            masks[side] = _covered(flat * GRID)
    return pack_mask(masks)


def _covered(polygons: Floats) -> NDArray[np.bool_]:
    """Sample each bit just inside every line on which a polygon has a corner."""
    samples = []
    for axis in range(2):
        cuts = np.unique(
            np.concatenate([polygons[..., axis].ravel(), np.arange(GRID + 1)]).round(5)
        )
        samples.append(np.sort(np.concatenate([cuts[:-1] + 2e-6, cuts[1:] - 2e-6])))
    u, v = samples[0][None, :], samples[1][:, None]
    inside = np.zeros((v.size, u.size), np.bool_)
    for polygon in polygons.round(5):
        lo, hi = polygon.min(axis=0), polygon.max(axis=0)
        across, down = (slice(*np.searchsorted(samples[a], [lo[a], hi[a]])) for a in range(2))
        edges = np.roll(polygon, -1, axis=0) - polygon
        turns = np.array([
            du * (v[down] - v0) - dv * (u[:, across] - u0)
            for (u0, v0), (du, dv) in zip(polygon, edges, strict=True)
        ])  # fmt: skip
        inside[down, across] |= (turns >= -1e-9).all(axis=0) | (turns <= 1e-9).all(axis=0)
    for axis in range(2):
        starts = np.searchsorted(samples[axis], np.arange(GRID))
        inside = np.logical_and.reduceat(inside, starts, axis=1 - axis)
    return inside
