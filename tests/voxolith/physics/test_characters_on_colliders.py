"""Characters among colliders of every kind, on moving platforms, and in many archetypes."""

import math

import numpy as np
import pytest
from pytest import approx

import tecs
from tecs import Transform3D
from tecs.gfx import shapes
from tecs.support.quaternion import from_axis_angle, to_matrix
from tests.physics import Sandbox
from tests.walking import build, spawn, track
from voxolith import (
    Character,
    CharacterHooks,
    Collider,
    CollisionLayers,
    EntityModel,
    RigidBody,
    Role,
    RoleMaterial,
    Sensor,
)

TAGS = [tecs.component(type(f"Status{i}", (), {})) for i in range(3)]


@pytest.fixture
def app():
    return Sandbox()


def cube(kind):
    """A collider that is one cell on a side about its origin."""
    if kind == "voxels":
        model = EntityModel.from_array(
            np.ones((1, 1, 1), int), [Role("a", "#fff")], anchor=(0.5,) * 3
        )
        return Collider.voxels(model)
    return Collider.box() if kind == "box" else getattr(Collider, kind)(shapes.box())


def platform(app, velocity=(0, 0, 0), size=8, **motion):
    """A kinematic slab whose top is at y = 10, and a character that it carries."""
    body = RigidBody(kinematic=True)
    slab = app.world.spawn(Collider.box((size, 1, size)), body, Transform3D((0, 9.5, 0)))
    rider = spawn(app, (1, 10, 0))
    app.world.set(slab, RigidBody(kinematic=True, velocity=velocity, **motion))
    app.play(0.1)
    return slab, rider


@pytest.mark.parametrize("kind", ["box", "convex", "mesh", "voxels"])
@pytest.mark.parametrize("slope", [0, 25, 60])
def test_it_walks_up_and_down_a_ramp_of_any_kind_without_leaving_it(kind, slope):
    app, angle, far = Sandbox(0), math.radians(slope), np.array([4e6, 0, -2e6])
    turn = from_axis_angle((0, 0, 1), angle)
    top = far - to_matrix(turn)[:, 1]  # so that its upper face goes through `far`
    app.world.spawn(cube(kind), Transform3D(top, turn, (80, 2, 40)))
    walker = spawn(app, far + (0, 0.3 * math.tan(angle), 0))
    for speed in (7, -7):
        app.world.get_mut(walker, Character).walk = (speed, 0, 1)
        feet, on_ground = track(app, walker, 0.6)
        x, y, _ = (feet - far).T
        assert on_ground.all() and y == approx((x + 0.3) * math.tan(angle), abs=0.003)
        assert (x[-1] - x[-2]) * 60 == approx(speed)


def test_it_cannot_climb_or_stand_on_what_is_too_steep(app):
    turn = from_axis_angle((0, 0, 1), math.radians(80))
    app.world.spawn(Collider.box((40, 2, 9)), Transform3D((3, 0, 0) - to_matrix(turn)[:, 1], turn))
    climber, dropped = spawn(app, walk=(4, 0, 0)), spawn(app, (4, 9, 0))
    feet, on_ground = track(app, climber, 1.5)
    assert on_ground.all() and not feet[:, 1].any() and feet[-1, 0] == approx(2.7, abs=0.07)
    assert app.position(dropped)[1] == 0


@pytest.mark.parametrize("collider", [Collider.sphere(2), Collider.capsule(1, 4)])
def test_it_stands_on_top_of_what_is_round(app, collider):
    app.world.spawn(collider)
    assert track(app, spawn(app, (0.1, 4, 0)), 1).feet[-1] == approx((0.1, 2, 0))


def test_it_slides_along_a_slanting_wall_at_the_speed_that_is_left(app):
    wall = Transform3D((2, 0, 0), from_axis_angle((0, 1, 0), math.pi / 4))
    app.world.spawn(Collider.box((1, 9, 60)), wall)
    feet = track(app, spawn(app, (0, 0, 0), walk=(4, 0, 0)), 1.5).feet
    assert (feet[-1] - feet[-2]) * 60 == approx((2, 0, 2), abs=0.01)


def test_it_fits_a_gap_of_exactly_its_size(app):
    for lo, hi in [((2, 0, -5), (4, 5, 0)), ((2, 0, 1), (4, 5, 5)), ((2, 2, 0), (4, 5, 1))]:
        build(app, "colliders", lo, hi)
    assert track(app, spawn(app, walk=(4, 0, 0), width=1, height=2), 1.5).feet[-1, 0] > 5


@pytest.mark.parametrize("roof", ["voxels", "colliders"])
def test_it_does_not_step_up_where_it_would_not_fit(app, roof):
    build(app, "colliders", (2, 0, -5), (9, 1, 5))
    build(app, roof, (-5, 2, -5), (9, 3, 5))
    assert track(app, spawn(app, walk=(4, 0, 0)), 1).feet[-1] == approx((1.7, 0, 0.5), abs=0.07)


