"""Gathering particles for the picture.

The loops of `gather` have no branch and look up no style, so that they compile to SIMD.
"""

from typing import Any

import numpy as np

from ...support.jit import fast_kernel, helper, kernel
from . import _layout as at
from ._layout import DEPTH_BUCKETS, SAME_TIME, Camera, Derived, Rows

_HIDDEN, _OPAQUE, _NEAREST = 0, 1, 2  # a row's key; from the last on, it is blended and a depth
# The bits of a float32 rise with its value. These map depths from 1/256 to 2**24 onto the keys.
_DEPTH_SHIFT, _NEAREST_DEPTH = 12, (127 - 8) << 11


@helper
def _along(axis: Any, x: Any, y: Any, z: Any) -> Any:
    single = np.float32
    return single(axis[0]) * x + single(axis[1]) * y + single(axis[2]) * z + single(axis[3])


@helper
def _depth_key(depth: Any) -> Any:
    bits = np.float32(depth).view(np.int32)
    bucket = np.int32(np.int32(bits >> _DEPTH_SHIFT) - _NEAREST_DEPTH)
    return max(np.int32(_NEAREST), min(bucket, np.int32(DEPTH_BUCKETS - 1)))


@fast_kernel
def gather(
    rows: Rows, derived: Derived, count: int, camera: Camera, places: Any, states: Any, keys: Any
) -> None:
    """Write each row as it is between the last two steps: four floats to each array, and a key.

    Those that cast shadows are kept even where the camera does not see them.
    """
    lag, step = np.float32(camera.lag), np.float32(camera.step)
    zero, instant, margin = np.float32(0), np.float32(SAME_TIME), np.float32(camera.margin)
    positions, moves, spins = rows.position.flat, rows.moved.flat, rows.spin.flat
    for row in range(count):
        stepped, life = rows.age[row], rows.life[row]
        age = 0.0 if stepped < 0 else stepped - camera.lag  # or it is of a burst before any step
        keys[row] = (age >= -SAME_TIME) & (age < life - SAME_TIME)
        states[4 * row] = np.float32(age) / np.float32(life)
        states[4 * row + 1] = rows.style[row]
        states[4 * row + 2] = rows.angle[row] - spins[row] * (zero if stepped < 0 else lag)
        states[4 * row + 3] = rows.random[row]
    for row in range(count):
        back = lag / max(min(np.float32(rows.age[row]), step), instant)
        x = np.float32(positions[3 * row] - camera.origin[0]) - moves[3 * row] * back
        y = np.float32(positions[3 * row + 1] - camera.origin[1]) - moves[3 * row + 1] * back
        z = np.float32(positions[3 * row + 2] - camera.origin[2]) - moves[3 * row + 2] * back
        size, traits = rows.size[row], derived.traits[row]
        depth = _along(camera.forward, x, y, z)
        bound = depth + derived.largest[row] * margin
        in_view = abs(_along(camera.right, x, y, z)) < bound
        in_view &= abs(_along(camera.up, x, y, z)) < bound
        casts = ((traits & at.CASTS) != 0) & (abs(depth) < np.float32(np.inf))
        key = _depth_key(depth) if traits & at.BLENDED else np.int32(_OPAQUE)
        keys[row] = key if (keys[row] != 0) & (in_view | casts) else np.int32(_HIDDEN)
        places[4 * row], places[4 * row + 1], places[4 * row + 2] = x, y, z
        places[4 * row + 3] = size


@kernel
def tally(keys: Any, traits: Any) -> tuple[int, int, int, int]:
    """Return the count of the opaque and all their traits, and then the same for the blended."""
    opaque = blended = opaque_traits = blended_traits = zero = np.int32(0)
    for row in range(len(keys)):
        is_opaque, is_blended, own = keys[row] == _OPAQUE, keys[row] > _OPAQUE, traits[row]
        opaque, blended = np.int32(opaque + is_opaque), np.int32(blended + is_blended)
        opaque_traits = np.int32(opaque_traits | (own if is_opaque else zero))
        blended_traits = np.int32(blended_traits | (own if is_blended else zero))
    return int(opaque), int(opaque_traits), int(blended), int(blended_traits)


@kernel
def bound_casters(derived: Derived, places: Any, keys: Any, box: Any) -> None:
    """Grow a (2, 3) box around those that cast shadows."""
    for row in range(len(keys)):
        if keys[row] != _HIDDEN and derived.traits[row] & at.CASTS:
            for axis in range(3):
                box[0, axis] = min(box[0, axis], places[4 * row + axis] - derived.largest[row])
                box[1, axis] = max(box[1, axis], places[4 * row + axis] + derived.largest[row])


@kernel
def list_shown(keys: Any, opaque: int, blended: int, order: Any) -> None:
    """List the opaque rows, and then the blended. `order` has a place to spare."""
    if len(keys) in (opaque, blended):
        for row in range(len(keys)):
            order[row] = row
        return
    listed = np.uint64(0)
    for row in range(len(keys) if opaque else 0):
        order[listed] = row
        listed += np.uint64(keys[row] == _OPAQUE)
    for row in range(len(keys) if blended else 0):
        order[listed] = row
        listed += np.uint64(keys[row] > _OPAQUE)


@kernel
def sort_far_to_near(keys: Any, starts: Any, order: Any) -> None:
    """A counting sort: the opaque rows, the blended to one part in 2,048 of depth, and the rest.

    `starts` is zero before and after.
    """
    nearest, furthest = np.int32(DEPTH_BUCKETS - 1), np.int32(_OPAQUE)
    for row in range(len(keys)):
        nearest = min(nearest, keys[row] if keys[row] > _OPAQUE else np.int32(DEPTH_BUCKETS - 1))
        furthest = max(furthest, keys[row])
    for row in range(len(keys)):
        starts[np.uint32(keys[row])] += 1
    starts[_OPAQUE], total = 0, np.int64(starts[_OPAQUE])
    for key in range(furthest, nearest - 1, -1):
        starts[np.uint32(key)], total = total, total + starts[np.uint32(key)]
    starts[_HIDDEN] = total
    for row in range(len(keys)):
        bucket = np.uint32(keys[row])
        place = starts[bucket]
        starts[bucket] = place + 1
        order[np.uint32(place)] = row
    starts[_HIDDEN] = starts[_OPAQUE] = 0
    for key in range(nearest, furthest + 1):
        starts[np.uint32(key)] = 0
