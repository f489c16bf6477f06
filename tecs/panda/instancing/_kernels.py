"""The per-copy work of a frame. Callers pass slots that the table issued, so none is checked.

`spheres` is (4, slots): x, y, z and radius about the render origin, with NaN for an unused slot.
"""

import math
from typing import Any

import numpy as np

from ...gfx import SKIN_HEADER
from ...support.jit import fast_kernel, helper, kernel
from ._columns import Culling, Poses, Slots
from ._layout import (
    BOUND,
    CASTS,
    CULL,
    LINEAR,
    MIRRORED,
    MORPH,
    MORPH_COUNT,
    MOVED,
    MOVES_SKIN,
    PAGE,
    POSE_MIRRORED,
    SKIN,
    VIEWS,
)

Array = Any
u64: Any = np.uint64  # unsigned indices spare numba its checks for negative ones
f32: Any = np.float32


@helper
def _stretch(a: Any, b: Any, c: Any) -> Any:
    """Bound how far a matrix with rows a, b, c can lengthen a vector. Exact without shear."""
    xy = abs(a[0] * a[1] + b[0] * b[1] + c[0] * c[1])
    xz = abs(a[0] * a[2] + b[0] * b[2] + c[0] * c[2])
    yz = abs(a[1] * a[2] + b[1] * b[2] + c[1] * c[2])
    x = a[0] * a[0] + b[0] * b[0] + c[0] * c[0] + xy + xz
    y = a[1] * a[1] + b[1] * b[1] + c[1] * c[1] + xy + yz
    z = a[2] * a[2] + b[2] * b[2] + c[2] * c[2] + xz + yz
    return math.sqrt(max(x, y, z))


@helper
def _mirrors(a: Any, b: Any, c: Any) -> bool:
    x, y, z = b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]
    return a[0] * x + a[1] * y + a[2] * z < 0


@helper
def _four(array: Array, row: Any, at: int) -> Any:
    i, k = u64(row), u64(at)
    return array[i, k], array[i, k + u64(1)], array[i, k + u64(2)], array[i, k + u64(3)]


@helper
def _apply(row: Any, x: Any, y: Any, z: Any) -> Any:
    return row[0] * x + row[1] * y + row[2] * z + row[3]


@helper
def _compose(p: Any, a: Any, b: Any, c: Any) -> Any:
    return (
        p[0] * a[0] + p[1] * b[0] + p[2] * c[0],
        p[0] * a[1] + p[1] * b[1] + p[2] * c[1],
        p[0] * a[2] + p[1] * b[2] + p[2] * c[2],
        _apply(p, a[3], b[3], c[3]),
    )


@helper
def _matrix(places: Array, rows: Array, slot: Any) -> Any:
    """Return the three rows of a copy's matrix."""
    x, y, z, last = _four(places, slot, 0)
    a, b = _four(rows, slot, LINEAR), _four(rows, slot, LINEAR + 4)
    return (a[0], a[1], a[2], x), (a[3], b[0], b[1], y), (b[2], b[3], last, z)


@helper
def _turned(row: Any, x: Any, y: Any, z: Any) -> Any:
    return row[0] * x + row[1] * y + row[2] * z


@helper
def _take(values: Array, last: Array, start: Any, stop: Any) -> bool:
    """Bring part of `last` up to date, and say whether it had to be."""
    differs = False
    for i in range(start, stop):
        differs |= values[i] != last[i]
    if differs:
        for i in range(start, stop):
            last[i] = values[i]
    return differs


@helper
def _have_moved(
    position: Array, origin: Array, places: Array, slot: Any, first: Any, stop: Any
) -> bool:
    """Say whether any of some flat positions is not at its place, of which `slot` is the first."""
    for i in range(first, stop):
        x, y, z, _ = _four(places, slot + i - first, 0)
        at = i * u64(3)
        differs = f32(position[at] - origin[0]) != x
        differs |= f32(position[at + u64(1)] - origin[1]) != y
        if differs | (f32(position[at + u64(2)] - origin[2]) != z):
            return True
    return False


