"""Rays and swept boxes, against slab tests on every cell."""

from math import inf

import numpy as np
import pytest

from voxolith.model import Role, RoleMaterial
from voxolith.world import Box, BrickWorld

CORNERS = [(-40, -33, -50), (10**6 + 1, -(10**6), 2**30)]


def scatter(corner, size, density):
    cells = np.random.default_rng(0).integers(1, 99, size)
    cells *= np.random.default_rng(1).random(size) < density
    cells[32:70, :, 20:] = 0
    voxels = BrickWorld()
    voxels.write(corner, cells)
    return voxels, cells


def spans(low, high, direction):
    """When a point moving from zero is strictly between `low` and `high`, on each axis."""
    with np.errstate(divide="ignore", invalid="ignore"):
        a, b = low / direction, high / direction
    still = np.where((low < 0) & (high > 0), inf, -inf)
    moving = direction != 0
    return np.where(moving, np.minimum(a, b), -still), np.where(moving, np.maximum(a, b), still)


@pytest.mark.parametrize("corner", CORNERS)
def test_rays_agree_with_testing_every_cell(corner):
    voxels, cells = scatter(corner, (110, 70, 100), 0.006)
    rng, filled, hits = np.random.default_rng(2), np.argwhere(cells), 0
    for i in range(400):
        origin = rng.uniform(-150, 250, 3) + corner - corner  # rounded as it will be out there
        direction = filled[rng.integers(len(filled))] + rng.uniform(-1, 2, 3) - origin
        for axis in rng.permutation(3)[: i % 3]:
            origin[axis], direction[axis] = rng.integers(70) + 0.25, 0
        limit, unit = rng.choice([inf, 150]), direction / np.linalg.norm(direction)
        enter, leave = spans(filled - origin, filled + 1 - origin, unit)
        times = np.maximum(enter.max(1), 0)
        times[times >= leave.min(1)] = inf
        n, hit = times.argmin(), voxels.raycast(origin + corner, direction, limit)
        if times[n] == inf or times[n] > limit:
            assert hit is None
            continue
        hits += 1
        assert hit.cell == tuple(filled[n] + corner)
        assert hit.value == cells[tuple(filled[n])]
        assert hit.distance == pytest.approx(times[n])
        assert hit.normal == tuple(-np.sign(unit) * (enter[n] == times[n]))
    assert hits > 50


def test_rays_from_boundaries_inside_and_far_away():
    voxels = BrickWorld()
    assert voxels.raycast((0, 0, 0), (1, 2, 3), inf) is None
    voxels.fill(Box((-8, -1, -8), (8, 0, 8)), 3)
    assert voxels.raycast((0, 0, 0), (0, -1, 0), 0) == ((0, -1, 0), (0, 1, 0), 0, 3)
    assert voxels.raycast((0, 0, 0), (1, 0, 0), inf) is None
    assert voxels.raycast((0.5, -0.5, 0.5), (0, 1, 0), 9) == ((0, -1, 0), (0, 0, 0), 0, 3)
    assert voxels.raycast((0, 5, 0), (0, -1e-320, 0), 5).distance == 5
    assert voxels.raycast((0, 5, 0), (1e-320, -1e300, 0), 4.999) is None
    assert voxels.raycast((1, 2e9, 1), (0, -1, 0), inf).distance == 2e9
    voxels.set(2**31 - 1, 5, 0, 4)
    voxels.set(-(2**31), 900, 900, 4)
    assert voxels.raycast((-2e9, 5.5, 0.5), (1, 0, 0), inf).cell == (2**31 - 1, 5, 0)
    assert voxels.raycast((2e9, 500, 500), (-1, 0, 0), inf) is None


def test_rays_along_grid_lines_and_through_corners_miss_nothing():
    voxels, cells = scatter((0, 0, 0), (80, 40, 40), 0.01)
    rng, filled = np.random.default_rng(6), np.argwhere(cells)
    for _ in range(500):
        origin, direction = rng.integers(-8, 40, 3), rng.integers(-2, 3, 3)
        if direction.any():
            point = origin + 0.5 * (direction == 0)
            enter, leave = spans(filled - point, filled + 1 - point, direction)
            times = np.maximum(enter.max(1), 0)
            first = times[times < leave.min(1)].min(initial=inf) * np.linalg.norm(direction)
            hit = voxels.raycast(origin, direction, inf)
            assert (hit.distance if hit else inf) <= first + 1e-9
            if hit:  # it may be a cell that the ray only touches
                reached = origin + direction / np.linalg.norm(direction) * hit.distance
                assert np.abs(reached - hit.cell - 0.5).max() <= 0.5 + 1e-9
                assert hit.value == cells[hit.cell] != 0


def test_a_ray_cannot_slip_between_cells_that_meet_at_an_edge():
    voxels = BrickWorld()
    voxels.set(32, 31, 0, 1)
    voxels.set(31, 32, 0, 1)
    assert voxels.raycast((0, 0, 0.5), (1, 1, 0), inf).distance == pytest.approx(32 * 2**0.5)


