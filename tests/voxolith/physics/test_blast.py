import copy
import math
import subprocess
import sys

import numpy as np
import pytest

from tecs import Name, Transform3D
from tecs.support import quaternion
from tests.physics import Sandbox, flood_fill, middles, neighbours, piece_cells, world_cells
from voxolith.components._instances import VoxelInstance
from voxolith.model import Entity, EntityModel, Role, RoleMaterial, voxel_count
from voxolith.physics import Blasted, Collider, Debris, RigidBody, blast
from voxolith.physics.destruction._debris_particles import Crumb
from voxolith.world import Box, Stamper


def role(name, **material):
    return Role(name, "#a64", material=RoleMaterial(**material))


def count(app, piece):
    return voxel_count(app.world.get(piece, VoxelInstance).entity.model)


@pytest.mark.parametrize("seed", range(16))
def test_pieces_equal_a_flood_fill_and_every_voxel_is_accounted_for(seed):
    rng = np.random.default_rng(seed)
    corner = rng.integers(-40, 40, 3)
    app = Sandbox(14, corner)
    app.physics.smallest_piece = smallest = seed % 4
    app.physics.search_limit = limit = 12 if seed % 3 == 0 else 10**6
    palette, reports = app.voxels.palette, app.events(Blasted)
    kinds = [role("soft", hardness=0.3), role("hard", hardness=2), role("water", liquid=True)]
    values = [0, app.stone, *map(palette.add, [*kinds, role("bedrock", hardness=math.inf)])]
    cells = rng.choice(values, (23, 19, 21), p=[0.63, 0.2, 0.06, 0.06, 0.047, 0.003])
    app.voxels.write(corner + (-11, 0, -10), cells)
    before = world_cells(app.voxels)
    centre, radius = corner + rng.uniform((-6, 3, -6), (6, 14, 6)), rng.uniform(4, 8)

    pieces = blast(app, centre, radius)

    def reach(value):
        return radius * min(1, 1 / palette.hardness[value])

    removed = {c for c, v in before.items() if math.dist(np.add(c, 0.5), centre) <= reach(v)}
    edge = {n for c in removed if palette.solid[before[c]] for n in neighbours(c)}
    loose = [
        group
        for group in flood_fill(c for c in before.keys() - removed if palette.solid[before[c]])
        if group & edge
        and len(group) <= limit
        and not any(c[1] < corner[1] or before[c] == values[-1] for c in group)
    ]
    found = [piece_cells(app.world, piece) for piece in pieces]
    assert sorted(map(sorted, found)) == sorted(sorted(g) for g in loose if len(g) >= smallest)
    assert all(palette[before[c]] == r for piece in found for c, r in piece.items())
    gone = removed.union(*loose)
    assert found and world_cells(app.voxels) == {c: v for c, v in before.items() if c not in gone}
    assert reports[0].removed == len(removed)
    assert reports[0].crumbled == sum(len(g) for g in loose if len(g) < smallest)


@pytest.mark.parametrize("radius", [0, 0.5, 3, 7.3, 45])
def test_the_hole_is_that_of_fill_sphere(radius):
    app = Sandbox(0)
    app.fill((-60, -60, -50), (50, 9, 55))
    other = copy.deepcopy(app.voxels)
    other.fill_sphere((0.5, -3.5, 1.5), radius, 0)
    assert blast(app, (0.5, -3.5, 1.5), radius) == []
    assert np.array_equal(app.voxels.read(other.bounds()), other.read(other.bounds()))


def test_a_cut_pillar_falls_and_rests_on_a_small_slab():
    app = Sandbox(10)
    app.fill((-1, 0, -1), (2, 14, 2))
    [top] = blast(app, (0.5, 3, 0.5), 3.2)
    start = app.position(top)[1]
    app.play(6)
    assert app.physics.is_asleep(top) and app.position(top)[1] < start - 4
    assert middles(app.world, top)[0][:, 1].min() >= 0.45
    assert app.voxels.read(Box((-10, -1, -10), (10, 0, 10))).all()