@fast_kernel
def place(
    pages: Array,
    count: int,
    now: tuple[Array, Array, Array],
    last: tuple[Array, Array, Array],
    force: bool,
    origin: Array,
    parent: Array,
    table: Slots,
) -> bool:
    """Write the matrix and sphere of each copy on a page whose transforms differ from last time.

    `now` and `last` are flat positions, rotations and scales. `parent` is 3x4 and applied last,
    or has no rows.
    """
    position, rotation, scale = now
    last_position, last_rotation, last_scale = last
    local, rows, places, centers = table.local, table.floats, table.places, table.centers
    spheres, flags, margins = table.spheres, table.flags, table.margins
    changed = False
    for index in range(len(pages)):
        first, stop = u64(index * PAGE), u64(min(index * PAGE + PAGE, count))
        if len(parent):
            moved = _take(position, last_position, first * u64(3), stop * u64(3))
        else:  # the places will do as the last positions, and are less to read
            moved = _have_moved(position, origin, places, u64(pages[index] * PAGE), first, stop)
        reshaped = force | _take(scale, last_scale, first * u64(3), stop * u64(3))
        reshaped |= _take(rotation, last_rotation, first * u64(4), stop * u64(4))
        if not (moved or reshaped):
            continue
        changed = True
        only_moved = not reshaped and not len(parent)
        table.needs[pages[index]] |= BOUND | (MOVED if only_moved else CULL)
        table.fresh[pages[index]] = 1
        if only_moved:
            for i in range(first, stop):
                slot = u64(pages[index] * PAGE) + i - first
                for k in range(u64(3)):
                    at = f32(position[i * u64(3) + k] - origin[k])
                    places[slot, k], spheres[k, slot] = at, centers[slot, k] + at
            continue
        for i in range(first, stop):
            slot, p, q = u64(pages[index] * PAGE) + i - first, i * u64(3), i * u64(4)
            x, y, z, w = (
                rotation[q],
                rotation[q + u64(1)],
                rotation[q + u64(2)],
                rotation[q + u64(3)],
            )
            sx, sy, sz = scale[p], scale[p + u64(1)], scale[p + u64(2)]
            s, one = f32(2) / max(x * x + y * y + z * z + w * w, f32(1e-30)), f32(1)
            xx, yy, zz = s * x * x, s * y * y, s * z * z
            xy, xz, yz, xw, yw, zw = (
                s * x * y,
                s * x * z,
                s * y * z,
                s * x * w,
                s * y * w,
                s * z * w,
            )
            a = ((one - yy - zz) * sx, (xy - zw) * sy, (xz + yw) * sz, f32(position[p] - origin[0]))
            b = (
                (xy + zw) * sx,
                (one - xx - zz) * sy,
                (yz - xw) * sz,
                f32(position[p + u64(1)] - origin[1]),
            )
            c = (
                (xz - yw) * sx,
                (yz + xw) * sy,
                (one - xx - yy) * sz,
                f32(position[p + u64(2)] - origin[2]),
            )
            stretch, mirrored = max(abs(sx), abs(sy), abs(sz)), sx * sy * sz < 0
            if len(parent):
                a, b, c = (
                    _compose(_four(parent, 0, 0), a, b, c),
                    _compose(_four(parent, 1, 0), a, b, c),
                    _compose(_four(parent, 2, 0), a, b, c),
                )
                stretch, mirrored = _stretch(a, b, c), _mirrors(a, b, c)
            for k, entry in enumerate((a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1])):
                rows[slot, LINEAR + k] = entry
            x, y, z, w = _four(local, slot, 0)
            for k, row in enumerate((a, b, c)):
                places[slot, k], centers[slot, k] = row[3], _turned(row, x, y, z)
                spheres[k, slot] = centers[slot, k] + row[3]
            places[slot, 3], spheres[3, slot] = c[2], w * stretch + margins[slot]
            flags[slot] = flags[slot] & ~(MIRRORED | POSE_MIRRORED) | mirrored * (
                MIRRORED | POSE_MIRRORED
            )
    return changed


