"""Resamples a pose onto the grid.

Moving each voxel to its nearest cell leaves holes, and asking each cell which voxel covers it loses
thin parts, so both are done. Then bent joints are filled, and voxels that shared a face and now
meet only at an edge or a corner are joined again.
"""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import quaternion

from ._checks import Voxels
from ._entity import Entity
from ._model import EntityModel
from ._pose import AT_REST, Floats, about, bone_matrices, rig_and_clip, slerp
from ._rig import Clip

Cells = NDArray[np.intp]

MAX_CELLS = 1 << 27  # in the box at rest, and in the posed one
_SLAB = 1 << 18  # cells resampled at a time
_TIE = np.array([1.1e-5, 1.3e-5, 1.7e-5])  # keeps a cell's middle off the voxels' faces
_STEPS = np.eye(3, dtype=np.intp)


class _Part(NamedTuple):
    """Voxels that move together."""

    cells: Cells
    values: Voxels
    matrix: Floats

    def middles(self) -> Floats:
        return (self.cells + 0.5) @ self.matrix[:3, :3].T + self.matrix[:3, 3] + _TIE

    def box(self) -> tuple[Cells, Cells]:
        corners = np.array(
            list(product(*zip(self.cells.min(0), self.cells.max(0) + 1, strict=True)))
        )
        posed = corners @ self.matrix[:3, :3].T + self.matrix[:3, 3]
        if abs(posed).max() > 1 << 40:
            raise ValueError("The pose moves a bone too far to be baked")
        return np.floor(posed.min(0)).astype(np.intp), np.ceil(posed.max(0)).astype(np.intp)


class _Link(NamedTuple):
    """Pairs of posed points that must be joined face to face."""

    starts: Floats
    ends: Floats
    values: Voxels


def bake_pose(
    entity: Entity, clip: Clip | str, time: float, *, close_joints: bool = True
) -> Entity:
    """Return the pose at `time` seconds as a tightly cropped entity with no rig, ready to stamp.

    The anchor stays where it is in the rest pose, and the roles are the same. `close_joints` fills
    the wedge that opens where a bone bends away from its parent. Raises ValueError for an entity
    with no rig, an unknown clip, or a box of more than 2**27 cells.
    """
    rig, clip = rig_and_clip(entity, clip)
    matrices = bone_matrices(entity, clip, float(time))
    model = entity.model
    _check_box(model.size)
    values = model.to_array()
    # Air follows no bone. With a border of it, every voxel has six neighbours.
    owners = np.full(np.add(model.size, 2), -1, np.int16)
    np.copyto(owners[1:-1, 1:-1, 1:-1], np.asarray(model.bone_array()), where=values != 0)
    cells = np.argwhere(values)
    kinds, bones = values[tuple(cells.T)], owners[tuple(cells.T + 1)]
    parts, middles = {}, np.empty((len(cells), 3))
    for bone in np.unique(bones).tolist():
        members = bones == bone
        parts[bone] = _Part(cells[members], kinds[members], matrices[bone])
        middles[members] = parts[bone].middles()
    links = list(_neighbours(cells, kinds, middles, owners.shape))
    fillers: list[_Part] = []
    for bone in parts if close_joints else ():
        parent = int(rig.parents[bone])
        while parent >= 0 and parent not in parts:  # one with no voxels, which only steers others
            parent = int(rig.parents[parent])
        if parent >= 0:
            sweep, path = _joint(parts[bone], rig.pivots[bone], parent, matrices[parent], owners)
            fillers += sweep
            links += path
    array, corner = _paint(list(parts.values()), fillers, links)
    baked = EntityModel.from_array(array, model.roles, np.subtract(model.anchor, corner))
    meta = {"baked_from": entity.meta, "clip": clip.name, "time": float(time)}
    return Entity(
        entity.id, entity.kind, baked if model.sparse is None else baked.to_sparse(), meta
    )


def _check_box(size: tuple[int, ...]) -> None:
    if math.prod(size) > MAX_CELLS:
        raise ValueError(f"A pose is baked in a box of at most {MAX_CELLS} cells, not {size}")


def _neighbours(
    cells: Cells, values: Voxels, middles: Floats, padded: tuple[int, ...]
) -> Iterator[_Link]:
    """Yield the voxels that shared a face at rest, and that the pose has not pulled apart."""
    strides = (padded[1] * padded[2], padded[2], 1)
    keys = cells @ strides  # sorted, as the cells are
    for stride in strides:
        other = np.minimum(keys.searchsorted(keys + stride), len(keys) - 1)
        near = (keys[other] == keys + stride) & (((middles[other] - middles) ** 2).sum(1) < 1.1)
        yield _Link(middles[near], middles[other[near]], values[near])