def test_liquids_stop_rays_unless_asked_but_never_boxes():
    voxels = BrickWorld()
    water = voxels.palette.add(Role("water", "#00f", material=RoleMaterial(liquid=True)))
    voxels.fill(Box((0, 0, 0), (16, 19, 16)), water)
    voxels.fill(Box((0, 0, 0), (16, 2, 16)), 9)
    assert voxels.raycast((3, 30, 3), (0, -1, 0), 99).cell == (3, 18, 3)
    assert voxels.raycast((3, 30, 3), (0, -1, 0), 99, liquids=False).cell == (3, 1, 3)
    assert voxels.sweep_box((3, 30, 3), (4, 32, 4), (0, -99, 0)) == (0, -28, 0)


def slide(filled, lo, hi, motion):
    d, moved, left = motion.copy(), np.zeros(3), 1.0
    for _ in range(3):
        low, high = filled - hi - moved, filled + 1 - lo - moved
        enter, leave = spans(low + 1e-10, high - 1e-10, d)
        times = np.where((enter.max(1) < leave.min(1)) & (enter.max(1) >= 0), enter.max(1), inf)
        n = times.argmin()
        if times[n] >= left:
            break
        axis = enter[n].argmax()
        t = (low if d[axis] > 0 else high)[n, axis] / d[axis]
        moved, left, d[axis] = moved + d * t, left - t, 0
    return moved + d * left


def overlaps(voxels, lo, hi):
    return voxels.read(Box(np.floor(lo).astype(int), np.ceil(hi).astype(int))).any()


def test_sweeps_agree_with_testing_every_cell():
    voxels, cells = scatter((0, 0, 0), (30, 25, 35), 0.02)
    rng, filled, blocked = np.random.default_rng(3), np.argwhere(cells), 0
    for i in range(600):
        lo = rng.uniform(0, 25, 3)
        motion = rng.normal(0, rng.choice([1, 10, 1000]), 3) * (rng.random(3) < 0.8)
        if i % 4 == 0:
            lo -= motion / 2
        hi = lo + rng.uniform(0.1, 3, 3)
        if not overlaps(voxels, lo, hi):
            free = voxels.sweep_box(lo, hi, motion)
            assert free == pytest.approx(slide(filled, lo, hi, motion), abs=1e-6)
            blocked += free != tuple(motion)
    assert blocked > 150


@pytest.mark.parametrize("corner", CORNERS)
@pytest.mark.parametrize("size", [(0.6, 1.8, 0.6), (1, 2, 1)])
@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_walker_never_ends_in_a_solid_or_leaves_its_room(corner, size, rebuilt):
    voxels, _ = scatter(corner, (14, 14, 14), 0.05)
    room = voxels.read(Box(corner, np.add(corner, 14)))
    room[4:9, 4:9, 4:9] = 0
    voxels.write(np.subtract(corner, 1), np.pad(room, 1, constant_values=1))
    rng, lo = np.random.default_rng(4), np.add(corner, 5.1)
    hi, slack = lo + size, 1e-6 * rebuilt
    for _ in range(1500):
        motion = rng.integers(-9, 10, 3) * rng.choice([0.1, 1 / 3, 1e5])
        free = voxels.sweep_box(lo, hi, motion)
        assert (np.abs(free) <= np.abs(motion)).all() and (free * motion >= 0).all()
        lo, hi = lo + free, lo + free + size if rebuilt else hi + free
        assert not overlaps(voxels, lo + slack, hi - slack)
        assert (lo + slack >= corner).all() and (hi - slack <= np.add(corner, 14)).all()


def test_boxes_slide_fit_exact_gaps_escape_and_cross_the_world():
    voxels = BrickWorld()
    voxels.fill(Box((-50, -1, -50), (50, 0, 50)), 1)
    voxels.set(5, -1, 5, 0)
    assert voxels.sweep_box((0, 0, 0), (1, 2, 1), (3.3, -1, -0.7)) == (3.3, 0, -0.7)
    assert voxels.sweep_box((5, 0, 5), (6, 2, 6), (0, -9, 0)) == (0, -9, 0)
    assert voxels.sweep_box((0, -0.5, 0), (1, 1, 1), (0, 2, 0)) == (0, 2, 0)
    assert voxels.sweep_box((0, 1e9, 0), (1, 1e9 + 1, 1), (0, -2e9, 0)) == (0, -1e9, 0)
    assert voxels.sweep_box((0, 1, 0), (1, 2, 1), (2e9, 1e9, -2e9)) == (2e9, 1e9, -2e9)
    assert voxels.sweep_box((-1e9, 3, -1e9), (1e9, 4, 1e9), (0, -9, 0)) == (0, -3, 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v.raycast((0, 0, 0), (0, 0, 0), 1),
        lambda v: v.raycast((0, np.nan, 0), (1, 0, 0), 1),
        lambda v: v.raycast((1e12, 0, 0), (1, 0, 0), 1),
        lambda v: v.raycast((0, 0, 0), (1, 0, 0), np.nan),
        lambda v: v.sweep_box((0, 0, 0), (1, -1, 1), (0, 0, 0)),
        lambda v: v.sweep_box((0, 0, 0), (1, 1, 1), (inf, 0, 0)),
    ],
)
def test_bad_queries_raise(call):
    with pytest.raises(ValueError):
        call(BrickWorld())