@helper
def _skin_sphere(poses: Array, skin: int, joints: Array, first: int, stop: int, grow: Any) -> Any:
    """Return a sphere around each joint's own, which holds every blend of them, and the winding."""
    x0 = y0 = z0 = f32(np.inf)
    x1 = y1 = z1 = f32(-np.inf)
    mirrored = False
    for j in range(first, stop):
        at = u64(skin + SKIN_HEADER + 3 * int(joints[j, 4]))
        a, b, c = _four(poses, at, 0), _four(poses, at + u64(1), 0), _four(poses, at + u64(2), 0)
        x, y, z, r = _four(joints, u64(j), 0)
        x, y, z = _apply(a, x, y, z), _apply(b, x, y, z), _apply(c, x, y, z)
        r = (r + grow) * _stretch(a, b, c)
        x0, y0, z0 = min(x0, x - r), min(y0, y - r), min(z0, z - r)
        x1, y1, z1 = max(x1, x + r), max(y1, y + r), max(z1, z + r)
        if j == first:
            mirrored = _mirrors(a, b, c)
    half = f32(0.5)
    radius = half * math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2 + (z1 - z0) ** 2)
    return (x0 + x1) * half, (y0 + y1) * half, (z0 + z1) * half, radius, mirrored


@fast_kernel
def bound_poses(slots: Array, posing: Poses, origin: Array, table: Slots) -> None:
    """Fit the spheres of skinned and morphed copies, and give `sent` each skin's origin."""
    spans, joints, reaches, poses, skin_origins, sent = posing
    local, rows, words, spheres, flags, kinds, _, _, _, needs, margins, _, places, _ = table
    for slot in slots:
        first_joint, stop_joint, first_reach, targets = _four(spans, kinds[slot], 0)
        skin, morph, count = words[slot, SKIN], words[slot, MORPH], words[slot, MORPH_COUNT]
        grow = f32(0)
        for i in range(min(count & (MOVES_SKIN - 1), targets)):
            grow += abs(poses[morph + (i >> 2), i & 3]) * reaches[first_reach + i]
        x, y, z, radius = _four(local, slot, 0)
        radius += grow
        mirrored, skinned = False, skin >= 0 and stop_joint > first_joint
        if skinned:
            x, y, z, radius, mirrored = _skin_sphere(
                poses, skin, joints, first_joint, stop_joint, grow
            )
            for k in range(3):
                sent[skin, k] = skin_origins[skin * 2 + k] - origin[k]
            x, y, z = x + sent[skin, 0], y + sent[skin, 1], z + sent[skin, 2]
        if not skinned or count >= MOVES_SKIN:
            a, b, c = _matrix(places, rows, slot)
            x, y, z = _apply(a, x, y, z), _apply(b, x, y, z), _apply(c, x, y, z)
            radius, mirrored = radius * _stretch(a, b, c), mirrored != _mirrors(a, b, c)
        radius += margins[slot]
        spheres[0, slot], spheres[1, slot], spheres[2, slot], spheres[3, slot] = x, y, z, radius
        flags[slot] = flags[slot] & ~POSE_MIRRORED | mirrored * POSE_MIRRORED
        needs[slot // PAGE] |= CULL | BOUND


@kernel
def bound_casters(spheres: Array, flags: Array, needs: Array, boxes: Array, whole: Array) -> None:
    """Keep a box (lowest corner, minus the highest) around each page's casters, and around all."""
    for k in range(6):
        whole[k] = np.inf
    for page in range(len(needs)):
        if needs[page] & BOUND:
            needs[page] &= ~BOUND
            x0 = y0 = z0 = x1 = y1 = z1 = f32(np.inf)
            for slot in range(u64(page * PAGE), u64(page * PAGE + PAGE)):
                x, y, z, r = spheres[0, slot], spheres[1, slot], spheres[2, slot], spheres[3, slot]
                if flags[slot] & CASTS and abs(x + y + z + r) < np.inf:
                    x0, y0, z0 = min(x0, x - r), min(y0, y - r), min(z0, z - r)
                    x1, y1, z1 = min(x1, -x - r), min(y1, -y - r), min(z1, -z - r)
            for k, side in enumerate((x0, y0, z0, x1, y1, z1)):
                boxes[page, k] = side
        for k in range(6):
            whole[k] = min(whole[k], boxes[page, k])


@fast_kernel
def cull(everything: bool, table: Slots, culling: Culling) -> bool:
    """Give each copy its bin for the camera (0 if unseen) and a bit for each cascade that it is in.

    `view` has rows for the six planes, the eye, and the sun's right and up. A bin is a shape times
    two, plus one if mirrored. Returns whether any copy's result changed.
    """
    _, _, _, spheres, flags, kinds, reach, bins, shadowed, needs = table[:10]
    level_from, level_shape, view, squares, seen, distance = culling
    changed, xs, ys, zs, rs = 0, spheres[0], spheres[1], spheres[2], spheres[3]
    eye, right, up = _four(view, 6, 0), _four(view, 7, 0), _four(view, 8, 0)
    p0, p1, p2 = _four(view, 0, 0), _four(view, 1, 0), _four(view, 2, 0)
    p3, p4, p5 = _four(view, 3, 0), _four(view, 4, 0), _four(view, 5, 0)
    s0, s1, s2, s3 = (
        _four(squares, 0, 0),
        _four(squares, 1, 0),
        _four(squares, 2, 0),
        _four(squares, 3, 0),
    )
    has_shadows = s0[2] >= 0
    for page in range(len(needs)):
        if not (everything or needs[page] & (CULL | MOVED)):
            continue
        may_rebin = everything or needs[page] & CULL != 0 or level_from.shape[1] > 0
        needs[page] &= ~(CULL | MOVED)
        first = u64(page * PAGE)
        for i in range(u64(len(seen))):
            x, y, z, r = xs[first + i], ys[first + i], zs[first + i], rs[first + i]
            inside = (
                (_apply(p0, x, y, z) >= -r)
                & (_apply(p1, x, y, z) >= -r)
                & (_apply(p2, x, y, z) >= -r)
            )
            inside &= (
                (_apply(p3, x, y, z) >= -r)
                & (_apply(p4, x, y, z) >= -r)
                & (_apply(p5, x, y, z) >= -r)
            )
            x, y, z = x - eye[0], y - eye[1], z - eye[2]
            distance[i] = squared = x * x + y * y + z * z
            seen[i] = inside & (squared <= reach[first + i])
        for i in range(u64(len(seen) if everything or has_shadows else 0)):
            x, y, z, r = xs[first + i], ys[first + i], zs[first + i], rs[first + i]
            x, y = _apply(right, x, y, z), _apply(up, x, y, z)
            mask = (
                _within(s0, x, y, r)
                | _within(s1, x, y, r) << 1
                | _within(s2, x, y, r) << 2
                | _within(s3, x, y, r) << 3
            )
            mask = np.uint8(mask if flags[first + i] & CASTS else 0)
            changed |= mask ^ shadowed[first + i]
            shadowed[first + i] = mask
        if not may_rebin:  # then a copy's bin depends only on whether it is seen
            flipped = False
            for i in range(u64(len(seen))):
                flipped |= (seen[i] != 0) != (bins[first + i] != 0)
            if not flipped:
                continue
        for i in range(u64(len(seen))):
            kind, level = u64(kinds[first + i]), u64(0)
            for k in range(u64(level_from.shape[1])):
                level += u64(distance[i] >= level_from[kind, k])
            mirrored = flags[first + i] >> (level == 0) & 1
            found = (level_shape[kind, level] * 2 + mirrored) * seen[i]
            changed |= found ^ bins[first + i]
            bins[first + i] = found
    return changed != 0


@helper
def _within(square: Any, x: Any, y: Any, radius: Any) -> Any:
    reach = square[2] + radius
    return np.int32((abs(x - square[0]) <= reach) & (abs(y - square[1]) <= reach))


@kernel
def sort(
    bins: Array, shadowed: Array, kinds: Array, level_shape: Array, views: int, chosen: Array,
    counts: Array, order: Array,
) -> int:  # fmt: skip
    """Write each (bin, view) list to `order`, after a table of their starts. Returns its length."""
    end = counts.shape[0] * VIEWS
    for view in range(VIEWS):
        for b in range(counts.shape[0]):
            counts[b, view] = 0
        if view >= views:
            continue
        found = u64(0)
        for slot in range(u64(len(bins))):
            chosen[found] = slot
            found += u64(shadowed[slot] >> (view - 1) & 1 if view else bins[slot] > 1)
        for i in range(found):
            slot = u64(chosen[i])
            counts[u64(level_shape[u64(kinds[slot]), 0] * 2 if view else bins[slot]), view] += 1
        for b in range(counts.shape[0]):
            end += counts[b, view]
            order[b * VIEWS + view] = end
        for i in range(found):
            slot = u64(chosen[found - u64(1) - i])
            at = u64((level_shape[u64(kinds[slot]), 0] * 2 if view else bins[slot]) * VIEWS + view)
            order[at] -= 1
            order[u64(order[at])] = slot
    return end