def _joint(
    part: _Part, pivot: Floats, parent: int, carried: Floats, owners: NDArray[np.int16]
) -> tuple[list[_Part], list[_Link]]:
    """Sweep the voxels where a bone meets its parent through the bone's turn.

    Only those within the limb's own thickness of the pivot count, so that an arm which rests
    against the body grows no web when it is raised. `carried` is the parent's matrix.
    """
    around = part.cells[:, None] + np.concatenate([_STEPS, -_STEPS])
    beside = owners[tuple(np.moveaxis(around + 1, -1, 0))]
    distance = np.linalg.norm(around + 0.5 - pivot, axis=-1)
    reach = math.sqrt(2) * distance[beside < 0].min(initial=distance.max())
    voxel, side = np.nonzero((beside == parent) & (distance <= reach))
    if not len(voxel):
        return [], []
    own = np.linalg.inv(carried) @ part.matrix
    rotation = np.asarray(quaternion.from_matrix(own[:3, :3]), np.float64)
    slide = own[:3, :3] @ pivot + own[:3, 3] - pivot
    angle = 2 * math.acos(min(abs(rotation[3]), 1))
    shares = np.linspace(0, 1, 2 + int(2 * angle * (reach + 1)))[:, None]
    turns = carried @ about(pivot, slerp(AT_REST, rotation, shares), slide)
    sweep = [_Part(part.cells[voxel], part.values[voxel], turn) for turn in turns]
    path = [copy.middles() for copy in sweep]
    if np.linalg.norm(slide) <= 1:  # any further, and the clip means to part them
        path.insert(0, _Part(around[voxel, side], sweep[0].values, carried).middles())
    return sweep[:-1], [_Link(start, end, sweep[0].values) for start, end in pairwise(path)]


def _paint(parts: list[_Part], fillers: list[_Part], links: list[_Link]) -> tuple[Voxels, Cells]:
    """Return the tight array and its corner. Whatever is painted first keeps its cell."""
    if not parts:
        return np.zeros((0, 0, 0), np.uint8), np.zeros(3, np.intp)
    lows, highs = zip(*(part.box() for part in parts + fillers), strict=True)
    corner = np.min(lows, 0) - 1
    size = tuple((np.max(highs, 0) + 1 - corner).tolist())
    _check_box(size)
    array = np.zeros(size, np.uint8)

    def cells_at(points: Floats) -> Cells:
        return np.floor(points).astype(np.intp) - corner

    for part in parts[::-1]:
        links += _resample(array, corner, part)
    for part in parts[::-1]:
        _fill(array, cells_at(part.middles()), part.values)
    for part in fillers:
        links += _resample(array, corner, part)
        _fill(array, cells_at(part.middles()), part.values)
    for link in links:
        _join(array, cells_at(link.starts), cells_at(link.ends), link.values)
    used = [np.flatnonzero(array.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    tight = tuple(slice(span[0], span[-1] + 1) for span in used)
    return array[tight], corner + [span[0] for span in used]


def _fill(array: Voxels, cells: Cells, values: Voxels) -> None:
    free = array[tuple(cells.T)] == 0
    array[tuple(cells[free].T)] = values[free]


def _resample(array: Voxels, corner: Cells, part: _Part) -> list[_Link]:
    """Give each empty cell the value of the voxel that covers its middle.

    A voxel's corner may reach a cell that touches no other, so each is linked to its voxel.
    """
    origin = part.cells.min(0) - 1
    source = np.zeros(part.cells.max(0) - origin + 2, np.uint8)  # bordered with air
    source[tuple((part.cells - origin).T)] = part.values
    low, high = part.box()
    x, y, z = (np.arange(a, b) + 0.5 for a, b in zip(low, high, strict=True))
    x, y, z = (at - shift for at, shift in zip((x, y, z), part.matrix[:3, 3] + _TIE, strict=True))
    target = array[tuple(map(slice, low - corner, high - corner))]
    rows = max(_SLAB // (len(y) * len(z)), 1)
    links = []
    for start in range(0, len(x), rows):
        slab = x[start : start + rows, None, None]
        at = tuple(
            np.clip(a * slab + b * y[:, None] + (c * z - first), 0, side - 1).astype(np.intp)
            for (a, b, c), first, side in zip(
                part.matrix[:3, :3].T, origin, source.shape, strict=True
            )
        )
        window = target[start : start + rows]
        found = source[at]
        new = (window == 0) & (found != 0)
        window[new] = values = found[new]
        voxels = _Part(np.stack([axis[new] for axis in at], 1) + origin, values, part.matrix)
        links.append(
            _Link(np.argwhere(new) + low + (start + 0.5, 0.5, 0.5), voxels.middles(), values)
        )
    return links


def _join(array: Voxels, cells: Cells, goals: Cells, values: Voxels) -> None:
    """Walk from cells to their goals a face at a time, through filled cells where there are any."""
    while (far := abs(goals - cells).sum(1) > 1).any():
        cells, goals, values = cells[far], goals[far], values[far]
        left = goals - cells
        choices = cells[:, None] + _STEPS * np.sign(left)[:, None]
        filled = array[tuple(np.moveaxis(choices, -1, 0))] != 0
        cells = choices[np.arange(len(cells)), ((left != 0) * (1 + filled)).argmax(1)]
        _fill(array, cells, values)