def test_a_bridge_stays_until_its_last_support_goes():
    app = Sandbox()
    app.fill((-20, 10, -1), (20, 11, 2))
    for x in (-20, 18):
        app.fill((x, 0, -1), (x + 2, 10, 1))
    assert blast(app, (-19, 5, 0), 3) == []
    [deck] = blast(app, (19, 5, 0), 3)
    assert count(app, deck) == 120 + 2 * 8


def test_a_tower_far_larger_than_its_slab_falls():
    app = Sandbox(10)
    app.fill((-8, 0, -8), (8, 300, 8))
    [tower] = blast(app, (0, 14, 0), 12)
    assert count(app, tower) > 70_000 and app.voxels.get(9, -1, 9)


def test_the_ground_follows_the_world_and_can_be_set():
    app = Sandbox(8)
    app.fill((0, 0, 0), (1, 40, 1))
    assert len(blast(app, (0.5, 35.5, 0.5), 0)) == 1
    app.fill((-9, -70, -9), (9, -69, 9))
    app.physics.ground_level = 30
    assert blast(app, (0.5, 20.5, 0.5), 0) == []
    app.physics.ground_level = None
    assert [count(app, p) for p in blast(app, (0.5, 10.5, 0.5), 0)] == [9]
    app.physics.ground_level = -70
    assert sorted(count(app, p) for p in blast(app, (0.5, 5.5, 0.5), 0)) == [4, 256 + 5]


def test_an_island_stays_and_a_sea_is_not_ground():
    app = Sandbox(8)
    app.fill((100, -50, 0), (110, -49, 9))
    app.fill((-20, -90, -20), (20, -5, 20), app.voxels.palette.add(role("sea", liquid=True)))
    app.fill((0, 0, 0), (2, 90, 2))
    assert [count(app, p) for p in blast(app, (1, 5, 1), 1)] == [4 * 84]
    app.fill((105, -49, 5), (106, -40, 6))
    assert [count(app, p) for p in blast(app, (105.5, -45.5, 5.5), 0)] == [5]


def test_mass_centre_and_inertia_come_from_the_voxels():
    app = Sandbox()
    app.fill((0, 0, 0), (1, 8, 1))
    app.voxels.set(1, 7, 0, app.voxels.palette.add(role("lead", density=9)))
    [piece] = blast(app, (0.5, 4.5, 0.5), 0, push=0)
    points = np.array([(0.5, 5.5, 0.5), (0.5, 6.5, 0.5), (0.5, 7.5, 0.5), (1.5, 7.5, 0.5)])
    masses = np.array([1, 1, 1, 9])
    centre = masses @ points / 12
    assert app.world.get(piece, RigidBody).mass == 12
    assert app.position(piece) == pytest.approx(centre, abs=1e-3)
    arms = points - centre
    each = [(r @ r + 1 / 6) * np.eye(3) - np.outer(r, r) for r in arms]
    inertia = np.tensordot(masses, each, 1)
    app.physics.gravity = (0, 0, 0)
    app.physics.apply_impulse(piece, (0, 0, 2), centre + (1, 0, 0))
    spin = np.linalg.solve(inertia, (0, -2, 0))
    assert app.world.get(piece, RigidBody).angular_velocity == pytest.approx(spin, abs=1e-4)
    app.play(1 / 60)
    turn = app.world.get(piece, Transform3D).rotation
    assert turn[:3] * 120 == pytest.approx(spin, abs=0.01)
    assert app.physics.centre_of_mass(piece) == pytest.approx(centre + (0, 0, 1 / 360), abs=1e-4)


