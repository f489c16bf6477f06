"""Poses every copy of a model in one call: clocks, keys, fades, node matrices and palettes."""

from typing import Any

import numpy as np

from ...support import jit
from .._pose import SKIN_HEADER
from . import _layout as at
from ._matrices import (
    load,
    make_unit,
    matrix_at,
    product,
    read_placement,
    signed,
    split,
    store,
    write_palette,
)
from ._sampling import mix, sample, tick
from ._tables import PoseRows, RigTables


@jit.helper
def stand(state: Any, slot: int, pose: Any, spare: int, counts: Any) -> bool:
    """Give an instance the placement at `spare`. Returns whether it must be posed."""
    stale = state[slot, at.STALE] != 0
    for k in range(at.TRS):
        stale |= state[slot, at.PLACEMENT + k] != pose[spare + k]
        state[slot, at.PLACEMENT + k] = pose[spare + k]
    if not stale:
        return False
    state[slot, at.STALE] = 0
    counts[at.POSED] += 1
    if not state[slot, at.SHEARPROOF]:
        x, y, z = abs(pose[spare + 7]), abs(pose[spare + 8]), abs(pose[spare + 9])
        counts[at.STRETCHED] += abs(x - y) + abs(x - z) > 1e-4 * x
    make_unit(pose, spare + 3)
    return True


@jit.helper
def keep_if_asked(players: Any, row: int, held: Any, pose: Any, start: int) -> None:
    if players[row, at.KEEP]:
        players[row, at.KEEP] = 0
        for k in range(held.shape[1]):
            held[row, k] = pose[start + k]


@jit.helper
def publish(rig: Any, batch: Any, slot: int, pool: Any, origins: Any) -> None:
    """Write what is drawn, once the node matrices are in `world` and the weights in `pose`."""
    skins, joints, binds, anchors = rig.skin_starts, rig.joints, rig.binds, rig.anchors
    world, offsets, shown, pose = batch.world, batch.offsets, batch.shown, batch.pose
    nodes, morphs = len(rig.parents), rig.morph_starts
    first = slot * (nodes + 1)
    for k in range(len(anchors)):
        split(load(world, first + anchors[k]), batch.placed, (slot * len(anchors) + k) * at.TRS)
    for k in range(len(skins) - 1):
        to = offsets[slot, k]
        if to >= 0:
            origins[2 * to], origins[2 * to + 1], origins[2 * to + 2] = write_palette(
                world, first, joints, binds, skins[k], skins[k + 1], to + SKIN_HEADER, pool
            )
    for k in range(len(morphs) - 1):
        to = offsets[slot, len(skins) - 1 + k] * 4 - morphs[k]
        for w in range(morphs[k], morphs[k + 1]):
            weight = pose[nodes * at.TRS + signed(w)]
            if weight != shown[slot, w]:  # a weight set by hand stays until a clip moves it
                pool[to + signed(w)] = shown[slot, w] = weight
    for w in range(signed(morphs[len(morphs) - 1]), shown.shape[1]):
        visible = pose[nodes * at.TRS + w] >= 0.5
        batch.counts[at.SWITCHED] += visible != shown[slot, w]
        shown[slot, w] = visible


@jit.helper
def _clock(clip: float, durations: Any) -> tuple[float, float]:
    return durations[int(clip)] if clip >= 0 else 0.0, 1.0


@jit.fast_kernel
def pose_all(
    slots: Any,
    rows: Any,
    placements: Any,
    dt: float,
    rig_tables: Any,
    pose_rows: Any,
    pool: Any,
    origins: Any,
) -> None:
    """Advance the instances in `slots`, stand them at `rows`, and pose those that changed."""
    rig, batch = RigTables(*rig_tables), PoseRows(*pose_rows)
    positions, rotations, scales = placements
    parents, rest, clips, durations = rig.parents, rig.rest, rig.clip_starts, rig.durations
    channels, times, values = rig.channels, rig.times, rig.values
    state, held, world, pose, counts = (
        batch.state,
        batch.held,
        batch.world,
        batch.pose,
        batch.counts,
    )
    nodes, size = len(parents), len(rest)
    spare = len(pose) - at.TRS
    for k in range(len(counts)):
        counts[k] = 0
    for i in range(len(slots)):
        slot = slots[i]
        new, old = state[slot, at.CLIP], state[slot, at.OLD + at.CLIP]
        tick(state, slot, dt, _clock(new, durations), _clock(old, durations), counts)
        read_placement(positions, rotations, scales, rows[i], pose, spare)
        if not stand(state, slot, pose, spare, counts):
            continue

        fade = state[slot, at.FADE]
        for track in range(2 if fade else 1):
            clip, base = int(state[slot, track * at.TRACK + at.CLIP]), track * size
            for k in range(size):
                pose[np.uint64(base + k)] = held[slot, k] if clip == at.HELD_POSE else rest[k]
            if clip >= 0:
                time = state[slot, track * at.TRACK + at.TIME]
                sample(channels, clips[clip], clips[clip + 1], time, times, values, pose, base)
        if fade:
            mix(pose, 0, size, size, nodes, 1 - state[slot, at.FADED] / fade, rig.whole)
        keep_if_asked(state, slot, held, pose, 0)

        first = slot * (nodes + 1)
        store(world, (first + nodes) * 12, matrix_at(pose, spare))
        for n in range(nodes):
            m = product(load(world, first + parents[n]), matrix_at(pose, n * at.TRS), 0.0, 0.0, 0.0)
            store(world, (first + n) * 12, m)
        publish(rig, batch, slot, pool, origins)


@jit.fast_kernel
def scatter(
    placed: Any, sources: Any, rows: Any, positions: Any, rotations: Any, scales: Any
) -> bool:
    """Copy placements into a column of transforms. Returns whether any of them changed."""
    changed = False
    for i in range(len(rows)):
        start, row = sources[i] * at.TRS, rows[i]
        for k in range(3):
            position, scale = placed[start + k], np.float32(placed[start + 7 + k])
            changed |= (positions[row, k] != position) | (scales[row, k] != scale)
            positions[row, k], scales[row, k] = position, scale
        for k in range(4):
            part = np.float32(placed[start + 3 + k])
            changed |= rotations[row, k] != part
            rotations[row, k] = part
    return changed


@jit.fast_kernel
def attach(
    world: Any, joints: Any, rows: Any, positions: Any, rotations: Any, scales: Any, placed: Any
) -> None:
    """Place the offsets in `rows` under the node matrices numbered by `joints`."""
    for i in range(len(rows)):
        start = i * at.TRS
        read_placement(positions, rotations, scales, rows[i], placed, start)
        make_unit(placed, start + 3)
        m = product(load(world, joints[i]), matrix_at(placed, start), 0.0, 0.0, 0.0)
        split(m, placed, start)


@jit.fast_kernel
def write_palettes(
    world: Any, firsts: Any, offsets: Any, joints: Any, binds: Any, pool: Any, origins: Any
) -> None:
    """Write one skin's palette for each instance whose node matrices start at `firsts`."""
    for i in range(len(firsts)):
        to = offsets[i]
        origins[2 * to], origins[2 * to + 1], origins[2 * to + 2] = write_palette(
            world, firsts[i], joints, binds, 0, len(joints), to + SKIN_HEADER, pool
        )
