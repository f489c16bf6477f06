"""Rays and sweeps against blocks, compared with a search through every box."""

import math

import numpy as np
import pytest

import voxolith as vx

CORNER = np.array([-35, -3, 29])  # the land straddles chunk borders, and zero
SIZE = 6


def land(seed):
    voxels, rng = vx.BrickWorld(), np.random.default_rng(seed)
    blocks = voxels.blocks
    water = blocks.add("water", opacity=0.5, liquid=vx.Liquid())
    for shape in ("slab", "stairs", "cross", "fence", "pane", "door", "ladder"):
        blocks.add(shape, shape=shape, floods=water)
    boxes = [((0.1, 0, 0.2), (0.7, 0.3, 0.9)), ((0.2, 0.2, 0.3), (0.5, 0.95, 0.6))]
    blocks.add("odd", shape=boxes, states={"facing": ["+z", "-x", "+y"]})
    blocks.add("mist", solid=False)
    kinds = [block.values for block in blocks] + [(voxels.palette.add("#888"),)] + [(0,)] * 12
    cells = [rng.choice(kinds[i]) for i in rng.integers(len(kinds), size=SIZE**3)]
    voxels.write(CORNER, np.reshape(cells, (SIZE,) * 3))
    return voxels, rng


def all_boxes(voxels, keep):
    cells = [tuple(c) for c in (np.argwhere(np.ones((SIZE,) * 3)) + CORNER).tolist()]
    found = [(c, b + c) for c in cells if keep(voxels.get(*c)) for b in voxels.blocks.boxes_at(*c)]
    return [cell for cell, _ in found], np.array([box for _, box in found])


@pytest.mark.parametrize("solid_only", [False, True])
def test_rays_hit_the_nearest_box(solid_only):
    voxels, rng = land(1)
    water, solid = voxels.blocks["water"], voxels.palette.solid
    cells, boxes = all_boxes(voxels, lambda v: solid[v] if solid_only else v not in water)
    hits = 0
    for _ in range(600):
        origin = CORNER + rng.uniform(-2, SIZE + 2, 3)
        direction = CORNER + rng.uniform(0, SIZE, 3) - origin
        direction /= np.linalg.norm(direction)
        times = np.sort((boxes - origin) / direction, axis=1)
        enter, leave = np.maximum(times[:, 0].max(axis=1), 0), times[:, 1].min(axis=1)
        enter[enter >= leave] = np.inf
        hit = voxels.raycast(origin, direction, liquids=False, solid_only=solid_only)
        if hit is None:
            assert np.isinf(enter).all()
            continue
        hits, first = hits + 1, enter.argmin()
        assert hit.cell == cells[first] and hit.distance == pytest.approx(enter[first])
        axis = times[first, 0].argmax()
        normal = -np.sign(direction) * (np.arange(3) == axis) * (enter[first] > 0)
        assert hit.normal == tuple(normal) and hit.value == voxels.get(*hit.cell)
        if hit.distance:
            short = hit.distance - 1e-6
            assert not voxels.raycast(
                origin, direction, short, liquids=False, solid_only=solid_only
            )
    assert hits > 400


def test_rays_meet_liquids_at_their_level():
    voxels = vx.BrickWorld()
    water = voxels.blocks.add("water", liquid=vx.Liquid())
    slab = voxels.blocks.add("slab", shape="slab", floods=water)
    released = voxels.palette.add(vx.Role("sea", "#00f", material=vx.RoleMaterial(liquid=True)))
    for value, wet, dry in [
        (water, 0.875, None),
        (water(level=4), 0.4375, None),
        (water(falling=True), 1, None),
        (slab(flooded=True), 0.875, 0.5),
        (slab(flooded=True, half="top"), 1, 1),
        (released, 1, None),
    ]:
        voxels.set(-1, 0, -1, value)
        for liquids, top in ((True, wet), (False, dry)):
            hit = voxels.raycast((-0.5, 3, -0.5), (0, -1, 0), liquids=liquids)
            assert (hit and 3 - hit.distance) == top
    voxels.fill(vx.Box((5, 0, 0), (6, 2, 1)), water)
    assert voxels.raycast((0, 0.95, 0.5), (1, 0, 0)).cell == (5, 0, 0)
    assert voxels.raycast((0, 1.95, 0.5), (1, 0, 0)) is None