def test_a_piece_of_many_colours_keeps_every_voxel():
    app, rng = Sandbox(), np.random.default_rng(1)
    colors = rng.uniform(0, 1, (600, 3))
    values = np.array([app.voxels.palette.add(tuple(color)) for color in colors])
    app.fill((0, 0, 0), (1, 5, 1))
    app.voxels.write((0, 5, 0), values.reshape(10, 6, 10))
    before = world_cells(app.voxels)
    [piece] = blast(app, (0.5, 4.5, 0.5), 0)
    cells = piece_cells(app.world, piece)
    errors = [math.dist(r.color, app.voxels.palette[before[c]].color) for c, r in cells.items()]
    assert len(cells) == 600 and errors.count(0) == 255 and max(errors) < 0.15


def test_a_sprawling_piece_is_sparse_and_can_be_cut_again():
    app = Sandbox()
    for hi in ((1, 90, 1), (80, 90, 1), (1, 90, 70)):
        app.fill((0, 89 * (hi[0] + hi[2] > 2), 0), hi)
    [piece] = blast(app, (0.5, 2.5, 0.5), 0)
    assert app.world.get(piece, VoxelInstance).entity.model.sparse is not None
    assert sorted(count(app, p) for p in blast(app, (0.5, 89.5, 0.5), 0)) == [69, 79, 86]


@pytest.mark.parametrize("seed", range(6))
def test_a_body_splits_in_its_own_frame(seed):
    app, rng = Sandbox(0), np.random.default_rng(seed)
    app.physics.smallest_piece = 1
    cells = np.zeros((15, 9, 12), int)
    speckles = map(tuple, np.argwhere(rng.random(cells.shape) < 0.4))
    cells[tuple(np.transpose([*max(flood_fill(speckles), key=len)]))] = 1
    thing = Entity("thing", "prop", EntityModel.from_array(cells, [role("a")], (3.5, 1, 20)))
    turn = quaternion.from_axis_angle(rng.normal(size=3), 1.0)
    at = Transform3D(rng.normal(size=3) * 50, turn, (-0.5, 0.8, 0.6))
    moving = RigidBody(velocity=(1, 2, 3), angular_velocity=(0, 1, 0))
    body = app.world.spawn(VoxelInstance(thing), at, moving, Name("mine"))
    points = middles(app.world, body)[0]
    centre = points.mean(axis=0)
    kept = np.linalg.norm(points - centre, axis=1) > 2.6

    pieces = blast(app, centre, 2.6, push=0)

    assert body in pieces and app.world.get(body, Name) == "mine"
    grid, groups = np.argwhere(cells), []
    for piece in pieces:
        own = middles(app.world, piece)[0]
        gaps = np.linalg.norm(own[:, None] - points, axis=2)
        assert gaps.min(axis=1).max() < 1e-4
        groups.append(sorted(map(tuple, grid[gaps.argmin(axis=1)])))
        velocity = np.add((1, 2, 3), np.cross((0, 1, 0), own.mean(axis=0) - centre))
        assert app.world.get(piece, RigidBody).velocity == pytest.approx(velocity, abs=1e-3)
    assert sorted(groups) == sorted(map(sorted, flood_fill(map(tuple, grid[kept]))))


def test_a_huge_blast_stays_within_the_cap():
    app = Sandbox(100)
    app.physics.max_pieces, app.physics.max_crumbs = 20, 300
    hard, reports = app.voxels.palette.add(role("steel", hardness=1e12)), app.events(Blasted)
    app.fill((-100, 0, -100), (100, 30, 100))
    for i in range(60):
        app.fill((3 * i - 90, 5, 7), (3 * i - 89, 8 + i % 20, 8), hard)
    pieces = blast(app, (0, 0, 0), 1e9)
    assert len(pieces) == 20 and min(count(app, piece) for piece in pieces) == 16
    assert app.voxels.bounds() is None and 0 < app.world.new_query(Crumb).count() <= 300
    kept = sum(count(app, piece) for piece in pieces)
    assert reports[0].removed + reports[0].crumbled + kept == 200 * 200 * 31


