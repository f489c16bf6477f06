"""Rays and overlaps, and the index beneath them."""

import subprocess
import sys

import numpy as np
import pytest

from tecs import Disabled, Transform3D, component
from tecs.gfx import PickTag
from tests.physics import Sandbox, every_shape
from tests.voxolith.physics import shapes_twin as twin
from voxolith import (
    App,
    BrickWorld,
    Character,
    Collider,
    CollisionLayers,
    Entity,
    EntityModel,
    Liquid,
    RigidBody,
    Role,
    RoleMaterial,
    Sensor,
    VoxelInstance,
)
from voxolith.physics.spatial import SpatialIndex, Tree

FAR = np.array([2.0**30, -(2.0**20), 123456789])
DOWN, EAST = (0, -1, 0), (1, 0, 0)


@component
class Marked:
    pass


def crowd(app, rng, origin, count=30):
    """Spawn fixed colliders, bodies, hitboxes and bare characters. Returns their ids."""
    ids = []
    for i in range(count):
        at = twin.random_transform(rng, origin + rng.uniform(-6, 6, 3), turned=i % 4 > 0)
        collider = twin.random_collider(rng, twin.KINDS[i % 6])
        character = Character(width=rng.uniform(0.3, 2), height=rng.uniform(0.5, 3))
        ways = [collider], [collider, RigidBody()], [collider, character], [character]
        ids.append(app.world.spawn(at, *ways[i // 6 % 5 % 4]))
    return ids


@pytest.mark.parametrize("origin", [np.zeros(3), FAR], ids=["near", "far"])
def test_rays_agree_with_the_plain_way(origin):
    app, rng = App(headless=True), np.random.default_rng(1)
    shapes = {e: twin.parts_of(app.world, e, origin) for e in crowd(app, rng, origin)}
    starts = np.round(rng.uniform(-9, 9, (150, 3)) * 64) / 64
    directions = rng.uniform(-5, 5, (150, 3)) - starts
    many = app.physics.raycast_many(origin + starts, directions)
    for i, heading in enumerate(directions / np.linalg.norm(directions, axis=1)[:, None]):
        distance, entity, normal = twin.nearest_hit(shapes, starts[i], heading)
        hit = app.physics.raycast(origin + starts[i], directions[i])
        assert many.distance[i] == pytest.approx(distance, abs=2e-6)
        if not entity:
            assert hit is None and many.entity[i] == 0 and np.isinf(many.position[i]).all()
            continue
        assert hit.entity == many.entity[i] and hit.distance == pytest.approx(distance, abs=2e-6)
        assert np.allclose([hit.normal, many.normal[i]], normal, atol=1e-5)
        assert np.allclose(
            [hit.position, many.position[i]] - origin, starts[i] + heading * distance, atol=2e-6
        )
        if distance:
            assert hit.entity == entity
            assert app.physics.raycast(origin + starts[i], heading, distance - 1e-4) is None
    assert len(set(many.entity.tolist())) > 20 and 0 in many.entity and 0 in many.distance


@pytest.mark.parametrize("origin", [np.zeros(3), FAR], ids=["near", "far"])
def test_overlaps_agree_with_the_plain_way(origin):
    app, rng = App(headless=True), np.random.default_rng(2)
    shapes = {e: twin.parts_of(app.world, e, origin) for e in sorted(crowd(app, rng, origin))}
    centers, halves = rng.uniform(-6, 6, (60, 3)), rng.uniform(0.05, 2.5, (60, 3))
    places, physics = origin + centers, app.physics
    boxes = physics.overlap_box_many(places - halves, places + halves)
    spheres = physics.overlap_sphere_many(places, halves[:, 0])
    for i, (center, half) in enumerate(zip(centers, halves, strict=True)):
        wanted = [e for e, parts in shapes.items() if twin.meets_box(parts, center, half)]
        assert physics.overlap_box(places[i] - half, places[i] + half).tolist() == wanted
        assert boxes.entity[boxes.shape == i].tolist() == wanted
        wanted = [e for e, parts in shapes.items() if twin.meets_sphere(parts, center, half[0])]
        assert physics.overlap_sphere(places[i], half[0]).tolist() == wanted
        assert spheres.entity[spheres.shape == i].tolist() == wanted
    assert len(boxes.entity) > 50 and len(spheres.entity) > 30


def test_the_tree_holds_each_box_once_however_they_move():
    rng, tree = np.random.default_rng(3), Tree()
    for count in (1, 2, 3, 50, 50, 50, 257, 0):
        lo = rng.integers(0, 4, (count, 3)) * 10.0 ** rng.integers(0, 4)
        boxes = np.hstack([lo, lo + rng.random((count, 3))])
        tree.fit(boxes)
        sizes, items = tree.links.T
        assert sorted(items[sizes == 1]) == list(range(count))
        for node, size in enumerate(sizes):
            below = boxes[items[node : node + size][sizes[node : node + size] == 1]]
            assert tree.nodes[node].tolist() == [*below[:, :3].min(0), *below[:, 3:].max(0)]


def test_queries_see_every_change_at_once():
    app, rng = App(headless=True), np.random.default_rng(4)
    world, radii = app.world, {}
    for _ in range(250):
        action, place, radius = rng.integers(7), rng.uniform(-4, 4, 3), rng.uniform(0.2, 1)
        entity = int(rng.choice(list(radii))) if radii else 0
        if action < 2 or not radii:
            extra = [RigidBody()] if action else []
            radii[world.spawn(Collider.sphere(radius), Transform3D(place), *extra)] = radius
        elif action == 2:
            world.despawn(entity)
            del radii[entity]
        elif action == 3:
            world.get_mut(entity, Transform3D).position = place
        elif action == 4:
            world.set(entity, Collider.sphere(radius))
            radii[entity] = radius
        else:
            tag = Disabled if action == 5 else Marked
            world.remove(entity, tag) if world.has(entity, tag) else world.set(entity, tag())
        wanted = [
            e
            for e in sorted(radii)
            if np.linalg.norm(world.get(e, Transform3D).position - place) < 3 + radii[e]
            and not world.has(e, Disabled)
        ]
        assert app.physics.overlap_sphere(place, 3).tolist() == wanted


def test_queries_follow_bodies_and_characters_at_several_sites():
    app, places = Sandbox(), np.array([(0, 0, 0), (5000, 0, 0), (2**30, 0, -(2**30))])
    ids = []
    for place in places:
        app.fill(place - (8, 1, 8), place + (8, 0, 8))
        ids.append(app.world.spawn(Collider.box(), RigidBody(), Transform3D(place + (0, 3, 0))))
    walker = app.world.spawn(Character(walk=(2, 0, 0)), Transform3D(places[2] + (0, 0, 4)))
    assert app.physics.raycast_many(places + (0, 9, 0), DOWN).distance.tolist() == [5.5] * 3
    app.play(1.5)
    hits = app.physics.raycast_many(places + (0, 9, 0), DOWN)
    assert hits.entity.tolist() == ids and np.allclose(hits.distance, 8, atol=0.02)
    hit = app.physics.raycast(places[2] + (0, 1, 4), EAST)
    assert hit.entity == walker
    assert hit.position[0] == pytest.approx(app.position(walker)[0] - 0.3, abs=1e-6, rel=0)


@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("solid_only", [False, True])
def test_many_rays_meet_the_voxels_as_single_ones_do(blocks, solid_only):
    app, rng = Sandbox(8), np.random.default_rng(5)
    values = [
        app.stone,
        app.voxels.palette.add(Role("pool", "#00f", material=RoleMaterial(liquid=True))),
    ]
    if blocks:
        values += every_shape(app.voxels.blocks)
        values += [app.voxels.blocks.add("grass", shape="cross", solid=False)] * 9
        values += [app.voxels.blocks.add("water", liquid=Liquid())] * 9
    app.voxels.set_many(rng.integers(-4, 4, (120, 3)), rng.choice(values, 120))
    starts, directions = rng.uniform(-5, 5, (200, 3)), rng.normal(size=(200, 3))
    limits = rng.uniform(0, 12, 200)
    hits = app.physics.raycast_many(starts, directions, limits, solid_only=solid_only)
    for i, ray in enumerate(zip(starts, directions, limits, strict=True)):
        wanted = app.voxels.raycast(*ray, solid_only=solid_only)
        one = app.physics.raycast(*ray, solid_only=solid_only)
        if wanted is None:
            assert one is None and (hits.entity[i], hits.distance[i]) == (0, np.inf)
        else:
            assert one.entity == hits.entity[i] == app.voxels_entity
            assert one.cell == tuple(hits.cell[i]) == wanted.cell
            assert tuple(one.normal) == tuple(hits.normal[i]) == wanted.normal
            assert [one.distance, hits.distance[i]] == pytest.approx([wanted.distance] * 2)
    assert 40 < np.count_nonzero(hits.entity) < 190


def test_what_a_ray_passes_through():
    app = Sandbox()
    world, physics, start = app.world, app.physics, (0, 1, 0.5)
    archer = world.spawn(Character, Transform3D((0, 0, 0.5)))
    zone = world.spawn(Sensor, Transform3D((2, 1, 0.5)))
    glass = world.spawn(
        Collider.box(), CollisionLayers(2), PickTag("glass"), Transform3D((4, 1, 0.5))
    )
    app.fill((6, 0, 0), (7, 2, 1))
    beyond = world.spawn(Collider.sphere(), Transform3D((9, 1, 0.5)))
    cases = [
        ({}, archer),
        ({"ignore": archer}, glass),
        ({"ignore": [archer], "solid_only": False}, zone),
        ({"ignore": {archer}, "mask": ~2}, app.voxels_entity),
        ({"ignore": np.array([glass, app.voxels_entity, archer])}, beyond),
        ({"mask": 2}, glass),
    ]
    for options, entity in cases:
        assert physics.raycast(start, EAST, **options).entity == entity
        assert physics.raycast_many([start], [EAST], **options).entity.tolist() == [entity]
    assert physics.raycast(start, EAST, mask=2).tag == "glass"
    assert physics.raycast_many(start, EAST, owners=[archer, glass]).entity.tolist() == [
        glass,
        archer,
    ]
    assert physics.overlap_sphere(start, 5).tolist() == [archer, glass]
    assert physics.overlap_sphere(start, 5, solid_only=False, ignore=archer).tolist() == [
        zone,
        glass,
    ]
    assert physics.overlap_box((-9, -9, -9), (9, 9, 9), mask=2).tolist() == [glass]
    app.voxels = BrickWorld()
    assert physics.raycast(start, EAST, ignore=[archer, glass]).entity == beyond


@pytest.mark.parametrize("kind", ["box", "sphere", "capsule", "convex"])
def test_touching_is_not_overlapping_and_a_ray_leaves_a_surface(kind):
    app = App(headless=True)
    collider = {
        "box": Collider.box((2, 2, 2)),
        "sphere": Collider.sphere(1),
        "capsule": Collider.capsule(0.5, 2),
        "convex": Collider.convex(twin.CORNERS),
    }[kind]
    entity, physics = app.world.spawn(collider), app.physics
    assert not len(physics.overlap_box((-1, 1, -1), (1, 2, 1)))
    assert not len(physics.overlap_sphere((0, 2, 0), 1))
    assert physics.overlap_sphere((0, 2, 0), 1.0001).tolist() == [entity]
    assert physics.overlap_sphere((0, 0.1, 0), 0).tolist() == [entity]
    assert physics.overlap_sphere((0, 99, 0), np.inf).tolist() == [entity]
    assert physics.raycast((0, 1, 0), (0, 1, 0)) is None
    hit = physics.raycast((0, 1, 0), DOWN)
    assert hit.distance == pytest.approx(0, abs=1e-9) and np.allclose(hit.normal, (0, 1, 0))
    assert physics.raycast((0, 2e9, 0), DOWN).distance == pytest.approx(2e9 - 1, abs=1e-5, rel=0)
    assert physics.raycast((0, 3, 0), DOWN, 2.000001).entity == entity


def test_no_ray_slips_between_the_triangles_of_a_mesh():
    app, rng = App(headless=True), np.random.default_rng(6)
    x, z = np.indices((21, 21)).reshape(2, -1)
    points = np.column_stack([x, rng.uniform(0, 0.3, len(x)), z])
    corner = (x * 21 + z)[(x < 20) & (z < 20), None]
    app.world.spawn(Collider.mesh(points, corner + np.array([0, 1, 21, 1, 22, 21])))
    inner = (x % 20 > 0) & (z % 20 > 0)
    targets = np.vstack([points[inner], (points[inner] + points[np.roll(inner, 1)]) / 2])
    hits = app.physics.raycast_many((7.3, 40, 11.1), targets - (7.3, 40, 11.1))
    assert np.allclose(hits.position, targets, atol=1e-6)


def test_a_voxel_body_is_found_before_its_first_step_and_is_exact_in_detail():
    app = App(headless=True)
    cells = np.indices((20, 20, 20)).sum(axis=0) % 2  # more boxes than Bullet is given
    model = EntityModel.from_array(cells, [Role("wood", "#a73")])
    at = Transform3D(model.anchor)
    body = app.world.spawn(VoxelInstance(Entity("sieve", "prop", model)), RigidBody(), at)
    hits = app.physics.raycast_many([(0.5, 30, 0.5), (1.5, 30, 0.5)], DOWN)
    assert hits.entity.tolist() == [body] * 2 and hits.distance == pytest.approx([10, 11])


def test_more_overlaps_than_there_is_room_for_at_first():
    app = App(headless=True)
    ids = [*app.world.batch_spawn(60, Collider.box()), *app.world.batch_spawn(300, Character)]
    assert app.physics.overlap_sphere((0, 0, 0), 1).tolist() == sorted(ids)
    assert app.physics.raycast((0, -5, 0), (0, 1, 0)).entity == min(ids[:60])


def test_shapes_that_have_gone_are_let_go():
    app, rng = App(headless=True), np.random.default_rng(7)
    kept = app.world.spawn(Collider.convex(twin.CORNERS), Transform3D((0, -50, 0)))
    for _ in range(40):
        entity = app.world.spawn(Collider.mesh(rng.random((300, 3))))
        assert app.physics.raycast((0, -60, 0), (0, 1, 0)).entity == kept
        assert app.physics.raycast((0.5, 5, 0.5), DOWN).entity == entity
        app.world.despawn(entity)
    assert len(app.world.resources[SpatialIndex].solids().arrays.part_nodes) < 4000


def test_a_transform_that_is_not_finite_hides_only_its_own_collider():
    app = App(headless=True)
    ids = [app.world.spawn(Collider.box(), Transform3D((3 * i, 0, 0))) for i in range(5)]
    app.world.get_mut(ids[0], Transform3D).position = (np.nan, 0, 0)
    app.world.get_mut(ids[1], Transform3D).rotation = (0, 0, 0, 0)
    app.world.get_mut(ids[2], Transform3D).scale = (np.inf, 1, 1)
    assert app.physics.raycast((-5, 0, 0), EAST).entity == ids[3]
    assert app.physics.overlap_sphere((0, 0, 0), 99).tolist() == ids[3:]


def test_empty_batches_and_an_empty_world():
    app, none = App(headless=True), np.empty((0, 3))
    assert app.physics.raycast((0, 0, 0), DOWN) is None
    assert app.physics.overlap_sphere((0, 0, 0), 5).dtype == np.int64
    app.world.spawn(Collider.box())
    assert app.physics.raycast_many(none, DOWN).position.shape == (0, 3)
    assert len(app.physics.overlap_sphere_many([], 1).entity) == 0
    assert len(app.physics.overlap_box_many(none, none, solid_only=False).shape) == 0


@pytest.mark.parametrize(
    ("call", "arguments", "options", "error", "words"),
    [
        ("raycast", [(0, np.nan, 0), DOWN], {}, ValueError, "origin must be finite"),
        ("raycast", [(0, 1e12, 0), DOWN], {}, ValueError, "origin must be within"),
        ("raycast", [DOWN, (0, 0, 0)], {}, ValueError, "must not be zero"),
        ("raycast", [DOWN, DOWN, np.nan], {}, ValueError, "max_distance"),
        ("raycast", [DOWN, DOWN], {"ignore": [1.5]}, TypeError, "ignore takes entity ids"),
        ("raycast", [DOWN, DOWN], {"mask": 1 << 32}, ValueError, "32 bits"),
        ("raycast", [DOWN, DOWN], {"mask": "all"}, TypeError, "mask is an integer"),
        (
            "raycast_many",
            [[DOWN] * 2, [DOWN] * 3],
            {},
            ValueError,
            "origins has 2, directions has 3",
        ),
        ("raycast_many", [DOWN, [DOWN, (0, 0, 0)]], {}, ValueError, "zero, as in row 1"),
        ("raycast_many", [DOWN, [DOWN, (0, np.inf, 0)]], {}, ValueError, "finite, and row 1"),
        ("raycast_many", [[(0, 0)], DOWN], {}, ValueError, "shape"),
        ("raycast_many", [DOWN, DOWN, [1, -1]], {}, ValueError, "0 or more"),
        ("overlap_sphere", [DOWN, -1], {}, ValueError, "radius"),
        ("overlap_box", [(0, 0, 0), DOWN], {}, ValueError, "below its lo"),
        ("overlap_sphere_many", [[DOWN], ["big"]], {}, TypeError, "radii must be numbers"),
        ("overlap_box_many", [(0, 0, 0), [EAST, DOWN]], {}, ValueError, "row 1"),
    ],
)
def test_bad_arguments_are_named(call, arguments, options, error, words):
    with pytest.raises(error, match=words):
        getattr(App(headless=True).physics, call)(*arguments, **options)


def test_hitboxes_sensors_and_queries_need_no_bullet():
    program = """
import sys, voxolith as vx
app = vx.App(headless=True)
app.world.update(1 / 60)
assert not [name for name in sys.modules if "spatial" in name and name.endswith("kernels")]
mob = app.world.spawn(vx.Character(gravity=0), vx.Collider.capsule())
zone = app.world.spawn(vx.Sensor)
app.world.update(1 / 60)
assert app.world.get(zone, vx.Sensor).inside == (mob,)
assert app.physics.raycast((0, 9, 0), (0, -1, 0)).entity == mob
assert "panda3d.bullet" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