@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_it_does_not_tunnel_and_one_that_is_put_inside_gets_out(app, kind):
    app.world.spawn(cube(kind), Transform3D((9, 5, 0), scale=(0.01, 10, 10)))
    app.world.spawn(cube(kind), Transform3D((0, 5, 20), scale=(10, 2, 10)))
    thrown, dropped = (
        spawn(app, velocity=(1e4, 0, 0)),
        spawn(app, (0, 90, 20), velocity=(0, -1e4, 0)),
    )
    sunk, beside = spawn(app, (0, 5.3, 20)), spawn(app, (5.1, 4, 20))
    app.play(1)
    places = [app.position(entity) for entity in (thrown, dropped, sunk, beside)]
    assert np.array(places) == approx(
        np.array([(8.695, 0, 0.5), (0, 6, 20), (0, 6, 20), (5.3, 0, 20)])
    )


def test_a_crowd_never_ends_a_step_inside_turned_boxes(app):
    rng, count = np.random.default_rng(8), 40
    middles, sizes = rng.uniform((-6, 0, -6), (6, 2, 6), (25, 3)), rng.uniform(0.3, 3, (25, 3))
    boxes = Transform3D(middles, rng.normal(size=(25, 4)), sizes)
    app.world.batch_spawn(25, Collider.box(), boxes)
    starts = rng.uniform((-6, 6, -6), (6, 7, 6), (count, 3))
    crowd = app.world.batch_spawn(count, Character, Transform3D(starts))
    # Each pair is apart along one of the fifteen axes that can separate two boxes.
    own = to_matrix(boxes.rotation).transpose(0, 2, 1)
    crossed = np.cross(np.eye(3)[:, None], own[:, None]).reshape(-1, 9, 3)
    axes = np.concatenate([np.tile(np.eye(3), (25, 1, 1)), own, crossed], axis=1)
    axes /= np.linalg.norm(axes, axis=2, keepdims=True)
    reach = np.abs(axes) @ (0.3, 0.72, 0.3)  # above the strip at its feet
    reach += (np.abs(axes @ own.transpose(0, 2, 1)) * sizes[:, None] / 2).sum(axis=2)
    touched = 0
    for step in range(200):
        feet = app.world.gather(crowd, Transform3D).position
        if step % 20 == 0:
            characters = app.world.gather(crowd, Character)
            characters.walk = rng.normal(0, 5, (count, 3)) - feet / 2
            characters.jump = rng.random(count) < 0.4
            app.world.batch_set(crowd, characters)
        apart = np.einsum("cbk,bak->cba", feet[:, None] + (0, 1.08, 0) - middles, axes)
        gaps = (np.abs(apart) - reach).max(axis=2)
        assert gaps.min() > -0.003
        touched += (gaps < 0.003).sum()
        app.play(1 / 60)
    assert touched > 100


@pytest.mark.parametrize("velocity", [(6, 0, -3), (4, 3, 0), (-5, -2, 0)])
def test_a_jump_from_a_platform_lands_where_it_began(app, velocity):
    slab, rider = platform(app, velocity)
    start = app.position(rider) - app.position(slab)
    app.world.get_mut(rider, Character).jump = True
    feet, on_ground = track(app, rider, 1)
    assert app.position(rider) - app.position(slab) == approx(start, abs=1e-3)
    assert np.diff(feet[:, ::2], axis=0) * 60 == approx(np.tile(velocity[::2], (59, 1)), abs=1e-3)
    closing = 8.6 - min(velocity[1], 0)  # a sinking platform takes nothing from a jump
    assert (~on_ground).sum() == approx(60 * 2 * closing / 28, abs=1.5)


def test_walking_off_a_platform_keeps_its_speed_until_the_landing(app):
    _, rider = platform(app, (0, 0, 6), size=3)
    app.world.get_mut(rider, Character).walk = (4, 0, 0)
    app.play(0.5)
    saved = app.world.save_snapshot()
    feet, on_ground = track(app, rider, 1.2)
    speeds = np.diff(feet[:, 2]) * 60
    assert speeds[~on_ground[1:]] == approx(6) and speeds[-1] == 0 and feet[-1, 1] == 0
    app.world.load_snapshot(saved)
    assert np.array_equal(track(app, rider, 1.2).feet, feet)


@pytest.mark.parametrize("meets", ["wall", "water"])
def test_a_wall_or_water_takes_that_speed_away(app, meets):
    water = app.voxels.palette.add(Role("water", "#36c", material=RoleMaterial(liquid=True)))
    app.fill((4, 10, -9), (30, 20, 9), water if meets == "water" else app.stone)
    slab, rider = platform(app, (9, 0, 0))
    app.world.get_mut(rider, Character).jump = True
    app.play(0.1)
    app.world.despawn(slab)
    assert app.world.get(rider, Character).takeoff_velocity == approx((9, 0, 0))
    feet, on_ground = track(app, rider, 0.4)
    assert feet[-1, 0] == feet[-2, 0] and not on_ground.any()