@pytest.mark.parametrize("deferred", [False, True])
def test_small_old_pieces_make_way(deferred):
    app = Sandbox()
    app.physics.max_pieces = 2
    for i in range(4):
        app.fill((6 * i, 0, 0), (6 * i + 1, 10 + i, 1))
    blast(app, (0.5, 2.5, 0.5), 0)
    with app.world.defer() if deferred else memoryview(b""):
        for i in range(1, 4):
            blast(app, (6 * i + 0.5, 2.5, 0.5), 0)
    sizes = sorted(count(app, p) for p in app.world.new_query(Debris).entities())
    assert sizes == ([8, 9] if deferred else [9, 10])


def test_crumbs_stay_above_the_ground_and_go():
    app = Sandbox()
    app.fill((-2, 0, -2), (2, 4, 2))
    blast(app, (0, 4, 0), 3)
    crumbs = app.world.new_query(Crumb)
    start = app.world.gather(crumbs, Transform3D).position
    app.play(0.8)
    now = app.world.gather(crumbs, Transform3D).position
    assert len(now) > 20 and now[:, 1].min() > 0 and np.abs(now - start).mean() > 0.5
    app.play(1.1)
    assert crumbs.count() == 0


def test_a_stamper_is_neither_blasted_nor_baked_in():
    app = Sandbox(4)
    lift = Stamper(app.voxels)
    lift.place(EntityModel.from_array(np.ones((5, 5, 5), int), [role("lift")]), (0, 0, 0))
    assert blast(app, (0, 0, 0), 2) == []
    lift.clear()
    assert app.voxels.bounds().hi[1] == 0 and app.voxels.get(0, -1, 0) == 0


def test_settling_puts_back_the_same_values_and_a_turned_body_has_no_holes():
    app = Sandbox()
    app.fill((0, 0, 0), (4, 3, 5))
    tag = app.voxels.palette.allocate_for(EntityModel.from_array([[[1]]], [role("own")])).base
    app.fill((0, 3, 0), (4, 6, 5), tag)
    app.physics.settle_after = 0.2
    app.fill((0, 0, 0), (4, 3, 5), 0)
    app.fill((2, 0, 2), (3, 3, 3))
    [block] = blast(app, (2.5, 1.5, 2.5), 1, push=0)
    app.play(4)
    assert (
        not app.world.is_alive(block) and (app.voxels.read(Box((0, 0, 0), (4, 3, 5))) == tag).all()
    )

    cube = Entity(
        "cube", "prop", EntityModel.from_array(np.ones((6,) * 3, int), [role("c")], "centre")
    )
    at = Transform3D((-15.2, 20, 15.7), quaternion.from_axis_angle((1, 2, 3), 0.7), (2, 1, 1.5))
    before = world_cells(app.voxels)
    app.physics.settle(app.world.spawn(Collider.voxels(cube), at))
    grid = np.indices((30, 30, 30)).reshape(3, -1).T + (-30, 5, 0)
    local = (grid + 0.5 - at.position) @ quaternion.to_matrix(at.rotation) / at.scale
    expected = set(map(tuple, grid[(np.abs(local) < 3).all(axis=1)].tolist()))
    assert world_cells(app.voxels).keys() - before.keys() == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"centre": (0, math.nan, 0)},
        {"centre": (math.inf, 0, 0)},
        {"centre": (0, 0)},
        {"centre": (1e300, 0, 0)},
        {"radius": -1},
        {"radius": math.nan},
        {"radius": math.inf},
        {"strength": -1},
        {"push": math.nan},
    ],
)
def test_bad_blasts_change_nothing(arguments):
    app = Sandbox(4)
    with pytest.raises(ValueError, match=next(iter(arguments))):
        blast(app, **{"centre": (0, 0, 0), "radius": 2, **arguments})
    assert len(world_cells(app.voxels)) == 64


def test_nothing_heavy_is_loaded_until_it_is_used():
    code = (
        "import sys; from tests.physics import *; Sandbox(0).play(0.1);"
        "assert not {'numba', 'panda3d.bullet'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