def test_a_ray_crosses_a_brick_that_is_all_slabs():
    voxels = vx.BrickWorld()
    voxels.fill(vx.Box((0, 0, 0), (16, 8, 8)), voxels.blocks.add("slab", shape="slab"))
    assert voxels.raycast((-1, 0.75, 4.5), (1, 0, 0)) is None
    assert voxels.raycast((0, 0.75, 4.5), (1, -0.1, 0)).cell == (2, 0, 4)


def slow_sweep(boxes, lo, hi, motion):
    """Advance to each first contact, stop that axis, and go on."""
    lo, hi, left, made = lo.copy(), hi.copy(), motion.copy(), np.zeros(3)
    while left.any():
        gaps = np.stack([boxes[:, 0] - hi, boxes[:, 1] - lo], axis=1)
        between = (gaps[:, 0] < -1e-9) & (gaps[:, 1] > 1e-9)
        times = np.sort(gaps / np.where(left == 0, 1, left), axis=1)
        near = np.where(left == 0, np.where(between, -np.inf, np.inf), times[:, 0])
        enter, leave = near.max(axis=1), np.where(left == 0, np.inf, times[:, 1]).min(axis=1)
        enter[(enter < 0) | (enter >= leave)] = np.inf
        t = min(enter.min(), 1)
        lo, hi, made, left = lo + left * t, hi + left * t, made + left * t, left * (1 - t)
        left[near[enter.argmin()].argmax()] = 0
    return made


def test_sweeps_stop_at_boxes():
    voxels, rng = land(2)
    _, boxes = all_boxes(voxels, lambda value: voxels.palette.solid[value])
    stopped = 0
    for _ in range(600):
        lo = CORNER + rng.uniform(-2, SIZE + 1, 3)
        hi, motion = lo + rng.uniform(0.05, 1.2, 3), rng.normal(0, 4, 3) * (rng.random(3) < 0.8)
        free = voxels.sweep_box(lo, hi, motion)
        assert free == pytest.approx(slow_sweep(boxes, lo, hi, motion), abs=1e-7)
        stopped += free != tuple(motion)
    assert stopped > 150


def test_among_cubes_both_sweeps_agree():
    """Halves make many exact touches and ties."""
    rng, plain, shaped = np.random.default_rng(3), vx.BrickWorld(), vx.BrickWorld()
    cells = (rng.random((8, 8, 8)) < 0.2) * shaped.blocks.add("stone")
    plain.write((-4, -4, -4), cells)
    shaped.write((-4, -4, -4), cells)
    for _ in range(3000):
        lo = rng.integers(-10, 10, 3) / 2
        hi, motion = lo + rng.integers(1, 4, 3) / 2, rng.integers(-8, 9, 3) / 2
        box = vx.Box(np.floor(lo).astype(int), np.ceil(hi).astype(int))
        if not plain.read(box).any():
            assert shaped.sweep_box(lo, hi, motion) == plain.sweep_box(lo, hi, motion)


@pytest.mark.parametrize("sunk", [0, 1e-6])
def test_a_box_slides_over_the_seams_of_slabs(sunk):
    voxels = vx.BrickWorld()
    voxels.fill(vx.Box((-40, -1, -40), (40, 0, 40)), voxels.blocks.add("slab", shape="slab"))
    free = voxels.sweep_box((0, -0.5 - sunk, 0), (1, 1, 1), (-35, -1, 20))
    assert free == (-35, 0, 20)


def test_long_sweeps_and_vast_boxes_end():
    voxels = vx.BrickWorld()
    voxels.set(0, 0, 0, voxels.blocks.add("slab", shape="slab"))
    assert voxels.sweep_box((0, 1e9, 0), (1, 1e9 + 1, 1), (0, -2e9, 0)) == (0, 0.5 - 1e9, 0)
    assert voxels.sweep_box((-1e8, 5, -1e8), (1e8, 6, 1e8), (0, -9, 0)) == (0, -4.5, 0)
    assert voxels.sweep_box((5, 5, 5), (6, 6, 6), (1e9, 1e9, math.pi)) == (1e9, 1e9, math.pi)