def test_a_jump_from_a_hooks_belt_keeps_its_speed_too(app):
    def belt(step):
        step.ground_velocity[step.on_ground] = (2, 0, 0)

    app.world.resources[CharacterHooks].limits.append(belt)
    rider = spawn(app)
    app.world.get_mut(rider, Character).jump = True
    assert np.diff(track(app, rider, 1).feet[:, 0]) * 60 == approx(2)


def test_it_rides_a_turntable_and_a_sliding_crate(app):
    _, rider = platform(app, angular_velocity=(0, 1, 0))
    x, _, z = track(app, rider, 1.4).feet[-1]
    assert (x, z) == approx((math.cos(1.5), -math.sin(1.5)), abs=0.03)
    body = RigidBody(
        velocity=(0, 0, 3), angular_velocity=(0, 0.5, 0), friction=0, angular_damping=0
    )
    crate = app.world.spawn(Collider.box((4, 1, 4)), body, Transform3D((20, 0.5, 0)))
    rider = spawn(app, (21, 1, 0))
    app.play(1)
    expected = (math.cos(0.5), 0.5, -math.sin(0.5))
    assert app.position(rider) - app.position(crate) == approx(expected, abs=0.07)


@pytest.mark.parametrize(
    ("wall", "walker", "blocked"),
    [
        ((), (), True),
        ((Sensor,), (), False),
        ((CollisionLayers(layers=2),), (), True),
        ((CollisionLayers(layers=2),), (CollisionLayers(mask=1),), False),
        ((CollisionLayers(mask=2),), (), False),
        ((CollisionLayers(mask=2),), (CollisionLayers(layers=6),), True),
    ],
)
def test_sensors_and_layers_say_what_blocks_and_bears_it(app, wall, walker, blocked):
    app.world.set(build(app, "colliders", (2, 0, -3), (4, 3, 3)), tecs.Name("wall"), *wall)
    ahead, above = spawn(app, (0, 0, 0), *walker, walk=(4, 0, 0)), spawn(app, (3, 4, 0), *walker)
    app.play(1)
    assert (app.position(ahead)[0] < 2, app.position(above)[1] > 0) == (blocked, blocked)


@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_a_hitbox_neither_carries_nor_blocks_a_character(app, kind):
    bare = app.world.spawn(Character(walk=(3, 0, 0)), Transform3D())
    armored = app.world.spawn(Character(walk=(3, 0, 0)), cube(kind), Transform3D())
    app.world.spawn(Character, Collider.capsule(0.3, 1.8), Transform3D((2, 0, 0)))
    app.play(1.5)
    assert app.position(armored).tolist() == app.position(bare).tolist()
    assert app.position(bare) == approx((4.45, 0, 0), abs=0.05)


def test_standing_on_a_collider_writes_no_transform(app):
    app.world.spawn(cube("convex"), Transform3D((0.1, 0.3, 0), scale=(5, 0.7, 5)))
    walker = spawn(app, (0, 0.7, 0))
    app.play(0.2)
    (archetype,) = app.world.new_query(Character)
    writes = archetype.write_count(Transform3D)
    assert track(app, walker, 0.1).on_ground.all() and archetype.write_count(Transform3D) == writes


def test_archetypes_change_nothing_and_a_hook_gets_one_call_and_may_write_a_character():
    ends = []
    for tags in ((), TAGS):
        app, rng, calls = Sandbox(), np.random.default_rng(1), []
        app.voxels.write((-8, 0, -8), (rng.random((16, 1, 16)) < 0.3) * app.stone)
        build(app, "colliders", (-3, 0, -3), (3, 2, 3))
        starts, walk = rng.uniform(-6, 6, (2, 32, 3)) * (1, 0, 1)
        characters = Character(walk=walk, crouch=rng.random(32) < 0.3)
        crowd = app.world.batch_spawn(32, characters, Transform3D(starts + (0, 3, 0)))

        def throw(step, app=app, calls=calls, entity=crowd[5]):
            calls.append(len(step.entities))
            if len(calls) == 40:
                app.world.get_mut(entity, Character).velocity = (0, 30, 0)

        app.world.resources[CharacterHooks].limits.append(throw)
        for step in range(60):
            for tag in tags:
                change = app.world.batch_set if step % 2 else app.world.batch_remove
                change(crowd[rng.random(32) < 0.3], tag)
            app.play(1 / 60)
        ends.append(app.world.gather(crowd, Transform3D).position)
        assert calls == [32] * 60 and ends[-1][5, 1] > 8
    assert np.array_equal(*ends)
