"""Questions about the copies that are answered on the CPU: their extent, and what a ray hits."""

import numpy as np

from ...gfx import POOL, SKIN_HEADER, Extent, Floats, Hit, Ray
from ._kinds import Kinds
from ._layout import MORPH, MORPH_COUNT, MOVES_SKIN, PICKABLE, SKIN, TINT, UV_PLACE
from ._shape import Placed
from ._table import Table

_EXACT_POSES = 16  # with more posed copies than this, their spheres are close enough


def _placed(table: Table, kinds: Kinds, slot: int, origin: Floats, *, posed: bool = True) -> Placed:
    row, matrix, joints = table.floats[slot], np.eye(4), None
    matrix[:3] = table.matrices(np.array([slot]))[0]
    skin, morph, count = table.words[slot, [SKIN, MORPH, MORPH_COUNT]].tolist()
    if posed and skin >= 0:
        first, used = skin + SKIN_HEADER, kinds.joint_counts[table.kinds[slot]]
        joints = np.tile(np.eye(4), (used, 1, 1))
        joints[:, :3] = POOL.texels[first : first + 3 * used].reshape(-1, 3, 4)
        joints[:, :3, 3] += POOL.texels[skin:first].view(np.float64).ravel()[:3] - origin
        if count & MOVES_SKIN:
            joints = matrix @ joints
    weights = POOL.texels[morph:].ravel()[: count & (MOVES_SKIN - 1) if posed else 0]
    return Placed(matrix, joints, weights, float(row[TINT + 3]), row[UV_PLACE:SKIN])


def extent(table: Table, kinds: Kinds, origin: Floats) -> Extent | None:
    slots = np.flatnonzero(np.isfinite(table.spheres).all(axis=0))
    if not len(slots):
        return None
    fulls = (kinds.full_shape(kind) for kind in range(len(kinds.levels)))
    boxes = np.array([shape.extent if shape else np.zeros((2, 3)) for shape in fulls])
    lo, hi = boxes[table.kinds[slots]].transpose(1, 0, 2)
    matrices = table.matrices(slots)
    center = np.einsum("nij,nj->ni", matrices[:, :, :3], (lo + hi) / 2) + matrices[:, :, 3]
    half = np.einsum("nij,nj->ni", np.abs(matrices[:, :, :3]), (hi - lo) / 2)
    posed = np.flatnonzero(table.posed[slots])
    center[posed] = table.spheres[:3, slots[posed]].T
    half[posed] = table.spheres[3, slots[posed], None]
    for i in posed if len(posed) <= _EXACT_POSES else ():
        if shape := kinds.full_shape(table.kinds[slots[i]]):
            points = shape.posed_points(_placed(table, kinds, slots[i], origin))
            center[i], half[i] = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
    return Extent((center - half).min(axis=0) + origin, (center + half).max(axis=0) + origin)


def cast(table: Table, kinds: Kinds, origin: Floats, ray: Ray) -> Hit | None:
    start, direction = ray.origin - origin, ray.direction
    offsets, radii = table.spheres[:3] - start[:, None], table.spheres[3] * 1.0001
    with np.errstate(invalid="ignore"):
        along = direction @ offsets
        spare = radii * radii - np.square(offsets - direction[:, None] * along).sum(axis=0)
        wanted = (spare >= 0) & (along + radii >= ray.near) & (table.flags & PICKABLE > 0)
    slots = np.flatnonzero(wanted & (table.bins > 1) if ray.as_drawn else wanted)
    entries = along[slots] - np.sqrt(spare[slots])
    best, far = None, ray.far
    for i in np.argsort(entries):
        if entries[i] > far:
            break
        slot = int(slots[i])
        full = kinds.full_shape(table.kinds[slot])
        shape = kinds.shapes[table.bins[slot] // 2] if ray.as_drawn else full
        copy = _placed(table, kinds, slot, origin, posed=shape is full)
        if shape is not None and (found := shape.cast(copy, start, direction, ray.near, far)):
            far, normal = found
            best = Hit(int(table.entities[slot]), ray.origin + direction * far, normal, far)
    return best
